"""Proposes weights from the measured distribution of findings. Adopting them takes a new rubric."""

from collections import Counter
from collections.abc import Iterable
from fractions import Fraction

import msgspec

from scoring.arithmetic import exact, to_places
from scoring.editions import Edition, EditionError
from scoring.grade.formula import recompute
from scoring.grade.rules import rules_of
from scoring.scorecard import Scorecard


class CheckProposal(msgspec.Struct, frozen=True):
    id: str
    scanned: int
    with_deductions: int
    spread: float
    weight: int
    proposed: int


class Proposal(msgspec.Struct, frozen=True):
    rubric_version: str
    servers: int
    minimum_servers: int
    adoptable: bool
    checks: tuple[CheckProposal, ...]
    findings: dict[str, int]  # for each finding id, the graded servers that have it


def calibrate(scorecards: Iterable[Scorecard], edition: Edition) -> Proposal:
    """Give one current scorecard for each server. Only those with a number under this rubric count."""
    rules = rules_of(edition)
    if rules.calibration is None:
        raise EditionError(f"rubric {edition.id} defines no calibration")
    scores: dict[str, Counter[int]] = {check.id: Counter() for check in rules.checks}
    findings: Counter[str] = Counter()
    servers = 0
    for card in scorecards:
        if (card.method, card.edition) == (edition.method, edition.id) and card.score is not None:
            servers += 1
            findings.update({finding.id for finding in card.findings})
            for name, score in recompute(card.findings, card.facts["states"], edition).check_scores.items():
                scores[name][score] += 1
    spreads = {name: _spread(counts) for name, counts in scores.items()}
    total = sum(spreads.values())
    measured = exact(rules.calibration.measured_share) if total else Fraction(0)
    proposed = _whole_numbers(
        {
            check.id: (1 - measured) * check.weight + measured * 100 * spreads[check.id] / (total or 1)
            for check in rules.checks
        }
    )
    checks = tuple(
        CheckProposal(
            id=check.id,
            scanned=scores[check.id].total(),
            with_deductions=scores[check.id].total() - scores[check.id][100],
            spread=to_places(spreads[check.id]),
            weight=check.weight,
            proposed=proposed[check.id],
        )
        for check in rules.checks
    )
    minimum = rules.calibration.minimum_servers
    return Proposal(edition.id, servers, minimum, servers >= minimum, checks, dict(sorted(findings.items())))


def _spread(counts: Counter[int]) -> Fraction:
    """The mean distance of a check's scores from their mean."""
    size = counts.total() or 1
    mean = Fraction(sum(score * count for score, count in counts.items()), size)
    return sum((abs(score - mean) * count for score, count in counts.items()), Fraction(0)) / size


def _whole_numbers(shares: dict[str, Fraction]) -> dict[str, int]:
    """Largest remainders first; a tie goes to the check that the rubric lists first."""
    whole = {name: int(share) for name, share in shares.items()}
    for name in sorted(shares, key=lambda name: whole[name] - shares[name])[: 100 - sum(whole.values())]:
        whole[name] += 1
    return whole
