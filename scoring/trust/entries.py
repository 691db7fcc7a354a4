"""Yes-or-no questions about one definition. Any field may be missing or of the wrong type."""

import re
from typing import Any

from scoring.canonical import JsonObject

# Scripts written without spaces: two characters count as a word.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]{{1,2}}|[^\W_{_UNSPACED}]+")
_CASE_CHANGE = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_JSON_TYPES = ("string", "number", "integer", "boolean", "array", "object", "null")
_UNIONS = ("anyOf", "oneOf")


def has_text(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip())


def mapping(value: object) -> JsonObject:
    return value if isinstance(value, dict) else {}


def says_more_than_its_name(entry: JsonObject, extra_words: int) -> bool:
    description, name = entry.get("description"), str(entry.get("name", ""))
    if not isinstance(description, str):
        return False
    spellings = name if name.islower() else f"{name} {_CASE_CHANGE.sub(' ', name)}"
    words = set(_WORD.findall(spellings.casefold()))
    enough = len(words) + extra_words
    for match in _WORD.finditer(description):
        words.add(match[0].casefold())
        if len(words) >= enough:
            return True
    return False


def parameters_of(tool: JsonObject) -> JsonObject:
    return mapping(mapping(tool.get("inputSchema")).get("properties"))


def is_described(parameter: object, tool: JsonObject) -> bool:
    schema = mapping(parameter)
    if has_text(schema.get("description")):
        return True
    parts = [schema, *(branch for key in (*_UNIONS, "allOf") for branch in _branches(schema, key))]
    return any(has_text(each.get("description")) for part in parts for each in (part, _target(part, tool)))


def is_typed(parameter: object) -> bool:
    schema = mapping(parameter)
    kind = schema.get("type")
    if kind in _JSON_TYPES or "const" in schema or schema.get("enum") or has_text(schema.get("$ref")):
        return True
    if isinstance(kind, list) and kind:
        return all(each in _JSON_TYPES for each in kind)
    unions = (_branches(schema, key) for key in _UNIONS)
    return any(union and all(map(is_typed, union)) for union in unions) or any(
        map(is_typed, _branches(schema, "allOf"))
    )


def has_object_schema(tool: JsonObject) -> bool:
    schema = mapping(tool.get("inputSchema"))
    properties, required = schema.get("properties", {}), schema.get("required", [])
    return (
        schema.get("type") == "object"
        and isinstance(properties, dict)
        and all(isinstance(each, (dict, bool)) for each in properties.values())
        and isinstance(required, list)
        and all(isinstance(each, str) for each in required)
    )


def states_a_hint(tool: JsonObject) -> bool:
    annotations = mapping(tool.get("annotations"))
    return isinstance(annotations.get("readOnlyHint"), bool) or isinstance(
        annotations.get("destructiveHint"), bool
    )


def has_title(entry: JsonObject) -> bool:
    return has_text(entry.get("title")) or has_text(mapping(entry.get("annotations")).get("title"))


def _branches(schema: JsonObject, key: str) -> list[JsonObject]:
    value = schema.get(key)
    return [mapping(branch) for branch in value] if isinstance(value, list) else []


def _target(schema: JsonObject, tool: JsonObject) -> JsonObject:
    """What a `$ref` within the tool's own input schema points to."""
    reference = schema.get("$ref")
    if not isinstance(reference, str) or not reference.startswith("#/"):
        return {}
    target: Any = tool.get("inputSchema")
    for step in reference[2:].split("/"):
        target = mapping(target).get(step.replace("~1", "/").replace("~0", "~"))
    return mapping(target)
