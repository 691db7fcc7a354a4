"""What a Trust scorecard holds beyond the common shape."""

from typing import Literal

import msgspec

from scoring.scorecard import Scorecard

LivenessState = Literal["up", "grace", "degraded", "dead", "unknown"]


class Trigger(msgspec.Struct, frozen=True):
    code: Literal["malware", "critical_advisory", "broken_transport"]
    message: str


class Facts(msgspec.Struct, frozen=True, kw_only=True):
    kind: Literal["endpoint", "package"]
    reachable: int | None  # the score once everything that is unverified passes
    ceiling: int  # the most that this ecosystem can score
    unverified_categories: tuple[str, ...]  # titles of those in which nothing could be verified
    definitions_from: str  # the `how` of the definitions that were judged, or ""
    login_wall: bool  # definitions are unread because of one
    triggers: tuple[Trigger, ...]
    liveness: LivenessState
    unreachable_days: int
    score_before_decay: int | None
    stale: bool


def facts_of(scorecard: Scorecard) -> Facts:
    return msgspec.convert(scorecard.facts, Facts)
