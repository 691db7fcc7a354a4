"""What unwrapping one entry has found so far, and the reading of command-line options."""

import re
import shlex
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from scoring.audit.configuration import Subject

_WITH_DEFAULT = re.compile(r"\$\{\w++:-([^{}]*+)\}")
_VARIABLE = re.compile(r"\$[{(\w]|%[A-Za-z_]\w{2,}+%|[{}<>]")


class Unresolved(Exception):
    """Says in a sentence why the server cannot be named. It repeats no value from the file."""


@dataclass
class Launch:
    parts: list[Subject] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    environment: set[str] = field(default_factory=set)  # the names alone
    ignored_tools: list[str] = field(default_factory=list)
    plain_http: bool = False

    def with_defaults(self, text: str) -> str:
        filled = _WITH_DEFAULT.sub(r"\1", text)
        if filled != text:
            self.notes.append("We took a variable's default. Your environment may set another value.")
        return filled


@dataclass(frozen=True)
class Grammar:
    """A launcher's options, each set separated by spaces. With no `valued`, any but a flag takes a value."""

    flags: str
    valued: str = ""

    def read(self, words: Sequence[str]) -> tuple[dict[str, list[str]], list[str]]:
        """The options before the first other word, and the words from there on."""
        options: dict[str, list[str]] = defaultdict(list)
        rest = list(reversed(words))
        while rest and rest[-1].startswith("-") and (word := rest.pop()) != "--":
            name, joined, value = word.partition("=")
            if not joined and " " in word:  # an option and its value, written as one argument
                name, joined, value = word.partition(" ")
            if not joined and self._takes_value(name):
                value = rest.pop() if rest else ""
            options[name.partition(" ")[0]].append(value)
        return dict(options), rest[::-1]

    def _takes_value(self, name: str) -> bool:
        flags, valued = self.flags.split(), self.valued.split()
        short = not name.startswith("--")
        if name in valued:
            return True
        if name in flags or name.startswith("--no-") or (short and all(f"-{c}" in flags for c in name[1:])):
            return False
        if valued:
            # Guessing could take the option's value, which may be a secret, for the package.
            raise Unresolved("An option that we do not know comes before the package's name.")
        return not short or all(f"-{letter}" in flags for letter in name[1:-1])


def has_variable(text: str) -> bool:
    return bool(_VARIABLE.search(text))


def split_line(line: str) -> list[str]:
    """As a shell would, except that a backslash stays, since it is mostly part of a Windows path."""
    lexer = shlex.shlex(line, posix=True, punctuation_chars="&|;")
    lexer.whitespace_split, lexer.escape, lexer.commenters = True, "", ""
    try:
        return list(lexer)
    except ValueError:
        raise Unresolved("Its command line has a quotation mark that is not closed.") from None
