"""WWW-Authenticate headers (RFC 9110, section 11.6.1), read as loosely as real servers write them."""

import re
from collections.abc import Iterable

from scoring.evidence.endpoint import Challenge
from scoring.plain_text import storable

_LONGEST_HEADER = 8192
_MOST_CHALLENGES = 8
_MOST_PARAMETERS = 16
_ITEM = re.compile(
    r"""(?P<word>[^\s,="]++)
    (?: [ \t]*+=[ \t]*+(?: "(?P<quoted>(?:[^"\\]|\\.)*+)"? | (?P<bare>[^,]*+) ) )?
    | (?P<comma>,)""",
    re.VERBOSE,
)
# Where a bare value ends and, with no comma between, the next parameter begins.
_NEXT_PARAMETER = re.compile(r"[ \t](?=[\w-]++=)")


def parse_challenges(headers: Iterable[str]) -> tuple[Challenge, ...]:
    found: list[tuple[str, dict[str, str]]] = []
    for header in headers:
        text = storable(header[:_LONGEST_HEADER])
        position, scheme_may_follow = 0, True
        while item := _ITEM.search(text, position):
            position = item.end()
            value = item["quoted"] and re.sub(r"\\(.)", r"\1", item["quoted"])
            if item["bare"]:
                value = _NEXT_PARAMETER.split(item["bare"], maxsplit=1)[0]
                position = item.start("bare") + len(value)
                # A token68, such as `Negotiate abc==`, only looks like a parameter.
                value = value.strip() if value.strip("= ") else None
            if value is not None:
                if found and len(found[-1][1]) < _MOST_PARAMETERS:
                    found[-1][1].setdefault(item["word"].lower(), value)
            elif scheme_may_follow and item[0] == item["word"]:
                found.append((item["word"].lower(), {}))
            scheme_may_follow = bool(item["comma"])
    return tuple(Challenge(scheme, parameters) for scheme, parameters in found[:_MOST_CHALLENGES])
