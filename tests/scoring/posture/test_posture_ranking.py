from datetime import timedelta

import pytest
from msgspec.structs import replace

from scoring.canonical import digest
from scoring.editions import current_edition
from scoring.evidence import discovery
from scoring.evidence.artifact import ArtifactIntegrity
from scoring.evidence.dossier import Cohort
from scoring.evidence.endpoint import Outcome, Probe
from scoring.evidence.publisher import Attribution, Documentation
from scoring.evidence.record import How
from scoring.evidence.review import Correction, Incident
from scoring.evidence.supply_chain import Advisories
from scoring.evidence.surface import Definitions, ListStatus
from scoring.methods import assess
from scoring.posture.facts import facts_of
from tests.support import dossiers as d
from tests.support.dossiers import NOW, absent, aged, changed, check_of, seen, unchecked, without

HOSTED, PACKAGE = d.hosted(login_wall=True), d.package()
OAUTH = (discovery.ResourceMetadata, discovery.AuthorizationServer)
LONG_AGO = NOW - timedelta(days=400)
OPEN_INCIDENT = seen(Incident("INC-1", "Tokens leaked.", d.DOCS_URL, LONG_AGO), how=How.REVIEWED, at=LONG_AGO)
SHELL = d.tool(
    "run_shell_command",
    description="Runs any shell command.",
    inputSchema={"type": "object", "properties": {"command": {"type": "string"}}},
)


def posture(dossier):
    return assess(dossier, current_edition("posture"), NOW)


def affected(**fields):
    return changed(PACKAGE, Advisories, matches=(d.advisory(**fields),))


def corrected(dossier, target, concerns, **fields):
    correction = Correction(
        id="1", target=target, concerns=concerns, reason="Wrong.", decided_at=NOW, **fields
    )
    return replace(dossier, corrections=(correction,))


@pytest.mark.parametrize(
    ("dossier", "codes"),
    [
        (without(HOSTED, Attribution), ["required_unknown"]),
        (unchecked(HOSTED, *OAUTH), []),
        (unchecked(d.hosted(), *OAUTH), ["required_unknown"]),
        (absent(d.hosted(), *OAUTH), []),
        (absent(HOSTED, Probe), []),
        (changed(HOSTED, Probe, outcome=Outcome.NOT_MCP, http_status=503), []),
        (changed(HOSTED, Probe, outcome=Outcome.NOT_MCP, http_status=200), ["required_check"]),
        (changed(absent(HOSTED, *OAUTH), Probe, outcome=Outcome.PARTIAL), ["required_check"]),
        (unchecked(HOSTED, Probe), ["incomplete"]),
        (aged(HOSTED, Probe, days=7), []),
        (aged(HOSTED, Probe, days=8), ["required_check"]),
        (absent(HOSTED, discovery.Tls), ["required_check"]),
        (HOSTED.with_records(OPEN_INCIDENT), ["active_compromise"]),
        (
            without(HOSTED, Documentation, Advisories, discovery.SecurityTxt, *OAUTH),
            ["too_little_known", "no_advisory_source"],
        ),
        (absent(PACKAGE, ArtifactIntegrity), ["required_check"]),
        (affected(), ["affected_release"]),
        (affected(in_dependency=True), []),
        (affected(in_dependency=True, malware=True), ["active_compromise"]),
        (aged(affected(malware=True), Advisories, days=30), ["active_compromise"]),
        (changed(PACKAGE, Advisories, undecided=("notes-mcp@1.4.1",)), ["required_check"]),
        (aged(PACKAGE, Advisories, days=6), []),
        (aged(PACKAGE, Advisories, days=8), ["no_advisory_source"]),
        (unchecked(PACKAGE, Advisories), ["no_advisory_source"]),
        (d.package(identifier="pkg:oci/notes"), ["no_advisory_coverage"]),
    ],
)
def test_reasons_for_no_rank(dossier, codes):
    card = posture(dossier)
    facts = facts_of(card)
    assert [reason.code for reason in facts.unranked] == codes
    assert card.score is not None
    assert card.rankable == (not codes)


@pytest.mark.parametrize(
    "dossier",
    [
        unchecked(PACKAGE, ArtifactIntegrity),
        aged(PACKAGE, Advisories, hours=3),
        changed(PACKAGE, Advisories, tree_checked=False),
        changed(PACKAGE, Advisories, undecided=("tiny-schema@3.1.0",)),
        affected(in_dependency=True),
    ],
)
def test_no_known_findings_needs_a_whole_and_clean_search(dossier):
    assert not facts_of(posture(dossier)).no_known_findings


def test_a_dismissed_advisory_stops_counting():
    dossier = affected(aliases=("CVE-2026-0001",), fixed_in="1.4.2")
    advisory = posture(dossier).findings[0]
    assert (advisory.id, advisory.details["id"], advisory.details["fixed_in"]) == (
        "advisory.release",
        "GHSA-test-0001",
        "1.4.2",
    )
    card = posture(corrected(dossier, "finding", advisory.identity))
    assert (card.score, card.unranked, card.findings) == (100, (), ())


def test_a_dismissed_failure_becomes_unknown():
    dossier = changed(HOSTED, discovery.AuthorizationServer, pkce_methods=())
    card = posture(corrected(dossier, "finding", posture(dossier).findings[0].identity))
    assert (check_of(card, "MCP-AUT-001/PKCE_S256").label, card.score, card.findings) == ("unknown", 98, ())


@pytest.mark.parametrize("how", [How.PUBLIC, How.SANDBOX, How.STATIC, How.SUBMITTED])
def test_any_list_raises_the_catch_all_flag_and_moves_no_score(how):
    card = posture(HOSTED.with_records(seen(d.definitions(SHELL), how=how)))
    flag = facts_of(card).catch_all
    assert (flag.state, flag.sources[0].how, flag.sources[0].tools) == (
        "present",
        how,
        ("run_shell_command",),
    )
    assert (card.score, card.order, card.unranked) == (100, posture(HOSTED).order, ())


@pytest.mark.parametrize(
    ("dossier", "state"),
    [
        (d.hosted(), "none"),
        (PACKAGE, "none"),
        (HOSTED, "unknown"),
        (d.package(cohort=Cohort.BRIDGES), "unknown"),
        (HOSTED.with_records(seen(d.definitions(), how=How.SUBMITTED)), "unknown"),
        (changed(d.hosted(), Definitions, tools=d.catalogue(d.tool(), status=ListStatus.PARTIAL)), "unknown"),
        (changed(PACKAGE, Definitions, tools=d.catalogue()), "unknown"),
        (d.hosted(claims=("catch_all",)), "present"),
        (
            HOSTED.with_records(seen(d.definitions(SHELL)), seen(d.definitions(), how=How.SUBMITTED)),
            "present",
        ),
        (
            corrected(
                HOSTED.with_records(seen(d.definitions(SHELL))), "tool_class", digest(SHELL), catch_all=False
            ),
            "none",
        ),
    ],
)
def test_only_a_complete_observed_list_clears_the_flag(dossier, state):
    assert facts_of(posture(dossier)).catch_all.state == state


def test_the_owners_token_never_touches_posture():
    with_token = [replace(record, how=How.OWNER_TOKEN) for record in d.hosted().evidence]
    dossier = without(HOSTED, Documentation)
    assert posture(dossier.with_records(*with_token, *d.served(How.OWNER_TOKEN, SHELL))) == posture(dossier)
