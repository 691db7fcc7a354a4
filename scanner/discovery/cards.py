"""Optional server cards and manifests. They are kept as data: no URL in them is fetched."""

from collections.abc import Callable
from functools import partial

from scanner.discovery.documents import Documents, from_json
from scoring.canonical import JsonObject
from scoring.evidence.discovery import ServerCard
from scoring.evidence.record import Evidence, Reason

CARD_TYPE = "application/mcp-server-card+json"

_MANIFEST_FIELDS = frozenset(
    {
        "mcpServers",
        "servers",
        "serverInfo",
        "remotes",
        "packages",
        "endpoint",
        "transport",
        "tools",
        "capabilities",
    }
)
_MISSING = Reason("not_published", "This optional document is not published, which costs nothing.")


def _describes_a_server(document: JsonObject) -> bool:
    # Many hosts answer every path with an error or a health report in JSON.
    if document.keys() & {"error", "jsonrpc", "uptime", "timestamp"}:
        return False
    named = isinstance(document.get("name"), str) and isinstance(document.get("description"), str)
    return named or not _MANIFEST_FIELDS.isdisjoint(document)


def _lists_a_card(document: JsonObject) -> bool:
    entries = document.get("entries")
    return isinstance(entries, list) and any(
        isinstance(entry, dict) and entry.get("type") == CARD_TYPE for entry in entries
    )


KINDS = {
    "server-card": (
        ("{endpoint}/server-card", "{origin}/.well-known/mcp/server-card.json"),
        _describes_a_server,
    ),
    "ai-catalog.json": (("{origin}/.well-known/ai-catalog.json",), _lists_a_card),
    "mcp.json": (("{origin}/.well-known/mcp.json",), _describes_a_server),
    "mcp-server.json": (("{origin}/.well-known/mcp-server.json",), _describes_a_server),
}


async def find_cards(documents: Documents) -> list[Evidence[ServerCard]]:
    origin, path = documents.endpoint.origin, documents.endpoint.path
    return [
        await documents.find(
            ServerCard,
            [location.format(origin=origin, endpoint=origin + path) for location in locations],
            from_json(partial(_card, has_shape)),
            _MISSING,
            key=key,
            accept=f"{CARD_TYPE}, application/json",
        )
        for key, (locations, has_shape) in KINDS.items()
    ]


def _card(has_shape: Callable[[JsonObject], bool], document: JsonObject) -> ServerCard | None:
    return ServerCard(document) if has_shape(document) else None
