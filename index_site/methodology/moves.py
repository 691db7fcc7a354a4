"""What differs between two scorecards of one component, in words."""

from collections.abc import Iterator

import msgspec

from scoring.scorecard import CheckResult, Finding, Scorecard


class Result(msgspec.Struct, frozen=True):
    score: int | None
    band: str | None
    ranked: bool

    def __str__(self) -> str:
        answer = " ".join(str(part) for part in (self.score, self.band) if part is not None) or "no score"
        return answer if self.ranked or self.score is None else f"{answer} (unranked)"


class Move(msgspec.Struct, frozen=True):
    component: str
    before: Result
    after: Result
    why: tuple[str, ...]

    @property
    def points(self) -> int | None:
        """None unless it has a score under both editions."""
        if self.before.score is None or self.after.score is None:
            return None
        return self.after.score - self.before.score


def move_between(component: str, old: Scorecard, new: Scorecard) -> Move | None:
    """None when score, band and place in the order all stay."""
    before, after = (Result(card.score, card.band, card.rankable) for card in (old, new))
    if before == after and old.order == new.order:
        return None
    why = tuple(_reasons(old, new)) or ("The inputs read the same; the formula or its thresholds differ.",)
    return Move(component, before, after, why)


def _reasons(old: Scorecard, new: Scorecard) -> Iterator[str]:
    for describe in (_totals, _weights, _checks, _tools):
        before, after = describe(old), describe(new)
        for name in dict.fromkeys([*before, *after]):
            if before.get(name) != after.get(name):
                yield f"{name}: {before.get(name, 'absent')} -> {after.get(name, 'absent')}"
    if old.facts.get("mass") != new.facts.get("mass"):
        # An edition may weigh these beyond their class, so they can move a score without changing.
        yield from (f"{name} is a catch-all" for name, kind in _tools(new).items() if "catch-all" in kind)
    was, now = ({_finding(finding): None for finding in card.findings} for card in (old, new))
    yield from (f"new finding {name}" for name in now if name not in was)
    yield from (f"no longer the finding {name}" for name in was if name not in now)
    yield from (f"now unranked: {reason}" for reason in new.unranked if reason not in old.unranked)


def _totals(card: Scorecard) -> dict[str, str]:
    facts = {name: card.facts.get(name) for name in ("mass", "cap", "observed_points")}
    return {name.replace("_", " "): f"{value:g}" for name, value in facts.items() if value is not None}


def _weights(card: Scorecard) -> dict[str, str]:
    return {f"weight of {category.id}": f"{category.weight:g}" for category in card.categories}


def _checks(card: Scorecard) -> dict[str, str]:
    return {
        f"check {check.id}": _check(check) + ("" if category.weight else " (unscored)")
        for category in card.categories
        for check in category.checks
    }


def _check(check: CheckResult) -> str:
    return f"{check.label} {check.earned:g}/{check.possible:g}"


def _tools(card: Scorecard) -> dict[str, str]:
    return {
        f"tool {tool['name']}": tool["action_class"] + (", catch-all" if tool["catch_all"] else "")
        for tool in card.facts.get("tools", ())
    }


def _finding(finding: Finding) -> str:
    return f"{finding.id} ({finding.severity})" + (f" on {finding.tool}" if finding.tool else "")
