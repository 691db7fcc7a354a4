"""URLs in the one form in which equivalent ones are equal."""

import re
import string
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from scanner.egress import BadUrl, origin_of

_DEFAULT_PORTS = {"http": 80, "https": 443}
_UNRESERVED = frozenset(string.ascii_letters + string.digits + "-._~")
_ESCAPE = re.compile(r"%([0-9a-fA-F]{2})")
# Parsers disagree about these, so a URL that has one could name two hosts.
_AMBIGUOUS = re.compile(r"[\x00-\x20\x7f\\\ud800-\udfff]")


class Url(NamedTuple):
    scheme: str
    host: str
    port: int
    path: str  # without a final slash, so "" for the root
    query: str

    @property
    def origin(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        port = "" if self.port == _DEFAULT_PORTS[self.scheme] else f":{self.port}"
        return f"{self.scheme}://{host}{port}"


def parse_url(text: str) -> Url | None:
    """None for anything but an absolute HTTP(S) URL without credentials."""
    if _AMBIGUOUS.search(text):
        return None
    try:
        origin, parts = origin_of(text), urlsplit(text)
    except (BadUrl, ValueError):
        return None
    return Url(*origin, _normal_path(parts.path), parts.query)


def equivalent(one: str, other: str) -> bool:
    url = parse_url(one)
    return url is not None and url == parse_url(other)


def _normal_path(path: str) -> str:
    segments: list[str] = []
    for segment in _ESCAPE.sub(_normal_escape, quote(path, safe="/%:@!$&'()*+,;=")).split("/")[1:]:
        if segment == "..":
            del segments[-1:]
        elif segment != ".":
            segments.append(segment)
    return "".join(f"/{segment}" for segment in segments).rstrip("/")


def _normal_escape(match: re.Match[str]) -> str:
    character = chr(int(match[1], 16))
    return character if character in _UNRESERVED else match[0].upper()
