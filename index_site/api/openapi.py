"""The OpenAPI document. Its schemas come from the same types that build the replies."""

# drf-spectacular is only partly annotated.
# mypy: allow-untyped-calls

from functools import cache
from typing import Any

import msgspec
from drf_spectacular.extensions import OpenApiSerializerExtension
from drf_spectacular.plumbing import ComponentIdentity, ResolvedComponent

from scoring.canonical import JsonObject


class StructSchema(OpenApiSerializerExtension):
    target_class = msgspec.Struct
    match_subclasses = True

    def get_name(self, auto_schema: Any, direction: str) -> str:
        return str(self._struct.__name__)

    def get_identity(self, auto_schema: Any, direction: str) -> Any:
        return ComponentIdentity(self._struct.__name__)

    def map_serializer(self, auto_schema: Any, direction: str) -> JsonObject:
        _, schemas = msgspec.json.schema_components(
            [self._struct], ref_template="#/components/schemas/{name}"
        )
        own = schemas.pop(self._struct.__name__)
        for name, schema in schemas.items():
            auto_schema.registry.register_on_missing(_component(name, schema))
        return dict(own)

    @property
    def _struct(self) -> Any:
        return self.target if isinstance(self.target, type) else type(self.target)


def _component(name: str, schema: JsonObject) -> Any:
    return ResolvedComponent(name, ResolvedComponent.SCHEMA, schema, ComponentIdentity(name))


@cache
def document() -> JsonObject:
    from drf_spectacular.generators import SchemaGenerator

    return dict(SchemaGenerator().get_schema(public=True))
