"""Which of a server's components speaks for it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar

from scoring.scorecard import Scorecard
from scoring.trust.facts import Trigger, facts_of

K = TypeVar("K")


@dataclass(frozen=True)
class Headline(Generic[K]):
    best: K
    others: tuple[K, ...]  # best first
    triggers: tuple[tuple[K, Trigger], ...]  # on any component: they are shown beside the headline
    dead: bool  # every component is


def headline(scorecards: Mapping[K, Scorecard]) -> Headline[K] | None:
    """The highest score leads; then one that ranks, then the first given. A dead component comes last."""
    facts = {key: facts_of(card) for key, card in scorecards.items()}

    def place(key: K) -> tuple[bool, bool, int, bool]:
        card = scorecards[key]
        return facts[key].liveness == "dead", card.score is None, -(card.score or 0), not card.rankable

    ordered = sorted(scorecards, key=place)
    if not ordered:
        return None
    triggers = tuple((key, trigger) for key in ordered for trigger in facts[key].triggers)
    return Headline(ordered[0], tuple(ordered[1:]), triggers, facts[ordered[0]].liveness == "dead")
