"""What a new version number promises."""

import re
from enum import Enum, auto

_VERSION = re.compile(r"v?(\d{1,18})(?:\.(\d{1,18}))?(?:\.(\d{1,18}))?(-|\.?(?:a|b|rc|dev))?")


class Step(Enum):
    ANNOUNCES_BREAKS = auto()
    FEATURES = auto()
    PATCH = auto()
    UNCLEAR = auto()


def step_between(old: str, new: str, calendar_from: int) -> Step:
    old_match, new_match = _VERSION.match(old), _VERSION.match(new)
    if not (old_match and new_match) or ":" in old + new:
        return Step.UNCLEAR
    before, after = ([int(part or 0) for part in match.groups()[:3]] for match in (old_match, new_match))
    if after[0] >= calendar_from:
        return Step.FEATURES
    if after < before:
        return Step.UNCLEAR
    leaves_prerelease = before == after and bool(old_match[4])
    if after[0] > before[0] or (after[0] == 0 and after[1] > before[1]) or leaves_prerelease:
        return Step.ANNOUNCES_BREAKS
    return Step.FEATURES if after[1] > before[1] else Step.PATCH
