"""How far a list of advisories can be relied on, and what an empty one means."""

from dataclasses import dataclass
from datetime import datetime

import msgspec
from django.utils import timezone

from index_site.advisories.models import Watch
from index_site.advisories.state import OSV, Mode, State
from index_site.assessments.assess import SOURCE_IS_FRESH_FOR
from index_site.catalogue.models import Component
from index_site.evidence.models import Source


@dataclass(frozen=True)
class Freshness:
    confirmed_at: datetime | None
    problem: str
    is_local: bool
    skipped: int
    searched: int
    packages: int

    @property
    def is_current(self) -> bool:
        return self.confirmed_at is not None and timezone.now() - self.confirmed_at <= SOURCE_IS_FRESH_FOR

    @property
    def unsearched(self) -> int:
        return max(self.packages - self.searched, 0)


def freshness() -> Freshness:
    source = Source.objects.filter(name=OSV).first() or Source()
    state = msgspec.convert(source.checkpoint, State)
    return Freshness(
        confirmed_at=source.confirmed_at,
        problem=source.problem,
        is_local=state.mode is Mode.LOCAL,
        skipped=sum(state.skipped.values()),
        searched=Watch.objects.filter(searched=True).count(),
        packages=Component.objects.exclude(ecosystem="").count(),
    )
