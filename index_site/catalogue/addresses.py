"""Finding a server by its address."""

from django.shortcuts import get_object_or_404

from index_site.catalogue.models import Server


def server_at(slug: str) -> Server:
    """By its slug or a former one, with its provider. Raises Http404."""
    servers = Server.objects.select_related("provider")
    return servers.filter(slug=slug).first() or get_object_or_404(servers, former_slugs__slug=slug)
