"""The HTTP beneath both hosted transports: what a status means, and what was seen along the way."""

import re
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress

from scanner.egress import (
    BadResponse,
    Client,
    EgressError,
    RedirectRefused,
    Refused,
    Reply,
    TlsFailed,
    TlsInfo,
    Unreachable,
)
from scanner.mcp.challenges import parse_challenges
from scanner.mcp.errors import Blocked, LoginRequired, NotMcp, SessionError, asks_for_login
from scanner.mcp.redaction import Redactor
from scoring import limits
from scoring.canonical import sha256_hex
from scoring.evidence.endpoint import Challenge, Outcome

_CHALLENGE_HEADERS = ("www-authenticate", "x-amzn-remapped-www-authenticate")
_FIREWALL_HEADERS = ("cf-mitigated", "x-amzn-waf-action", "x-vercel-mitigated")
_KEPT_HEADERS = ("strict-transport-security",)
_WRONG_HOST = re.compile(r"invalid host|host (?:header )?(?:is )?not allowed", re.IGNORECASE)
_ERROR_BODY_BYTES = 64 * limits.KIB


class LinkFailed(SessionError):
    """A request ended without a whole reply."""

    def __init__(self, error: EgressError, redactor: Redactor, *, answered_before: bool) -> None:
        super().__init__(redactor.text(error.reason.message), code=error.reason.code)
        self.error = error
        self.redirected_to = ""
        if isinstance(error, RedirectRefused):
            self.status, self.redirected_to = error.status, redactor.text(error.location)
        if isinstance(error, Refused):
            self.outcome, self.final = Outcome.REFUSED, True
        elif error.ours:
            self.outcome, self.final = Outcome.SCANNER_ERROR, True
        elif isinstance(error, Unreachable | TlsFailed):
            self.final = True
            # A host that has just answered is up, and had a good certificate.
            if not answered_before:
                self.outcome = Outcome.TLS_FAILED if isinstance(error, TlsFailed) else Outcome.UNREACHABLE
        elif isinstance(error, BadResponse):
            self.outcome = Outcome.NOT_MCP


class Link:
    def __init__(self, client: Client, url: str, credentials: Mapping[str, str] | None = None) -> None:
        self.url = url
        self.redactor = Redactor((credentials or {}).values())
        self.status: int | None = None
        self.tls: TlsInfo | None = None
        self.headers: dict[str, str] = {}
        self.challenges: tuple[Challenge, ...] = ()
        self.refusal_sha256 = ""
        self._client = client
        self._credentials = credentials
        self._connected = False

    @asynccontextmanager
    async def open(
        self,
        method: str,
        headers: Mapping[str, str],
        seconds: float,
        *,
        content: bytes | None = None,
        url: str = "",
        max_bytes: int = limits.RESPONSE_BYTES,
    ) -> AsyncIterator[Reply]:
        """Raises for a login wall or a block. The start of any other error's body is in `reply.body`."""
        try:
            async with self._client.stream(
                method,
                url or self.url,
                headers=headers,
                credentials=self._credentials,
                content=content,
                seconds=seconds,
                max_bytes=max_bytes,
            ) as reply:
                self._observe(reply)
                # Saves a redirect on each request, without leading the credentials anywhere new.
                if not url and reply.url.removesuffix("/") == self.url.removesuffix("/"):
                    self.url = reply.url
                if not reply.ok:
                    reply.body = await _start_of(reply)
                self._raise_for_refusal(reply)
                yield reply
        except EgressError as error:
            raise self.failure(error) from None

    def failure(self, error: EgressError) -> LinkFailed:
        failure = LinkFailed(error, self.redactor, answered_before=self._connected)
        self._connected = self._connected or not failure.final
        return failure

    def _observe(self, reply: Reply) -> None:
        self.status, self._connected = reply.status, True
        self.tls = self.tls or reply.tls
        # Not the first reply's alone: an older server's is an error, to which nginx adds no HSTS header.
        for name in _KEPT_HEADERS:
            if name not in self.headers and name in reply.headers:
                self.headers[name] = self.redactor.text(reply.headers.get_list(name)[0])

    def _raise_for_refusal(self, reply: Reply) -> None:
        status = reply.status
        if any(name in reply.headers for name in _FIREWALL_HEADERS):
            raise _firewall(status)
        if reply.ok:
            return
        if status == 429 or (status == 503 and "retry-after" in reply.headers):
            raise Blocked(f"The server asked us to come back later (HTTP {status}).", status=status)
        offered = [value for name in _CHALLENGE_HEADERS for value in reply.headers.get_list(name)]
        challenges = parse_challenges(map(self.redactor.text, offered))
        text = reply.body[:2000].decode(errors="replace")
        says_login = status == 403 and "html" not in reply.media_type and asks_for_login(text)
        if status in (401, 402) or (status in (400, 403) and challenges) or says_login:
            self.challenges = challenges or self.challenges
            self.refusal_sha256 = sha256_hex(reply.body) if reply.complete else ""
            if self._credentials and not reply.sent_credentials:
                raise LoginRequired(
                    "The URL redirects to another path, where we do not send the credentials. Use that URL.",
                    status=status,
                )
            problem = "did not accept the credentials" if self._credentials else "asks for a login"
            raise LoginRequired(
                f"The server {problem} (HTTP {status}), so its tools are unknown.", status=status
            )
        if status == 421 or (status == 403 and _WRONG_HOST.search(text)):
            error = NotMcp(
                f"The server rejects its own host name (HTTP {status}). Add it to its allowed hosts.",
                code="host_rejected",
                status=status,
            )
            error.final = True
            raise error
        if status in (403, 451):
            raise _firewall(status)


def _firewall(status: int) -> Blocked:
    return Blocked(
        f"A firewall or access rule turned us away (HTTP {status}). "
        "Allow the mcp-index user agent to be checked.",
        status=status,
    )


def unexpected(reply: Reply) -> NotMcp:
    if reply.status >= 500:
        return NotMcp(
            f"The server failed with HTTP {reply.status}.", code="server_error", status=reply.status
        )
    return NotMcp(
        f"The reply (HTTP {reply.status}) is not MCP. Check that the URL is the MCP endpoint itself.",
        status=reply.status,
    )


async def _start_of(reply: Reply) -> bytes:
    body = b""
    # The status has said enough, even if the body never ends.
    with suppress(EgressError):
        async for chunk in reply.chunks():
            body += chunk
            if len(body) > _ERROR_BODY_BYTES:
                break
    return body[:_ERROR_BODY_BYTES]
