"""The search terms of a server, and how much a match on each counts."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from enum import IntEnum
from typing import NamedTuple
from urllib.parse import unquote

from scoring.canonical import sha256_hex
from scoring.plain_text import clip, storable

_WORD = re.compile(r"[^\W_]+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_SCHEME = re.compile(r"^(?:git\+)?https?://(?:www\.)?")
# Two thirds of the Registry is named after an account there, which makes none of it about GitHub.
_CODE_HOST = re.compile(r"^io\.github\.|^(?:raw\.)?github(?:usercontent)?\.com/|\.github\.io\b")
_FILLER = re.compile(
    "an?|and|any|are|as|at|by|com|for|from|https?|in|io|is|it|mcp|of|on|or|servers?|sse|that|"
    "the|this|to|via|with|www|your?"
)
_LONGEST_TERM = 64
_DESCRIPTION_WORDS = 12
_MOST_TERMS = 1500


class Place(IntEnum):
    """The value is what a match there costs."""

    ADDRESS = 0  # a whole URL, purl, package name or Registry name
    WHOLE_NAME = 10
    NAME = 14
    PUBLISHER = 19
    PART = 20  # a word of a package's name or an endpoint's URL
    BORROWED_ADDRESS = 30
    WHOLE_TOOL = 32
    DESCRIPTION = 40
    TOOL = 44


class Backing(IntEnum):
    """Who stands behind a listing. A reviewed server's publisher outweighs a stranger's exact name."""

    REVIEWED = 0
    ATTRIBUTED = 12
    UNATTRIBUTED = 18
    BORROWED = 24


# The weight of a posting that is a reviewed server's whole name, and of no other.
REVIEWED_NAME = Place.WHOLE_NAME.value + Backing.REVIEWED.value


class Searchable(NamedTuple):
    name: str
    registry_name: str
    publisher: str
    description: str
    repository: str
    own: list[tuple[str, str]]  # the identifier and label of each component
    borrowed: list[tuple[str, str]]
    backing: Backing
    tool_lists: list[int]  # ids of Exposure assessments


def words_of(text: str) -> list[str]:
    """Without case or accents."""
    if not text.isascii():
        text = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return [word[:_LONGEST_TERM] for word in _WORD.findall(text.casefold())]


def telling_words(text: str) -> list[str]:
    return [word for word in words_of(_CODE_HOST.sub(" ", text)) if not _FILLER.fullmatch(word)]


def joined(words: Iterable[str]) -> str:
    """So that `huggingface`, `hugging-face` and `Hugging Face MCP` are one name."""
    return "".join(words)[:_LONGEST_TERM]


def bare_address(address: str) -> str:
    return _SCHEME.sub("", unquote(address).casefold()).rstrip("/").removesuffix(".git")


def address_term(address: str) -> str:
    """A digest, as an address can be long. It starts with digits so that no word completes to it."""
    return "000" + sha256_hex(storable(bare_address(address)).encode())[:20]


def terms_of(server: Searchable, tools: Iterable[str]) -> dict[str, tuple[Place, str]]:
    """Each term with its best place, and the tool that it comes from."""
    terms: dict[str, tuple[Place, str]] = {}
    for place, term, tool in sorted(_occurrences(server, list(tools)), key=lambda found: found[0]):
        if term and len(terms) < _MOST_TERMS:
            terms.setdefault(term, (place, tool))
    return terms


def _occurrences(server: Searchable, tools: list[str]) -> Iterator[tuple[Place, str, str]]:
    namespace, _, short_name = server.registry_name.rpartition("/")
    names = [server.name.removeprefix(f"{namespace}/"), short_name]
    labels = [label for _, label in server.own]
    addresses = [server.registry_name, *(address for part in server.own for address in part)]
    hosts = [label.partition("/")[0] for identifier, label in server.own if identifier.startswith("http")]
    # Anyone can name any repository, so that is no proof of being its server.
    others = [server.repository, *hosts, *(address for part in server.borrowed for address in part)]
    by_place = {
        Place.ADDRESS: [address_term(address) for address in addresses if _is_address(address)],
        Place.WHOLE_NAME: [joined(telling_words(name) or words_of(name)) for name in names],
        Place.NAME: _words_and_humps(*names),
        Place.PUBLISHER: _words_and_humps(server.publisher, namespace),
        Place.PART: _words_and_humps(*(bare_address(label).partition("?")[0] for label in labels)),
        Place.BORROWED_ADDRESS: [address_term(address) for address in others if _is_address(address)],
        Place.DESCRIPTION: list(dict.fromkeys(telling_words(server.description)))[:_DESCRIPTION_WORDS],
    }
    for place, terms in by_place.items():
        yield from ((place, term, "") for term in terms)
    for tool in tools:
        shown = clip(storable(tool), 80)
        yield Place.WHOLE_TOOL, joined(telling_words(tool)), shown
        yield from ((Place.TOOL, word, shown) for word in _words_and_humps(shown))


def _is_address(text: str) -> bool:
    """A package called `stripe` is found as a word, so that its name alone does not put it first."""
    return any(mark in text for mark in "/.") or len(words_of(text)) > 1


def _words_and_humps(*texts: str) -> list[str]:
    return [word for text in texts for spelt in {text, _HUMP.sub(" ", text)} for word in telling_words(spelt)]
