"""Runs the worked cases that an edition holds as data, so that its page cannot disagree with its rules."""

from collections.abc import Callable, Iterator
from fractions import Fraction

from scoring.arithmetic import round_half_up
from scoring.canonical import JsonObject
from scoring.catalogues import build_catalogue
from scoring.editions import Edition
from scoring.exposure.classify import classify
from scoring.exposure.engine import score_list
from scoring.exposure.facts import facts_of
from scoring.exposure.mass import what_if
from scoring.grade import rules as grade_rules
from scoring.grade.formula import recompute
from scoring.posture import rules as posture_rules

Case = tuple[str, object, object]  # its name, the result that it states, and the one that the rules give


def wrong_cases(edition: Edition) -> list[str]:
    """Trust's cases describe whole dossiers, which only the test suite builds."""
    if edition.method not in RUNNERS:
        return []
    cases = list(RUNNERS[edition.method](edition))
    wrong = [
        f"The worked case “{name}” states {stated}, but the rules give {computed}."
        for name, stated, computed in cases
        if stated != computed
    ]
    return wrong if cases else ["It has no worked cases."]


def _posture(edition: Edition) -> Iterator[Case]:
    rules = posture_rules.rules_of(edition)
    for case in rules.worked_cases:
        parts = [
            (min(category.budget, applicable), Fraction(earned, applicable))
            for category, earned, applicable in zip(rules.baseline, case.earned, case.applicable, strict=True)
            if applicable
        ]
        earned = sum((weight * credit for weight, credit in parts), Fraction(0))
        yield case.id, case.score, round_half_up(100 * earned / sum(weight for weight, _ in parts))


def _exposure(edition: Edition) -> Iterator[Case]:
    for case in edition.data["cases"]["tools"]:
        result = classify(_tool(case), edition)
        stated = f"{case['action_class']} ({case['basis']})"
        yield case["name"], stated, f"{result.action_class} ({result.basis})"
    for case in edition.data["cases"]["scores"]:
        names = [f"{name}_{copy}" for name in case["tools"] for copy in range(case.get("times", 1))]
        card = score_list(build_catalogue("tools", [_tool({"name": name}) for name in names]), edition)
        total = what_if(
            facts_of(card).tools, edition, controls=dict.fromkeys(names, case.get("controls", ()))
        )
        yield case["label"], (case["mass"], case["score"]), (total.mass, total.score)


def _tool(case: JsonObject) -> JsonObject:
    inputs = {"action": {"type": "string", "enum": case["actions"]}} if "actions" in case else {}
    return {
        "name": case["name"],
        "description": case.get("description", ""),
        "inputSchema": {"type": "object", "properties": inputs},
        "annotations": {case["hint"]: True} if "hint" in case else {},
    }


def _grade(edition: Edition) -> Iterator[Case]:
    rules = grade_rules.rules_of(edition)
    for case in rules.cases:
        states = {check.id: "scanned" for check in rules.checks} | dict.fromkeys(
            case.unscannable, "unscannable"
        )
        grade = recompute([rules.finding(name, "") for name in case.findings], states, edition)
        yield case.title, (case.score, case.letter), (grade.score, grade.letter)


RUNNERS: dict[str, Callable[[Edition], Iterator[Case]]] = {
    "posture": _posture,
    "exposure": _exposure,
    "grade": _grade,
}
