"""One choice of tools and controls, and what it does to Exposure."""

from collections.abc import Collection, Sequence

import msgspec

from scoring.editions import Edition
from scoring.exposure.facts import ToolFacts
from scoring.exposure.mass import Exposure, what_if
from scoring.exposure.rules import IRREVERSIBLE, ActionClass

PRESETS = {
    "all": "Every tool",
    "reversible": "No send, delete, pay or catch-all",
    "read-only": "Read only",
    "none": "No tool",
}


class Plan(msgspec.Struct, frozen=True, kw_only=True):
    kept: tuple[str, ...]
    dropped: tuple[str, ...]
    controls: tuple[str, ...]
    catch_all_kept: tuple[str, ...]
    before: Exposure
    with_fewer_tools: Exposure  # what a snippet enforces
    after: Exposure  # with the controls too, which only a gateway can enforce


def plan(
    tools: Sequence[ToolFacts], edition: Edition, kept: Collection[str], controls: Sequence[str]
) -> Plan:
    """`controls` are assumed for every tool. Raises ValueError for one that the edition does not have."""
    chosen = set(kept)
    return Plan(
        kept=tuple(tool.name for tool in tools if tool.name in chosen),
        dropped=tuple(tool.name for tool in tools if tool.name not in chosen),
        controls=tuple(controls),
        catch_all_kept=tuple(tool.name for tool in tools if tool.catch_all and tool.name in chosen),
        before=what_if(tools, edition),
        with_fewer_tools=what_if(tools, edition, kept=chosen),
        after=what_if(tools, edition, kept=chosen, controls={tool.name: controls for tool in tools}),
    )


def preset(name: str, tools: Sequence[ToolFacts]) -> set[str]:
    """The names that one of `PRESETS` keeps."""
    if name in ("all", "none"):
        return {tool.name for tool in tools if name == "all"}
    classes = {ActionClass.READ} if name == "read-only" else set(ActionClass) - IRREVERSIBLE
    return {tool.name for tool in tools if tool.action_class in classes and not tool.catch_all}
