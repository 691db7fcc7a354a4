"""Why a session, or one request in it, failed."""

import re
from typing import ClassVar

from scoring.canonical import JsonObject
from scoring.evidence.endpoint import Outcome
from scoring.evidence.record import Reason
from scoring.plain_text import clip, visible

METHOD_NOT_FOUND = -32601
HEADER_MISMATCH = -32020
MISSING_CAPABILITY = -32021
UNSUPPORTED_VERSION = -32022

_ASKS_FOR_LOGIN = re.compile(
    r"unauthori[sz]ed|unauthenticated|not (?:authenticated|authori[sz]ed|logged in)"
    r"|(?:authentication|authori[sz]ation|\bauth|log ?in|sign[ -]?in)"
    r"(?: header)?(?: is)?[ _](?:required|failed|error)"
    r"|(?:missing|invalid|expired|requires?|\bno)[ _](?:[a-z-]{1,20}[ _]){0,3}"
    r"(?:api[ _-]?key|token|credentials?|authentication|authori[sz]ation)\b"
    r"|(?:api[ _-]?key|token|credentials?) (?:is |are |has )?(?:required|missing|invalid|expired)",
    re.IGNORECASE,
)


def asks_for_login(text: str) -> bool:
    return bool(_ASKS_FOR_LOGIN.search(text[:2000]))


class SessionError(Exception):
    """`reason` quotes the server. `stable_reason` does not, because its words may differ on every try."""

    outcome: Outcome = Outcome.PARTIAL
    # Whether to send nothing more, in any protocol revision.
    final: bool = False
    default_code: ClassVar[str] = "session_failed"

    def __init__(self, message: str, *, code: str = "", said: str = "", status: int | None = None) -> None:
        self.stable_reason = Reason(code or self.default_code, message)
        quote = f' It said: "{clip(visible(said[:400]), 300)}"' if said else ""
        self.reason = Reason(self.stable_reason.code, message + quote)
        self.status = status
        super().__init__(self.reason.message)


class NotMcp(SessionError):
    outcome = Outcome.NOT_MCP
    default_code = "not_mcp"


class LoginRequired(SessionError):
    outcome = Outcome.AUTH_REQUIRED
    default_code = "auth_required"


class Blocked(SessionError):
    outcome = Outcome.BLOCKED
    final = True
    default_code = "blocked"


class Silent(SessionError):
    default_code = "timed_out"


class Oversized(SessionError):
    default_code = "too_large"


class Ended(SessionError):
    """The process exited, or the event stream closed."""

    default_code = "server_exited"


class SessionExpired(SessionError):
    default_code = "session_expired"


class RpcError(SessionError):
    outcome = Outcome.NOT_MCP
    default_code = "rpc_error"

    def __init__(self, method: str, error: JsonObject, status: int | None) -> None:
        number = error.get("code")
        self.number = number if isinstance(number, int) and abs(number) < 2**31 else None
        self.data = error.get("data")
        named = "an error" if self.number is None else f"error {self.number}"
        super().__init__(
            f"The server answered {method} with {named}.", said=str(error.get("message") or ""), status=status
        )
