import math
from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from scoring.canonical import digest
from scoring.editions import current_edition
from scoring.evidence import discovery
from scoring.evidence.endpoint import Outcome, Probe
from scoring.evidence.history import ChangeHistory, Liveness
from scoring.evidence.package import Dependency, Release, Tree
from scoring.evidence.review import Correction
from scoring.evidence.supply_chain import Advisories, Provenance, Repository
from scoring.evidence.surface import PREVIOUS, Catalogue, Definitions, Handshake, ListStatus, Transport
from scoring.methods import assess
from scoring.version_steps import Step, step_between
from tests.support import dossiers as d
from tests.support.dossiers import NOW, absent, changed, check_of, unchecked, without

HOSTED, PACKAGE = d.hosted(), d.package()
TODAY = NOW.date()


def trust(dossier):
    return assess(dossier, current_edition("trust"), NOW)


def value(dossier, signal):
    check = check_of(trust(dossier), signal)
    return None if check.label == "unverified" else pytest.approx(check.earned / check.possible, abs=0.005)


def serving(*tools, dossier=HOSTED):
    return changed(dossier, Definitions, tools=d.catalogue(*tools))


def taking(parameter, **schema):
    return serving(d.tool(inputSchema={"type": "object", "properties": {"x": parameter}, **schema}))


def tree(count=1, **fields):
    dependencies = tuple(
        Dependency(f"dep-{n}", "1.0.0", **({"withdrawn": False} | fields)) for n in range(count)
    )
    return changed(PACKAGE, Tree, dependencies=dependencies)


@pytest.mark.parametrize(
    ("dossier", "signal", "expected"),
    [
        (serving(d.tool("searchNotes", description="Search notes by keyword")), "descriptions", 0),
        (serving(d.tool("searchNotes", description="Search all notes by keyword")), "descriptions", 1),
        (serving(d.tool(description="按关键词搜索笔记")), "descriptions", 1),
        (serving(d.tool(), d.tool("b", description=None)), "descriptions", 0.5),
        (serving(d.tool(inputSchema={"type": "object"})), "parameters_described", 1),
        (taking({"type": "string", "description": " "}), "parameters_described", 0),
        (
            taking({"$ref": "#/$defs/X"}, **{"$defs": {"X": {"description": "A colour."}}}),
            "parameters_described",
            1,
        ),
        (taking({"anyOf": [{"type": "string"}, {"type": "null"}]}), "parameters_typed", 1),
        (taking({"anyOf": [{}, {"type": "null"}]}), "parameters_typed", 0),
        (taking(True), "parameters_typed", 0),
        (serving(d.tool(description="x" * 7900)), "context_cost", 0.5),
        (serving(d.tool(description="x" * 40_000)), "context_cost", 0),
        (
            changed(unchecked(HOSTED, Handshake), Probe, outcome=Outcome.NOT_MCP, http_status=503),
            "handshake",
            None,
        ),
        (absent(PACKAGE, Release), "licence", None),
        (changed(HOSTED, Definitions, instructions=""), "instructions", 0),
        (serving(d.tool(), d.tool("b", inputSchema={"type": "array"})), "input_schemas", 0.5),
        (serving(d.tool(), d.tool(), d.tool("a b"), d.tool("fine")), "names", 0.25),
        (serving(d.tool(annotations={"readOnlyHint": False}), d.tool("b", annotations={})), "hints", 0.5),
        (serving(d.tool(outputSchema=None)), "output_schemas", 0),
        (serving(d.tool(title=None, annotations={"title": "Search"})), "titles", 1),
        (serving(), "descriptions", None),
        (changed(HOSTED, Handshake, revision="2025-11-25"), "revision", 1),
        (changed(HOSTED, Handshake, revision="2025-06-18"), "revision", 0.6),
        (changed(HOSTED, Handshake, revision="2024-11-05"), "revision", 0.3),
        (changed(HOSTED, Handshake, revision="latest"), "revision", None),
        (changed(HOSTED, Handshake, server_info={"name": "notes", "version": ""}), "server_info", 0),
        (changed(HOSTED, Handshake, transport=Transport.SSE), "transport", 0.6),
        (changed(unchecked(HOSTED, Handshake), Probe, outcome=Outcome.NOT_MCP), "handshake", 0),
        (changed(HOSTED, Definitions, prompts=Catalogue(ListStatus.UNSUPPORTED)), "lists_answer", 0),
        (changed(HOSTED, Definitions, prompts=Catalogue(ListStatus.UNAVAILABLE)), "lists_answer", None),
        (
            changed(HOSTED, Definitions, resource_templates=Catalogue(ListStatus.UNSUPPORTED)),
            "lists_answer",
            1,
        ),
        (changed(HOSTED, ChangeHistory, days_observed=15), "no_breaking_change", 0.5),
        (changed(HOSTED, ChangeHistory, last_breaking_change=TODAY - timedelta(29)), "no_breaking_change", 0),
        (changed(HOSTED, ChangeHistory, last_breaking_change=TODAY - timedelta(30)), "no_breaking_change", 1),
        (changed(HOSTED, ChangeHistory, last_unversioned_change=TODAY), "versioned_changes", 0),
        (changed(HOSTED, ChangeHistory, days_observed=1), "versioned_changes", None),
        (changed(HOSTED, Liveness, days_up=10), "uptime", math.log(11) / math.log(31)),
        (absent(HOSTED, discovery.ResourceMetadata), "authorization", 0),
        (changed(HOSTED, discovery.Hsts, max_age=0), "hsts", 0),
        (absent(HOSTED, discovery.Dnssec), "dnssec", 0),
        (unchecked(HOSTED, discovery.Dnssec), "dnssec", None),
        *(
            (changed(PACKAGE, Advisories, matches=(d.advisory(severity=severity),)), "advisories", level)
            for severity, level in {
                "low": 0.8,
                "medium": 0.5,
                "unknown": 0.5,
                "high": 0.2,
                "critical": 0,
            }.items()
        ),
        (changed(PACKAGE, Advisories, tree_checked=False), "advisories", None),
        (changed(PACKAGE, Advisories, undecided=("tiny-schema@3.1.0",)), "malware", None),
        (changed(PACKAGE, Release, install_scripts=("postinstall",)), "install_scripts", 0),
        (changed(PACKAGE, Release, install_scripts=None), "install_scripts", None),
        (tree(install_script=True), "install_scripts", 0),
        (tree(withdrawn=True), "withdrawn_dependencies", 0),
        (tree(withdrawn=None), "withdrawn_dependencies", None),
        (tree(25), "tree_size", 1),
        (tree(158), "tree_size", 0.5),
        (tree(1000), "tree_size", 0),
        (changed(PACKAGE, Provenance, verification="not_attempted"), "provenance", 0.5),
        (changed(PACKAGE, Provenance, matches_stated_repository=False), "provenance", 0),
        (
            changed(without(PACKAGE, Provenance), Release, provenance_advertised=False, from_mirror=True),
            "provenance",
            None,
        ),
        (absent(PACKAGE, Repository), "repository", 0),
        (changed(without(PACKAGE, Repository), Release, repository=""), "repository", 0),
        (changed(without(PACKAGE, Repository), Release, repository="", from_mirror=True), "repository", None),
        (changed(PACKAGE, Release, osi_approved=False), "licence", 0),
        (changed(PACKAGE, Release, osi_approved=None), "licence", None),
        (changed(PACKAGE, Release, newest_published_at=NOW - timedelta(366)), "recent_release", 0),
        (changed(PACKAGE, Repository, security_policy=False), "security_policy", 0),
        (changed(PACKAGE, Repository, security_policy=None), "security_policy", None),
    ],
)
def test_the_value_of_a_signal(dossier, signal, expected):
    assert value(dossier, signal) == expected


def test_a_server_without_tools_is_judged_on_its_prompts_and_resources():
    described = {"title": "Notes", "description": "Sums up what was written last week."}
    prompt = {"name": "recap", "arguments": [{"name": "team", "description": "Whose notes."}], **described}
    resource = {"name": "All notes", "uri": "notes://all", "mimeType": "text/plain", **described}
    dossier = changed(
        HOSTED, Definitions, tools=Catalogue(), prompts=d.catalogue(prompt), resources=d.catalogue(resource)
    )
    assert trust(dossier).score == 100
    assert value(changed(dossier, Definitions, prompts=d.catalogue({"name": "recap"})), "descriptions") == 0.5
    assert (
        value(changed(dossier, Definitions, tools=Catalogue(ListStatus.UNAVAILABLE)), "descriptions") is None
    )


def test_a_finding_names_the_tools_and_its_gain_is_what_the_fix_gains():
    card = trust(serving(d.tool(), d.tool("tag_note", description=None)))
    [finding] = card.findings
    assert (finding.id, finding.details["names"], finding.gain) == ("trust.descriptions", ["tag_note"], 5.16)
    assert card.score == 95


DELETE = d.tool(
    "delete_note", description="Deletes one entry for good.", annotations={"destructiveHint": True}
)
KEPT = d.tool("list_notebooks")
REWORDED = d.tool(description="Looks through everything that the team has written.")


@pytest.mark.parametrize(
    ("version", "tools", "expected"),
    [
        ("1.4.1", [KEPT], [0, 1, 1]),
        ("1.5.0", [KEPT], [0, 1, 1]),
        ("2.0.0", [DELETE], [1, 1, 1]),
        ("1.4.1", [d.tool(), KEPT, DELETE], [1, 0, 1]),
        ("1.4.1", [REWORDED, KEPT], [1, 1, 0]),
        ("1.5.0", [REWORDED, KEPT, DELETE], [1, 1, 1]),
        ("nightly", [KEPT], [None, 1, 1]),
    ],
)
def test_a_release_against_the_one_before(version, tools, expected):
    dossier = serving(*tools, dossier=d.package(version=version))
    assert [
        value(dossier, each) for each in ("announced_breaks", "patch_capabilities", "patch_descriptions")
    ] == expected


@pytest.mark.parametrize(
    "dossier",
    [
        changed(PACKAGE, Definitions, key=PREVIOUS, revision="2025-06-18"),
        changed(PACKAGE, Definitions, key=PREVIOUS, tools=d.catalogue()),
        changed(PACKAGE, Release, previous_version="1.3.9"),
    ],
)
def test_unlike_captures_are_not_compared(dossier):
    assert value(dossier, "announced_breaks") is None


def test_a_corrected_class_is_no_new_power():
    correction = Correction(
        id="1", target="tool_class", concerns=digest(DELETE), reason="", decided_at=NOW, action_class="read"
    )
    dossier = replace(serving(d.tool(), KEPT, DELETE, dossier=PACKAGE), corrections=(correction,))
    assert value(dossier, "patch_capabilities") == 1


@pytest.mark.parametrize(
    ("old", "new", "step"),
    [
        ("0.4.2", "0.5.0", Step.ANNOUNCES_BREAKS),
        ("1.0.0rc1", "1.0.0", Step.ANNOUNCES_BREAKS),
        ("0.0.8", "0.0.9", Step.PATCH),
        ("1.2", "1.2.post1", Step.PATCH),
        ("2026.8.18", "2026.8.31", Step.FEATURES),
        ("2.0.0", "1.9.9", Step.UNCLEAR),
    ],
)
def test_what_a_version_promises(old, new, step):
    assert step_between(old, new, 2000) is step


KEYS = st.sampled_from(
    ["type", "properties", "required", "anyOf", "allOf", "$ref", "enum", "description", "name"]
)
JUNK = st.recursive(
    st.sampled_from([None, True, 1, "", "object", "#/properties"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)
FIELDS = st.sampled_from(["name", "title", "description", "inputSchema", "annotations", "arguments", "uri"])


@settings(max_examples=150, deadline=None)
@given(st.dictionaries(FIELDS, JUNK, max_size=4), JUNK, st.sampled_from(["tools", "prompts", "resources"]))
def test_malformed_definitions_still_get_a_score(fields, parameter, catalogue):
    entry = {"inputSchema": {"type": "object", "properties": {"x": parameter}}} | fields
    dossier = changed(HOSTED, Definitions, **({"tools": Catalogue()} | {catalogue: d.catalogue(entry)}))
    assert 68 <= trust(dossier).score <= 100
