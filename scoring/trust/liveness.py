"""Grace, decay and death."""

from fractions import Fraction

from scoring.evidence.history import Liveness
from scoring.trust.facts import LivenessState
from scoring.trust.rules import Policy


def state_of(liveness: Liveness | None, policy: Policy) -> LivenessState:
    if liveness is None:
        return "unknown"
    if liveness.dead or liveness.unreachable_streak >= policy.dead_days:
        return "dead"
    if liveness.unreachable_streak:
        return "degraded" if liveness.unreachable_streak > policy.grace_days else "grace"
    return "up" if liveness.days_observed else "unknown"


def kept_after(days: int, policy: Policy) -> Fraction:
    """The part of the last good score that is left after so many days unreachable in a row."""
    left = Fraction(policy.dead_days - days, policy.dead_days - policy.grace_days)
    return min(max(left, Fraction(0)), Fraction(1))
