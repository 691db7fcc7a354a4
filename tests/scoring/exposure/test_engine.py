from datetime import UTC, datetime, timedelta

import msgspec
import pytest

from scoring import methods
from scoring.canonical import digest
from scoring.catalogues import build_catalogue
from scoring.editions import editions_of
from scoring.evidence.dossier import Cohort, Dossier
from scoring.evidence.record import How, Observer, Reason
from scoring.evidence.review import Correction
from scoring.evidence.surface import PREVIOUS, Definitions
from scoring.exposure.engine import FINDING_IDS, score_list, tables
from scoring.exposure.facts import facts_of
from scoring.exposure.mass import what_if
from scoring.findings import guides
from scoring.scorecard import Scorecard
from scoring.tool_list import read_tool_list
from tests.support.needs import SHARED_DATA, needs_shared_data
from tests.support.tool_fixtures import DESTRUCTIVE, READ_ONLY, tool

EDITIONS = editions_of("exposure")
FIRST, SECOND = EDITIONS[:2]
NOW = datetime(2026, 12, 25, tzinfo=UTC)
URL = "https://mcp.example.com/mcp"
CUT_SHORT = Reason("timeout", "The second page timed out.")
SHELL = tool("run_command", inputs="command")


def scored(*tools, edition=SECOND):
    return score_list(build_catalogue("tools", tools), edition)


def listed(*tools, how=How.PUBLIC, days_ago=0, partial=None, key=""):
    definitions = Definitions(tools=build_catalogue("tools", tools, partial=partial))
    return Observer(URL, NOW - timedelta(days=days_ago), how).present(definitions, key=key)


def assessed(*records, cohort=Cohort.HOSTED, corrections=()):
    return methods.assess(Dossier(URL, cohort, records, corrections), SECOND, NOW)


@pytest.mark.parametrize(
    ("edition", "case"), [(edition, case) for edition in EDITIONS for case in edition.data["cases"]["scores"]]
)
def test_worked_case(edition, case):
    names = [f"{name}_{copy}" for name in case["tools"] for copy in range(case.get("times", 1))]
    scorecard = scored(*map(tool, names), edition=edition)
    controls = dict.fromkeys(names, case.get("controls", ()))
    result = what_if(facts_of(scorecard).tools, edition, controls=controls)
    assert (result.mass, result.score) == (case["mass"], case["score"])
    assert "controls" in case or scorecard.score == case["score"]


@pytest.mark.parametrize(
    ("reads", "score", "band"),
    [
        (8, 14, "low"),
        (9, 16, "moderate"),
        (26, 39, "moderate"),
        (27, 40, "elevated"),
        (63, 69, "elevated"),
        (64, 70, "high"),
    ],
)
def test_bands(reads, score, band):
    scorecard = scored(*(tool(f"get_{number}") for number in range(reads)))
    assert (scorecard.score, scorecard.band) == (score, band)


def test_the_catch_all_mass_is_added_once():
    assert facts_of(scored(SHELL, tool("run_code", inputs="code"))).mass == 11


def test_servers_that_round_to_100_are_ordered_by_mass():
    large, larger = (scored(*(tool(f"delete_{number}") for number in range(size))) for size in (40, 41))
    assert large.score == larger.score == 100
    assert large.order < larger.order


def test_what_if_takes_kept_tools_and_controls():
    tools = facts_of(scored(SHELL, tool("refund"), tool("get_item"))).tools
    everything = [control["id"] for control in SECOND.data["rules"]["controls"]]
    assert what_if(tools, SECOND, kept={"get_item"}).mass == 0.15
    assert what_if(tools, SECOND, kept=()).score == 0
    assert what_if(tools, SECOND, controls={item.name: everything for item in tools}).score == 0
    assert what_if(tools, SECOND, kept={"get_item"}, controls={"get_item": ["approval"]}).mass == 0.15
    with pytest.raises(ValueError, match="unknown controls"):
        what_if(tools, SECOND, controls={"refund": ["hope"]})


def test_our_newest_list_ranks_even_over_a_newer_submitted_one():
    scorecard = assessed(
        listed(tool("get_a"), days_ago=3),
        listed(tool("delete_a"), how=How.OWNER_TOKEN, days_ago=2),
        listed(how=How.SUBMITTED),
    )
    facts = facts_of(scorecard)
    assert (facts.source, facts.mass, facts.catch_all, scorecard.rankable) == (
        How.OWNER_TOKEN,
        1.5,
        False,
        True,
    )


def test_a_submitted_list_stands_in_unranked_and_can_raise_the_flag_but_not_clear_it():
    walled = Observer(URL, NOW).could_not_check(Definitions, Reason("auth_required", "It needs a login."))
    scorecard = assessed(walled, listed(tool("get_a"), how=How.SUBMITTED))
    assert (scorecard.score, scorecard.rankable, facts_of(scorecard).catch_all) == (2, False, None)
    assert "submitted" in scorecard.note
    assert facts_of(assessed(listed(SHELL, how=How.SUBMITTED))).catch_all is True
    assert assessed(walled).note == "No tool list. It needs a login."


@pytest.mark.parametrize(
    "records",
    [
        (),
        (listed(SHELL, how=How.STATIC),),
        (listed(SHELL, how=How.SANDBOX, key=PREVIOUS),),
        (listed(partial=CUT_SHORT),),
        (Observer(URL, NOW).present(Definitions()),),
    ],
    ids=["nothing", "static", "previous release", "partial and empty", "not advertised"],
)
def test_no_list_gives_no_score(records):
    scorecard = assessed(*records)
    assert (scorecard.score, scorecard.band, facts_of(scorecard).catch_all) == (None, None, None)
    assert scorecard.note.startswith("No tool list.")


def test_a_bridge_has_no_tools_of_its_own():
    assert assessed(listed(SHELL, how=How.SANDBOX), cohort=Cohort.BRIDGES).score is None


def test_a_partial_list_is_a_floor():
    scorecard = assessed(listed(tool("get_a"), partial=CUT_SHORT))
    assert (scorecard.score, scorecard.rankable, facts_of(scorecard).catch_all) == (2, False, None)
    assert "at least" in scorecard.note and CUT_SHORT.message in scorecard.note
    assert [finding.id for finding in scorecard.findings] == ["exposure.partial_list"]


def test_an_endpoint_stops_ranking_after_a_week_unconfirmed_and_a_release_does_not():
    old = listed(tool("get_a"), days_ago=8)
    assert assessed(listed(tool("get_a"), days_ago=7)).rankable
    assert (assessed(old).score, assessed(old).rankable) == (2, False)
    assert assessed(msgspec.structs.replace(old, confirmed_at=NOW)).rankable
    assert assessed(listed(tool("get_a"), how=How.SANDBOX, days_ago=400), cohort=Cohort.PACKAGES).rankable


def test_a_confirmed_list_beats_a_later_one_that_went_stale():
    confirmed = msgspec.structs.replace(listed(tool("get_a"), days_ago=30), confirmed_at=NOW)
    assert facts_of(assessed(confirmed, listed(SHELL, how=How.OWNER_TOKEN, days_ago=9))).source is How.PUBLIC


def test_a_correction_holds_until_the_tool_changes():
    correction = Correction(
        id="1",
        target="tool_class",
        concerns=digest(SHELL),
        reason="It only prints.",
        decided_at=NOW,
        action_class="read",
        catch_all=False,
    )
    corrected = assessed(listed(SHELL), corrections=(correction,))
    assert (facts_of(corrected).tools[0].basis, corrected.score, corrected.findings) == ("corrected", 2, ())
    assert assessed(listed(SHELL | {"title": "New"}), corrections=(correction,)).score == 73


def test_a_withdrawn_list_gives_no_score():
    record = listed(SHELL)
    withdrawal = Correction(
        id="1", target="evidence", concerns=record.content_digest(), reason="Not ours.", decided_at=NOW
    )
    assert "Not ours." in assessed(record, corrections=(withdrawal,)).note


def test_a_repeated_name_counts_once_at_its_worst():
    twins = [tool("job", "Runs a command.", "command"), tool("job", "Deletes a job.")]
    for scorecard in (scored(*twins), scored(*reversed(twins))):
        assert facts_of(scorecard).mass == 11.5
        assert [finding.id for finding in scorecard.findings] == [
            "exposure.catch_all",
            "exposure.duplicate_name",
        ]


@pytest.mark.parametrize(
    ("definition", "in_first", "in_second"),
    [
        (tool("delete_repo", hints=READ_ONLY), "hint_contradicts_name", "hint_contradicts_name"),
        (tool("get_repo", hints=DESTRUCTIVE), "hint_contradicts_name", "hint_contradicts_name"),
        (
            tool("refund_order", hints=READ_ONLY),
            "money_moving hint_overridden",
            "money_moving hint_overridden",
        ),
        (tool("refund_order", hints=DESTRUCTIVE), "money_moving hint_overridden", "money_moving"),
        (tool("update_repo", hints=DESTRUCTIVE), "", ""),
        (tool("get_repo", hints=READ_ONLY), "", ""),
        (SHELL, "catch_all", "catch_all"),
    ],
)
def test_findings(definition, in_first, in_second):
    for edition, expected in ((FIRST, in_first), (SECOND, in_second)):
        found = [(finding.id, finding.tool) for finding in scored(definition, edition=edition).findings]
        assert found == [(f"exposure.{name}", definition["name"]) for name in expected.split()]


def test_a_scorecard_survives_storage():
    scorecard = assessed(listed(SHELL, tool("refund", hints=READ_ONLY)))
    assert msgspec.json.decode(msgspec.json.encode(scorecard), type=Scorecard) == scorecard


def test_every_finding_has_a_guide():
    assert {name for name in guides() if name.startswith("exposure.")} == FINDING_IDS


@pytest.mark.parametrize("edition", EDITIONS, ids=lambda edition: edition.id)
def test_the_page_shows_every_table(edition):
    drawn = tables(edition)
    assert {name for section in edition.text.sections for name in section.show} == drawn.keys()
    assert all(len(row) == len(table.columns) for table in drawn.values() for row in table.rows)


@needs_shared_data
def test_every_real_list_scores_whole():
    paths = [path for folder in ("tools", "captures") for path in (SHARED_DATA / folder).glob("*.json")]
    assert len(paths) >= 190
    for path in paths:
        catalogue = read_tool_list(path.read_bytes())
        assert all(score_list(catalogue, edition).rankable for edition in EDITIONS), path.name
