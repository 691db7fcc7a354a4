"""Finds servers by their terms. Each term's postings are read best first, and only so far."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.db import connection

from index_site.directory.crowds import thin
from index_site.directory.models import Posting
from index_site.directory.query import Query, read_query
from index_site.directory.spelling import meanings_of

MOST_RESULTS = 300
MOST_OF_ONE_PUBLISHER = 3000
_FAIR_SHARE = 20  # of the results, for each publisher, when there are too many to return
_MOST_LOOKS = 6
_COUNTED_TO = 2000

Sql = tuple[str, list[Any]]


@dataclass(frozen=True)
class Scope:
    """Which rows may match. It applies while postings are read, so the bound loses a filter nothing."""

    masks: Sequence[int] = ()  # of traits: a row needs one bit of each
    category: str | None = None
    provider_id: int | None = None


@dataclass(frozen=True, order=True)
class Hit:
    cost: int
    tool: str = ""  # when the match was on one
    taken_as: str = ""  # when the match was on another spelling


@dataclass(frozen=True)
class Results:
    hits: dict[int, Hit] = field(default_factory=dict)
    cut: bool = False  # there are more matches than these


def search(text: str, scope: Scope) -> Results:
    query = read_query(text)
    if not query.words:
        return Results()
    meanings = {word: meanings_of(word) for word in query.words}
    most = MOST_OF_ONE_PUBLISHER if scope.provider_id else MOST_RESULTS
    leads = _leads(query, list(meanings.values()))
    found = _read(leads, scope, most + 1, left_out=[])
    if not scope.provider_id:
        found = _shared_out(found, leads, scope)
    ids = list(found)[:most]
    terms = {*query.terms, *(term for meant in meanings.values() for term in meant)}
    postings: dict[int, dict[str, Any]] = defaultdict(dict)
    rows = Posting.objects.filter(entry_id__in=ids, term__in=terms)
    for row in rows.values_list("entry_id", "term", "place", "weight", "tool", named=True):
        postings[row.entry_id][row.term] = row
    hits = {pk: hit for pk, held in postings.items() if (hit := _best_hit(query, meanings, held))}
    return Results(hits, cut=len(found) > most)


@dataclass(frozen=True)
class _Lead:
    """A term whose postings are read, and the terms of which a row must also have one for each other word."""

    term: str
    cost: int = 0
    also: Sequence[Sequence[str]] = ()


def _leads(query: Query, meanings: list[dict[str, int]]) -> list[_Lead]:
    leads = {term: _Lead(term, cost) for term, cost in query.terms.items()}
    if all(meanings):
        rarest, *others = _rarest_first(meanings)
        also = [list(meant) for meant in others]
        leads = {term: _Lead(term, cost, also) for term, cost in rarest.items()} | leads
    return list(leads.values())


def _rarest_first(meanings: list[dict[str, int]]) -> list[dict[str, int]]:
    if len(meanings) == 1:
        return meanings
    count = "(SELECT COUNT(*) FROM (SELECT 1 FROM directory_posting WHERE term IN ({}) LIMIT %s) AS counted)"
    columns = ", ".join(count.format(_places(meant)) for meant in meanings)
    (counts,) = _fetch(f"SELECT {columns}", [value for meant in meanings for value in (*meant, _COUNTED_TO)])
    return [meant for _, meant in sorted(zip(counts, meanings, strict=True), key=lambda pair: pair[0])]


def _shared_out(found: dict[int, int], leads: list[_Lead], scope: Scope) -> dict[int, int]:
    """Reads again, past any publisher that fills the results, and puts its surplus last."""
    left_out: set[int] = set()
    for _ in range(_MOST_LOOKS):
        left_out |= thin(list(found.items()), _FAIR_SHARE).folded
        found = found | _read(leads, scope, MOST_RESULTS + 1, sorted(left_out))
        fair = thin(list(found.items()), _FAIR_SHARE)
        if fair.folded <= left_out:
            break
    return dict(fair.rows) | found


def _read(leads: list[_Lead], scope: Scope, limit: int, left_out: list[int]) -> dict[int, int]:
    """The crowd of each matching server, best first."""
    parts = [_postings_sql(lead, scope, limit, left_out) for lead in leads]
    union = " UNION ALL ".join(f"SELECT * FROM ({sql}) AS lead{n}" for n, (sql, _) in enumerate(parts))
    rows = _fetch(union, [value for _, values in parts for value in values])
    return {pk: crowd for _, _, pk, crowd in sorted(rows)}


def _postings_sql(lead: _Lead, scope: Scope, limit: int, left_out: list[int]) -> Sql:
    row: list[Sql] = [("(e.traits & %s) > 0", [mask]) for mask in scope.masks]
    if scope.category is not None:
        row.append(("e.category = %s", [scope.category]))
    if scope.provider_id:
        row.append(("e.provider_id = %s", [scope.provider_id]))
    if left_out:
        row.append((f"e.crowd NOT IN ({_places(left_out)})", left_out))
    # As EXISTS, these would be joins, and PostgreSQL takes longer to order those than to run them.
    has = "(SELECT 1 FROM directory_posting o WHERE o.entry_id = p.entry_id AND o.term IN ({}) LIMIT 1) = 1"
    tests: list[Sql] = [("p.term = %s", [lead.term]), *row]
    tests += [(has.format(_places(terms)), list(terms)) for terms in lead.also]
    # CROSS JOIN has SQLite start from the postings, whatever it guesses about the filters.
    sql = (
        "SELECT p.weight + %s AS cost, e.merit, p.entry_id, e.crowd "
        "FROM directory_posting p CROSS JOIN directory_entry e WHERE e.server_id = p.entry_id AND "
        f"{' AND '.join(test for test, _ in tests)} ORDER BY p.weight, p.entry_id LIMIT %s"
    )
    return sql, [lead.cost, *(value for _, values in tests for value in values), limit]


def _best_hit(query: Query, meanings: dict[str, dict[str, int]], held: dict[str, Any]) -> Hit | None:
    hits = [
        Hit(held[term].weight + cost, held[term].tool) for term, cost in query.terms.items() if term in held
    ]
    by_word = [
        min((_word_hit(word, held[term], cost) for term, cost in meant.items() if term in held), default=None)
        for word, meant in meanings.items()
    ]
    if len(matched := [hit for hit in by_word if hit]) == len(by_word):
        # The weakest word decides, and words found apart count for less than a whole name.
        weakest = max(matched)
        taken_as = " ".join(hit.taken_as for hit in matched if hit.taken_as)
        hits.append(Hit(weakest.cost + len(matched) - 1, weakest.tool, taken_as))
    return min(hits, default=None)


def _word_hit(word: str, posting: Any, cost: int) -> Hit:
    return Hit(posting.weight + cost, posting.tool, "" if posting.term.startswith(word) else posting.term)


def _places(values: Iterable[object]) -> str:
    return ", ".join("%s" for _ in values)


def _fetch(sql: str, values: list[Any]) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(sql, values)
        return list(cursor.fetchall())
