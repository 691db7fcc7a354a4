"""The OpenAPI document, read into what the reference pages show."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from urllib.parse import quote, urlencode

from index_site.api.openapi import document
from scoring.canonical import JsonObject


@dataclass(frozen=True)
class Operation:
    verb: str
    path: str
    described: JsonObject

    @property
    def name(self) -> str:
        return str(self.described["operationId"])

    @property
    def summary(self) -> str:
        return str(self.described.get("summary") or self.name.replace("_", " ").capitalize())

    @property
    def parameters(self) -> list[JsonObject]:
        """What must be given, then the search, then filters, then paging."""
        places = {"q": 0, "sort": 2, "limit": 3, "cursor": 4}
        given = [item | {"hint": _hint(item)} for item in self.described.get("parameters", [])]
        return sorted(given, key=lambda item: (not item.get("required"), places.get(item["name"], 1)))

    @property
    def needs_token(self) -> bool:
        return any(self.described.get("security", ()))

    @property
    def can_be_tried(self) -> bool:
        return self.verb == "GET" and not self.needs_token

    def address(self, values: Mapping[str, str]) -> str | None:
        """None while a part of the path is missing."""
        if not all(values.get(name) for name in re.findall(r"\{(\w+)}", self.path)):
            return None
        path = re.sub(r"\{(\w+)}", lambda match: quote(values[match[1]], safe=""), self.path)
        names = (item["name"] for item in self.parameters if item["in"] == "query")
        query = urlencode({name: values[name] for name in names if values.get(name)})
        return f"{path}?{query}" if query else path

    def shapes(self) -> list[tuple[str, JsonObject, list[tuple[str, str, str]]]]:
        """Each shape that it takes or gives: its name and schema, and each field's name, type and meaning."""
        schemas = document()["components"]["schemas"]
        successes = [reply for status, reply in self.described["responses"].items() if status.startswith("2")]
        names = list(dict.fromkeys(_references([self.described.get("requestBody"), successes])))
        for name in names:
            names.extend(found for found in _references(schemas[name]) if found not in names)
        return [(name, schemas[name], _fields(schemas[name])) for name in names]


def operations() -> list[Operation]:
    found = (
        Operation(verb.upper(), path, described)
        for path, verbs in document()["paths"].items()
        for verb, described in verbs.items()
    )
    first = {"list_servers": 0, "get_server": 1, "look_up": 2}
    return sorted(found, key=lambda item: (item.needs_token, first.get(item.name, len(first))))


def _hint(parameter: JsonObject) -> str:
    """Its description, without the list of choices that the generator adds."""
    return str(parameter.get("description", "")).partition("* `")[0].strip()


def _fields(schema: JsonObject) -> list[tuple[str, str, str]]:
    fields = schema.get("properties", {}).items()
    return [(name, _type_of(field), field.get("description", "")) for name, field in fields]


def _type_of(schema: JsonObject) -> str:
    if "$ref" in schema:
        return str(schema["$ref"]).rpartition("/")[2]
    if choices := schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf"):
        return " or ".join(sorted(map(_type_of, choices), key=lambda name: name == "null"))
    if "enum" in schema:
        return " or ".join(map(str, schema["enum"]))
    kind = schema.get("type", "anything")
    if kind == "array":
        return f"list of {_type_of(schema.get('items', {}))}"
    return " or ".join(kind) if isinstance(kind, list) else str(kind)


def _references(value: object) -> Iterator[str]:
    if isinstance(value, dict) and isinstance(value.get("$ref"), str):
        yield _type_of(value)
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _references(item)
