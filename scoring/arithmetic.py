"""Rounding as the methods define it: half up, on exact values."""

import math
from fractions import Fraction


def exact(number: float | str | Fraction) -> Fraction:
    """The decimal that an edition wrote: 0.15 is 3/20, not the nearest binary float."""
    return number if isinstance(number, Fraction) else Fraction(str(number))


def round_half_up(value: float | Fraction) -> int:
    return math.floor(Fraction(value) + Fraction(1, 2))


def to_places(value: float | Fraction, places: int = 2) -> float:
    scale: int = 10**places
    return round_half_up(Fraction(value) * scale) / scale
