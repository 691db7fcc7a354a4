"""One look at a hosted endpoint: how it answers, what it lists, and what it publishes about itself."""

import logging
import re
import traceback
from collections.abc import Mapping, Sequence
from datetime import datetime

from scanner.discovery import discover as discover_documents
from scanner.egress import Egress, RateLimited, TlsFailed, origin_of
from scanner.mcp.errors import LoginRequired, SessionError, Silent
from scanner.mcp.hosted import read_hosted_server
from scanner.mcp.link import Link, LinkFailed
from scanner.mcp.session import Surface
from scoring import limits
from scoring.evidence.endpoint import Challenge, Outcome, Probe
from scoring.evidence.record import Details, Evidence, How, Observer, Reason, Receipt
from scoring.evidence.surface import Definitions, Handshake

COLLECTOR = "mcp-probe"
COLLECTOR_VERSION = "1"

_VARIABLE = re.compile(r"[{}]|%7B[\w.-]*%7D", re.IGNORECASE)
_UNCHECKED = (Outcome.BLOCKED, Outcome.REFUSED, Outcome.SCANNER_ERROR)
# These can differ on every request, and would append a record to history each day.
_PASSING_PARAMETERS = ("nonce", "opaque", "error_description", "request_id", "trace_id")
_HELD_BACK = "Our own rate limit used up the time for this look, so we will try again later."

logger = logging.getLogger(__name__)


class _NotSent(SessionError):
    outcome = Outcome.REFUSED


class _OurFault(SessionError):
    outcome = Outcome.SCANNER_ERROR
    default_code = "scanner_error"


async def probe_endpoint(
    egress: Egress,
    url: str,
    at: datetime,
    *,
    headers: Mapping[str, str] | None = None,
    discover: bool = True,
    extra_hosts: Sequence[str] = (),
    seconds: float = limits.SESSION_SECONDS,
) -> list[Evidence[Details]]:
    """Probe, Handshake and Definitions, in that order, then discovery's records.

    `headers` are the owner's credentials. They go to this endpoint alone, and into no record or log.
    """
    observer = Observer(url, at, How.OWNER_TOKEN if headers else How.PUBLIC)
    async with egress.client(registries=False) as client:
        link = Link(client, url, headers)
        result = await _read(egress, link, seconds, with_credentials=bool(headers))
        if (
            _may_be_out_of_time(result)
            and client.seconds_held_back > min(seconds, limits.RESPONSE_SECONDS) / 2
        ):
            result = _OurFault(_HELD_BACK, code=RateLimited.code)
        if isinstance(result, Surface):
            outcome, records = _listed(observer, link, result)
        else:
            outcome, records = result.outcome, _not_listed(observer, link, result)
    if not discover or outcome in (*_UNCHECKED, Outcome.UNREACHABLE):
        return records

    cause = result.error if isinstance(result, LinkFailed) else None
    # A client of its own, so that no cookie from the session goes along.
    async with egress.client(registries=False) as anonymous:
        found = await discover_documents(
            anonymous,
            url,
            at,
            challenges=link.challenges,
            tls=link.tls,
            response_headers=link.headers,
            tls_error=cause if isinstance(cause, TlsFailed) and outcome is Outcome.TLS_FAILED else None,
            extra_hosts=extra_hosts,
        )
    return [*records, *found]


async def _read(
    egress: Egress, link: Link, seconds: float, *, with_credentials: bool
) -> Surface | SessionError:
    if _VARIABLE.search(link.url):
        return _NotSent("The URL has a {variable} that each user fills in.", code="url_template")
    if with_credentials and egress.policy.permits(link.url):
        origin = origin_of(link.url)
        if origin.scheme != "https" and origin.pair not in egress.policy.allowed:
            return _NotSent("We send no credentials over plain HTTP. Use the https URL.", code="plain_http")
    try:
        return await read_hosted_server(link, seconds)
    except SessionError as error:
        return error
    except Exception:
        logger.error("The probe of %r failed:\n%s", link.url, link.redactor.text(traceback.format_exc()))
        return _OurFault("Our scanner failed. This says nothing about the server.")


def _may_be_out_of_time(result: Surface | SessionError) -> bool:
    """Deadlines run on while we wait for our turn. An event stream that opens too late reads as not MCP."""
    if isinstance(result, Surface):
        return any(isinstance(failure, Silent) for failure in result.failures.values())
    return isinstance(result, Silent) or result.outcome is Outcome.NOT_MCP


def _listed(observer: Observer, link: Link, surface: Surface) -> tuple[Outcome, list[Evidence[Details]]]:
    handshake, definitions = surface.handshake, surface.definitions
    passage = f"MCP {handshake.revision} handshake over {handshake.transport}"
    receipt = _receipt(observer, surface.handshake_sha256, passage)
    greeted = observer.present(handshake, receipt=receipt)

    failure = _why_nothing_is_known(surface)
    if failure:
        outcome = (
            failure.outcome if failure.outcome in (*_UNCHECKED, Outcome.AUTH_REQUIRED) else Outcome.PARTIAL
        )
        listed = observer.could_not_check(Definitions, failure.reason, source=observer.subject)
        reason = failure.stable_reason
    elif definitions.complete:
        counts = ", ".join(f"{name}: {len(part.entries)}" for name, part in definitions.catalogues.items())
        outcome = Outcome.LISTED
        listed = observer.present(definitions, receipt=_receipt(observer, surface.lists_sha256, counts))
        who = "with the owner's credentials" if observer.how is How.OWNER_TOKEN else "anonymously"
        reason = Reason(outcome, f"The server lists its definitions {who}.")
    else:
        outcome = Outcome.PARTIAL
        listed = observer.present(definitions, source=observer.subject)
        reason = next(part.reason for part in definitions.catalogues.values() if part.reason)

    probe = Probe(
        outcome=outcome,
        explanation=reason.message,
        http_status=200,  # the handshake's, which was accepted whatever the lists then asked for
        challenges=_lasting(link.challenges),
        nonstandard_auth=_is_nonstandard(failure),
        tools_unknown=outcome is Outcome.PARTIAL and not definitions.tools.was_read,
    )
    return outcome, [_probe_record(observer, probe, reason, receipt), greeted, listed]


def _why_nothing_is_known(surface: Surface) -> SessionError | None:
    """A block or a fault of ours voids the reading, so that the last good one stays."""
    failures = list(surface.failures.values())
    for failure in failures:
        if failure.outcome in (Outcome.BLOCKED, Outcome.SCANNER_ERROR):
            return failure
    definitions = surface.definitions
    if isinstance(login := surface.failures.get("tools"), LoginRequired) and not definitions.tools.was_read:
        return login
    if not definitions.complete and not any(part.was_read for part in definitions.catalogues.values()):
        return failures[0]
    return None


def _not_listed(observer: Observer, link: Link, error: SessionError) -> list[Evidence[Details]]:
    probe = Probe(
        outcome=error.outcome,
        explanation=error.stable_reason.message,
        http_status=error.status or link.status,
        challenges=_lasting(link.challenges),
        nonstandard_auth=_is_nonstandard(error),
        redirected_to=error.redirected_to if isinstance(error, LinkFailed) else "",
        tools_unknown=error.outcome is Outcome.PARTIAL,
    )
    receipt = None
    if isinstance(error, LoginRequired) and link.refusal_sha256:
        receipt = _receipt(observer, link.refusal_sha256, f"HTTP {error.status} to the handshake")
    return [
        _probe_record(observer, probe, error.reason, receipt),
        observer.could_not_check(Handshake, error.reason, source=observer.subject),
        observer.could_not_check(Definitions, error.reason, source=observer.subject),
    ]


def _probe_record(
    observer: Observer, probe: Probe, reason: Reason, receipt: Receipt | None
) -> Evidence[Probe]:
    if probe.outcome is Outcome.UNREACHABLE:
        return observer.absent(Probe, reason, details=probe, source=observer.subject)
    if probe.outcome in _UNCHECKED:
        return observer.could_not_check(Probe, reason, details=probe, source=observer.subject)
    return observer.present(probe, source=observer.subject, receipt=receipt)


def _is_nonstandard(error: SessionError | None) -> bool:
    return isinstance(error, LoginRequired) and error.status != 401


def _lasting(challenges: Sequence[Challenge]) -> tuple[Challenge, ...]:
    return tuple(
        Challenge(
            c.scheme, {name: value for name, value in c.parameters.items() if name not in _PASSING_PARAMETERS}
        )
        for c in challenges
    )


def _receipt(observer: Observer, sha256: str, passage: str) -> Receipt:
    url = observer.subject
    return Receipt(COLLECTOR, COLLECTOR_VERSION, url, sha256, observer.at, passage, {"endpoint": url})
