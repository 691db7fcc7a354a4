"""Lengths of time as prose writes them."""

import re
from fractions import Fraction
from math import ceil

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = (
    {word: value for value, word in enumerate(_SMALL.split())}
    | {word: 20 + 10 * index for index, word in enumerate(_TENS.split())}
    | {"a": 1, "an": 1}
)
_DAY = 86_400
_UNITS = {
    name: seconds
    for names, seconds in (
        ("s sec secs second seconds", 1),
        ("m min mins minute minutes", 60),
        ("h hr hrs hour hours", 3600),
        ("d day days", _DAY),
        ("week weeks", 7 * _DAY),
        ("month months", 30 * _DAY),
        ("year years", 365 * _DAY),
    )
    for name in names.split()
}
_WORD = "|".join(_WORDS)
_AMOUNT = re.compile(
    r"(?<![\d.,])(?:(?P<digits>\d{1,9}(?:,\d{3}){0,3}(?:\.\d{1,6})?)[ -]?"
    rf"|\b(?P<half>half )?(?P<words>(?:{_WORD})(?:[ -](?:{_WORD}))?)[ -])"
    r"(?P<half_before>and a half )?(?:calendar |full )?"
    rf"(?P<unit>{'|'.join(_UNITS)})(?![a-z])(?P<half_after> and a half)?"
)
# A lower bound, working days or an amount that we would misread is no lifetime.
_OPEN_ENDED = re.compile(
    r"\b(?:at least|minimum|or (?:more|longer|later)|(?:business|working) (?:days?|hours?)|indefinitely"
    r"|hundred|thousand)\b"
)


def longest_duration(text: str) -> int | None:
    """The longest length of time in `text`, in seconds. "1 hour 30 minutes" is one length."""
    text = text.lower()
    if _OPEN_ENDED.search(text):
        return None
    lengths: list[Fraction] = []
    previous_end = previous_unit = 0
    for match in _AMOUNT.finditer(text):
        unit = _UNITS[match["unit"]]
        length = _number(match) * unit
        if unit < previous_unit and text[previous_end : match.start()].strip(" ,") in ("", "and"):
            length += lengths.pop()
        lengths.append(length)
        previous_end, previous_unit = match.end(), unit
    return ceil(max(lengths)) if lengths else None


def _number(match: re.Match[str]) -> Fraction:
    if match["digits"]:
        number = Fraction(match["digits"].replace(",", ""))
    else:
        words = re.split("[ -]", match["words"])
        # The article in "a two-hour window" is not a number.
        number = Fraction(sum(_WORDS[word] for word in words if word not in ("a", "an") or len(words) == 1))
    if match["half"]:
        number /= 2
    return number + Fraction(bool(match["half_before"] or match["half_after"]), 2)
