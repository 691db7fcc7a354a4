"""One entry of a list of servers, in any client's spelling."""

from collections.abc import Iterator
from typing import Any

from scanner.client_config.addresses import endpoint_at
from scanner.client_config.launch import Launch, Unresolved
from scanner.client_config.redaction import secret_places
from scanner.client_config.wrappers import unwrap
from scoring.audit.configuration import Entry

_URL_KEYS = ("httpUrl", "serverUrl", "url")
_LONGEST_COMMAND = 32_000
_MOST_FILTERS = 10_000


def read_entry(name: str, raw: object) -> Entry:
    if not isinstance(raw, dict):
        return Entry(name=name, unresolved="The entry is not an object of settings.")
    launch, unresolved = Launch(), ""
    try:
        _resolve(raw, launch)
    except Unresolved as error:
        unresolved = str(error)
    only = next(
        (raw[key] for key in ("enabled_tools", "includeTools") if isinstance(raw.get(key), list)), None
    )
    blocked = (raw.get(key) for key in ("disabled_tools", "excludeTools", "disabledTools"))
    return Entry(
        name=name,
        disabled=raw.get("disabled") is True or raw.get("enabled") is False,
        parts=tuple(launch.parts),
        unresolved=unresolved,
        notes=tuple(dict.fromkeys(launch.notes)),
        secrets=tuple(sorted(set(secret_places(raw)))),
        plain_http=launch.plain_http,
        # Gemini CLI reads "find(anything)" as "find".
        only_tools=None
        if only is None
        else tuple(n for t in strings_in(only) for n in {t: 0, t.split("(")[0]: 0}),
        blocked_tools=tuple(tool for listed in blocked for tool in strings_in(listed)),
        blocked_patterns=tuple(launch.ignored_tools),
    )


def strings_in(value: object) -> Iterator[str]:
    return (
        item for item in (value[:_MOST_FILTERS] if isinstance(value, list) else ()) if isinstance(item, str)
    )


def _resolve(raw: dict[str, Any], launch: Launch) -> None:
    url = next((raw[key] for key in _URL_KEYS if raw.get(key)), None)
    command = raw.get("command")
    if url and command:
        kind = str(raw.get("type") or "").lower()
        if not kind:
            raise Unresolved("It has both a command and a URL, and clients differ on which they use.")
        url, command = (None, command) if kind in ("stdio", "local") else (url, None)
    if isinstance(url, str):
        return endpoint_at(url, launch)
    if isinstance(command, dict):  # Zed's older form
        raw, command = command, command.get("path")
    if not command:
        if "settings" in raw or raw.get("source") == "extension":
            raise Unresolved("An editor extension starts it, and the file does not say what that runs.")
        raise Unresolved("It has neither a command nor a URL.")
    for key in ("env", "environment"):
        if isinstance(raw.get(key), dict):
            launch.environment |= {name for name, value in raw[key].items() if value}
    first, *rest = _words(command)
    words = [*rest, *_words(raw.get("args"))]
    if sum(map(len, (first, *words))) + len(words) > _LONGEST_COMMAND:
        raise Unresolved("Its command line is too long to read.")
    return unwrap(first, words, launch)


def _words(value: object) -> list[str]:
    items = value if isinstance(value, list) else [value]
    if any(isinstance(item, dict | list) for item in items):
        raise Unresolved("Its command or arguments are not text.")
    return [str(item) for item in items if item is not None] or ([""] if value else [])
