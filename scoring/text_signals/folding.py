"""Reduces text to how it reads, one character at a time, so that a match can be traced back."""

import re
import unicodedata
from collections.abc import Iterator

_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_TAGS = range(0xE0020, 0xE007F)
_LONGEST_EXPANSION = 4
_REMEMBERED = 50_000
_BLOCK = 512


class Folding(dict[int, str]):
    """A table for `str.translate`, filled as characters are met.

    With `spaced`, an invisible character reads as a space and a tag character as the letter it encodes;
    without, both vanish. A text that has any is read both ways.
    """

    def __init__(self, look_alikes: dict[str, str], invisible: re.Pattern[str], *, spaced: bool) -> None:
        self._plain = {alike: plain for plain, alikes in look_alikes.items() for alike in alikes}
        self._invisible = invisible
        self._spaced = spaced

    def __missing__(self, code: int) -> str:
        folded = self._fold(chr(code))
        if len(self) < _REMEMBERED:
            self[code] = folded
        return folded

    def _fold(self, character: str) -> str:
        if self._invisible.match(character):
            if not self._spaced:
                return ""
            return chr(ord(character) - 0xE0000).lower() if ord(character) in _TAGS else " "
        if character in self._plain:
            return self._plain[character]
        if character.isspace() and not character.isascii():
            return " "
        parts = unicodedata.normalize("NFKD", character)
        if len(parts) > _LONGEST_EXPANSION:
            return character
        lowered = "".join(self._plain.get(part) or part.casefold() for part in parts)
        kept = (part for part in lowered if unicodedata.category(part) not in ("Mn", "Me", "Cs"))
        return "".join(self._plain.get(part, part) for part in kept)

    def read(self, text: str) -> bytes:
        return text.translate(self).encode()

    def read_quickly(self, text: str) -> bytes:
        """The same as `read`, for a text with no ASCII control characters."""
        if not text.isascii():
            text = _NOT_ASCII.sub(lambda run: run[0].translate(self), text)
        return text.encode().lower()

    def trace(self, text: str, start: int, end: int) -> tuple[int, int]:
        """The span of `text` that became the bytes from `start` to `end` of its reading."""
        first = None
        for index, reached in self._offsets(text, start):
            if first is None and reached > start:
                first = index
            if first is not None and reached >= end:
                return first, index + 1
        return first or 0, len(text)

    def _offsets(self, text: str, skip: int) -> Iterator[tuple[int, int]]:
        begin = reached = 0
        while begin < len(text) and reached + (size := len(self.read(text[begin : begin + _BLOCK]))) <= skip:
            begin, reached = begin + _BLOCK, reached + size
        for index in range(begin, len(text)):
            reached += len(self[ord(text[index])].encode())
            yield index, reached
