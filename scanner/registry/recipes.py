"""A launch recipe from what an entry says that its package needs."""

import re

from scanner.registry.entries import Input, Package
from scoring.evidence.package import Recipe

_SECRET = "placeholder-not-a-secret"
_BY_FORMAT = {"number": "1", "boolean": "false", "filepath": "/tmp"}
_BY_LAST_WORD = {
    "url": "https://placeholder.invalid",
    "uri": "https://placeholder.invalid",
    "endpoint": "https://placeholder.invalid",
    "host": "placeholder.invalid",
    "email": "someone@placeholder.invalid",
    "port": "8080",
    **dict.fromkeys(("path", "dir", "directory", "folder", "root"), _BY_FORMAT["filepath"]),
}
_TEMPLATE = re.compile(r"\$?\{([\w.-]{1,100})\}")
_VARIABLE_NAME = re.compile(r"[A-Za-z_]\w{0,127}", re.ASCII)
_THE_SANDBOX_SETS = re.compile(r"PATH|HOME|TMPDIR|NODE_OPTIONS|PYTHON\w*|LD_\w*")
_LONGEST_VALUE = 500


def recipe_of(package: Package) -> Recipe:
    """Only what it cannot start without. Whatever the entry gives for a secret is left behind."""
    environment = {
        item.name: _value(item)
        for item in package.environment
        if item.required or item.value or (item.secret and not item.default)
        if _VARIABLE_NAME.fullmatch(item.name) and not _THE_SANDBOX_SETS.fullmatch(item.name)
    }
    # We speak stdio, and the arguments of an HTTP package are the ones that make it listen on a port.
    arguments = package.arguments if package.transport == "stdio" else ()
    return Recipe(tuple(word for item in arguments for word in _words(item)), environment)


def _words(argument: Input) -> list[str]:
    if not (argument.required or argument.value):
        return []
    if not argument.named:
        return [_value(argument)]
    flag = argument.name if argument.name.startswith("-") else f"--{argument.name}"
    if "=" in flag or (argument.format == "boolean" and not argument.value):
        return [flag]
    return [flag, _value(argument)]


def _value(item: Input) -> str:
    if item.secret:
        return _SECRET
    variables = {variable.name: variable for variable in item.variables}
    if stated := item.value or item.default or next(iter(item.choices), ""):
        filled = _TEMPLATE.sub(lambda match: _filling(variables.get(match[1], Input(match[1]))), stated)
        return filled[:_LONGEST_VALUE]
    last_word = re.split(r"[^a-z]", item.name.lower())[-1]
    return _BY_FORMAT.get(item.format) or _BY_LAST_WORD.get(last_word, "placeholder")


def _filling(variable: Input) -> str:
    """A variable's own value is not searched for further variables, so that none can refer to itself."""
    stated = variable.value or variable.default or next(iter(variable.choices), "")
    if stated and not variable.secret and not _TEMPLATE.search(stated):
        return stated
    return _value(Input(variable.name, format=variable.format, secret=variable.secret))
