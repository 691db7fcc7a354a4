"""What a sync did, with every row and every name accounted for."""

from collections import Counter
from collections.abc import Iterator

import msgspec

_MOST_REPORTED = 50
_ROWS = ("new", "changed", "unchanged", "older than ours", "malformed")
_NAMES = (
    "added",
    "joined to the catalogue",
    "updated",
    "withdrawn",
    "restored",
    "deleted before we met them",
)


class Tally(msgspec.Struct):
    rows: dict[str, int] = {}
    names: dict[str, int] = {}
    not_scanned: dict[str, int] = {}
    skipped: list[str] = []
    components_added: int = 0
    links_dropped: int = 0
    erased: int = 0

    @property
    def rows_read(self) -> int:
        return sum(self.rows.values())

    def count(self, table: dict[str, int], outcome: str) -> None:
        table[outcome] = table.get(outcome, 0) + 1

    def skip(self, report: str) -> None:
        self.count(self.rows, "malformed")
        if len(self.skipped) < _MOST_REPORTED:
            self.skipped.append(report)

    def lines(self) -> Iterator[str]:
        yield f"{self.rows_read:,} rows: {_spelt(self.rows, _ROWS)}."
        yield f"{sum(self.names.values()):,} names to apply: {_spelt(self.names, _NAMES)}."
        yield f"{self.components_added:,} components added, {self.links_dropped:,} listings of one dropped."
        if self.not_scanned:
            yield f"Listed but not scanned: {_spelt(self.not_scanned, tuple(sorted(self.not_scanned)))}."
        if self.erased:
            yield f"{self.erased:,} rows were erased from the Registry."
        yield from (f"Skipped {report}" for report in self.skipped)
        if unreported := self.rows.get("malformed", 0) - len(self.skipped):
            yield f"Skipped {unreported:,} more."


def _spelt(table: dict[str, int], order: tuple[str, ...]) -> str:
    counts = Counter(table)
    return ", ".join(f"{counts[outcome]:,} {outcome}" for outcome in order)
