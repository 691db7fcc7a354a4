"""Tells a rewritten text from a tidied one, and lines two texts up word by word."""

import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

from scoring.changes.change import Edit, Kind

# Addresses, paths and numbers stay whole and signs count, because one character of them changes the sense.
_MEANINGFUL = re.compile(r"(?:-(?=\d))?\w+(?:[./:@-]+\w+)*|!=|[<>=+%$€£~/]")
_ARTICLES = frozenset({"a", "an", "the"})
_SHORTEST_TYPO = 6
_MOST_TYPOS = 2
_UNSPACED = "\u2e80-\u9fff\uff00-\uffef"
_TOKENS = re.compile(rf"\s+|[{_UNSPACED}]|[^\W{_UNSPACED}]+|.", re.DOTALL)
_MOST_TOKENS = 8_000
_SHORTEST_ANCHOR = 6

Side = Literal["same", "removed", "added"]


class Piece(NamedTuple):
    side: Side
    text: str


def is_rewritten(before: str, after: str) -> bool:
    """False when only case, spacing, punctuation, markup, articles or a typo or two differ."""
    old, new = _words(before), _words(after)
    if len(old) != len(new):
        return True
    differing = [(one, other) for one, other in zip(old, new, strict=True) if one != other]
    return len(differing) > _MOST_TYPOS or not all(_is_typo(*pair) for pair in differing)


def text_edit(field: str, what: str, before: object, after: object, rewritten: Kind) -> Edit:
    old, new = as_text(before), as_text(after)
    if not is_rewritten(old, new):
        return Edit(Kind.COSMETIC_EDIT, field, f"{what} tidied, with the same wording", before, after)
    if not old.strip():
        return Edit(Kind.DESCRIPTION_ADDED, field, f"{what} added", before, after)
    return Edit(rewritten, field, f"{what} {'rewritten' if new.strip() else 'removed'}", before, after)


def as_text(value: object) -> str:
    """A change's `before` or `after`, ready for `word_diff`."""
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, sort_keys=True, ensure_ascii=False)


def word_diff(before: str, after: str) -> tuple[Piece, ...]:
    """Without its added pieces the result spells `before`; without its removed ones, `after`.

    A differing middle of more than 8,000 tokens comes as one removal and one addition, to bound the time.
    """
    old, new = _TOKENS.findall(before), _TOKENS.findall(after)
    head = _shared(old, new)
    tail = _shared(old[head:][::-1], new[head:][::-1])
    old_middle, new_middle = old[head : len(old) - tail], new[head : len(new) - tail]
    if max(len(old_middle), len(new_middle)) > _MOST_TOKENS:
        middle = [Piece("removed", "".join(old_middle)), Piece("added", "".join(new_middle))]
    else:
        middle = list(_readable(_joined(_aligned(old_middle, new_middle))))
    opening, closing = "".join(old[:head]), "".join(old[len(old) - tail :])
    return tuple(_joined([Piece("same", opening), *middle, Piece("same", closing)]))


def _words(text: str) -> list[str]:
    found = _MEANINGFUL.findall(unicodedata.normalize("NFKC", text).casefold())
    return [word for each in found if (word := each.strip("_")) and word not in _ARTICLES]


def _is_typo(one: str, other: str) -> bool:
    """One letter added, dropped or swapped with its neighbour, past the first two."""
    letters = one + other
    if not (letters.isascii() and letters.isalpha()) or max(len(one), len(other)) < _SHORTEST_TYPO:
        return False
    at = _shared(one, other)
    swapped = one[at : at + 2] == other[at : at + 2][::-1] and one[at + 2 :] == other[at + 2 :]
    return at >= 2 and (swapped or one[at + 1 :] == other[at:] or one[at:] == other[at + 1 :])


def _shared(old: Sequence[str], new: Sequence[str]) -> int:
    differences = (index for index, (one, other) in enumerate(zip(old, new, strict=False)) if one != other)
    return next(differences, min(len(old), len(new)))


def _aligned(old: list[str], new: list[str]) -> list[Piece]:
    # A longest common subsequence, a row of bits at a time (Hyyrö, 2004). difflib can take cubic time.
    places: dict[str, int] = {}
    for index, token in enumerate(new):
        places[token] = places.get(token, 0) | 1 << index
    everything = (1 << len(new)) - 1
    rows = [everything]
    for token in old:
        matched = rows[-1] & places.get(token, 0)
        rows.append(((rows[-1] + matched) | (rows[-1] - matched)) & everything)
    pieces = []
    i, j = len(old), len(new)
    while i or j:
        if i and j and old[i - 1] == new[j - 1]:
            i, j = i - 1, j - 1
            pieces.append(Piece("same", old[i]))
        elif j and rows[i] >> (j - 1) & 1:
            j -= 1
            pieces.append(Piece("added", new[j]))
        else:
            i -= 1
            pieces.append(Piece("removed", old[i]))
    return pieces[::-1]


def _joined(pieces: list[Piece]) -> list[Piece]:
    runs = groupby((piece for piece in pieces if piece.text), key=lambda piece: piece.side)
    return [Piece(side, "".join(piece.text for piece in run)) for side, run in runs]


def _readable(pieces: list[Piece]) -> Iterator[Piece]:
    """A stray space or short word between two edits is part of one edit, to a reader."""

    def is_anchor(piece: Piece) -> bool:
        return piece.side == "same" and len(piece.text.strip().encode()) >= _SHORTEST_ANCHOR

    for anchored, group in groupby(pieces, key=is_anchor):
        run = list(group)
        if anchored:
            yield from run
        else:
            yield Piece("removed", "".join(piece.text for piece in run if piece.side != "added"))
            yield Piece("added", "".join(piece.text for piece in run if piece.side != "removed"))
