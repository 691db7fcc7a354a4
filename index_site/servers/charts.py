"""The geometry of the SVG charts. Positions along a chart are percentages, so that it fits any width."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from itertools import groupby

from index_site.evidence.models import Vitals
from scoring.exposure.rules import ActionClass

UPTIME_DAYS = 90
_STATES = {Vitals.UP: "up", Vitals.DOWN: "down", Vitals.UNOBSERVED: "unobserved"}
_TOP, _HEIGHT = 8, 100  # of a score chart, in pixels
_LEFT, _WIDTH = 2, 96


@dataclass(frozen=True)
class Slice:
    name: str
    count: int
    x: float
    width: float


@dataclass(frozen=True)
class Step:
    """A score from the time it was given until the next. `y` is None while there was no score."""

    x: float
    until: float
    y: int | None
    from_y: int | None


@dataclass(frozen=True)
class Day:
    day: date
    state: str
    x: float


@dataclass(frozen=True)
class Uptime:
    days: list[Day]

    @property
    def up(self) -> int:
        return sum(day.state == "up" for day in self.days)

    @property
    def observed(self) -> int:
        return sum(day.state != "unobserved" for day in self.days)

    @property
    def outages(self) -> list[tuple[date, date]]:
        runs = (list(run) for state, run in groupby(self.days, lambda day: day.state) if state == "down")
        return [(run[0].day, run[-1].day) for run in runs]


def mix_of(counts: Mapping[ActionClass, int]) -> list[Slice]:
    """Most dangerous first."""
    total, x, slices = sum(counts.values()), 0.0, []
    for action_class in reversed(ActionClass):
        if count := counts.get(action_class, 0):
            width = 100 * count / total
            slices.append(Slice(action_class, count, round(x, 2), round(width, 2)))
            x += width
    return slices


def steps_of(scores: Sequence[tuple[datetime, int | None]], end: datetime) -> list[Step]:
    """`scores` are oldest first."""
    start = scores[0][0]
    span = (max(end, scores[-1][0]) - start).total_seconds() or 1
    xs = [round(_LEFT + _WIDTH * (at - start).total_seconds() / span, 2) for at, _ in scores]
    ys = [None if score is None else _TOP + _HEIGHT - score for _, score in scores]
    return list(map(Step, xs, [*xs[1:], _LEFT + _WIDTH], ys, [None, *ys]))


def uptime_of(vitals: Vitals, today: date) -> Uptime:
    """The days up to today. Those since our last look are unobserved, never up."""
    last = max(today, vitals.last_day)
    since = Vitals.UNOBSERVED * min((last - vitals.last_day).days, UPTIME_DAYS)
    marks = (vitals.days + since)[-UPTIME_DAYS:].rjust(UPTIME_DAYS, Vitals.UNOBSERVED)
    return Uptime(
        [
            Day(last - timedelta(UPTIME_DAYS - 1 - index), _STATES[mark], round(100 * index / UPTIME_DAYS, 2))
            for index, mark in enumerate(marks)
        ]
    )
