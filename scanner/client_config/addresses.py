"""An endpoint's URL, without anything that could be a credential."""

import ipaddress
import re
from urllib.parse import urlsplit

from scanner.client_config.launch import Launch, Unresolved, has_variable
from scanner.client_config.redaction import redact_path
from scoring.audit.configuration import Subject
from scoring.endpoint_url import endpoint_identifier

_LOCAL_SUFFIXES = (
    ".localhost",
    ".local",
    ".internal",
    ".intranet",
    ".lan",
    ".corp",
    ".home",
    ".arpa",
    ".svc",
)
_URL = re.compile(r"(https?://)(?:[^/?#]*@)?([^/?#]*)([^?#]*)(\?[^#]+)?", re.IGNORECASE)
_LONGEST = 8000


def endpoint_at(url: str, launch: Launch) -> None:
    parts = _URL.match(launch.with_defaults(url[:_LONGEST].strip()))
    if parts is None:
        if has_variable(url):
            raise Unresolved("A variable gives its address, and we do not read your environment.")
        local = url.lower().startswith(("unix:", "pipe:"))
        raise Unresolved("It is a local socket or pipe." if local else "Its URL is not an http(s) address.")
    scheme, host, path, query = parts.groups()
    if has_variable(host + path):
        raise Unresolved("A variable gives part of its address, and we do not read your environment.")
    shown = redact_path(path)
    try:
        identifier = endpoint_identifier(scheme + host + shown)
    except ValueError:
        raise Unresolved("Its URL is not valid.") from None
    name = urlsplit(identifier).hostname or ""
    withheld = (
        "Its path seems to hold a secret, so it is neither looked up nor probed." if shown != path else ""
    )
    launch.parts.append(Subject(identifier, identifier, private=looks_private(name), withheld=withheld))
    launch.plain_http = identifier.startswith("http:") and not _is_this_machine(name)
    if query:
        launch.notes.append("We left out the URL's query, which may select other tools.")


def looks_private(host: str) -> bool:
    """By its spelling alone: to resolve a name would already disclose it."""
    host = host.lower().rstrip(".")
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith(_LOCAL_SUFFIXES)


def _is_this_machine(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host in ("localhost", "host.docker.internal") or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified
