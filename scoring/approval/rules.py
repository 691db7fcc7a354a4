"""The gate's rules. Each says pass, fail or unknown of one server, and unknown is never either."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from functools import partial

import msgspec

from scoring.approval.lock import Lock, differences, fingerprint, locked, subjects_of
from scoring.audit.flags import describe_advisory
from scoring.audit.servers import Server
from scoring.catch_all import TAKES
from scoring.changes import Change, tool_digest


class Status(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    UNKNOWN = "unknown"


class Outcome(msgspec.Struct, frozen=True):
    """`message` may hold a stranger's text. `sha256` is what a waiver for `tool` must name."""

    status: Status
    message: str
    tool: str | None = None
    sha256: str = ""
    changes: tuple[Change, ...] = ()


@dataclass(frozen=True)
class Case:
    server: Server
    setting: int
    lock: Lock | None
    now: datetime


@dataclass(frozen=True)
class Rule:
    """`judge` yields what fails or is unknown, and may end with a pass, which counts only if it is alone."""

    title: str
    judge: Callable[[Case], Iterator[Outcome]]


_PROVENANCE = {
    "none": "has no provenance",
    "invalid": "has provenance that does not verify",
    "other_repository": "was built from another repository than the one that it names",
}


def _definitions_match_lock(case: Case) -> Iterator[Outcome]:
    server = case.server
    approved = case.lock.servers.get(server.entry.key) if case.lock else None
    if approved is None:
        yield Outcome(Status.FAIL, "It is not in the lock. Review it, then run mcp-index lock.")
        return
    subjects = subjects_of(server)
    if approved.subjects != subjects and approved.subjects and (subjects or server.entry.unresolved):
        now = ", ".join(subjects) or "something that we cannot name"
        yield Outcome(
            Status.FAIL, f"The lock approves {', '.join(approved.subjects)}, and it now runs {now}."
        )
    if server.tool_doubt:
        yield Outcome(Status.UNKNOWN, server.tool_doubt)
    if server.tool_list is None or server.tool_list.source == "submitted":
        return
    for found in differences(approved, locked(server), partial=server.tool_list.partial):
        yield Outcome(Status.FAIL, found.summary, found.tool, found.sha256, found.changes)
    caveat = ""
    if approved.instructions and server.tool_list.instructions is None:
        caveat = " A saved list does not show its instructions."
    elif approved.instructions is None and server.tool_list.instructions:
        caveat = " Its instructions are not in the lock, which was made from a saved list."
    yield Outcome(Status.PASS, f"Its tools match the lock ({len(approved.tools)}).{caveat}")


def _no_catch_all(case: Case) -> Iterator[Outcome]:
    tools = case.server.exposed
    for name, kind in {tool.name: tool.catch_all_kind for tool in tools if tool.catch_all}.items():
        sha256 = fingerprint(tool_digest(tool.definition) for tool in tools if tool.name == name)
        yield Outcome(Status.FAIL, f"{name} takes {TAKES[kind] if kind else 'anything'}.", name, sha256)
    if case.server.tool_doubt:
        yield Outcome(Status.UNKNOWN, case.server.tool_doubt)
    yield Outcome(Status.PASS, "We found no catch-all among its exposed tools.")


def _unnamed(server: Server) -> Iterator[Outcome]:
    if server.entry.server is None:
        yield Outcome(Status.UNKNOWN, server.main.unknown)


def _no_advisory(case: Case, *, of_dependencies: bool) -> Iterator[Outcome]:
    yield from _unnamed(case.server)
    for subject in case.server.entry.subjects:
        answer = case.server.standing(subject).advisories
        for match in answer.open:
            if match.in_dependency == of_dependencies or match.malware:
                yield Outcome(Status.FAIL, describe_advisory(match))
        if answer.unknown:
            yield Outcome(Status.UNKNOWN, f"{subject.id}: {answer.unknown}")
        elif of_dependencies and not answer.dependencies_checked:
            yield Outcome(Status.UNKNOWN, f"{subject.id}: Its dependencies were not all looked up.")
    yield Outcome(
        Status.PASS, f"No known advisory affects {'its dependencies' if of_dependencies else 'it'}."
    )


def _provenance_required(case: Case) -> Iterator[Outcome]:
    yield from _unnamed(case.server)
    packages = [subject for subject in case.server.entry.subjects if not subject.is_endpoint]
    for subject in packages:
        standing = case.server.standing(subject)
        state = standing.results.provenance if standing.results else "unknown"
        if state in _PROVENANCE:
            yield Outcome(Status.FAIL, f"{subject.id} {_PROVENANCE[state]}.")
        elif state != "verified":
            why = standing.unknown or "Its provenance could not be checked."
            yield Outcome(Status.UNKNOWN, f"{subject.id}: {why}")
    yield Outcome(Status.PASS, "Its provenance is verified." if packages else "It installs no package.")


def _max_evidence_age(case: Case) -> Iterator[Outcome]:
    server = case.server
    yield from _unnamed(server)
    if server.tool_list and server.tool_list.instructions is None:
        yield Outcome(Status.UNKNOWN, "A saved or submitted tool list does not say when it was served.")
    for subject in server.entry.subjects:
        standing = server.standing(subject)
        dates = dict(standing.results.evidence_dates) if standing.results else {}
        if not dates:
            yield Outcome(Status.UNKNOWN, f"{subject.id}: {standing.unknown or 'It has not been observed.'}")
        if standing.advisories.checked_at:
            dates["advisories"] = standing.advisories.checked_at
        for what, seen in dates.items():
            if case.now - seen > timedelta(days=case.setting):
                yield Outcome(
                    Status.FAIL, f"The evidence on {subject.id} ({what}) dates from {seen:%Y-%m-%d}."
                )
    yield Outcome(Status.PASS, f"Its evidence is within the limit of {case.setting} days.")


def _min_score(case: Case, *, method: str) -> Iterator[Outcome]:
    results, title = case.server.results, method.capitalize()
    answer = results.answers.get(method) if results else None
    if answer is None:
        yield Outcome(Status.UNKNOWN, case.server.main.unknown or f"It has no {title} score.")
        return
    said = f"{title} is {answer.band if answer.score is None else answer.score}"
    if answer.at_most < case.setting:
        yield Outcome(Status.FAIL, f"{said}, below {case.setting}.")
    elif answer.score is None:
        yield Outcome(Status.UNKNOWN, f"It has no {title} score. {answer.note}".strip())
    elif answer.at_least < case.setting:
        yield Outcome(
            Status.UNKNOWN, f"{said}; what could not be checked could put it either side of {case.setting}."
        )
    yield Outcome(Status.PASS, f"{said}, not below {case.setting}.")


def _max_exposure(case: Case) -> Iterator[Outcome]:
    exposure = case.server.exposure
    if exposure and exposure.score > case.setting:
        yield Outcome(Status.FAIL, f"Exposure is {exposure.score}, above {case.setting}.")
    elif exposure is None or case.server.tool_doubt:
        yield Outcome(Status.UNKNOWN, case.server.tool_doubt)
    else:
        yield Outcome(Status.PASS, f"Exposure is {exposure.score}, not above {case.setting}.")


RULES = {
    "definitions_match_lock": Rule("Tool definitions match the lock", _definitions_match_lock),
    "no_catch_all": Rule("No exposed tool is a catch-all", _no_catch_all),
    "no_open_advisory": Rule(
        "No open advisory or known malware", partial(_no_advisory, of_dependencies=False)
    ),
    "no_dependency_advisory": Rule(
        "No advisory on a dependency", partial(_no_advisory, of_dependencies=True)
    ),
    "provenance_required": Rule("Packages have verified provenance", _provenance_required),
    "max_evidence_age_days": Rule("The evidence is recent", _max_evidence_age),
    "min_posture": Rule("Posture reaches the threshold", partial(_min_score, method="posture")),
    "min_trust": Rule("Trust reaches the threshold", partial(_min_score, method="trust")),
    "min_grade": Rule("Grade reaches the threshold", partial(_min_score, method="grade")),
    "max_exposure": Rule("Exposure stays within the threshold", _max_exposure),
}
