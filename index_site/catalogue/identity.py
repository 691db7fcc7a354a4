"""One spelling for each endpoint, and slugs that stay unique."""

from collections.abc import Container
from urllib.parse import urlsplit, urlunsplit

from django.utils.text import slugify

from scoring.canonical import sha256_hex

_DEFAULT_PORTS = {"http": 80, "https": 443}


def endpoint_identifier(url: str) -> str:
    """Lower-case scheme and host, no default port or fragment. A path's final slash is significant."""
    parts = urlsplit(url.strip())
    if parts.scheme not in _DEFAULT_PORTS or not parts.hostname:
        raise ValueError("an endpoint's URL starts with https:// and names a host")
    if parts.username is not None:
        raise ValueError("an endpoint's URL must not hold a user name or password")
    host = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname
    port = "" if parts.port in (None, _DEFAULT_PORTS[parts.scheme]) else f":{parts.port}"
    return urlunsplit((parts.scheme, host + port, "" if parts.path == "/" else parts.path, parts.query, ""))


def free_slug(name: str, taken: Container[str]) -> str:
    """A slug for `name`. Names that differ only by case or punctuation get a suffix of their own."""
    slug = slugify(name.replace(".", " ").replace("/", " "))[:200]
    if slug and slug not in taken:
        return slug
    return f"{slug}-{sha256_hex(name.encode())[:8]}".lstrip("-")
