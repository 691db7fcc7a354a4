"""Changes between two versions of one tool, prompt or resource."""

from collections.abc import Iterator

from scoring.canonical import JsonObject
from scoring.changes.baseline import same
from scoring.changes.change import Edit, Kind, happened
from scoring.changes.schemas import compare_schemas
from scoring.changes.wording import as_text, text_edit

# What a client assumes of a tool that gives no hint.
_HINT_DEFAULTS = {
    "readOnlyHint": False,
    "destructiveHint": True,
    "idempotentHint": False,
    "openWorldHint": True,
}


def compare_entries(old: JsonObject, new: JsonObject) -> Iterator[Edit]:
    for key in sorted(old.keys() | new.keys()):
        before, after = old.get(key), new.get(key)
        if same(before, after):
            continue
        if key == "description":
            yield text_edit(key, "Description", before, after, Kind.DESCRIPTION_REWRITTEN)
        elif key == "title":
            yield _title(key, before, after)
        elif key == "inputSchema":
            yield from compare_schemas(key, before, after)
        elif key == "arguments":
            for edit in compare_schemas(key, _as_schema(before), _as_schema(after)):
                yield edit._replace(field=edit.field.replace(".properties", "", 1))
        elif key == "annotations" and all(isinstance(side, dict | None) for side in (before, after)):
            yield from _annotations(before or {}, after or {})
        elif key == "outputSchema":
            yield Edit(Kind.SCHEMA_CHANGED, key, f"Output schema {happened(before, after)}", before, after)
        else:
            yield Edit(Kind.NOISE, key, f'"{key}" {happened(before, after)}', before, after)


def _title(field: str, before: object, after: object) -> Edit:
    edit = text_edit(field, "Title", before, after, Kind.TITLE_CHANGED)
    return edit._replace(kind=Kind.NOISE) if edit.kind is Kind.DESCRIPTION_ADDED else edit


def _annotations(old: JsonObject, new: JsonObject) -> Iterator[Edit]:
    for key in sorted(old.keys() | new.keys()):
        before, after, field = old.get(key), new.get(key), f"annotations.{key}"
        if same(before, after):
            continue
        if key == "title":
            yield _title(field, before, after)
            continue
        summary = f"{key} changed from {as_text(before) or 'unset'} to {as_text(after) or 'unset'}"
        matters = key in _HINT_DEFAULTS and not same(_in_effect(old, key), _in_effect(new, key))
        yield Edit(Kind.ANNOTATION_CHANGED if matters else Kind.NOISE, field, summary, before, after)


def _in_effect(hints: JsonObject, key: str) -> object:
    if hints.get("readOnlyHint") is True and key in ("destructiveHint", "idempotentHint"):
        # Neither means anything for a read-only tool, short of contradicting it.
        return key == "destructiveHint" and hints.get(key) is True
    if key == "destructiveHint":  # stating it says more than the default does: Exposure reads it
        return hints.get(key)
    return hints.get(key, _HINT_DEFAULTS[key])


def _as_schema(arguments: object) -> JsonObject:
    """A prompt's arguments, in the form of a tool's."""
    listed = [each for each in arguments if isinstance(each, dict)] if isinstance(arguments, list) else []
    named = {as_text(each.get("name")): each for each in listed}
    return {
        "properties": {
            name: {k: v for k, v in each.items() if k != "required"} for name, each in named.items()
        },
        "required": [name for name, each in named.items() if each.get("required") is True],
    }
