"""The indexed terms that a typed word could mean. The postings' own index serves as the vocabulary."""

from collections.abc import Sequence
from string import ascii_lowercase

from django.db import connection

from index_site.directory.terms import Backing, Place

# What a match costs on top of its posting's weight.
_COMPLETED, _MISTYPED = 7, 13
_SHORTEST_TO_COMPLETE, _SHORTEST_TO_MEND, _LONGEST_TO_MEND = 3, 4, 20
_COMPLETIONS_READ = 200
_MOST_OF_A_KIND = 4

_BEST_WEIGHT = "(SELECT MIN(weight) FROM directory_posting WHERE term = {})"
_NEXT_TERM = "(SELECT CAST(MIN(term) AS text) FROM directory_posting WHERE term > {})"
# Steps from one distinct term to the next, so that a common word costs no more than a rare one.
_COMPLETIONS = f"""
    WITH RECURSIVE later(word, step) AS (
        SELECT {_NEXT_TERM.format("%s")}, 1
        UNION ALL
        SELECT {_NEXT_TERM.format("later.word")}, step + 1 FROM later WHERE word LIKE %s AND step < %s
    )
    SELECT word, {_BEST_WEIGHT.format("later.word")} FROM later WHERE word LIKE %s
"""


def meanings_of(word: str) -> dict[str, int]:
    """Terms, each with the cost of taking the word for it.

    A word that is in the index is still taken for a slip of a reviewed server's name, or else registering
    the slip would hide the real one.
    """
    near = _weights([word, *sorted(_slips(word))])
    own_weight = near.pop(word, None)
    exact = {} if own_weight is None else {word: 0}
    completions = _best(_completions(word)) if len(word) >= _SHORTEST_TO_COMPLETE else []
    if own_weight is not None:
        famous = Place.WHOLE_NAME + Backing.REVIEWED
        near = {term: weight for term, weight in near.items() if weight <= famous < own_weight}
    return dict.fromkeys(_best(near), _MISTYPED) | dict.fromkeys(completions, _COMPLETED) | exact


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


def _weights(terms: Sequence[str]) -> dict[str, int]:
    """The best weight of each of these terms that is in the index."""
    values = ", ".join(["(%s)"] * len(terms))
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT column1, {_BEST_WEIGHT.format('column1')} FROM (VALUES {values}) AS asked", terms
        )
        return {term: weight for term, weight in cursor.fetchall() if weight is not None}


def _completions(word: str) -> dict[str, int]:
    with connection.cursor() as cursor:
        cursor.execute(_COMPLETIONS, [word, f"{word}%", _COMPLETIONS_READ, f"{word}%"])
        return dict(cursor.fetchall())


def _best(weights: dict[str, int]) -> list[str]:
    return sorted(weights, key=lambda term: (weights[term] + len(term), term))[:_MOST_OF_A_KIND]
