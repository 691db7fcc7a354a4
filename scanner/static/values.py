"""The value of a constant expression, worked out without running anything."""

import ast
import inspect
import re
import textwrap
import warnings
from typing import Any

from scanner.static.names import enum_member, fields, resolve
from scanner.static.syntax import ARRAYS, MEMBERS, OBJECTS, Call, Code
from scoring.evidence.artifact import UNREAD
from scoring.plain_text import storable

MAX_TEXT = 100_000
_SCRIPT_ESCAPE = re.compile(
    r"\\(?:u\{([0-9a-fA-F]{1,6})\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.DOTALL
)
_SIMPLE_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": ""}
_BOOLEANS = {"true": True, "false": False, "!0": True, "!1": False}


def text_of(code: Code | None, depth: int = 64) -> str | None:
    """A string's value, with `UNREAD` for each part that only running the code would give."""
    found = resolve(code) or (enum_member(code) if code and code.kind in MEMBERS else None)
    if found is None or depth <= 0:
        return None
    kind = found.kind
    if kind in ("string", "template_string"):
        read = _python_piece if found.module.is_python else _script_piece
        text = "".join(read(piece, found, depth // 2) for piece in found.children)
        # An escape may spell one half of a surrogate pair, so the halves are joined last.
        return storable(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))[:MAX_TEXT]
    if kind == "concatenated_string":
        return _joined(found.children, "", depth)
    if kind in ("binary_expression", "binary_operator") and found.field_text("operator") == "+":
        return _joined(_terms(found), "", depth)
    call = found.call
    return _called(call, depth // 2) if call else None


def exact_text(code: Code | None) -> str | None:
    text = text_of(code)
    return None if text is None or UNREAD in text else text


def json_of(code: Code | None, depth: int = 12) -> Any:
    """A literal as JSON. What cannot be read is left out, and is None at the top."""
    found = resolve(code)
    if found is None or depth <= 0:
        return text_of(code)
    if found.kind in OBJECTS or (found.call and found.call.name.endswith(("dict", "Annotations"))):
        values = {key: json_of(value, depth - 1) for key, value in fields(found).items()}
        return {key: value for key, value in values.items() if value is not None}
    if found.kind in ARRAYS:
        return [value for item in found.children if (value := json_of(item, depth - 1)) is not None]
    if found.kind in ("number", "integer"):
        return int(found.text) if re.fullmatch(r"[0-9]{1,15}", found.text) else None
    if found.kind in ("true", "false", "unary_expression"):
        return _BOOLEANS.get(found.text.lower())
    return text_of(found)


def docstring(definition: Code) -> str | None:
    body = definition.field("body")
    first = body.children[0] if body and body.children else None
    if first and first.kind == "expression_statement":
        first = first.children[0]
    text = text_of(first) if first and first.kind in ("string", "concatenated_string") else None
    return inspect.cleandoc(text) if text else None


def _terms(total: Code) -> list[Code]:
    terms: list[Code] = []
    while total.field_text("operator") == "+" and len(sides := total.children) == 2:
        total = sides[0]
        terms.append(sides[1])
    return [total, *reversed(terms)]


def _joined(parts: list[Code], separator: str, depth: int) -> str | None:
    texts = [text_of(part, depth // 2) for part in parts]
    if all(text is None for text in texts):
        return None
    return separator.join(UNREAD if text is None else text for text in texts)[:MAX_TEXT]


def _called(call: Call, depth: int) -> str | None:
    first = call.argument(0)
    if call.name in ("trim", "strip", "format"):
        text = text_of(call.receiver, depth)
        return text.strip() if text else None
    if call.name in ("dedent", "cleandoc") and (text := text_of(first, depth)):
        return textwrap.dedent(text)
    if call.name == "join":
        items, separator = (first, call.receiver) if call.code.module.is_python else (call.receiver, first)
        listed = resolve(items)
        if listed and listed.kind in ARRAYS and (between := text_of(separator, depth)) is not None:
            return _joined(listed.children, between, depth)
    return None


def _substituted(piece: Code, depth: int) -> str:
    text = text_of(piece.children[0], depth) if piece.children else None
    return UNREAD if text is None else text


def _script_piece(piece: Code, _string: Code, depth: int) -> str:
    if piece.kind == "template_substitution":
        return _substituted(piece, depth)
    return _SCRIPT_ESCAPE.sub(_unescaped, piece.text)


def _unescaped(match: re.Match[str]) -> str:
    if digits := match[1] or match[2] or match[3]:
        return chr(min(int(digits, 16), 0x10FFFF))
    return _SIMPLE_ESCAPES.get(match[4], match[4])


def _python_piece(piece: Code, string: Code, depth: int) -> str:
    if piece.kind == "interpolation":
        return _substituted(piece, depth)
    if piece.kind != "string_content":
        return ""
    prefix = string.children[0].text.lower()
    text = piece.text.replace("{{", "{").replace("}}", "}") if "f" in prefix else piece.text
    if "r" in prefix or "\\" not in text:
        return text
    quoted = re.sub(r'(\\.)|"', lambda match: match[1] or '\\"', text, flags=re.DOTALL)
    try:
        with warnings.catch_warnings(action="ignore"):
            return str(ast.literal_eval(f'"""{quoted}"""'))
    except (SyntaxError, ValueError):
        return text
