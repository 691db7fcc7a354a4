"""The server and the provider of each Registry name."""

from collections.abc import Collection, Mapping
from datetime import datetime

from index_site.catalogue.models import FormerSlug, Provider, Server
from index_site.catalogue.slugs import free_slug
from index_site.registry.categories import suggest_category
from index_site.registry.tally import Tally
from scanner.registry.entries import Entry, Status
from scanner.registry.offers import publisher_of
from scanner.starter import starter_entries

_ERASED = "The MCP Registry no longer has a record of it."
_DEPRECATED = "Its publisher marks it deprecated in the MCP Registry."


def update_servers(current: Mapping[str, Entry | None], tally: Tally, at: datetime) -> dict[str, Server]:
    """`current` has None for an erased name. A name that was deleted before we met it gets no page."""
    servers = {server.registry_name: server for server in Server.objects.filter(registry_name__in=current)}
    arrivals = []
    for name, entry in current.items():
        if server := servers.get(name):
            tally.count(tally.names, _update(server, entry, at))
        elif entry and entry.status is not Status.DELETED:
            tally.count(tally.names, "added")
            arrivals.append(entry)
        else:
            tally.count(tally.names, "deleted before we met them")
    return servers | {server.registry_name: server for server in _create(arrivals, at)}


def _update(server: Server, entry: Entry | None, at: datetime) -> str:
    if entry:
        facts = _facts(server, entry)
    elif server.reviewed or server.withdrawn:
        facts = {}
    else:
        facts = {"withdrawn": True, "dead_at": server.dead_at or at, "dead_reason": _ERASED}
    changes = {field: value for field, value in facts.items() if getattr(server, field) != value}
    if changes:
        Server.objects.filter(pk=server.pk).update(**changes)
    if "withdrawn" in changes:
        return "withdrawn" if changes["withdrawn"] else "restored"
    return "joined to the catalogue" if server.reviewed else "updated"


def _facts(server: Server, entry: Entry) -> dict[str, object]:
    facts: dict[str, object] = {
        "withdrawn": entry.status is Status.DELETED,
        "deprecation": (entry.status_message or _DEPRECATED) if entry.status is Status.DEPRECATED else "",
    }
    if server.reviewed:
        return facts | {
            "website_url": server.website_url or entry.website,
            "repository_url": server.repository_url or entry.repository,
        }
    if not server.category_reviewed:
        facts["category"] = suggest_category(entry)
    return facts | {
        "name": entry.title or entry.name,
        "description": entry.description,
        "website_url": entry.website,
        "repository_url": entry.repository,
    }


def _create(entries: Collection[Entry], at: datetime) -> list[Server]:
    providers = _providers([entry.name for entry in entries])
    wanted = [free_slug(entry.name, ()) for entry in entries]
    taken = {
        *Server.objects.filter(slug__in=wanted).values_list("slug", flat=True),
        *FormerSlug.objects.filter(slug__in=wanted).values_list("slug", flat=True),
        *(entry.slug for entry in starter_entries()),
    }
    servers = []
    for entry in entries:
        slug = free_slug(entry.name, taken)
        taken.add(slug)
        identity = {"slug": slug, "registry_name": entry.name, "provider": providers[entry.name]}
        servers.append(Server(**identity, created_at=at, **_facts(Server(), entry)))
    return Server.objects.bulk_create(servers)


def _providers(names: Collection[str]) -> dict[str, Provider]:
    """By registry name. No namespace joins a reviewed provider, however alike they are spelt."""
    publishers = {name: publisher_of(name) for name in names}
    known = {row.name: row for row in Provider.objects.filter(name__in=publishers.values(), reviewed=False)}
    namespaces = {who: name.partition("/")[0].lower() for name, who in publishers.items() if who not in known}
    wanted = [free_slug(namespace, ()) for namespace in namespaces.values()]
    taken = set(Provider.objects.filter(slug__in=wanted).values_list("slug", flat=True))
    for publisher, namespace in namespaces.items():
        known[publisher] = Provider(slug=free_slug(namespace, taken), name=publisher)
        taken.add(known[publisher].slug)
    Provider.objects.bulk_create(known[publisher] for publisher in namespaces)
    return {name: known[publisher] for name, publisher in publishers.items()}
