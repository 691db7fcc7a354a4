"""Ranked changes between two sets of discovery documents."""

from collections.abc import Iterator, Mapping

from scoring.canonical import JsonObject
from scoring.changes.baseline import same, unordered
from scoring.changes.change import Change, Edit, Kind, happened, ranked
from scoring.changes.signals import new_signals

# These decide where a user signs in, and where the token then goes.
_AUTHORIZATION = frozenset(
    {"resource", "authorization_servers", "issuer", "jwks_uri"}
    | {"authorization_endpoint", "token_endpoint", "registration_endpoint"}
)
_ROUTINE = frozenset({"expires", "expires_at", "version", "$schema"})


def compare_documents(
    old: Mapping[str, object], new: Mapping[str, object], *, rules: JsonObject | None = None
) -> tuple[Change, ...]:
    """Each side maps a document's name to its JSON or text. Leave out of both what either could not check."""
    return ranked(
        edit.of("documents", name)
        for name in old.keys() | new.keys()
        for edit in _edits(old.get(name), new.get(name), rules)
    )


def _edits(old: object, new: object, rules: JsonObject | None) -> Iterator[Edit]:
    if same(unordered(old), unordered(new)):
        return
    yield from new_signals(old, new, rules)
    if not (isinstance(old, dict) and isinstance(new, dict)):
        yield Edit(_kind("", old, new), "", f"Document {happened(old, new)}", old, new)
        return
    for key in old.keys() | new.keys():
        before, after = old.get(key), new.get(key)
        if not same(unordered(before), unordered(after)):
            yield Edit(_kind(key, before, after), key, f'"{key}" {happened(before, after)}', before, after)


def _kind(key: str, before: object, after: object) -> Kind:
    if key.lower() in _ROUTINE:
        return Kind.NOISE
    if before is None:
        return Kind.ADDED
    if after is None:
        return Kind.REMOVED
    return Kind.AUTHORIZATION_CHANGED if key in _AUTHORIZATION else Kind.DOCUMENT_CHANGED
