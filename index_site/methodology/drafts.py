"""Reads a draft edition, and says what stops it from being published."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import rfc8785
import semver

from index_site.methodology.checks import checks_of
from index_site.methodology.worked_cases import wrong_cases
from scoring import limits
from scoring.editions import Edition, EditionError, find_edition, parse_edition
from scoring.findings import guides
from scoring.methods import METHODS, engine_of

_LARGEST = 4 * limits.MIB


def named_edition(name: str) -> Edition:
    """A released edition for METHOD:EDITION; otherwise the draft in that file."""
    method, colon, edition = name.partition(":")
    if colon and method in METHODS:
        return find_edition(method, edition)
    try:
        with Path(name).open("rb") as file:
            source = file.read(_LARGEST + 1)
        if len(source) > _LARGEST:
            raise EditionError(f"{name} is over the limit of {_LARGEST // limits.MIB} MiB")
        text = source.decode(json.detect_encoding(source))
    except OSError as error:
        raise EditionError(f"cannot read {name}: {error.strerror}. Name a file or METHOD:EDITION") from None
    except UnicodeDecodeError:
        raise EditionError(f"{name} is not text; save it as UTF-8") from None
    with blamed_on_the_draft():
        draft = parse_edition(text)
        if draft.method not in METHODS:
            raise EditionError(f"there is no method named {draft.method!r}; there are {', '.join(METHODS)}")
        engine_of(draft.method).tables(draft)  # decodes its rules, even if no evidence is stored
    return draft


@contextmanager
def blamed_on_the_draft() -> Iterator[None]:
    """Engines trust their editions, so a slip in a draft can surface as almost any error."""
    try:
        yield
    except EditionError:
        raise
    except (ArithmeticError, AttributeError, LookupError, StopIteration, TypeError, ValueError) as error:
        raise EditionError(f"the engine cannot run this edition: {type(error).__name__}: {error}") from None


def problems_of(draft: Edition, previous: Edition) -> list[str]:
    """Everything that can be told without evidence."""
    return [*_succession(draft, previous), *_contents(draft), *wrong_cases(draft)]


def _succession(draft: Edition, previous: Edition) -> Iterator[str]:
    new, old = draft.text, previous.text
    if new.number != old.number + 1:
        yield f"Its number is {new.number}; the next is {old.number + 1}."
    if semver.Version.is_valid(old.id):
        if not semver.Version.is_valid(new.id) or semver.Version.parse(new.id) <= old.id:
            yield f"Its id must be a semantic version above {old.id}."
    elif new.id != f"{new.date}.{new.number}":
        yield f"Its id must be its date and number: {new.date}.{new.number}."
    if new.date < old.date:
        yield f"It is dated before the edition that it follows ({old.date})."
    if new.baseline not in (old.baseline, old.baseline + 1):
        yield f"Its baseline must be {old.baseline}, or {old.baseline + 1} to start a new one."
    if not any(change.strip() and change not in old.changes for change in new.changes):
        yield "It has no changelog entry of its own in `changes`."


def _contents(draft: Edition) -> Iterator[str]:
    tables = engine_of(draft.method).tables(draft)
    for section in draft.text.sections:
        yield from (
            f"The section {section.id} shows {name}, which is no table."
            for name in section.show
            if name not in tables
        )
    reported = {finding for check in checks_of(draft) for finding in check.findings}
    yield from (f"The finding {name} has no fix guide." for name in sorted(reported - guides().keys()))
    try:
        rfc8785.dumps(draft.data)
    except rfc8785.CanonicalizationError as error:
        yield f"It has no JSON form, and so no fingerprint ({error}). Are its dates quoted?"
