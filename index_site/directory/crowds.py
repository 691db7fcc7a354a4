"""Keeps one publisher's many entries from burying the rest."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

_MOST_LOOKS = 10
# A crowd is left out of the next look only when it takes up this many rows.
_WORTH_LEAVING_OUT = 20

Row = tuple[int, int]  # a server's id and its `Entry.crowd`
# Reads the first so many rows, without these crowds except for these servers.
Reader = Callable[[int, Collection[int], Collection[int]], Sequence[Row]]


@dataclass(frozen=True)
class Thinned:
    rows: list[Row]
    folded: set[int]  # the crowds that have more rows


def thin(rows: Sequence[Row], allowance: int, too_few: int = 0) -> Thinned:
    """No more than `allowance` of each crowd, in order, unless there are `too_few` to bury any."""
    if len(rows) <= too_few:
        return Thinned(list(rows), set())
    seen: Counter[int] = Counter()
    kept = []
    for pk, crowd in rows:
        seen[crowd] += 1
        if not crowd or seen[crowd] <= allowance:
            kept.append((pk, crowd))
    return Thinned(kept, {crowd for crowd, count in seen.items() if crowd and count > allowance})


def read_thinned(read: Reader, wanted: int, allowance: int, too_few: int) -> Thinned:
    """At least `wanted` thinned rows, if there are as many, without fetching a whole crowd.

    The first look finds any crowds at the head of the list, and the second reads past them. More are needed
    only where further crowds stand in line.
    """
    window = 2 * wanted + 200
    left_out: set[int] = set()
    spared: list[int] = []
    for look in range(_MOST_LOOKS):
        rows = read(window, left_out, spared)
        thinned = thin(rows, allowance, 0 if left_out else too_few)
        if len(rows) < window or len(thinned.rows) >= wanted:
            break
        sizes = Counter(crowd for _, crowd in rows)
        large = {crowd for crowd in thinned.folded if sizes[crowd] > allowance + _WORTH_LEAVING_OUT}
        left_out |= large
        spared += [pk for pk, crowd in thinned.rows if crowd in large]
        if look:
            window *= 2
    return Thinned(thinned.rows, thinned.folded | left_out)
