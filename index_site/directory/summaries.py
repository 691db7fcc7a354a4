"""A server's directory row, from its headline.

The four answers are those of the headline. Flags and traits take in every component of its own, so that a
sound endpoint cannot hide a bad package.
"""

from collections.abc import Mapping
from typing import Any

from index_site.assessments.headlines import Headline, Part
from index_site.assessments.models import Standing
from index_site.catalogue.models import Server
from index_site.directory import traits
from index_site.directory.flags import FLAGS
from index_site.directory.models import Entry
from index_site.directory.observations import Observed
from index_site.directory.terms import Backing, Searchable, joined, words_of
from index_site.directory.traits import UNKNOWN, Trait
from scoring.canonical import digest
from scoring.evidence.package import ReleaseStatus
from scoring.methods import METHODS
from scoring.plain_text import clip, storable
from scoring.scorecard import Severity

_LIVENESS = {"up": "up", "grace": "missed", "degraded": "decaying", "dead": "decaying"}
_CHIP_FACTS = ("reachable", "partial", "confidence", "source")
_PROVISIONAL, _UNSCORED = 200, 1000
# No amount of evidence lifts a row over one with better backing, and these sink it below all others.
_MERIT_A_STEP_OF_BACKING = 20
_SINKING = {"malware", "dead", "deprecated", "withdrawn"}
_SUNK = 1000


def summarise(
    server: Server, headline: Headline, observed: Mapping[int, Observed]
) -> tuple[Entry, Searchable]:
    own = [part for part in headline.parts if not part.borrowed]
    current = [part for part in own if not part.component.dead_at] or own
    standings = {method: standing for method in METHODS if (standing := headline.standing(method))}
    values = _trait_values(server, headline, current, observed)
    statuses = {observed[part.component.pk].release_status for part in current}
    flags = _flags(server, headline, current, values, statuses)
    backing = _backing(server, headline)
    evidence = round(
        100 * sum(row.coverage for row in standings.values() if row.score is not None) / len(METHODS)
    )
    searchable = _searchable(server, headline, backing)
    entry = Entry(
        server_id=server.pk,
        provider_id=server.provider_id,
        crowd=0 if server.reviewed else server.provider_id,
        category=server.category,
        traits=sum(trait.mask(found) for trait, found in values),
        merit=backing * _MERIT_A_STEP_OF_BACKING + 100 - evidence + _SUNK * bool(_SINKING & set(flags)),
        evidence=evidence,
        sort_name=joined(words_of(server.name))[:40],
        revision=storable(observed[headline.best.component.pk].revision)[:40] if headline.best else "",
        label=clip(headline.parts[0].component.label, 120) if headline.parts else "",
        parts=len(headline.parts),
        borrowed=backing is Backing.BORROWED,
        answers={method: _answer(standing) for method, standing in standings.items()},
        flags=flags,
        terms_digest=digest(searchable),
        **{f"{method}_order": _order(method, standings.get(method)) for method in METHODS},
    )
    return entry, searchable


def _backing(server: Server, headline: Headline) -> Backing:
    if headline.parts and not headline.best:
        return Backing.BORROWED
    if server.reviewed:
        return Backing.REVIEWED
    return Backing.ATTRIBUTED if headline.best and headline.best.attributed else Backing.UNATTRIBUTED


def _trait_values(
    server: Server, headline: Headline, current: list[Part], observed: Mapping[int, Observed]
) -> list[tuple[Trait, list[str]]]:
    best, listed = headline.best, [part.component for part in headline.parts]
    bands = {method: (row.band.lower() if (row := headline.standing(method)) else "") for method in METHODS}
    posture = headline.standing("posture")
    confidence = posture.facts.get("confidence", "") if posture and posture.score is not None else ""
    logins = [
        observed[part.component.pk].authentication if part.component.is_endpoint else "local"
        for part in current
    ]
    liveness = _LIVENESS.get(_fact(best.standings, "trust", "liveness"), UNKNOWN) if best else UNKNOWN
    return [
        (traits.COHORT, [component.cohort for component in listed]),
        (traits.ECOSYSTEM, [_ecosystem(item.ecosystem) for item in listed if not item.is_endpoint]),
        (traits.AUTHENTICATION, logins or [UNKNOWN]),
        (traits.TRUST, [bands["trust"]]),
        (traits.EXPOSURE, [bands["exposure"]]),
        (traits.GRADE, [bands["grade"]]),
        (traits.CONFIDENCE, [confidence.lower()]),
        (traits.CATCH_ALL, [_catch_all(current)]),
        (
            traits.ACTION,
            [action for part in current for action in actions_of(part.standings)]
            or [UNKNOWN] * (not current),
        ),
        (traits.LIVENESS, ["dead" if server.dead_at else liveness]),
        (traits.ATTRIBUTION, ["attributed" if best and best.attributed else "unattributed"]),
    ]


def _ecosystem(name: str) -> str:
    return "mcpb" if name == "generic" else name


def _fact(standings: Mapping[str, Standing], method: str, name: str) -> Any:
    return standings[method].facts.get(name) if method in standings else None


def actions_of(standings: Mapping[str, Standing]) -> list[str]:
    """The classes that a component has tools of, and "unknown" unless we read its whole list."""
    found = [action for action, count in (_fact(standings, "exposure", "counts") or {}).items() if count]
    whole = _fact(standings, "exposure", "mass") is not None and not _fact(standings, "exposure", "partial")
    return found if whole else [*found, UNKNOWN]


def catch_all_of(standings: Mapping[str, Standing]) -> bool | None:
    """Posture also reads documentation, so it can know of one that the tool list does not show."""
    if "posture" in standings and "posture.catch_all" in standings["posture"].findings:
        return True
    listed: bool | None = _fact(standings, "exposure", "catch_all")
    return listed


def _catch_all(parts: list[Part]) -> str:
    states = {catch_all_of(part.standings) for part in parts}
    return "yes" if True in states else "no" if states == {False} else UNKNOWN


def _flags(
    server: Server,
    headline: Headline,
    current: list[Part],
    values: list[tuple[Trait, list[str]]],
    statuses: set[str],
) -> list[str]:
    has = {(trait.name, value) for trait, found in values for value in found}
    findings = {name for part in current for name in _findings(part)}
    raised = {
        # Malware is as harmful installed from a stranger's listing as from its own.
        "malware": any("advisory.malware" in _findings(part) for part in headline.parts),
        "dead": bool(server.dead_at),
        "decaying": ("liveness", "decaying") in has,
        "deprecated": bool(server.deprecation) or ReleaseStatus.DEPRECATED in statuses,
        "withdrawn": bool(statuses - {ReleaseStatus.ACTIVE, ReleaseStatus.DEPRECATED}),
        "critical": any(map(_has_other_critical, current)),
        "catch_all": ("catch_all", "yes") in has,
        "pay": ("action", "pay") in has,
        "stale": not server.dead_at and any(_fact(part.standings, "trust", "stale") for part in current),
    }
    return [
        code
        for code, flag in FLAGS.items()
        if raised.get(code) or any(name.startswith(flag.findings) for name in findings)
    ]


def _has_other_critical(part: Part) -> bool:
    rows = (part.standings[method] for method in ("trust", "grade") if method in part.standings)
    critical = (
        name for row in rows for name, severity in row.findings.items() if severity == Severity.CRITICAL
    )
    return any(not name.startswith(("advisory.", "text.")) for name in critical)


def _findings(part: Part) -> set[str]:
    return {name for method in METHODS if (row := part.standings.get(method)) for name in row.findings}


def _answer(standing: Standing) -> dict[str, Any]:
    facts = {name: standing.facts[name] for name in _CHIP_FACTS if name in standing.facts}
    return {
        "assessment_id": standing.assessment_id,
        "score": standing.score,
        "band": standing.band,
        "facts": facts,
        "rankable": standing.rankable,
    }


def _order(method: str, standing: Standing | None) -> int:
    if standing is None or standing.score is None:
        return _UNSCORED
    from_best = standing.score if method == "exposure" else 100 - standing.score
    return from_best + (0 if standing.rankable else _PROVISIONAL)


def _searchable(server: Server, headline: Headline, backing: Backing) -> Searchable:
    def addresses(*, borrowed: bool) -> list[tuple[str, str]]:
        chosen = (part.component for part in headline.parts if part.borrowed is borrowed)
        return sorted((component.identifier, component.label) for component in chosen)

    exposures = (part.standings.get("exposure") for part in headline.parts if not part.borrowed)
    return Searchable(
        name=server.name,
        registry_name=server.registry_name,
        publisher=server.provider.name,
        description=server.description,
        repository=server.repository_url,
        own=addresses(borrowed=False),
        borrowed=addresses(borrowed=True),
        backing=backing,
        tool_lists=sorted(row.assessment_id for row in exposures if row and row.score is not None),
    )
