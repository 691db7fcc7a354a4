"""One catalogue, page by page, within the published limits."""

from dataclasses import dataclass
from typing import NamedTuple

from msgspec.structs import replace

from scanner.mcp.conversation import Conversation
from scanner.mcp.errors import METHOD_NOT_FOUND, NotMcp, Oversized, RpcError, SessionError
from scoring import limits
from scoring.bounded_json import was_cut
from scoring.canonical import JsonObject, canonical_bytes
from scoring.catalogues import IDENTIFYING_FIELD, build_catalogue
from scoring.evidence.surface import Catalogue, ListStatus


class ListKind(NamedTuple):
    name: str
    capability: str
    method: str
    field: str


LIST_KINDS = (
    ListKind("tools", "tools", "tools/list", "tools"),
    ListKind("prompts", "prompts", "prompts/list", "prompts"),
    ListKind("resources", "resources", "resources/list", "resources"),
    ListKind("resource_templates", "resources", "resources/templates/list", "resourceTemplates"),
)


@dataclass(frozen=True)
class Listing:
    catalogue: Catalogue
    error: SessionError | None = None
    page_digests: tuple[str, ...] = ()


async def read_list(conversation: Conversation, kind: ListKind) -> Listing:
    pages: list[list[object]] = []
    digests: list[str] = []
    error = None
    try:
        await _read_pages(conversation, kind, pages, digests)
    except SessionError as caught:
        # Its traceback would keep the page that broke the limit alive.
        error = caught.with_traceback(None)
    if error and not pages:
        return Listing(_unread(kind, error), error)
    entries = (entry for page in pages for entry in page)
    catalogue = build_catalogue(kind.name, entries, partial=error.stable_reason if error else None)
    return Listing(_in_canonical_order(catalogue, IDENTIFYING_FIELD[kind.name]), error, tuple(digests))


async def _read_pages(
    conversation: Conversation, kind: ListKind, pages: list[list[object]], digests: list[str]
) -> None:
    params: JsonObject = {}
    cursors: list[object] = []
    size = 0
    for _ in range(limits.CATALOGUE_PAGES):
        # An empty cursor is a real one, but many servers write it for "no more", and then refuse it or
        # start again from the top.
        after_empty_cursor = params.get("cursor") == ""
        try:
            result = await conversation.ask(kind.method, params)
        except RpcError:
            if after_empty_cursor and not conversation.modern:
                return
            raise
        page = result.fields.get(kind.field)
        if kind.field not in result.fields or not isinstance(page, list | None):
            raise NotMcp(f'The answer to {kind.method} has no "{kind.field}" array.', code="bad_result")
        size += result.size
        if size > limits.CATALOGUE_BYTES:
            raise Oversized(f"The list is larger than {limits.CATALOGUE_BYTES // limits.MIB} MiB.")
        page = page or []
        fresh = page not in pages
        if fresh:
            pages.append(page)
            digests.append(result.sha256)
        cursor = result.fields.get("nextCursor")
        if cursor is None or (after_empty_cursor and (not fresh or (not page and cursor == ""))):
            return
        if cursor in cursors or was_cut(cursor):
            raise SessionError(f"{kind.method} gave the same cursor twice.", code="cursor_loop")
        if sum(map(len, pages)) >= limits.CATALOGUE_ENTRIES:
            raise Oversized(
                f"Only the first {limits.CATALOGUE_ENTRIES:,} entries were read.", code="too_many_entries"
            )
        cursors.append(cursor)
        params = {"cursor": cursor}
    raise Oversized(f"Only the first {limits.CATALOGUE_PAGES} pages were read.", code="too_many_pages")


def _unread(kind: ListKind, error: SessionError) -> Catalogue:
    if not (isinstance(error, RpcError) and error.number == METHOD_NOT_FOUND):
        return Catalogue(status=ListStatus.UNAVAILABLE, reason=error.stable_reason)
    # Templates have no capability of their own, so a server without them has broken no promise.
    if kind.name == "resource_templates":
        return Catalogue()
    return Catalogue(status=ListStatus.UNSUPPORTED, reason=error.stable_reason)


def _in_canonical_order(catalogue: Catalogue, field: str) -> Catalogue:
    repeated = set(catalogue.duplicates)

    def position(entry: JsonObject) -> tuple[str, bytes]:
        return entry[field], canonical_bytes(entry) if entry[field] in repeated else b""

    return replace(catalogue, entries=tuple(sorted(catalogue.entries, key=position)))
