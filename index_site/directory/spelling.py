"""The indexed terms that a typed word could mean. The postings' own index serves as the vocabulary."""

import json
from string import ascii_lowercase

from django.db import connection

from index_site.directory.terms import REVIEWED_NAME

# What a match costs on top of its posting's weight.
_COMPLETED, _MISTYPED = 7, 13
_SHORTEST_TO_COMPLETE, _SHORTEST_TO_MEND, _LONGEST_TO_MEND = 3, 4, 20
_COMPLETIONS_READ = 200
_MOST_OF_A_KIND = 4

_BEST_WEIGHT = "(SELECT MIN(weight) FROM directory_posting WHERE term = {})"
_NEXT_TERM = "(SELECT CAST(MIN(term) AS text) FROM directory_posting WHERE term > {})"
_ITEMS_OF_JSON = {"postgresql": "json_array_elements_text", "sqlite": "json_each"}
# It steps from one distinct term to the next, so that a common word costs no more than a rare one. The
# hundreds of possible slips are looked up only for a word that is not in the index.
_NEARBY = f"""
    WITH RECURSIVE later(word, step) AS (
        SELECT CAST(%(word)s AS text), 0
        UNION ALL
        SELECT {_NEXT_TERM.format("later.word")}, step + 1 FROM later
        WHERE word LIKE %(start)s AND step < %(steps)s
    )
    SELECT word, {_BEST_WEIGHT.format("later.word")} FROM later WHERE word LIKE %(start)s
    UNION ALL
    SELECT value, {_BEST_WEIGHT.format("slip.value")} FROM {{}}(%(slips)s) AS slip
    WHERE {_BEST_WEIGHT.format("%(word)s")} IS NULL
    UNION ALL
    SELECT DISTINCT term, weight FROM directory_posting
    WHERE weight = {REVIEWED_NAME} AND LENGTH(term) BETWEEN %(length)s - 1 AND %(length)s + 1
"""


def meanings_of(word: str) -> dict[str, int]:
    """Terms, each with the cost of taking the word for it.

    A word that is in the index is still taken for a slip of a reviewed server's name, or else registering
    the slip would hide the real one.
    """
    slips, completes = _slips(word), len(word) >= _SHORTEST_TO_COMPLETE
    weights = _nearby(word, slips, _COMPLETIONS_READ if completes else 0)
    own_weight = weights.pop(word, None)
    completions = {term: weight for term, weight in weights.items() if completes and term.startswith(word)}
    near = {term: weight for term, weight in weights.items() if term in slips}
    if own_weight is not None:
        near = {term: weight for term, weight in near.items() if weight <= REVIEWED_NAME < own_weight}
    exact = {} if own_weight is None else {word: 0}
    return dict.fromkeys(_best(near), _MISTYPED) | dict.fromkeys(_best(completions), _COMPLETED) | exact


def _slips(word: str) -> set[str]:
    """Everything one missing, extra, wrong or swapped letter away."""
    if not _SHORTEST_TO_MEND <= len(word) <= _LONGEST_TO_MEND or not word.isascii():
        return set()
    slips = set()
    for cut in range(len(word) + 1):
        head, tail = word[:cut], word[cut:]
        slips |= {head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:]}
        slips |= {head + letter + rest for letter in ascii_lowercase for rest in (tail, tail[1:])}
    return slips - {word}


def _nearby(word: str, slips: set[str], completions: int) -> dict[str, int]:
    """The best weight of the word itself, and of each indexed term that it might stand for."""
    values: dict[str, str | int] = {
        "word": word,
        "start": f"{word}%",
        "steps": completions,
        "slips": json.dumps(list(slips)),
        "length": len(word),
    }
    with connection.cursor() as cursor:
        cursor.execute(_NEARBY.format(_ITEMS_OF_JSON[connection.vendor]), values)
        return {term: weight for term, weight in cursor.fetchall() if weight is not None}


def _best(weights: dict[str, int]) -> list[str]:
    return sorted(weights, key=lambda term: (weights[term] + len(term), term))[:_MOST_OF_A_KIND]
