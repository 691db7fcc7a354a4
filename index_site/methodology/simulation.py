"""Scores the stored evidence under two editions and says who moves. It writes nothing."""

from datetime import datetime

import msgspec

from index_site.catalogue.models import Component
from index_site.evidence.dossiers import load_dossiers
from index_site.methodology.batches import batches
from index_site.methodology.moves import Move, move_between
from scoring import methods
from scoring.editions import Edition
from scoring.posture.promotion import Promotion, judge_promotion


class Simulation(msgspec.Struct, frozen=True, kw_only=True):
    method: str
    against: str
    draft: str
    as_of: datetime
    components: int
    scored: int  # under either edition
    moves: tuple[Move, ...]  # the largest first
    promotion: Promotion | None  # Posture's five-point rule

    @property
    def summary(self) -> str:
        """Sentences for the changelog."""
        points = [move.points for move in self.moves if move.points]
        scores = [(move.before.score, move.after.score) for move in self.moves]
        counts = {
            "rise": sum(change > 0 for change in points),
            "fall": sum(change < 0 for change in points),
            "gain a score": sum(old is None and new is not None for old, new in scores),
            "lose their score": sum(old is not None and new is None for old, new in scores),
            "change band": sum(m.points is not None and m.before.band != m.after.band for m in self.moves),
        }
        changes = ", ".join(f"{count:,} {what}" for what, count in counts.items())
        largest = f" The largest move is {max(map(abs, points))} points." if points else ""
        return f"Of {self.components:,} components, {self.scored:,} have a score: {changes}.{largest}"


def simulate(against: Edition, draft: Edition, as_of: datetime) -> Simulation:
    """Both editions are run afresh at one moment, so that the age of a stored result is never a move."""
    components = scored = 0
    moves = []
    for batch in batches(Component.objects.all()):
        for stored in load_dossiers(batch).values():
            old, new = (methods.assess(stored.dossier, edition, as_of) for edition in (against, draft))
            components += 1
            scored += old.score is not None or new.score is not None
            if move := move_between(stored.dossier.identifier, old, new):
                moves.append(move)
    moves.sort(key=lambda move: (-abs(101 if move.points is None else move.points), move.component))
    scores = {move.component: (move.before.score, move.after.score) for move in moves}
    return Simulation(
        method=draft.method,
        against=against.id,
        draft=draft.id,
        as_of=as_of,
        components=components,
        scored=scored,
        moves=tuple(moves),
        promotion=judge_promotion(against, draft, scores) if draft.method == "posture" else None,
    )
