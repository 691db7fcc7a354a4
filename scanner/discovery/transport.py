"""TLS, HSTS and DNSSEC."""

import re
from collections.abc import Mapping

from scanner.discovery.receipts import observed
from scanner.discovery.urls import Url
from scanner.egress import (
    Client,
    EgressError,
    TlsFailed,
    TlsInfo,
)
from scanner.egress.dnssec import look_up
from scoring.evidence.discovery import Dnssec, Hsts, Tls
from scoring.evidence.record import Evidence, Observer, Reason
from scoring.plain_text import storable

_MAX_AGE = re.compile(r'max-age\s*=\s*"?0*([0-9]+)"?')

_PLAIN_URL = Reason("plain_http", "The endpoint's URL is plain HTTP. Serve it over HTTPS.")
_NO_REPLY = Reason("no_reply", "No request over HTTPS got a reply.")
_NO_HSTS = Reason("no_hsts", "Replies carry no Strict-Transport-Security header with a max-age above zero.")
_UNSIGNED = Reason("unsigned", "The host's name, or an alias that it points to, is not signed with DNSSEC.")


def tls_record(
    observer: Observer, endpoint: Url, tls: TlsInfo | None, error: EgressError | None
) -> Evidence[Tls]:
    source = observer.subject
    if endpoint.scheme == "http" and not (error and error.ours):
        return observer.absent(Tls, _PLAIN_URL, source=source)
    if tls:
        details = Tls(storable(tls.issuer), tls.expires_at, tls.protocol)
        seen = (
            f"{tls.protocol}; certificate verified; issued by {details.issuer}; valid until {tls.expires_at}"
        )
        return observer.present(details, receipt=observed(observer, source, seen))
    if isinstance(error, TlsFailed) and error.bad_certificate:
        return observer.absent(Tls, error.reason, source=source)
    return observer.could_not_check(Tls, error.reason if error else _NO_REPLY, source=source)


def hsts_record(observer: Observer, endpoint: Url, headers: Mapping[str, str] | None) -> Evidence[Hsts]:
    if endpoint.scheme == "http":
        return observer.absent(Hsts, _PLAIN_URL, source=observer.subject)
    if headers is None:
        return observer.could_not_check(Hsts, _NO_REPLY, source=observer.subject)
    header = next(
        (value for name, value in headers.items() if name.lower() == "strict-transport-security"), ""
    )
    # RFC 6797: only the first header counts, and a repeated directive voids it.
    directives = [part.strip().lower() for part in header.partition(",")[0].split(";")]
    ages = [int(match[1][:12]) for part in directives if (match := _MAX_AGE.fullmatch(part[:100]))]
    if len(ages) != 1 or not ages[0]:
        return observer.absent(Hsts, _NO_HSTS, source=observer.subject)
    receipt = observed(observer, observer.subject, f"Strict-Transport-Security: {header}")
    return observer.present(Hsts(ages[0], "includesubdomains" in directives), receipt=receipt)


async def check_dnssec(client: Client, observer: Observer, endpoint: Url) -> Evidence[Dnssec]:
    source = f"dns:{endpoint.host}"
    try:
        answer = await look_up(client.egress, endpoint.origin)
    except EgressError as error:
        return observer.could_not_check(Dnssec, error.reason, source=source)
    seen = f"{endpoint.host} is {'' if answer.validated else 'not '}authenticated by a validating resolver"
    receipt = observed(observer, source, seen)
    if answer.validated:
        return observer.present(Dnssec(answer.zone), receipt=receipt)
    return observer.absent(Dnssec, _UNSIGNED, receipt=receipt)
