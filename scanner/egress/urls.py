"""One URL parser for both the check and the request, so that the two cannot disagree."""

import re
from functools import lru_cache
from typing import NamedTuple

import httpx

from scanner.egress.errors import BadUrl

_DEFAULT_PORTS = {"http": 80, "https": 443}
_HOST = re.compile(r"(?:[a-z0-9_-]{1,63}\.)*[a-z0-9_-]{1,63}|[0-9a-f.]*:[0-9a-f:.]+")
_LONGEST_URL = 8192


class Origin(NamedTuple):
    scheme: str
    host: str
    port: int

    @property
    def pair(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def parse_url(url: str) -> tuple[httpx.URL, Origin]:
    if len(url) > _LONGEST_URL:
        raise BadUrl(f"The URL is longer than {_LONGEST_URL:,} characters.")
    return _parse(url)


def origin_of(url: str) -> Origin:
    """Raises BadUrl for anything that we would not request."""
    return parse_url(url)[1]


def join_url(base: str, reference: str) -> str:
    try:
        return str(httpx.URL(base).join(reference)).partition("#")[0]
    except (httpx.InvalidURL, ValueError):
        raise BadUrl("The URL is malformed.") from None


@lru_cache(maxsize=512)
def _parse(url: str) -> tuple[httpx.URL, Origin]:
    try:
        parsed = httpx.URL(url)
        host = parsed.raw_host.decode("ascii").lower().removesuffix(".")
        # Reading `host` decodes punycode, which can fail. Better here than in mid-request.
        named = bool(parsed.host)
    except (httpx.InvalidURL, ValueError):
        raise BadUrl("The URL is malformed.") from None
    if parsed.scheme not in _DEFAULT_PORTS:
        raise BadUrl("Only http and https URLs can be read.")
    if parsed.userinfo:
        raise BadUrl("The URL holds a user name or password, and we try no credentials.")
    port = _DEFAULT_PORTS[parsed.scheme] if parsed.port is None else parsed.port
    if not named or len(host) > 253 or not _HOST.fullmatch(host) or not 0 < port < 65536:
        raise BadUrl("The URL has no valid host and port.")
    return parsed, Origin(parsed.scheme, host, port)
