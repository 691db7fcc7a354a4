"""The one door out: every outbound connection is vetted, paced and bounded here."""

from scanner.egress.client import Client, Egress, Redirects
from scanner.egress.connection import TlsInfo
from scanner.egress.domains import registrable_domain
from scanner.egress.errors import (
    BadResponse,
    BadUrl,
    EgressError,
    NotChecked,
    OurOutage,
    RateLimited,
    RedirectRefused,
    Refused,
    SettingError,
    TimedOut,
    TlsFailed,
    TooLarge,
    Unreachable,
)
from scanner.egress.pacing import MemoryRateLimiter, Pace, RateLimiter, pace_of
from scanner.egress.policy import EgressPolicy, Mode
from scanner.egress.registries import Registries
from scanner.egress.reply import Reply
from scanner.egress.resolver import Resolver, SystemResolver
from scanner.egress.urls import Origin, join_url, origin_of

__all__ = [
    "BadResponse",
    "BadUrl",
    "Client",
    "Egress",
    "EgressError",
    "EgressPolicy",
    "MemoryRateLimiter",
    "Mode",
    "NotChecked",
    "Origin",
    "OurOutage",
    "Pace",
    "RateLimited",
    "RateLimiter",
    "RedirectRefused",
    "Redirects",
    "Refused",
    "Registries",
    "Reply",
    "Resolver",
    "SettingError",
    "SystemResolver",
    "TimedOut",
    "TlsFailed",
    "TlsInfo",
    "TooLarge",
    "Unreachable",
    "join_url",
    "origin_of",
    "pace_of",
    "registrable_domain",
]
