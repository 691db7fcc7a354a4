"""JSON from strangers: bounded before any recursive work, and safe to store afterwards."""

import json
import math
import re
from itertools import accumulate
from typing import Any

from scoring import limits
from scoring.plain_text import storable

# Stands where a value was nested too deeply. No input can spell it, because NUL is replaced on reading.
_CUT = "\x00cut"
_STRING = r'"[^"\\]*+(?:\\.[^"\\]*+)*+"?'
_STRINGS = re.compile(_STRING, re.DOTALL)
_STRINGS_AND_BRACKETS = re.compile(_STRING + r"|[\[{]+|[\]}]+", re.DOTALL)
_NOT_BRACKETS = re.compile(r"[^\[\]{}]+")
_DEPTH_STEP = {"[": 1, "{": 1, "]": -1, "}": -1}
_SUSPECT_ESCAPE = re.compile(r"\\u(?:0000|[dD][89a-fA-F])")
_ESCAPES = re.compile(
    r"\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}"
    r"|(?P<nul>\\u0000)|(?P<lone>\\u[dD][89a-fA-F][0-9a-fA-F]{2})|\\\\"
)
_LONGEST_NUMBER = 400


class JsonError(ValueError):
    """The text is not JSON. The message gives the line and column."""


class JsonTooLarge(JsonError):
    """The text holds more values than the limit."""


def parse(
    document: bytes | str, *, max_depth: int = limits.JSON_DEPTH, max_nodes: int = limits.JSON_NODES
) -> Any:
    """Parse JSON. A value nested past `max_depth` is cut out; `was_cut` finds the entries that lost one."""
    text = document.decode("utf-8-sig", "replace") if isinstance(document, bytes) else document
    text = storable(text)
    if _SUSPECT_ESCAPE.search(text):
        text = _ESCAPES.sub(_storable_escape, text)
    if text.count("[") + text.count("{") > max_depth or len(text) > max_nodes:
        text = _within_limits(text, max_depth, max_nodes)
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        problem = error.msg.removesuffix(" at").removesuffix(" starting")
        raise JsonError(f"{problem} at line {error.lineno}, column {error.colno}") from None


def was_cut(value: object) -> bool:
    """Whether `parse` cut anything out of this value. Such a value must not be stored."""
    pending = [value]
    while pending:
        item = pending.pop()
        if isinstance(item, dict):
            if _CUT in item:  # brackets where a key belongs
                return True
            pending.extend(item.values())
        elif isinstance(item, list):
            pending.extend(item)
        elif item == _CUT:
            return True
    return False


def _storable_escape(match: re.Match[str]) -> str:
    return {"nul": r"\u2400", "lone": r"\ufffd"}.get(match.lastgroup or "", match[0])


def _within_limits(text: str, max_depth: int, max_nodes: int) -> str:
    skeleton = _STRINGS.sub("", text)
    brackets = _NOT_BRACKETS.sub("", skeleton)
    if max(accumulate(map(_DEPTH_STEP.__getitem__, brackets)), default=0) > max_depth:
        text = _cut_deep_values(text, max_depth)
        skeleton = _STRINGS.sub("", text)
    if sum(map(skeleton.count, ",[{")) > max_nodes:
        raise JsonTooLarge(f"more than {max_nodes:,} JSON values")
    return text


def _cut_deep_values(text: str, max_depth: int) -> str:
    kept: list[str] = []
    depth = resume = 0
    for token in _STRINGS_AND_BRACKETS.finditer(text):
        start, end = token.span()
        before = depth
        depth += _DEPTH_STEP.get(text[start], 0) * (end - start)
        if before <= max_depth < depth:
            kept += text[resume : start + max_depth - before], json.dumps(_CUT)
        elif depth <= max_depth < before:
            resume = start + before - max_depth
    if depth <= max_depth:
        kept.append(text[resume:])
    return "".join(kept)


def _integer(literal: str) -> int | str:
    return int(literal) if len(literal) <= _LONGEST_NUMBER else literal


def _decimal(literal: str) -> float | int | str:
    # 1.0 and 1 are one JSON number, and must give one digest.
    number = float(literal)
    if not math.isfinite(number):
        return literal
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


_DECODER = json.JSONDecoder(parse_int=_integer, parse_float=_decimal, parse_constant=str, strict=False)
