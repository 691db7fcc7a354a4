"""What pages may ask about the Registry."""

from index_site.catalogue.models import Server
from index_site.registry.models import Name


def not_scanned(server: Server) -> list[dict[str, str]]:
    """What its entry lists that is no component: a `code`, `what` (a stranger's text, or empty) and `why`."""
    if not server.registry_name:
        return []
    return Name.objects.filter(name=server.registry_name).values_list("not_scanned", flat=True).first() or []
