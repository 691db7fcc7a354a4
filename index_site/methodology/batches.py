from collections.abc import Iterator
from typing import TypeVar

from django.db.models import Model, QuerySet

M = TypeVar("M", bound=Model)
SIZE = 100


def batches(rows: QuerySet[M]) -> Iterator[list[M]]:
    """A whole table, a little at a time, holding no cursor open and skipping no rows by offset."""
    rows = rows.order_by("pk")
    batch = list(rows[:SIZE])
    while batch:
        yield batch
        batch = list(rows.filter(pk__gt=batch[-1].pk)[:SIZE])
