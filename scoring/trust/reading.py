"""What the evidence says about one signal."""

import math
from fractions import Fraction
from functools import cache
from typing import Any, Literal

import msgspec

from scoring.arithmetic import exact, round_half_up
from scoring.current_evidence import why_unknown
from scoring.evidence.record import Evidence
from scoring.trust.facts import Trigger
from scoring.trust.rules import Fall

Value = Fraction | int
Record = Evidence[Any] | None
_LOG_STEPS = 1_000_000
_NAMES_SHOWN = 20


class Reading(msgspec.Struct, frozen=True):
    """`value` is None when unverified. `potential` is the most that it could be once we know more."""

    value: Value | None
    potential: Value
    explanation: str
    records: tuple[Record, ...] = ()
    whose_move: Literal["", "owner", "index"] = ""
    guide: str | None = None  # in place of the signal's own; "" for none
    names: tuple[str, ...] = ()  # the tools or packages that fall short
    trigger: Trigger | None = None


def measured(value: Value, explanation: str, *records: Record, names: list[str] | None = None) -> Reading:
    shown = tuple(sorted(set(names))[:_NAMES_SHOWN]) if names else ()
    return Reading(value, value, explanation, records, "" if value == 1 else "owner", names=shown)


def unchecked(record: Record, explanation: str = "", *, potential: Value = 1) -> Reading:
    """Unverified, and ours to put right."""
    return Reading(None, potential, explanation or why_unknown(record), (record,), "index", "")


def withheld(explanation: str, record: Record, guide: str = "") -> Reading:
    """Unverified, and the owner's to put right."""
    return Reading(None, 1, explanation, (record,), "owner", guide)


def share(met: int, total: int) -> Value:
    return 1 if met == total else Fraction(met, total)


@cache
def level(number: float) -> Value:
    return int(number) if number in (0, 1) else exact(number)


def log_falling(amount: float, fall: Fall) -> Value:
    if amount <= fall.full:
        return 1
    return _clamped(1 - math.log(amount / fall.full) / math.log(fall.zero / fall.full))


def log_rising(amount: int, full: int) -> Value:
    return 1 if amount >= full else _clamped(math.log1p(amount) / math.log1p(full))


def _clamped(number: float) -> Value:
    # Six places, so that no score depends on a platform's last bit of a logarithm.
    return Fraction(round_half_up(number * _LOG_STEPS), _LOG_STEPS) if number > 0 else 0
