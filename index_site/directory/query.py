"""Reads what people type or paste into the search box."""

import re
from dataclasses import dataclass

from index_site.directory.terms import address_term, bare_address, joined, telling_words, words_of

LONGEST_QUERY = 300
_MOST_WORDS = 6
_LAUNCHER = re.compile(
    r"(?:npx|bunx|uvx|dnx|(?:pnpm|yarn) dlx|npm (?:i|install|exec)|pipx? (?:run|install)|docker (?:run|pull)) ",
    re.IGNORECASE,
)
_OPTIONS_WITH_A_VALUE = frozenset({"-e", "--env", "-v", "--name", "--python", "--with"})
_PACKAGE_PREFIX = re.compile(r"^(?:pkg:\w+/|(?:npm|pypi|nuget|oci):)", re.IGNORECASE)
_VERSION = re.compile(r"(?<=[\w\]])(?:@|==|:(?=latest|v?\d))[^/?]*(?=\?|$)")


@dataclass(frozen=True)
class Query:
    words: tuple[str, ...]  # a server must match each of these,
    whole: str  # or have this as a whole name,
    addresses: tuple[str, ...]  # or be at one of these terms; the most exact comes first

    @property
    def terms(self) -> list[str]:
        return [term for term in (*self.addresses, self.whole) if term]


def read_query(text: str) -> Query:
    text = " ".join(text[:LONGEST_QUERY].split()).strip("\"'`<>")
    if launcher := _LAUNCHER.match(text):
        text = _launched(text[launcher.end() :].split())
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
        spellings = [text, versionless, name]
    words = telling_words(name) or words_of(name)
    addresses = dict.fromkeys(address_term(spelling) for spelling in spellings if spelling)
    return Query(tuple(dict.fromkeys(words))[:_MOST_WORDS], joined(words), tuple(addresses))


def _launched(arguments: list[str]) -> str:
    """The package in a launch command: its first argument that is neither an option nor an option's value."""
    for before, argument in zip(["", *arguments], arguments, strict=False):
        if not argument.startswith("-") and before not in _OPTIONS_WITH_A_VALUE:
            return argument
    return ""
