"""A gate's policy: named rules, and waivers. A name that we do not know is an error, never ignored."""

from datetime import date
from difflib import get_close_matches
from typing import Annotated

import msgspec

from scoring.canonical import JsonObject
from scoring.plain_text import clip

Score = Annotated[int, msgspec.Meta(ge=0, le=100)]
Text = Annotated[str, msgspec.Meta(pattern=r"\S")]
WAIVABLE = ("definitions_match_lock", "no_catch_all")


class PolicyError(ValueError):
    """The message is one line, and names the key."""


class Rules(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    definitions_match_lock: bool = False
    no_catch_all: bool = False
    no_open_advisory: bool = False
    no_dependency_advisory: bool = False
    provenance_required: bool = False
    max_evidence_age_days: Annotated[int, msgspec.Meta(ge=1, le=3650)] | None = None
    min_posture: Score | None = None
    min_trust: Score | None = None
    min_grade: Score | None = None
    max_exposure: Score | None = None

    @property
    def in_force(self) -> dict[str, int]:
        settings = msgspec.structs.asdict(self)
        return {name: value for name, value in settings.items() if value is not None and value is not False}


class Waiver(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One rule on one tool, for as long as the tool has this digest, up to and including `expires` (UTC)."""

    rule: str
    server: Text
    tool: Text
    sha256: Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]{64}$")]
    reason: Text
    expires: date


class Policy(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    rules: Rules
    waivers: tuple[Waiver, ...] = ()


LOCK_ONLY = Policy(Rules(definitions_match_lock=True))


def read_policy(document: JsonObject) -> Policy:
    rules = document.get("rules")
    for name in rules if isinstance(rules, dict) else ():
        if name not in Rules.__struct_fields__:
            near = get_close_matches(name[:80], Rules.__struct_fields__, 1)
            help_ = (
                f"did you mean {near[0]}?" if near else f"the rules are {', '.join(Rules.__struct_fields__)}"
            )
            raise PolicyError(f"there is no rule named {clip(name, 80)}; {help_}")
    try:
        policy = msgspec.convert(document, Policy)
    except msgspec.ValidationError as error:
        raise PolicyError(clip(str(error).replace("`", "").replace("$.", ""), 300)) from None
    if not policy.rules.in_force:
        raise PolicyError("[rules] switches no rule on, so the gate could never fail")
    for waiver in policy.waivers:
        if waiver.rule not in WAIVABLE:
            raise PolicyError(f"a waiver covers one tool, so its rule must be {' or '.join(WAIVABLE)}")
    return policy
