"""One entry of a configuration, with all that is known about it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from scoring.audit.configuration import Entry, Subject
from scoring.audit.standing import Results, Standing, Tool, ToolList, for_floating_version, unknown_standing
from scoring.editions import current_edition
from scoring.exposure.mass import Exposure, what_if

NOT_ASKED = "No index was asked and nothing was scanned."


@dataclass(frozen=True)
class Server:
    """`standings` is by subject id. `own_tools` is a list that the user saved, or read with their token."""

    entry: Entry
    standings: Mapping[str, Standing] = field(default_factory=dict)
    own_tools: ToolList | None = None
    own_tools_problem: str = ""

    def standing(self, subject: Subject) -> Standing:
        if subject.withheld:
            return unknown_standing(subject.id, subject.withheld)
        standing = self.standings.get(subject.id) or unknown_standing(subject.id, NOT_ASKED)
        return for_floating_version(standing) if subject.floats else standing

    @property
    def main(self) -> Standing:
        if self.entry.server:
            return self.standing(self.entry.server)
        return unknown_standing(
            "", self.entry.unresolved or "A tool list does not say which server it is from."
        )

    @property
    def results(self) -> Results | None:
        return self.main.results

    @property
    def tool_list(self) -> ToolList | None:
        """When the user's own look failed, an anonymous one does not stand in for it."""
        if self.own_tools or self.own_tools_problem:
            return self.own_tools
        return self.results.tool_list if self.results else None

    @property
    def tool_doubt(self) -> str:
        """Why `tool_list` may not be all that the server serves, or nothing."""
        if self.tool_list:
            return self.tool_list.doubt
        why = self.own_tools_problem or (self.results.why_no_tools if self.results else self.main.unknown)
        return why or "Its tools were not read."

    @cached_property
    def exposed(self) -> tuple[Tool, ...]:
        return self._exposed_of(self.tool_list)

    @property
    def likely_from(self) -> Results | None:
        """Another release, whose tools hint at this one's. Advice may rest on it; a gate never does."""
        other = self.main.other_release
        return other if other and other.tool_list and not self.tool_list else None

    @cached_property
    def likely(self) -> tuple[Tool, ...]:
        return self._exposed_of(self.likely_from.tool_list) if self.likely_from else self.exposed

    @property
    def exposure(self) -> Exposure | None:
        """Of the tools that the entry leaves exposed."""
        tools = {tool.name: tool.facts for tool in self.exposed}
        return what_if(tools.values(), current_edition("exposure")) if self.tool_list else None

    def _exposed_of(self, listed: ToolList | None) -> tuple[Tool, ...]:
        return tuple(tool for tool in (listed.tools if listed else ()) if self.entry.exposes(tool.name))
