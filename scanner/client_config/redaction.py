"""Secrets in a configuration: where an entry holds one, and a text without them.

People's own files hold weak passwords and unknown vendors' keys, so this goes by names and places as well as
by the formats of `scoring.secrets`.
"""

import re
from collections.abc import Iterator
from itertools import islice, pairwise

from scoring.plain_text import clip
from scoring.secrets import REDACTED, find_secrets, names_secret, redact, snake_case

_SECRET_NAME = re.compile(
    r"(?:^|_)(?:key|auth|pass|pwd|cookie|bearer|jwt|sig|signature)$|(?:token|secret)s?$"
)
_HARMLESS_NAME = re.compile(
    r"(?:^|_)(?:public|publishable|project|space|sort|primary|max|use|no|has|is)_|_tokens$"
)
_HOLDS_NAMES = re.compile(
    r"env_vars|env_http_headers|bearer_token_env_var|autoApprove|alwaysAllow|\w*[tT]ools"
)
_REFERENCE = re.compile(
    r"\$\{[^{}]*+\}|\$\([^()]*+\)|\$(?:env:)?[A-Z_][A-Z0-9_]*+\b|%\w++%|\{[^{}\"]*+\}|<[^<>]*+>"
)
_DEFAULT = re.compile(r"\$\{\w++:-([^{}]*+)\}")
_SCHEME_WORD = re.compile(r"^(?:bearer|basic|token|apikey)\b\s*+", re.IGNORECASE)
_NO_SECRET = re.compile(
    r"(?:true|false|null|none|yes|no|on|off|oauth2?)$|(?:your|my|insert|replace|enter|paste)[-_ ]|op://"
    r"|\.{0,2}/[\w.@ -]++[/.]|~/|[a-z]:[\\/]"
    r"|.*(?:placeholder|redacted|masked\]|x{4}|\*{3}|\.{3}$|[-_ ]here$)",
    re.IGNORECASE,
)
_VALUE = r"""(?:(?:Bearer|Basic|Token) ++)?+(?:\$\{[^{}\n]*+\}|[^\s"'\\&])++"""
_QUOTED = r"""(?P<quote>\\?["'“])(?P<quoted>(?:(?!(?P=quote))[^\n”])*+)"""
_NAMED = re.compile(
    r"""(?<![\w-])(?P<name>[\w-]{1,80}+)\\?["'”]?[ \t]*+[:=]\s*+"""
    r"""|(?<![\w-])--(?P<option>[\w-]{1,80}+)(?:["']\s*+,?\s*+|[ \t]++)(?!["']?-)"""
)
_NAMED_VALUE = re.compile(rf"{_QUOTED}|(?P<bare>{_VALUE})")
# A header's value that stands apart from its name, as an argument of its own.
_BEARER = re.compile(r"""(?:^|["'])Bearer ++([^\s"'\\]++)(?=$|["'\\])""")
# A password that holds a slash, or whose URL was cut short.
_ODD_PASSWORD = re.compile(r"""://[^\s/:@"'\[]*+:(?!\d*+(?:[/?#\s"'\\]|$)|\$\{)([^\s"'@]++)""")
_URL = re.compile(
    r"""://(?P<user>[^\s/"']*@)?[^\s/?#"']*+(?P<path>[^\s?#"'\\]*+)(?P<query>[?#][^\s"'\\]*+)?"""
)
_CONTAINER = re.compile(
    r"""(?:env|environment|headers)["”']?\s*+[:=]\s*+\{(?:\$\{[^{}]*+\}|[^}])*+"""
    r"|\.(?:env|http_headers)\](?:[^\n]|\n(?!\[))*+",
    re.IGNORECASE,
)
_MEMBER = re.compile(rf"""[:=][ \t]*+(?:{_QUOTED}|(?P<bare>[^\s"',{{]++))""")
_RUN = re.compile(r"[\w+=%~-]{16,}+", re.ASCII)
_KEY_BLOCK = re.compile(r"(?<=PRIVATE KEY-----)(?:[\w+/=\s]|\\[rn])++")
_AFTER_THESE = re.compile(r"keys?|tokens?|secrets?|api[-_]?key|auth|s|sk")
_LONGEST_VALUE = 20_000
_MOST_VALUES = 300

Span = tuple[int, int]


def secret_places(entry: dict[str, object]) -> Iterator[str]:
    """Names each place that holds a secret, as in "env.API_KEY", and never the secret."""
    for path, name, value in islice(_values(entry, ()), _MOST_VALUES):
        value = value[:_LONGEST_VALUE]
        if (_names_a_secret(name) and _is_literal(value)) or find_secrets(value) or any(_certain(value)):
            yield clip(redact_text(".".join(path)[:400], eagerly=False), 120)


def redact_text(text: str, *, eagerly: bool = True) -> str:
    """For text of any shape, even broken. `eagerly` also hides what merely could be secret. Lines stay."""
    spans = [*_certain(text), *((found.start, found.end) for found in find_secrets(text))]
    if eagerly:
        spans += _possible(text)
    pieces, resume = [], 0
    for start, end in sorted(spans):
        if start >= resume:
            pieces += [text[resume:start], REDACTED]
        pieces.append("\n" * text.count("\n", max(start, resume), end))
        resume = max(resume, end)
    return redact("".join((*pieces, text[resume:])))


def redact_path(path: str) -> str:
    segments = path.split("/")
    hidden = (_is_secret_segment(*pair) for pair in pairwise(["", *segments]))
    return "/".join("REDACTED" if hide else segment for segment, hide in zip(segments, hidden, strict=True))


def _values(value: object, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str, str]]:
    """Each value, with its place and the name that it goes by."""
    if isinstance(value, dict):
        for key, item in value.items():
            if path or not _HOLDS_NAMES.fullmatch(key):
                yield from _values(item, (*path, key))
    elif isinstance(value, list):
        for position, (before, item) in enumerate(pairwise(["", *value])):
            place = (*path[:-1], f"{path[-1]}[{position}]")
            option = before if isinstance(before, str) and re.fullmatch(r"--[\w-]+", before) else ""
            if isinstance(item, dict | list):
                yield from _values(item, place)
            elif item is not None:
                yield place, "" if str(item).startswith("-") else option, str(item)
    elif value is not None:
        yield path, path[-1], str(value)


def _names_a_secret(name: str) -> bool:
    words = snake_case(name[:200])
    return names_secret(words) or bool(_SECRET_NAME.search(words) and not _HARMLESS_NAME.search(words))


def _is_literal(value: str) -> bool:
    """Whether a credential is written out, rather than referred to or left to be filled in."""
    rest = _SCHEME_WORD.sub("", _REFERENCE.sub("", _DEFAULT.sub(r"\1", value)).strip()).strip(" :,{[")
    return len(rest) >= 4 and not _NO_SECRET.match(rest)


def _value_span(match: re.Match[str]) -> Span:
    return match.span("bare" if match["bare"] else "quoted")


def _certain(text: str) -> Iterator[Span]:
    covered = 0
    for named in _NAMED.finditer(text):
        # Only a secret's value is read, so that no stretch of text is read twice.
        is_wanted = named.end() >= covered and _names_a_secret(named["name"] or named["option"])
        if is_wanted and (value := _NAMED_VALUE.match(text, named.end())):
            start, covered = _value_span(value)
            if _is_literal(text[start:covered]):
                yield start, covered
    yield from (token.span(1) for token in _BEARER.finditer(text) if _is_literal(token[1]))
    for url in _URL.finditer(text):
        user, _, password = (url["user"] or "").removesuffix("@").partition(":")
        if _is_literal(password) or _looks_random(user):
            yield url.start("user"), url.end("user") - 1
        # An id in a path is hidden too, but only a named or long token is called a secret.
        yield from (span for span in _secret_segments(url) if _is_token(text[span[0] : span[1]]))


def _possible(text: str) -> Iterator[Span]:
    for url in _URL.finditer(text):
        yield from _secret_segments(url)
        if url["user"]:
            yield url.start("user"), url.end("user") - 1
        if url["query"]:
            yield url.start("query") + 1, url.end("query")
    for container in _CONTAINER.finditer(text):
        for member in _MEMBER.finditer(text, *container.span()):
            start, end = _value_span(member)
            if end > start and not _REFERENCE.fullmatch(_SCHEME_WORD.sub("", text[start:end])):
                yield start, end
    yield from (run.span() for run in _RUN.finditer(text) if _looks_random(run[0]))
    yield from (password.span(1) for password in _ODD_PASSWORD.finditer(text))
    yield from (block.span() for block in _KEY_BLOCK.finditer(text))


def _secret_segments(url: re.Match[str]) -> Iterator[Span]:
    start = url.start("path")
    for before, segment in pairwise(["", *url["path"].split("/")]):
        if _is_secret_segment(before, segment):
            yield start, start + len(segment)
        start += len(segment) + 1


def _is_secret_segment(before: str, segment: str) -> bool:
    follows_a_name = _AFTER_THESE.fullmatch(before.lower()) and len(segment) >= 8
    return bool(follows_a_name or re.search(r"[=;]|^[sprk]k[-_]", segment) or _looks_random(segment))


def _is_token(segment: str) -> bool:
    is_id = re.fullmatch(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{40}", segment)
    return not is_id and _looks_random(segment) and _is_literal(segment) and "." not in segment


def _looks_random(text: str) -> bool:
    """Long, and changing between digits, capitals and small letters more often than words do."""
    if len(text) < 16:
        return False
    longest = max(map(len, re.findall(r"[A-Za-z0-9]+", text)), default=0)
    turns = len(re.findall(r"[A-Za-z](?=\d)|\d(?=[A-Za-z])", text))
    humps = len(re.findall(r"[a-z](?=[A-Z])", text))
    return turns >= 4 or humps >= len(text) / 5 or longest >= 32 or (longest >= 16 and turns >= 1)
