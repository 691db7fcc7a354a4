"""Every way a request can end without a reply."""

from typing import ClassVar

from scoring.evidence.record import Reason
from scoring.plain_text import clip, visible


class SettingError(ValueError):
    """An egress setting has a value that cannot be used."""


class EgressError(Exception):
    """`ours` means that the cause is on our side, so the failure says nothing about the server."""

    code: ClassVar[str] = "egress_failed"
    ours: ClassVar[bool] = False
    worth_retrying: ClassVar[bool] = False

    def __init__(self, message: str, *, code: str = "") -> None:
        self.reason = Reason(code or self.code, clip(visible(message), 500))
        super().__init__(self.reason.message)


class Refused(EgressError):
    """Our rules forbid the request. Nothing was sent."""

    code = "private_address"


class NotChecked(Refused):
    """INDEX_EGRESS excludes the host."""

    code = "not_checked"
    ours = True


class BadUrl(Refused):
    code = "bad_url"


class RedirectRefused(Refused):
    """The host answered, with a redirect that we do not follow."""

    code = "redirect_refused"

    def __init__(self, message: str, *, location: str, status: int) -> None:
        super().__init__(message)
        self.location = visible(location)
        self.status = status


class OurOutage(EgressError):
    """Our resolver or our network is down."""

    code = "no_network"
    ours = True
    worth_retrying = True


class RateLimited(EgressError):
    """The host's next turn is too far off, by our own pace or its earlier Retry-After."""

    code = "rate_limited"
    ours = True


class Unreachable(EgressError):
    """The name does not exist, or the connection was refused or timed out."""

    code = "unreachable"
    worth_retrying = True


class TlsFailed(EgressError):
    code = "tls_handshake_failed"

    @property
    def bad_certificate(self) -> bool:
        """False when the handshake broke off before a certificate could be judged."""
        return self.reason.code == "bad_certificate"


class TimedOut(EgressError):
    """We connected, but the reply did not end in time."""

    code = "timed_out"
    worth_retrying = True


class TooLarge(EgressError):
    code = "too_large"


class BadResponse(EgressError):
    """The reply was cut short, or is not valid HTTP."""

    code = "bad_response"
    worth_retrying = True
