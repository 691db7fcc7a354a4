"""The starter catalogue: facts about well-known servers. It holds no scores and no tool definitions."""

import tomllib
from datetime import UTC, datetime
from functools import cache
from importlib.resources import files

import msgspec

from scanner.packages.identity import PackageRef, parse_target
from scoring.evidence.dossier import Cohort
from scoring.evidence.package import Recipe

# When these facts were last gone over. Attribution that rests on them ages from here.
REVIEWED_AT = datetime(2026, 12, 25, tzinfo=UTC)


class Entry(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """One component. Entries with the same slug are components of one server."""

    slug: str
    name: str
    publisher: str
    description: str
    category: str
    cohort: Cohort
    endpoint: str = ""
    domain: str = ""
    package: str = ""
    registry_name: str = ""
    docs: tuple[str, ...] = ()
    connection_model: str = ""
    note: str = ""
    recipe: Recipe = Recipe()

    @property
    def ref(self) -> PackageRef | None:
        return parse_target(self.package) if self.package else None


class _File(msgspec.Struct, forbid_unknown_fields=True):
    server: tuple[Entry, ...]


def parse_entries(source: str) -> tuple[Entry, ...]:
    return msgspec.convert(tomllib.loads(source), _File).server


@cache
def starter_entries() -> tuple[Entry, ...]:
    sources = (files(__name__) / name for name in ("hosted.toml", "packages.toml"))
    return tuple(entry for source in sources for entry in parse_entries(source.read_text("utf-8")))


def starter_entry_for(ref: PackageRef) -> Entry | None:
    matching = (entry for entry in starter_entries() if entry.ref and entry.ref.identifier == ref.identifier)
    return next(matching, None)
