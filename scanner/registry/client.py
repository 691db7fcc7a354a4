"""The MCP Registry's API, at one request a second."""

import asyncio
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from urllib.parse import quote, urlencode

from scanner.egress import Egress, EgressError, Reply
from scanner.packages.metadata import mapping
from scanner.registry.entries import Row, parse_row
from scoring import bounded_json
from scoring.evidence.record import Receipt
from scoring.limits import MIB

COLLECTOR, VERSION = "mcp-registry", "1"
_PAGE_ROWS = 100
_REPLY_BYTES, _REPLY_SECONDS, _RETRIES = 32 * MIB, 60, 3


class RegistryError(Exception):
    """No usable answer. It says nothing about any entry."""


class CursorRefused(RegistryError):
    """The pass cannot go on from here, and has to start again."""


@dataclass(frozen=True)
class Page:
    rows: list[Row]
    receipt: Receipt
    next_cursor: str = ""


class RegistryClient:
    """Each call opens its own connection, so that a caller can store a page between event loops."""

    def __init__(self, egress: Egress, base_url: str, *, pause: float = 1.0) -> None:
        self._egress = egress
        self._servers_url = f"{base_url.rstrip('/').removesuffix('/v0.1')}/v0.1/servers"
        self._pause = pause
        self._next_turn = 0.0

    async def page(self, cursor: str = "", *, updated_since: datetime | None = None) -> Page:
        """Every version of every name, deleted ones too, ordered by name."""
        query = {"limit": str(_PAGE_ROWS), "include_deleted": "true"}
        if updated_since:
            query["updated_since"] = f"{updated_since.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
        if cursor:
            query["cursor"] = cursor
        reply = await self._get(f"{self._servers_url}?{urlencode(query, quote_via=quote)}")
        if cursor and reply.status in (400, 422):
            raise CursorRefused(f"The MCP Registry refused its own cursor (HTTP {reply.status}).")
        return _page(reply)

    async def versions(self, name: str) -> Page | None:
        """None when the Registry does not know the name."""
        reply = await self._get(f"{self._servers_url}/{quote(name, safe='')}/versions?include_deleted=true")
        return None if reply.status == 404 else _page(reply)

    async def _get(self, url: str) -> Reply:
        await asyncio.sleep(max(0.0, self._next_turn - time.monotonic()))
        self._next_turn = time.monotonic() + self._pause
        try:
            async with self._egress.client() as client:
                return await client.fetch(
                    "GET",
                    url,
                    headers={"Accept": "application/json"},
                    max_bytes=_REPLY_BYTES,
                    seconds=_REPLY_SECONDS,
                    retries=_RETRIES,
                )
        except EgressError as error:
            raise RegistryError(f"We could not read the MCP Registry. {error}") from None


def _page(reply: Reply) -> Page:
    if reply.status != 200:
        raise RegistryError(f"The MCP Registry answered HTTP {reply.status}.")
    try:
        document = mapping(bounded_json.parse(reply.body))
    except bounded_json.JsonError as error:
        raise RegistryError(f"The MCP Registry's answer is not JSON: {error}.") from None
    # Go writes an empty list as null.
    servers = [] if document.get("servers", ()) is None else document.get("servers")
    metadata = mapping(document.get("metadata"))
    cursor = metadata.get("nextCursor") or metadata.get("next_cursor") or ""
    if not isinstance(servers, list) or not isinstance(cursor, str):
        raise RegistryError("The MCP Registry's answer is not a list of servers.")
    rows = [parse_row(item, f"item {number} of {reply.url}") for number, item in enumerate(servers, 1)]
    return Page(rows, reply.receipt(COLLECTOR, VERSION, datetime.now(UTC)), cursor)
