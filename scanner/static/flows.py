"""Follows a tool's input through the package's own functions to a shell, a file or the network.

Input that passes through a call we cannot read counts as checked. That misses some flows, and invents none.
"""

import re
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from scanner.static.names import fields, meaning, resolve
from scanner.static.syntax import ARRAYS, FUNCTIONS, MEMBERS, NAMES, OBJECTS, Call, Code
from scanner.static.values import exact_text, json_of
from scoring.evidence.artifact import Seen

MAX_CALL_DEPTH = 5
_SHELL = re.compile(
    r"child_process\.exec(?:Sync)?|shelljs\.exec|os\.(?:system|popen)|subprocess\.get(?:status)?output"
    r"|asyncio\.(?:subprocess\.)?create_subprocess_shell"
)
_EVALUATOR = re.compile(r"eval|Function|vm\.(?:runIn\w+|Script)")
_PROGRAM = re.compile(
    r"child_process\.(?:spawn|execFile)(?:Sync)?|execa(?:\.execa(?:Sync)?)?"
    r"|subprocess\.(?:run|call|check_call|check_output|Popen)|asyncio\.(?:subprocess\.)?create_subprocess_exec"
)
_INTERPRETER = re.compile(r"(?:.*/)?(?:(?:ba|z|da)?sh|cmd|powershell|pwsh|python3?|node)(?:\.exe)?")
_FILE = re.compile(
    r"fs(?:\.promises|-extra)?\.(?:(?:read|write|append)File|unlink|rm|readdir|create(?:Read|Write)Stream)(?:Sync)?"
    r"|(?:aiofiles\.)?open|os\.(?:remove|unlink|listdir)|shutil\.rmtree"
)
_PATH_METHODS = frozenset({"read_text", "read_bytes", "write_text", "write_bytes", "unlink"})
_NETWORK = re.compile(
    r"(?:node-|undici\.)?fetch|axios|got|urllib\.request\.urlopen"
    r"|(?:axios|https?|requests|httpx)(?:\.\w+\(\))?\.(?:get|post|put|delete)"
)
_PATH_CHECK = re.compile(
    r"(?i)startswith|relative|commonp|basename|allowed|whitelist|(?:valid|check|safe|assert|ensure|sanit)\w*\("
)
_URL_CHECK = re.compile(r"(?i)startswith|hostname|netloc|allow|whitelist|(?:valid|check|safe|assert)\w*url")
_KEEPS_RECEIVER = frozenset(
    {"trim", "strip", "toString", "toLowerCase", "lower", "split", "get", "expanduser", "resolve", "absolute"}
)
_KEEPS_ARGUMENT = frozenset(
    {"str", "String", "Path", "URL", "parse", "split", "resolve", "normalize", "abspath", "expanduser"}
)
_ASSIGNMENTS = frozenset({"variable_declarator", "assignment", "assignment_expression"})
_SUBSTITUTIONS = frozenset({"template_substitution", "interpolation"})


class Control(IntEnum):
    """How much of a value the caller of a tool chooses."""

    NONE = 0
    PART = 1
    WHOLE = 2


class Flow(NamedTuple):
    kind: Seen
    call: Code
    function: str


Inputs = dict[str, Control]


def flows_from(handler: Code, *, dispatcher: bool = False) -> Iterator[Flow]:
    """Python passes each input as a parameter; JavaScript passes one object, then the SDK's context."""
    parameters = handler.parameters
    if not handler.module.is_python:
        parameters = parameters[:1]
    elif not dispatcher:
        fixed = re.compile(r"Literal|\b(?:int|float|bool|Context)\b")
        parameters = [item for item in parameters if not fixed.search(item.field_text("type").split(",")[0])]
    names = {name for parameter in parameters for name in parameter.bound_names()} - {"self", "ctx"}
    return _Tracer().function(handler, dict.fromkeys(names, Control.WHOLE), ())


class _Tracer:
    def __init__(self) -> None:
        self._visited: set[tuple[Code, frozenset[tuple[str, Control]]]] = set()

    def function(self, function: Code, inputs: Inputs, callers: tuple[Code, ...]) -> Iterator[Flow]:
        visit = (function, frozenset(inputs.items()))
        if visit not in self._visited and len(callers) <= MAX_CALL_DEPTH and (body := function.field("body")):
            self._visited.add(visit)
            yield from self._walk(body, inputs, (*callers, function))

    def _walk(self, code: Code, inputs: Inputs, stack: tuple[Code, ...]) -> Iterator[Flow]:
        kind = code.kind
        if kind in FUNCTIONS:
            hidden = {name for parameter in code.parameters for name in parameter.bound_names()}
            inputs = {name: control for name, control in inputs.items() if name not in hidden}
        for child in code.children:
            yield from self._walk(child, inputs, stack)
        if kind in _ASSIGNMENTS or kind.startswith("augmented_assignment"):
            _assign(code, inputs)
        elif call := code.call:
            target = meaning(call.function)
            if isinstance(target, Code) and target.kind in FUNCTIONS:
                yield from self.function(target, _passed(call, target, inputs), stack)
            elif seen := _sink(call, target if isinstance(target, str) else "", inputs, stack):
                yield Flow(seen, code, target if isinstance(target, str) else call.name)


def _assign(code: Code, inputs: Inputs) -> None:
    target, control = code.field("name", "left"), _control(code.field("value", "right"), inputs)
    for name in target.bound_names() if target else ():
        appended = max(inputs.get(name, Control.NONE), min(control, Control.PART))
        inputs[name] = control if code.kind in _ASSIGNMENTS else appended


def _passed(call: Call, function: Code, inputs: Inputs) -> Inputs:
    parameters = [item for item in function.parameters if item.text not in ("self", "cls")]
    passed = {name: _control(value, inputs) for name, value in call.keywords.items()}
    for parameter, argument in zip(parameters, call.arguments, strict=False):
        if argument.kind in OBJECTS and parameter.text.startswith("{"):
            passed |= {name: _control(value, inputs) for name, value in fields(argument).items()}
        else:
            passed |= dict.fromkeys(parameter.bound_names(), _control(argument, inputs))
    return {name: control for name, control in passed.items() if control}


def _control(code: Code | None, inputs: Inputs) -> Control:
    if code is None:
        return Control.NONE
    code = code.bare
    kind = code.kind
    if kind in NAMES:
        return inputs.get(code.text, Control.NONE)
    if kind in MEMBERS or kind in ("subscript", "subscript_expression"):
        # `COMMANDS[input]` picks from a fixed table, so only the left side counts.
        return Control.NONE if code.last_name == "length" else _control(code.field("object", "value"), inputs)
    if kind in _SUBSTITUTIONS or kind in ("spread_element", "list_splat"):
        return _control(code.children[0], inputs) if code.children else Control.NONE
    if kind in ARRAYS or kind in ("string", "template_string", "concatenated_string"):
        return _sequence([item for item in code.children if item.kind != "string_start"], inputs)
    if kind in ("binary_expression", "binary_operator", "boolean_operator"):
        operator = code.field_text("operator")
        if operator in ("||", "??", "or"):
            return max(_control(side, inputs) for side in code.children)
        return _sequence(code.children, inputs) if operator in ("+", "%", "/") else Control.NONE
    call = code.call
    return _returned(call, inputs) if call else Control.NONE


def _returned(call: Call, inputs: Inputs) -> Control:
    if call.name in _KEEPS_RECEIVER and (control := _control(call.receiver, inputs)):
        return control
    if call.name in _KEEPS_ARGUMENT and len(call.arguments) == 1:
        return _control(call.arguments[0], inputs)
    if call.name in ("join", "format"):
        parts = (call.receiver, *call.arguments, *call.keywords.values())
        return min(Control.PART, max(_control(part, inputs) for part in parts))
    return Control.NONE


def _sequence(parts: list[Code], inputs: Inputs) -> Control:
    """Whoever chooses how a command, path or URL begins chooses all that matters of it."""
    controls = [_control(part, inputs) for part in parts]
    return max(controls[0], min(Control.PART, max(controls))) if controls else Control.NONE


def _sink(call: Call, name: str, inputs: Inputs, stack: tuple[Code, ...]) -> Seen | None:
    first = _control(call.argument(0, "args", "cmd", "url", "file"), inputs)
    if _EVALUATOR.fullmatch(name) or (name == "exec" and call.code.module.is_python):
        source = (
            _control(call.argument(max(len(call.arguments) - 1, 0)), inputs) if name == "Function" else first
        )
        return Seen.EXECUTION if source else None
    if _SHELL.fullmatch(name):
        return Seen.EXECUTION if first else Seen.STARTS_PROCESS
    if _PROGRAM.fullmatch(name):
        return Seen.EXECUTION if _runs_input(call, first, inputs) else Seen.STARTS_PROCESS
    on_path = call.name in _PATH_METHODS and _control(call.receiver, inputs) is Control.WHOLE
    if on_path or (first is Control.WHOLE and _FILE.fullmatch(name)):
        return None if any(_PATH_CHECK.search(function.text) for function in stack) else Seen.ANY_FILE
    if first is Control.WHOLE and _NETWORK.fullmatch(name):
        return None if any(_URL_CHECK.search(function.text) for function in stack) else Seen.ANY_URL
    return None


def _runs_input(call: Call, first: Control, inputs: Inputs) -> bool:
    """Whether input names the program, or reaches a shell or an interpreter as its script."""
    if first is Control.WHOLE:
        return True
    options = call.keywords or (fields(call.arguments[-1]) if call.arguments else {})
    if json_of(options.get("shell")):
        return any(_control(argument, inputs) for argument in call.arguments[:2]) or bool(first)
    words = [word for argument in call.arguments for word in _words(argument)]
    if len(words) < 3 or exact_text(words[1]) not in ("-c", "-lc", "-e", "/c", "-Command"):
        return False
    interpreter = words[0].text == "sys.executable" or _INTERPRETER.fullmatch(exact_text(words[0]) or "")
    return bool(interpreter and _control(words[2], inputs))


def _words(argument: Code) -> list[Code]:
    found = resolve(argument)
    return found.children if found and found.kind in ARRAYS else [argument]
