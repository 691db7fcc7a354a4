from index_site.catalogue.models import Component


def page_url(component: Component, page: str) -> str:
    return f"{component.server.get_absolute_url()}{page}/?component={component.pk}"
