"""One difference between two looks, and where it ranks."""

from collections.abc import Iterable
from enum import IntEnum, StrEnum
from typing import Any, NamedTuple

import msgspec

from scoring.plain_text import clip, visible

_LONGEST_SUMMARY = 240


class Rank(IntEnum):
    CAPABILITY = 1
    WORDING = 2
    BREAKING = 3
    MINOR = 4

    @property
    def heading(self) -> str:
        return {
            Rank.CAPABILITY: "New text signals and capabilities",
            Rank.WORDING: "Descriptions and annotations",
            Rank.BREAKING: "Breaking changes",
            Rank.MINOR: "Additions and minor changes",
        }[self]


class Kind(StrEnum):
    """In the order in which changes of one rank are listed."""

    NEW_TEXT_SIGNAL = "new_text_signal"
    NEW_CATCH_ALL = "new_catch_all"
    NEW_ACTION_CLASS = "new_action_class"  # one that no tool of the old list had
    CLASS_RAISED = "class_raised"  # a tool moved up to a class that the list already had
    AUTHORIZATION_CHANGED = "authorization_changed"

    INSTRUCTIONS_REWRITTEN = "instructions_rewritten"
    DESCRIPTION_REWRITTEN = "description_rewritten"
    ANNOTATION_CHANGED = "annotation_changed"
    DEFAULT_CHANGED = "default_changed"
    DESCRIPTION_ADDED = "description_added"
    TITLE_CHANGED = "title_changed"
    DOCUMENT_CHANGED = "document_changed"

    REMOVED = "removed"
    RENAMED = "renamed"
    PARAMETER_REMOVED = "parameter_removed"
    PARAMETER_REQUIRED = "parameter_required"
    TYPE_NARROWED = "type_narrowed"

    ADDED = "added"
    PARAMETER_ADDED = "parameter_added"
    SCHEMA_CHANGED = "schema_changed"
    COSMETIC_EDIT = "cosmetic_edit"
    NOISE = "noise"

    @property
    def order(self) -> int:
        return _ORDER[self]

    @property
    def rank(self) -> Rank:
        firsts = (Kind.NEW_TEXT_SIGNAL, Kind.INSTRUCTIONS_REWRITTEN, Kind.REMOVED, Kind.ADDED)
        return Rank(sum(self.order >= first.order for first in firsts))


_ORDER = {kind: index for index, kind in enumerate(Kind)}
_OF_MEANING = (
    Kind.INSTRUCTIONS_REWRITTEN,
    Kind.DESCRIPTION_REWRITTEN,
    Kind.ANNOTATION_CHANGED,
    Kind.DEFAULT_CHANGED,
)


class Change(msgspec.Struct, frozen=True, kw_only=True):
    """`summary` is fit to show. The rest is the server's own text: pass it through `visible`."""

    kind: Kind
    rank: Rank
    catalogue: str  # one of the four lists, "instructions" or "documents"
    name: str  # of the entry or document
    field: str  # the path within it; empty for the whole
    summary: str
    before: Any = None  # None where there was nothing
    after: Any = None
    breaking: bool = False  # a tool or parameter went, a required parameter came, or a type narrowed
    changes_meaning: bool = False  # a model or a client would now understand something else


class Edit(NamedTuple):
    """A change that does not yet know its entry."""

    kind: Kind
    field: str
    summary: str
    before: object = None
    after: object = None

    def of(self, catalogue: str, name: str) -> Change:
        rank = self.kind.rank
        return Change(
            kind=self.kind,
            rank=rank,
            catalogue=catalogue,
            name=name,
            field=self.field,
            summary=clip(visible(self.summary[: _LONGEST_SUMMARY + 1]), _LONGEST_SUMMARY),
            before=self.before,
            after=self.after,
            # Resources are data that comes and goes: no call is broken when one does.
            breaking=rank is Rank.BREAKING and catalogue in ("tools", "prompts"),
            changes_meaning=rank is Rank.CAPABILITY or self.kind in _OF_MEANING,
        )


def ranked(changes: Iterable[Change]) -> tuple[Change, ...]:
    def place(change: Change) -> tuple[object, ...]:
        return change.kind.order, change.catalogue != "tools", change.catalogue, change.name, change.field

    return tuple(sorted(changes, key=place))


def happened(before: object, after: object) -> str:
    return "added" if before is None else "removed" if after is None else "changed"
