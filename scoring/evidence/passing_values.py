"""A server's JSON without the values that differ on every request. Prose stays."""

import re
from typing import Any

_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_TIMESTAMP = re.compile(
    r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)?"
    r"|[A-Z][a-z]{2}, \d\d [A-Z][a-z]{2} \d{4} \d\d:\d\d:\d\d GMT"
)
_RANDOM = re.compile(r"[0-9a-fA-F-]{16,}|\d{10,}")
_TOKEN_OR_SPAN = re.compile(r'[\w.:+/="-]+|(?:[\d.]++ ?+[dhms][a-z]{0,6}+,? ?+)++', re.ASCII)
# Each is matched against the end of a key, word by word.
_IDENTIFYING = re.compile(
    r"\b(?:name|version|revision|commit|sha|digest|hash|integrity|key|fingerprint|address)$"
)
_PASSING = re.compile(
    r"\b(?:at|date|time|now|expires(?: in)?|generated|updated|modified|signature|etag|nonce|timestamp|count"
    r"|(?:uptime|latency|elapsed)(?: \w+)?|(?:request|trace|session|correlation) ?id|signed metadata)$"
)
_ORDERED = re.compile(r"\b(?:args|arguments|command)$")
# From 2017 to 2039, in seconds, milliseconds, microseconds and nanoseconds.
_UNIX_TIMES = [(1_500_000_000 * 1000**power, 2_200_000_000 * 1000**power) for power in range(4)]


def without_passing_values(value: Any, key: str = "") -> Any:
    """Times, counters and random tokens become None, and lists of strings lose their order."""
    if isinstance(value, dict):
        return {name: without_passing_values(item, name) for name, item in value.items()}
    words = " ".join(_WORDS.findall(key[-40:])).lower()
    if isinstance(value, list | tuple):
        items = [without_passing_values(item, key) for item in value]
        is_set = all(isinstance(item, str) for item in items) and not _ORDERED.search(words)
        return sorted(items) if is_set else items
    if value is None or isinstance(value, bool) or _IDENTIFYING.search(words):
        return value
    passes = _PASSING.search(words)
    if not isinstance(value, str):
        return None if passes or any(first <= value < last for first, last in _UNIX_TIMES) else value
    if _RANDOM.fullmatch(value) or (passes and _TOKEN_OR_SPAN.fullmatch(value)):
        return None
    return _TIMESTAMP.sub("", value)
