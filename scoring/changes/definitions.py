"""Ranked changes between two sets of definitions."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

from scoring.canonical import JsonObject, canonical_bytes
from scoring.changes.change import Change, Edit, Kind, ranked
from scoring.changes.entries import compare_entries
from scoring.changes.signals import new_signals
from scoring.changes.wording import as_text, text_edit
from scoring.editions import Edition, current_edition
from scoring.evidence.surface import Catalogue, Definitions, ListStatus
from scoring.exposure.classify import classify
from scoring.exposure.rules import DANGER

_NOUNS = {
    "tools": "Tool",
    "prompts": "Prompt",
    "resources": "Resource",
    "resource_templates": "Resource template",
}
_IDENTIFIERS = {"resources": "uri", "resource_templates": "uriTemplate"}


class _Pair(NamedTuple):
    name: str
    old: JsonObject | None
    new: JsonObject | None


def compare(
    old: Definitions,
    new: Definitions,
    *,
    exposure_edition: Edition | None = None,
    rules: JsonObject | None = None,
) -> tuple[Change, ...]:
    """Most important first. An entry that a partial list lacks is neither added nor removed."""
    changes: list[Change] = []
    if old.instructions != new.instructions:
        texts = old.instructions or None, new.instructions or None
        edits = [text_edit("", "Server instructions", *texts, Kind.INSTRUCTIONS_REWRITTEN)]
        edits += new_signals(*texts, rules)
        changes += (edit.of("instructions", "") for edit in edits)
    for catalogue, before in old.catalogues.items():
        pairs = _pairs(catalogue, before, new.catalogues[catalogue])
        for pair in pairs:
            changes += (edit.of(catalogue, pair.name) for edit in _edits(catalogue, pair, rules))
        if catalogue == "tools" and pairs:
            changes += _capabilities(before, pairs, exposure_edition or current_edition("exposure"))
    return ranked(changes)


def _is_whole(catalogue: Catalogue) -> bool:
    return catalogue.status not in (ListStatus.PARTIAL, ListStatus.UNAVAILABLE)


def _pairs(catalogue: str, old: Catalogue, new: Catalogue) -> list[_Pair]:
    """The entries that differ. Of several under one name, those that did not change are set aside first."""
    by_name: dict[str, tuple[list[JsonObject], list[JsonObject]]] = defaultdict(lambda: ([], []))
    by_content: dict[bytes, tuple[list[JsonObject], list[JsonObject]]] = defaultdict(lambda: ([], []))
    for side, listed in enumerate((old, new)):
        for entry in listed.entries:
            by_content[canonical_bytes(entry)][side].append(entry)
    for _, sides in sorted(by_content.items()):
        unchanged = min(map(len, sides))
        for side, entries in enumerate(sides):
            for entry in entries[unchanged:]:
                name = entry.get(_IDENTIFIERS.get(catalogue, "name")) or entry.get("name")
                by_name[as_text(name)][side].append(entry)
    pairs = [_Pair(name, *both) for name, sides in sorted(by_name.items()) for both in zip_longest(*sides)]
    certain = [
        pair
        for pair in pairs
        if (pair.old is not None or _is_whole(old)) and (pair.new is not None or _is_whole(new))
    ]
    return certain if catalogue in _IDENTIFIERS else _with_renames(certain)


def _with_renames(pairs: list[_Pair]) -> list[_Pair]:
    """One entry gone and one come, alone in sharing a description, are one entry renamed."""
    kept = []
    by_description: dict[str, list[_Pair]] = defaultdict(list)
    for pair in pairs:
        description = as_text((pair.old or pair.new or {}).get("description"))
        if description and (pair.old is None or pair.new is None):
            by_description[description].append(pair)
        else:
            kept.append(pair)
    for group in by_description.values():
        gone, come = (
            [each for each in group if each.new is None],
            [each for each in group if each.old is None],
        )
        kept += [come[0]._replace(old=gone[0].old)] if len(gone) == len(come) == 1 else group
    return kept


def _edits(catalogue: str, pair: _Pair, rules: JsonObject | None) -> Iterator[Edit]:
    noun, (name, old, new) = _NOUNS[catalogue], pair
    yield from new_signals(old, new, rules)
    if old is None:
        yield Edit(Kind.ADDED, "", f"{noun} added", None, new)
    elif new is None:
        yield Edit(Kind.REMOVED, "", f"{noun} removed", old)
    else:
        edits = list(compare_entries(old, new))
        for edit in edits or [Edit(Kind.NOISE, "", f"{noun} spelled differently", old, new)]:
            renamed = edit.field == "name" and catalogue not in _IDENTIFIERS
            summary = f"{noun} renamed from {as_text(edit.before)}" if renamed else ""
            yield Edit(Kind.RENAMED, "name", summary, edit.before, name) if renamed else edit


def _capabilities(old: Catalogue, pairs: list[_Pair], edition: Edition) -> Iterator[Change]:
    had = {str(classify(tool, edition).action_class) for tool in old.entries}
    for name, old_tool, new_tool in pairs:
        if new_tool is None:
            continue
        was = None if old_tool is None else classify(old_tool, edition)
        now = classify(new_tool, edition)
        before, after = str(was.action_class) if was else None, str(now.action_class)
        if now.catch_all and not (was and was.catch_all):
            summary = "Now a catch-all tool" if was else "New catch-all tool"
            yield Edit(Kind.NEW_CATCH_ALL, "", summary, False if was else None, True).of("tools", name)
        if was and DANGER[now.action_class] <= DANGER[was.action_class]:
            continue
        if after not in had and _is_whole(old):
            summary = f"Action class {after}, which no tool had before"
            yield Edit(Kind.NEW_ACTION_CLASS, "", summary, before, after).of("tools", name)
        elif before:
            summary = f"Action class changed from {before} to {after}"
            yield Edit(Kind.CLASS_RAISED, "", summary, before, after).of("tools", name)
