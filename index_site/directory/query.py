"""Reads what people type or paste into the search box."""

import re
from dataclasses import dataclass

from index_site.directory.terms import address_term, bare_address, joined, telling_words, words_of
from scoring.plain_text import storable

_LONGEST_QUERY = 300
_MOST_WORDS = 6
# Whoever pastes an address wants that very one, before any better-known server with a like name.
_PASTED, _LESS_EXACT = -300, 60
_LAUNCHER = re.compile(
    r"(?:(?P<npm>npx|bunx|(?:pnpm|yarn) dlx|npm (?:i|install|exec))|(?P<pypi>uvx|pipx? (?:run|install))"
    r"|(?P<nuget>dnx)|(?P<oci>docker (?:run|pull))) ",
    re.IGNORECASE,
)
_OPTIONS_WITH_A_VALUE = frozenset({"-e", "--env", "-v", "--name", "--python", "--with"})
_PACKAGE_PREFIX = re.compile(r"^(?:pkg:(\w+)/|(npm|pypi|nuget|oci):)")
_VERSION = re.compile(r"(?<=[\w\]])(?:@|==|:(?=latest|v?\d))[^/?]*(?=\?|$)")


@dataclass(frozen=True)
class Query:
    words: tuple[str, ...]  # a server must match each of these,
    whole: str  # or have this as a whole name,
    addresses: dict[str, int]  # or be at one of these terms, each with what a match on it costs

    @property
    def terms(self) -> dict[str, int]:
        return {self.whole: 0} | self.addresses


def typed_text(text: str) -> str:
    """A URL's parameter, made fit to look up."""
    return storable(text)[:_LONGEST_QUERY].strip()


def read_query(text: str) -> Query:
    text = " ".join(typed_text(text).split()).strip("\"'`<>")
    if launcher := _LAUNCHER.match(text):
        text = f"{launcher.lastgroup}:{_launched(text[launcher.end() :].split())}"
    is_url = "://" in text and not text.startswith("pkg:")
    if is_url:
        address = bare_address(text.partition("#")[0])
        name = address.partition("?")[0]
        spellings = [address, name, name.partition("/")[0]]
    elif " " in text:
        name, spellings = text, []
    else:
        versionless = _VERSION.sub("", bare_address(text))
        name = _PACKAGE_PREFIX.sub("", versionless).partition("?")[0]
        prefix = _PACKAGE_PREFIX.match(versionless)
        spellings = [text, versionless, f"pkg:{prefix[1] or prefix[2]}/{name}" if prefix else "", name]
    words = telling_words(name) or words_of(name)
    terms = dict.fromkeys(address_term(spelling) for spelling in spellings if spelling)
    pasted = "/" in text or ":" in text
    addresses = {term: _PASTED + _LESS_EXACT * step if pasted else 0 for step, term in enumerate(terms)}
    return Query(tuple(dict.fromkeys(words))[:_MOST_WORDS], joined(words), addresses)


def _launched(arguments: list[str]) -> str:
    """The package in a launch command: its first argument that is neither an option nor an option's value."""
    for before, argument in zip(["", *arguments], arguments, strict=False):
        if not argument.startswith("-") and before not in _OPTIONS_WITH_A_VALUE:
            return argument
    return ""
