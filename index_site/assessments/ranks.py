"""Ranks, computed in batches. They hold within one cohort and edition; equal results share one."""

from collections.abc import Iterable
from datetime import timedelta

from django.conf import settings
from django.db import connection, transaction
from django.db.models import F
from django.utils import timezone

from index_site.assessments.models import SUBMITTED, Standing
from index_site.operations.page_cache import pages_changed
from index_site.work.schedule import schedule
from scoring.editions import current_edition

_RANK = """
    UPDATE assessments_standing SET rank = ranked.position
    FROM (
        SELECT id, RANK() OVER (ORDER BY order_first, order_second) AS position
        FROM assessments_standing
        WHERE track = %s AND cohort = %s AND listed AND rankable AND edition = %s
    ) AS ranked
    WHERE assessments_standing.id = ranked.id
      AND (assessments_standing.rank IS NULL OR assessments_standing.rank <> ranked.position)
"""


def request_ranks(standings: Iterable[Standing]) -> None:
    boards = {f"{row.track}/{row.cohort}" for row in standings if row.track != SUBMITTED}

    def request() -> None:
        due = timezone.now() + timedelta(seconds=settings.RANK_DELAY_SECONDS)
        for board in sorted(boards):
            schedule("rank", board, at=due)

    # After the commit, so that writers do not queue up behind the lock on a board's one job row.
    transaction.on_commit(request)


def rank_board(method: str, cohort: str) -> None:
    edition = current_edition(method).id
    board = Standing.objects.filter(track=method, cohort=cohort)
    board.exclude(rank=None).exclude(listed=True, rankable=True, edition=edition).update(rank=None)
    with connection.cursor() as cursor:
        cursor.execute(_RANK, [method, cohort, edition])
    pages_changed()


def snapshot_ranks() -> None:
    """Keep today's ranks, for tomorrow's movement."""
    moved = Standing.objects.exclude(earlier_rank=F("rank"), earlier_baseline=F("baseline"))
    moved.exclude(rank=None, earlier_rank=None).update(earlier_rank=F("rank"), earlier_baseline=F("baseline"))
