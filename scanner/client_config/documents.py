"""From a file as an editor saved it to plain data: JSON, JSON with comments, or TOML."""

import re
import tomllib
from typing import Any

import re2

from scoring import limits
from scoring.bounded_json import JsonError, parse
from scoring.plain_text import storable
from scoring.tool_list.decoding import decode_text

_TOML_BYTES = 512 * limits.KIB
_STRING = r'"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"?'
_COMMENT = r"//[^\n]*+|/\*(?:[^*]++|\*(?!/))*+(?:\*/)?"
_COMMENT_OR_ODD_SPACE = re.compile(rf"({_STRING})|{_COMMENT}|[\u00a0\u200b\u202f\u3000]++")
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*+(?:[\]}}]|\Z))")
_NO_BREAK_SPACE = re.compile(rf"({_STRING}|'[^'\n]*+'?)|\u00a0")
_FENCED = re.compile(r"\A(\s*+```[\w ]*+)(\n.*?)```\s*+\Z", re.DOTALL)
_STARTS_AS_JSON = re.compile(r"""\s*+(?:[{/]|\[\s*+[{\]]|["“'][^\n"”']*+["”']\s*+:)""")
_TOML_LINE = re.compile(r"""^[ \t]*+(?:\[++[\w"' .-]++\]|[\w"'.-]++[ \t]*+=)""", re.MULTILINE)
# tomllib takes quadratic time over the parts of a key.
_LONG_KEY = re2.compile(r"""(?:(?:[\w-]+|"(?:[^"\\\n]|\\.)*"|'[^'\n]*')[ \t]*\.[ \t]*){24}""")


class ConfigError(ValueError):
    """The input is no usable configuration. The message is one line, and repeats no value from the file."""


class NotAConfiguration(ConfigError):
    """Nothing in the input says that it was meant as one."""


def text_of(data: bytes | str) -> str:
    if len(data) > limits.UPLOAD_BYTES:
        raise ConfigError(f"the file is larger than the limit of {limits.UPLOAD_BYTES // limits.MIB} MiB")
    text = storable(decode_text(data))
    return fenced[2] if (fenced := _FENCED.match(text)) else text


def parse_document(text: str) -> Any:
    if not text.strip():
        raise NotAConfiguration("the input is empty")
    if _STARTS_AS_JSON.match(text):
        return _parse_json(text)
    if _TOML_LINE.search(text):
        return parse_toml(text)
    raise NotAConfiguration("this is neither JSON nor TOML")


def parse_toml(text: str) -> dict[str, Any]:
    if len(text) > _TOML_BYTES:
        raise ConfigError(f"TOML is read up to {_TOML_BYTES // limits.KIB} KiB")
    try:
        if _LONG_KEY.search(text):
            raise RecursionError
        return tomllib.loads(_NO_BREAK_SPACE.sub(lambda match: match[1] or " ", text))
    except RecursionError:
        raise ConfigError("the TOML is nested too deeply") from None
    except ValueError as error:
        problem = re.sub(r" ?\(['\"].*['\"],?\)| '[^']{2,}'", "", str(error))
        raise ConfigError(f"not valid TOML: {problem}{_hint(text, problem)}") from None


def _parse_json(text: str) -> Any:
    try:
        return parse(text)
    except JsonError as error:
        if type(error) is not JsonError:
            raise ConfigError(f"the file holds {error}") from None
    # What goes is blanked, so that a fault keeps its line and column.
    plain = _TRAILING_COMMA.sub(_blank_unless_string, _COMMENT_OR_ODD_SPACE.sub(_blank_unless_string, text))
    if plain.lstrip().startswith('"'):
        plain = "{" + plain.removeprefix(" ") + "\n}"  # members copied out of a larger file
    try:
        return parse(plain)
    except JsonError as error:
        raise ConfigError(f"not valid JSON: {error}{_hint(text, str(error))}") from None


def _blank_unless_string(match: re.Match[str]) -> str:
    return match[1] or re.sub(r"[^\n]", " ", match[0])


def _hint(text: str, problem: str) -> str:
    if "escape" in problem.lower() or "hex" in problem:
        return "; write each \\ of a Windows path as \\\\"
    return "; it has curly quotes, where straight ones belong" if "“" in text else ""
