"""Turns the entries of a list reply into a `Catalogue`, the same way whoever read them.

A kept entry has a non-blank name (or URI), and each field in `_FIELD_TYPES` is of its type or not there.
What is inside a schema or an annotation is still a stranger's JSON, and may be anything.
"""

from collections import Counter
from collections.abc import Iterable

from scoring import limits
from scoring.bounded_json import was_cut
from scoring.canonical import JsonObject
from scoring.evidence.record import Reason
from scoring.evidence.surface import Catalogue, ListStatus

IDENTIFYING_FIELD = {
    "tools": "name",
    "prompts": "name",
    "resources": "uri",
    "resource_templates": "uriTemplate",
}
# How SDKs spell the protocol's fields when they dump their own objects.
_PROTOCOL_SPELLING = {
    "input_schema": "inputSchema",
    "output_schema": "outputSchema",
    "read_only_hint": "readOnlyHint",
    "destructive_hint": "destructiveHint",
    "idempotent_hint": "idempotentHint",
    "open_world_hint": "openWorldHint",
    "task_support": "taskSupport",
    "uri_template": "uriTemplate",
    "mime_type": "mimeType",
    "last_modified": "lastModified",
    "meta": "_meta",
}
_TEXT = ((str,), "text")
_SCHEMA = ((dict, bool), "a schema")
_FIELD_TYPES: dict[str, tuple[tuple[type, ...], str]] = {
    "name": _TEXT,
    "title": _TEXT,
    "description": _TEXT,
    "inputSchema": _SCHEMA,
    "outputSchema": _SCHEMA,
    "annotations": ((dict,), "an object"),
}


def build_catalogue(kind: str, raw_entries: Iterable[object], *, partial: Reason | None = None) -> Catalogue:
    """`kind` is a key of `Definitions.catalogues`; `partial` says why the entries are not the whole list."""
    identifying_field = IDENTIFYING_FIELD[kind]
    entries: list[JsonObject] = []
    left_out = 0
    first_fault = ""
    for position, raw in enumerate(raw_entries, 1):
        if position > limits.CATALOGUE_ENTRIES:
            left_out += 1
            partial = partial or Reason(
                "too_many_entries", f"Only the first {limits.CATALOGUE_ENTRIES:,} entries were read."
            )
            continue
        entry = _normalised(raw) if isinstance(raw, dict) else None
        fault = "is not an object" if entry is None else _fault(entry, identifying_field)
        if entry is None or fault:
            left_out += 1
            first_fault = first_fault or f"Entry {position} {fault}, so it was left out."
        else:
            entries.append(entry)
    if first_fault:
        partial = (
            Reason(partial.code, f"{partial.message} {first_fault}")
            if partial
            else Reason("malformed_entries", first_fault)
        )
    uses = Counter(entry[identifying_field] for entry in entries)
    return Catalogue(
        status=ListStatus.PARTIAL if partial else ListStatus.COMPLETE,
        entries=tuple(entries),
        reason=partial,
        left_out=left_out,
        duplicates=tuple(sorted(name for name, count in uses.items() if count > 1)),
    )


def _normalised(raw: JsonObject) -> JsonObject:
    entry = _protocol_fields(raw)
    for field in ("inputSchema", "outputSchema", "annotations"):
        if entry.get(field) == []:  # how PHP and Lua write an empty object
            entry[field] = {}
    for field in ("annotations", "execution"):
        if isinstance(entry.get(field), dict):
            entry[field] = _protocol_fields(entry[field])
    for field in ("arguments", "icons"):
        if isinstance(entry.get(field), list):
            entry[field] = [
                _protocol_fields(item) if isinstance(item, dict) else item for item in entry[field]
            ]
    return entry


def _protocol_fields(raw: JsonObject) -> JsonObject:
    """Without nulls, in the protocol's spelling. Where both spellings have a value, both stay as they are."""
    fields: JsonObject = {}
    for key, value in raw.items():
        if value is not None:
            spelling = _PROTOCOL_SPELLING.get(key, key)
            fields[spelling if raw.get(spelling) is None else key] = value
    return fields


def _fault(entry: JsonObject, identifying_field: str) -> str:
    if was_cut(entry):
        return f"is nested more than {limits.JSON_DEPTH} levels deep"
    identifier = entry.get(identifying_field)
    if not isinstance(identifier, str) or not identifier.strip():
        return f'has no "{identifying_field}"'
    for field, (types, wanted) in _FIELD_TYPES.items():
        if field in entry and not isinstance(entry[field], types):
            return f'has something other than {wanted} as its "{field}"'
    return ""
