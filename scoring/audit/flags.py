"""What the audit flags, about one entry and about the entries together."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import msgspec

from scoring.audit.configuration import Configuration, Role
from scoring.audit.reach import Reach, reach_of
from scoring.audit.servers import Server
from scoring.canonical import JsonObject
from scoring.evidence.supply_chain import AdvisoryMatch
from scoring.scorecard import Severity

FINDING_IDS = frozenset(
    f"audit.{name}"
    for name in ("malware", "advisory", "secret", "plain_http", "unpinned", "name_collision", "combination")
)
_NAMES_IN_A_SENTENCE = 6


class Flag(msgspec.Struct, frozen=True):
    """`servers` are entries' keys. `message` may hold a stranger's text."""

    id: str
    severity: Severity
    servers: tuple[str, ...]
    message: str
    details: JsonObject = {}


def flags_of(configuration: Configuration, servers: Sequence[Server]) -> list[Flag]:
    """Worst first."""
    flags = [flag for server in servers for flag in _of_entry(server)]
    by_key = {server.entry.key: server for server in servers}
    reaches = {key: _reaches(server) for key, server in by_key.items()}
    for session in configuration.sessions():
        together = [by_key[entry.key] for entry in session]
        flags += (*_collisions(together), *_combination(together, reaches))
    distinct = {(flag.id, flag.servers, flag.message): flag for flag in flags}
    return sorted(distinct.values(), key=lambda flag: (flag.severity.order, flag.id, flag.servers))


def describe_advisory(match: AdvisoryMatch) -> str:
    if not match.version:
        return f"{match.id} is open: {match.summary}"
    where = f"{'its dependency ' if match.in_dependency else ''}{match.package} {match.version}"
    if match.malware:
        return f"{match.id} reports {where} as malware."
    fix = f"It is fixed in {match.fixed_in}." if match.fixed_in else "No fix is named."
    return f"{match.id}, of {match.severity} severity, affects {where}. {fix}"


def some_names(names: Sequence[str]) -> str:
    more = len(names) - _NAMES_IN_A_SENTENCE
    return ", ".join(names[:_NAMES_IN_A_SENTENCE]) + (f" and {more} more" if more > 0 else "")


def _of_entry(server: Server) -> Iterator[Flag]:
    entry = server.entry
    key = (entry.key,)
    for place in entry.secrets:
        yield Flag(
            "audit.secret", Severity.HIGH, key, f"{place} holds a secret in plain text.", {"place": place}
        )
    if entry.disabled:
        return
    if entry.plain_http:
        message = "It is reached over plain HTTP, so the network can read and change what is sent."
        yield Flag("audit.plain_http", Severity.HIGH, key, message)
    for part in entry.parts:
        if part.pinned is False:
            by = "digest" if part.id.startswith("pkg:oci/") else "version"
            message = f"{part.label} is not pinned to one {'commit' if part.role is Role.GIT_SOURCE else by}."
            yield Flag("audit.unpinned", Severity.MEDIUM, key, message, {"subject": part.id})
    for subject in entry.subjects:
        for match in server.standing(subject).advisories.open:
            details = {"subject": subject.id, **msgspec.to_builtins(match)}
            finding_id = "audit.malware" if match.malware else "audit.advisory"
            yield Flag(finding_id, _severity(match), key, describe_advisory(match), details)


def _severity(match: AdvisoryMatch) -> Severity:
    if match.malware:
        return Severity.CRITICAL
    severe = match.severity in ("high", "critical")
    if match.in_dependency:
        return Severity.MEDIUM if severe else Severity.LOW
    return Severity.HIGH if severe else Severity.MEDIUM


def _collisions(servers: Sequence[Server]) -> Iterator[Flag]:
    """One flag for each set of servers, however many names they share."""
    offered: dict[str, dict[str, Server]] = defaultdict(dict)
    for server in servers:
        for tool in server.likely:
            offered[tool.name][server.entry.key] = server
    shared: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for name, by in sorted(offered.items()):
        if len(by) > 1:
            shared[tuple(sorted(by))].append(name)
    for keys, names in shared.items():
        message = f"Each offers {some_names(names)}.{_caveat(list(offered[names[0]].values()))}"
        yield Flag("audit.name_collision", Severity.MEDIUM, keys, message, {"tools": names})


def _reaches(server: Server) -> dict[Reach, list[str]]:
    reaches = [(tool.name, reach_of(tool)) for tool in server.likely]
    return {reach: sorted({name for name, held in reaches if reach in held}) for reach in Reach}


def _combination(
    servers: Sequence[Server], reaches: Mapping[str, Mapping[Reach, list[str]]]
) -> Iterator[Flag]:
    keys = sorted(server.entry.key for server in servers)
    details = {
        reach.value: {key: reaches[key][reach] for key in keys if reaches[key][reach]} for reach in Reach
    }
    if all(details.values()):
        involved = [server for server in servers if any(reaches[server.entry.key].values())]
        message = "Outside text could steer the model into reading private data and sending it out."
        named = tuple(sorted(server.entry.key for server in involved))
        yield Flag("audit.combination", Severity.HIGH, named, message + _caveat(involved), details)


def _caveat(servers: Sequence[Server]) -> str:
    others = sorted(f"{item.entry.key} {item.likely_from.release}" for item in servers if item.likely_from)
    return f" This goes by releases that may not be yours: {some_names(others)}." if others else ""
