"""Strangers' text, made fit for XML and for spreadsheets."""

import re
import unicodedata

from scoring.plain_text import visible

_NOT_IN_XML = re.compile("[\ufffe\uffff]")
# A spreadsheet set to split on semicolons starts a new cell after each one.
_FORMULA = re.compile(r"(^|;)(?=[\s\"]*([^\s\"]))")


def xml_text(text: str) -> str:
    return _NOT_IN_XML.sub(lambda match: f"<U+{ord(match[0]):04X}>", visible(text))


def csv_cell(value: object) -> str:
    """Null is empty. Text is one line, with an apostrophe before whatever could start a formula."""
    if value is None:
        return ""
    if isinstance(value, bool | int | float):
        return str(value).lower()
    return _FORMULA.sub(_defused, visible(str(value)))


def _defused(match: re.Match[str]) -> str:
    starts_formula = unicodedata.normalize("NFKC", match[2])[:1] in ("=", "+", "-", "@")
    return f"{match[1]}'" if starts_formula else match[1]
