"""What a JSON Schema accepts, with references and alternatives seen through.

SDKs spell one type in many ways, and a new spelling must not read as a breaking change.
"""

from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote

from scoring.canonical import JsonObject
from scoring.changes.wording import as_text

_STRUCTURE = frozenset(
    {"type", "enum", "const", "properties", "required", "items", "description", "nullable"}
    | {"anyOf", "oneOf", "allOf", "$ref", "$defs", "definitions"}
)
_TYPE_NAMES = {bool: "boolean", int: "integer", float: "number", str: "string", list: "array", dict: "object"}
_DEEPEST = 24
_STEPS_FOR_EACH_BYTE = 2


class TooIntricate(Exception):
    """References multiply the work beyond any proportion to the schema's size."""


@dataclass
class Shape:
    types: set[str] | None = None  # None: any
    values: dict[str, Any] | None = None  # by their text; None: any
    properties: dict[str, list[Any]] = field(default_factory=dict)
    required: set[str] = field(default_factory=set)
    items: list[Any] = field(default_factory=list)
    descriptions: list[str] = field(default_factory=list)
    keywords: JsonObject = field(default_factory=dict)

    @property
    def description(self) -> str | None:
        return "\n".join(dict.fromkeys(self.descriptions)) or None

    def accepts(self, kind: str) -> bool:
        return self.types is None or kind in self.types or (kind == "integer" and "number" in self.types)

    def absorb(self, other: "Shape") -> None:
        for name, schemas in other.properties.items():
            self.properties.setdefault(name, []).extend(schemas)
        self.items += other.items
        self.descriptions += other.descriptions
        self.keywords = other.keywords | self.keywords


class ShapeReader:
    def __init__(self, root: object) -> None:
        self._root = root
        self._steps = 1000 + _STEPS_FOR_EACH_BYTE * len(as_text(root))

    def either(self, schemas: list[Any], trail: tuple[int, ...] = ()) -> Shape:
        branches = [self._read(schema, trail) for schema in schemas]
        if len(branches) <= 1:
            return branches[0] if branches else Shape()
        merged = Shape()
        for branch in branches:
            merged.absorb(branch)
        if all(branch.types is not None for branch in branches):
            merged.types = {kind for branch in branches for kind in branch.types or ()}
        if all(branch.values is not None or branch.types == {"null"} for branch in branches):
            listed = {text: value for branch in branches for text, value in (branch.values or {}).items()}
            merged.values = listed or None
        if objects := [branch.required for branch in branches if branch.accepts("object")]:
            merged.required = set.intersection(*objects)
        return merged

    def _read(self, schema: object, trail: tuple[int, ...]) -> Shape:
        if not isinstance(schema, dict) or id(schema) in trail or len(trail) > _DEEPEST:
            return Shape(types=set() if schema is False else None)
        shape = _own_shape(schema)
        self._steps -= 1 + len(schema) + len(shape.properties) + len(shape.values or ()) + len(shape.required)
        if self._steps < 0:
            raise TooIntricate
        trail += (id(schema),)
        parts = [self._read(part, trail) for part in _list(schema.get("allOf"))]
        parts += [self.either(each, trail) for key in ("anyOf", "oneOf") if (each := _list(schema.get(key)))]
        if isinstance(reference := schema.get("$ref"), str):
            target = self._resolve(reference)
            parts.append(Shape(keywords={"$ref": reference}) if target is None else self._read(target, trail))
        for part in parts:
            shape.absorb(part)
            shape.required |= part.required
            shape.types = part.types if shape.types is None else shape.types
            shape.values = part.values if shape.values is None else shape.values
        if schema.get("nullable") is True and shape.types is not None:
            shape.types = shape.types | {"null"}
        return shape

    def _resolve(self, reference: str) -> object:
        """Only within the schema: any other address is data, and is not fetched."""
        start, *steps = reference.split("/")
        node = self._root if start == "#" else None
        for step in steps:
            if isinstance(node, list):
                node = {str(index): item for index, item in enumerate(node)}
            key = unquote(step).replace("~1", "/").replace("~0", "~")
            node = node.get(key) if isinstance(node, dict) else None
        return node


def _own_shape(schema: JsonObject) -> Shape:
    shape = Shape(keywords={key: value for key, value in schema.items() if key not in _STRUCTURE})
    if isinstance(declared := schema.get("type"), (str, list)):
        shape.types = {declared} if isinstance(declared, str) else set(map(as_text, declared))
    if listed := [schema["const"]] if "const" in schema else _list(schema.get("enum")):
        shape.values = {repr(value): value for value in listed if value is not None} or None
        shape.types = shape.types or {_TYPE_NAMES.get(type(value), "null") for value in listed}
    if isinstance(properties := schema.get("properties"), dict):
        shape.properties = {name: [inner] for name, inner in properties.items()}
    shape.required = {name for name in _list(schema.get("required")) if isinstance(name, str)}
    if (items := schema.get("items")) is not None:
        shape.items = list(items) if isinstance(items, list) else [items]
    if description := as_text(schema.get("description")):
        shape.descriptions = [description]
    return shape


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
