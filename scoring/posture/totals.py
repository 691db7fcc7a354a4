"""From the points of checks to a score."""

from collections.abc import Callable, Sequence
from fractions import Fraction

from scoring.posture.checks import Marked
from scoring.posture.rules import FULL_CREDIT, CategoryRule


class Tally:
    """One baseline category."""

    def __init__(self, rule: CategoryRule, marks: Sequence[Marked]) -> None:
        self.rule = rule
        self.marks = marks
        self.applicable = sum(marked.possible for marked in marks)
        self.weight = min(rule.budget, self.applicable)


def units(tallies: Sequence[Tally], thousandths: Callable[[Marked], int]) -> Fraction:
    """The sum, over categories, of weight times the share of applicable points that `thousandths` counts."""
    numerator, denominator = 0, 1
    for tally in tallies:
        if tally.weight:
            counted = tally.weight * sum(map(thousandths, tally.marks))
            numerator, denominator = (
                numerator * tally.applicable + counted * denominator,
                denominator * tally.applicable,
            )
    return Fraction(numerator, denominator * FULL_CREDIT)


def total_weight(tallies: Sequence[Tally]) -> int:
    return sum(tally.weight for tally in tallies)


def points(tallies: Sequence[Tally], thousandths: Callable[[Marked], int]) -> Fraction:
    """The same on the scale of the score, unrounded."""
    return units(tallies, thousandths) * Fraction(100, total_weight(tallies) or 1)


def gain(marked: Marked, tally: Tally, weight_of_all: int) -> Fraction:
    return Fraction(100 * tally.weight * marked.missing, FULL_CREDIT * tally.applicable * weight_of_all)
