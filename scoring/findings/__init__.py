"""The finding catalogue: each finding id's wording and fix guide, from the files in `catalogue/`.

It is no part of an edition, so wording can improve without a re-score.
"""

import tomllib
from functools import cache
from importlib.resources import files

import msgspec


class Snippet(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    label: str
    language: str
    code: str


class Step(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    text: str
    snippets: tuple[Snippet, ...] = ()


class Guide(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """`title` is plain text; the other prose is Markdown."""

    title: str
    methods: tuple[str, ...]
    saw: str
    why: str
    steps: tuple[Step, ...]
    confirm: str


@cache
def guides() -> dict[str, Guide]:
    catalogue: dict[str, Guide] = {}
    for entry in (files("scoring.findings") / "catalogue").iterdir():
        family = msgspec.convert(tomllib.loads(entry.read_text("utf-8")), dict[str, Guide])
        if repeated := family.keys() & catalogue.keys():
            raise ValueError(f"{entry.name} repeats the finding ids {sorted(repeated)}")
        catalogue |= family
    return dict(sorted(catalogue.items()))


def title_of(finding_id: str) -> str:
    guide = guides().get(finding_id)
    return guide.title if guide else finding_id
