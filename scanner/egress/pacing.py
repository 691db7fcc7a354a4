"""How often one party hears from us, whichever worker is asking."""

import threading
import time
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import NamedTuple, Protocol

LONGEST_BACK_OFF = 24 * 3600.0
_SWEEP_AT = 10_000


class Pace(NamedTuple):
    per_second: float
    burst: int


# A burst holds one whole probe. An address gets more, since one CDN address fronts many parties.
_PACES = {"domain": Pace(4, 40), "address": Pace(20, 100), "configured": Pace(200, 1000)}


def pace_of(key: str) -> Pace:
    """Keys are `domain:<registrable domain>`, `address:<IP>` and `configured:<host:port>`."""
    return _PACES[key.partition(":")[0]]


class RateLimiter(Protocol):
    """Called from many threads, on their event loops, so both methods must be quick."""

    def acquire(self, keys: Sequence[str]) -> float:
        """Take a turn under every key and return 0, or take none and return the seconds to wait."""

    def back_off(self, key: str, seconds: float) -> None:
        """Give no turn under this key for that long."""


class MemoryRateLimiter:
    """The generic cell rate algorithm: one number a key, the time when its bucket is full again."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        self._full_at: dict[str, float] = {}
        self._sweep_at = _SWEEP_AT

    def acquire(self, keys: Sequence[str]) -> float:
        with self._lock:
            now = self._clock()
            wait = max(self._full_at.get(key, now) - _allowance(key) - now for key in keys)
            if wait > 0:
                return wait
            for key in keys:
                self._full_at[key] = max(self._full_at.get(key, now), now) + 1 / pace_of(key).per_second
            if len(self._full_at) > self._sweep_at:
                self._full_at = {key: at for key, at in self._full_at.items() if at > now}
                self._sweep_at = _SWEEP_AT + len(self._full_at)
            return 0

    def back_off(self, key: str, seconds: float) -> None:
        with self._lock:
            until = self._clock() + seconds + _allowance(key)
            self._full_at[key] = max(self._full_at.get(key, until), until)


def _allowance(key: str) -> float:
    pace = pace_of(key)
    return (pace.burst - 1) / pace.per_second


def retry_after(header: str | None) -> float | None:
    """The seconds that a Retry-After header asks for, in either of its forms."""
    value = (header or "").strip()
    if value.isascii() and value.isdigit():
        return min(float(value), LONGEST_BACK_OFF)
    try:
        until = parsedate_to_datetime(value)
        seconds = (until.replace(tzinfo=until.tzinfo or UTC) - datetime.now(UTC)).total_seconds()
    except (ValueError, OverflowError):
        return None
    return min(max(seconds, 0), LONGEST_BACK_OFF)
