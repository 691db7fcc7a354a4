"""Rounding as the methods define it: half up, on exact values."""

from fractions import Fraction
from functools import lru_cache


@lru_cache(maxsize=256, typed=True)
def exact(number: float | str | Fraction) -> Fraction:
    """The decimal that an edition wrote: 0.15 is 3/20, not the nearest binary float."""
    return number if isinstance(number, Fraction) else Fraction(str(number))


def round_half_up(value: float | Fraction) -> int:
    return _half_up(value, 1)


def to_places(value: float | Fraction, places: int = 2) -> float:
    scale: int = 10**places
    return _half_up(value, scale) / scale


def _half_up(value: float | Fraction, scale: int) -> int:
    numerator, denominator = value.as_integer_ratio()
    return (2 * scale * numerator + denominator) // (2 * denominator)
