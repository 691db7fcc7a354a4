"""GitHub's REST API, within its rate limits."""

import os
import time
from typing import TypeVar

import msgspec

from scanner.egress import BadResponse, Client, RateLimited, Redirects, Reply, origin_of
from scanner.egress.pacing import retry_after

T = TypeVar("T")

_SHORTEST_PAUSE, _DEFAULT_PAUSE, _LONGEST_PAUSE = 2.0, 60.0, 3660.0
_LIMITED = "Our allowance of requests to GitHub is used up. We will look again later."


class GitHub:
    """Once GitHub says that we are at its limit, every worker that shares the limiter stops asking."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._base = (os.environ.get("INDEX_GITHUB_URL") or "https://api.github.com").rstrip("/")
        self._token = os.environ.get("INDEX_GITHUB_TOKEN", "").strip()

    async def get(self, path: str) -> Reply:
        """Raises EgressError; RateLimited when at the limit."""
        # The allowance is the API's alone, so holding it back leaves release downloads free.
        quota = f"configured:{origin_of(self._base).pair}/quota"
        limiter = self._client.egress.limiter
        if limiter.acquire([quota]):
            raise RateLimited(_LIMITED)
        headers = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}
        if self._token:
            headers["Authorization"] = f"Bearer {self._token}"
        reply = await self._client.fetch(
            "GET", self._base + path, headers=headers, redirects=Redirects.SAME_ORIGIN
        )
        refused = _refused_for_rate(reply)
        if refused or _spent(reply):
            limiter.back_off(quota, min(max(_pause(reply), _SHORTEST_PAUSE), _LONGEST_PAUSE))
        if refused:
            raise RateLimited(_LIMITED)
        return reply


def decoded(reply: Reply, shape: type[T]) -> T:
    """Raises BadResponse for anything but a successful reply of that shape."""
    if reply.status == 401:
        raise BadResponse("GitHub rejected this installation's INDEX_GITHUB_TOKEN.", code="token_rejected")
    if reply.status != 200:
        raise BadResponse(f"GitHub answered with HTTP status {reply.status}.", code="host_error")
    try:
        return msgspec.json.decode(reply.body, type=shape)
    except (msgspec.DecodeError, ValueError, RecursionError):
        raise BadResponse("GitHub's answer is not in the documented form.") from None


def is_blocked(reply: Reply) -> bool:
    """Whether GitHub has taken the repository down."""
    return reply.status == 451 or (reply.status == 403 and b"repository access blocked" in reply.body.lower())


def _spent(reply: Reply) -> bool:
    return bool(reply.headers.get("x-ratelimit-remaining") == "0")


def _refused_for_rate(reply: Reply) -> bool:
    # A 403 can also be one organisation's own rule, which must not stop the checks of all others.
    limited = _spent(reply) or "retry-after" in reply.headers or b"rate limit" in reply.body.lower()
    return reply.status == 429 or (reply.status == 403 and limited and not is_blocked(reply))


def _pause(reply: Reply) -> float:
    if (asked := retry_after(reply.headers.get("retry-after"))) is not None:
        return asked
    reset = reply.headers.get("x-ratelimit-reset", "")
    if _spent(reply) and reset.isascii() and reset.isdigit():
        return float(reset) - time.time() + 1
    return _DEFAULT_PAUSE
