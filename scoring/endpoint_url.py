"""One spelling for each endpoint."""

from urllib.parse import urlsplit, urlunsplit

_LONGEST = 1000
_DEFAULT_PORTS = {"http": 80, "https": 443}


def endpoint_identifier(url: str) -> str:
    """Lower-case scheme and host, no default port or fragment. A path's final slash is significant."""
    url = url.strip()
    if "{" in url or "}" in url:
        raise ValueError("it holds a {variable} that has no value")
    if len(url) > _LONGEST or not url.isprintable() or " " in url:
        raise ValueError("it is too long, or holds spaces or control characters")
    parts = urlsplit(url)
    if parts.scheme not in _DEFAULT_PORTS or not parts.hostname:
        raise ValueError("an endpoint's URL starts with https:// and names a host")
    if parts.username is not None:
        raise ValueError("an endpoint's URL must not hold a user name or password")
    host = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname
    port = "" if parts.port in (None, _DEFAULT_PORTS[parts.scheme]) else f":{parts.port}"
    return urlunsplit((parts.scheme, host + port, "" if parts.path == "/" else parts.path, parts.query, ""))
