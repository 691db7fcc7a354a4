"""One spelling for a repository, however a package's metadata writes it."""

import re
from urllib.parse import urlsplit

_SHORTHANDS = {"github": "github.com", "gitlab": "gitlab.com", "bitbucket": "bitbucket.org"}
_OWNER_AND_NAME_HOSTS = ("github.com", "bitbucket.org", "codeberg.org")
_SEGMENT = re.compile(r"[\w~%+-][\w.~%+-]*|\.\w[\w.-]*", re.ASCII)
_HOST = re.compile(r"[a-z0-9-]+(?:\.[a-z0-9-]+)+")
_LONGEST = 500


def repository_url(stated: str) -> str:
    """The web address of the repository's root, or "" when the text names none."""
    try:
        parts = urlsplit(_as_url(stated.strip()))
        port = f":{parts.port}" if parts.port and parts.scheme in ("http", "https") else ""
    except ValueError:
        return ""
    host = (parts.hostname or "").removeprefix("www.")
    segments = [segment for segment in parts.path.partition("/-/")[0].split("/") if segment]
    forge = host in (*_OWNER_AND_NAME_HOSTS, "gitlab.com")
    if host in _OWNER_AND_NAME_HOSTS:
        segments = segments[:2]
    if segments:
        segments[-1] = segments[-1].removesuffix(".git")
    if (
        len(stated) > _LONGEST
        or parts.scheme not in ("http", "https", "git", "ssh")
        or not _HOST.fullmatch(host)
        or len(segments) < (2 if forge else 1)
        or not all(map(_SEGMENT.fullmatch, segments))
    ):
        return ""
    if forge:
        return f"https://{host}/{'/'.join(segments)}"
    return f"{'http' if parts.scheme == 'http' else 'https'}://{parts.hostname}{port}/{'/'.join(segments)}"


def same_repository(one: str, other: str) -> bool:
    first, second = (repository_url(url).lower().partition("://")[2] for url in (one, other))
    return bool(first) and first == second


def _as_url(text: str) -> str:
    text = text.removeprefix("git+").partition("#")[0]
    # "git@host:owner/name", with or without a scheme in front, has a colon where a URL has a slash.
    if match := re.fullmatch(r"(?:\w+://)?[\w.-]+@([\w.-]+):(?!\d+/)(.+)", text):
        return f"ssh://{match[1]}/{match[2]}"
    if "://" in text:
        return text
    prefix, colon, rest = text.partition(":")
    if colon:
        return f"https://{_SHORTHANDS[prefix]}/{rest}" if prefix in _SHORTHANDS else text
    if re.fullmatch(r"[\w-]+/[\w.-]+", text):
        return f"https://github.com/{text}"
    return f"https://{text}"
