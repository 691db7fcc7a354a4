"""The five-point rule: when a draft edition may keep the baseline of the current one."""

from collections.abc import Iterator, Mapping

import msgspec

from scoring.editions import Edition
from scoring.posture.rules import Rules, rules_of


class Promotion(msgspec.Struct, frozen=True):
    breaches: tuple[str, ...]  # sentences; any one calls for a new baseline
    largest_move: int
    starts_new_baseline: bool  # what the draft declares

    @property
    def needs_new_baseline(self) -> bool:
        return bool(self.breaches)

    @property
    def allowed(self) -> bool:
        return self.starts_new_baseline or not self.needs_new_baseline


def judge_promotion(
    current: Edition, draft: Edition, scores: Mapping[str, tuple[int | None, int | None]]
) -> Promotion:
    """`scores` has each component's score under the two editions, from the same evidence."""
    before, after = rules_of(current), rules_of(draft)
    limit = before.policy.promotion_points
    breaches = list(_changed_weights(before, after))
    largest = 0
    for name, (old, new) in sorted(scores.items()):
        if old is not None and new is None:
            breaches.append(f"{name} loses its score of {old}.")
        elif old is not None and new is not None:
            largest = max(largest, abs(new - old))
            if abs(new - old) > limit:
                breaches.append(f"{name} moves from {old} to {new}, more than {limit} points.")
    return Promotion(tuple(breaches), largest, draft.text.baseline > current.text.baseline)


def _changed_weights(before: Rules, after: Rules) -> Iterator[str]:
    if before.policy.known_units_floor != after.policy.known_units_floor:
        yield "The floor of known budget units changes."
    if before.policy.documented_baseline != after.policy.documented_baseline:
        yield "The credit for documented evidence changes."
    if before.policy.remediation != after.policy.remediation:
        yield "The points for advisory response change."
    old, new = ({category.id: category.budget for category in rules.baseline} for rules in (before, after))
    for category in sorted(old.keys() | new.keys()):
        if old.get(category) != new.get(category):
            yield f"The budget of {category} changes from {old.get(category, 0)} to {new.get(category, 0)}."
    kept = _weights(after)
    for check, weight in _weights(before).items():
        if kept.get(check) != weight:
            yield f"{check} does not keep its points and category."


def _weights(rules: Rules) -> dict[str, tuple[str, int]]:
    return {
        check.id: (category.id, check.points)
        for category in rules.baseline
        for check in category.checks
        if not check.observation_only
    }
