"""From classified tools to a mass, a score and a band; also with fewer tools or with controls assumed."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from fractions import Fraction

import msgspec

from scoring.arithmetic import exact, round_half_up, to_places
from scoring.editions import Edition
from scoring.exposure.facts import ToolFacts
from scoring.exposure.rules import ActionClass, Rules, rules_of


class Exposure(msgspec.Struct, frozen=True):
    score: int
    band: str
    mass: float


def what_if(
    tools: Iterable[ToolFacts],
    edition: Edition,
    *,
    kept: Collection[str] | None = None,
    controls: Mapping[str, Collection[str]] | None = None,
) -> Exposure:
    """`kept` names the tools left exposed; `controls` gives, by tool name, the ids of the controls in place.

    With neither, this is the published score. A control that does not apply to a tool's class does nothing.
    """
    rules = rules_of(edition)
    controls = controls or {}
    known = {control.id for control in rules.controls}
    if unknown := {control for listed in controls.values() for control in listed} - known:
        raise ValueError(f"unknown controls {sorted(unknown)}; choose from {sorted(known)}")
    alike = Counter(
        (tool.action_class, frozenset(controls.get(tool.name, ())), tool.catch_all)
        for tool in tools
        if kept is None or tool.name in kept
    )
    mass = Fraction(0)
    open_catch_all: Fraction | int = 0
    for (action_class, in_place, catch_all), count in alike.items():
        missing = _share_missing(action_class, in_place, rules) if in_place else 1
        mass += exact(rules.weights[action_class]) * (count * missing)
        if catch_all:
            open_catch_all = max(open_catch_all, missing)
    mass += rules.catch_all_mass * open_catch_all
    score = round_half_up(100 * (1 - math.exp(-mass / rules.scale)))
    band = next(band.id for band in reversed(rules.bands) if score >= band.lowest)
    return Exposure(score, band, to_places(mass))


def _share_missing(action_class: ActionClass, in_place: frozenset[str], rules: Rules) -> Fraction:
    applicable = {control.id for control in rules.controls if action_class in control.classes}
    return Fraction(len(applicable - in_place), len(applicable))
