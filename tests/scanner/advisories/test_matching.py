from datetime import UTC, datetime, timedelta
from itertools import permutations

import msgspec
import pytest

from scanner.advisories.matching import match_release, query_manifest
from scanner.advisories.records import Checkpoint
from scoring.canonical import digest
from scoring.evidence.dossier import AnyEvidence
from scoring.evidence.package import Dependency, Release, Tree
from scoring.evidence.record import Observer, State
from tests.support.osv_stand_in import advisory, record_of

NOW = datetime(2026, 6, 1, tzinfo=UTC)
FIXED_AT = datetime(2026, 3, 4, tzinfo=UTC)
FLAW = advisory("GHSA-1", "server", introduced="1.0.0", fixed="1.2.0")


def match(version, *documents, tree=None, published=None, ecosystem="npm", checked_at=NOW):
    return match_release(
        Observer(f"pkg:{ecosystem}/server@{version}", NOW),
        Release(ecosystem, "server", version, "sha512:ab"),
        tree,
        map(record_of, documents),
        published or {},
        [Checkpoint("https://osv.example/npm", name, checked_at) for name in ("npm", "pypi", "oci")],
    )


def test_an_affected_release_names_its_fix_and_is_not_remediated():
    (found,) = match("1.1.0", FLAW, published={"1.2.0": FIXED_AT}).found.matches
    assert (found.affected, found.in_dependency, found.fixed_in, found.remediated_at) == (
        True,
        False,
        "1.2.0",
        None,
    )


@pytest.mark.parametrize(
    ("events", "bound", "affected"),
    [
        ({"introduced": "0"}, "< 1.2.0", ["1.1.0"]),
        ({"introduced": "1.0.0"}, "<= 1.2.0", ["1.1.0", "1.2.0"]),
        ({"introduced": "0", "fixed": "1.3.0"}, "<= 1.1.0", ["1.1.0", "1.2.0"]),
        ({"introduced": "1.1.0"}, "< 1.0.0", ["1.1.0", "1.2.0", "1.3.0"]),
        ({"introduced": "0"}, "< soon", ["1.1.0", "1.2.0", "1.3.0"]),
    ],
)
def test_an_open_range_ends_where_github_says(events, bound, affected):
    versions = ["1.1.0", "1.2.0", "1.3.0"]
    flaw = advisory("GHSA-1", "server", versions=None if "fixed" in events else versions, **events)
    flaw["affected"][0]["database_specific"] = {"last_known_affected_version_range": bound}
    found = {version: match(version, flaw).found.matches[0] for version in versions}
    assert [version for version in versions if found[version].affected] == affected
    assert {item.fixed_in for item in found.values()} == {events.get("fixed", "")}


def test_remediation_is_the_registrys_time_of_the_fixed_release():
    (found,) = match("1.3.0", FLAW, published={"1.2.0": FIXED_AT, "1.3.0": NOW}).found.matches
    assert not found.affected
    assert found.remediated_at - found.disclosed_at == timedelta(days=3)


@pytest.mark.parametrize("flaw", [FLAW, advisory("GHSA-1", "server", introduced="0", last_affected="1.1.0")])
def test_an_advisory_alone_proves_no_remediation(flaw):
    (found,) = match("1.3.0", flaw, published={"1.1.0": FIXED_AT, "1.3.0": NOW}).found.matches
    assert (found.remediated_at, found.later_releases_only) == (None, False)


def test_an_advisory_about_later_releases_says_nothing_of_remediation():
    (found,) = match("0.9.0", FLAW, published={"1.2.0": FIXED_AT}).found.matches
    assert (found.affected, found.later_releases_only, found.fixed_in, found.remediated_at) == (
        False,
        True,
        "",
        None,
    )


def test_each_release_line_has_its_own_fix():
    events = [{"introduced": "0"}, {"fixed": "1.5.0"}, {"introduced": "2.0.0"}, {"fixed": "2.1.0"}]
    flaw, published = advisory("GHSA-1", "server", events=events), {"1.5.0": NOW, "2.1.0": FIXED_AT}
    found = [
        match(version, flaw, published=published).found.matches[0] for version in ("1.0.0", "1.6.0", "2.2.0")
    ]
    assert [(each.fixed_in, each.remediated_at) for each in found] == [
        ("1.5.0", None),
        ("1.5.0", NOW),
        ("2.1.0", FIXED_AT),
    ]


def test_dependencies_show_their_shortest_path_and_only_where_affected():
    copies = [("1.0.0", ("a", "b")), ("1.0.0", ("c",)), ("2.0.0", ())]
    tree = Tree(tuple(Dependency("deep", version, path) for version, path in copies))
    details = match("1.0.0", advisory("GHSA-2", "deep", introduced="0", fixed="1.0.1"), tree=tree).found
    (found,) = details.matches
    assert (found.package, found.path, found.fixed_in, found.in_dependency) == ("deep", ("c",), "1.0.1", True)
    assert details.tree_checked
    assert not match("1.0.0").found.tree_checked


BUNDLED = Dependency("inner", "1.0.0", bundled=True)


@pytest.mark.parametrize(
    "reach", [{"introduced": "0"}, {"introduced": "0.0.0"}, {"introduced": "0", "versions": ["1.0.0"]}]
)
def test_malware_under_a_bundled_packages_name_accuses_nobody(reach):
    records = (
        advisory("MAL-1", "inner", aliases=["GHSA-2"], **reach),
        advisory("GHSA-2", "inner", introduced="0"),
    )
    details = match("1.0.0", *records, tree=Tree((BUNDLED,))).found
    assert (details.matches, details.undecided) == ((), ("inner@1.0.0",))
    with_the_registrys = Tree((BUNDLED, Dependency("inner", "1.0.0", ("a",))))
    (found,) = match("1.0.0", *records, tree=with_the_registrys).found.matches
    assert (found.malware, found.affected, found.path) == (True, True, ("a",))


@pytest.mark.parametrize(
    "record",
    [
        advisory("MAL-1", "inner", versions=["1.0.0"]),
        advisory("MAL-1", "inner", introduced="0", fixed="1.0.1"),
        advisory("GHSA-2", "inner", introduced="0"),
    ],
)
def test_bundling_hides_neither_a_hijacked_release_nor_a_flaw(record):
    details = match("1.0.0", record, tree=Tree((BUNDLED,))).found
    assert ([found.id for found in details.matches if found.affected], details.undecided) == (
        [record["id"]],
        (),
    )


def test_a_tree_that_says_nothing_of_bundling_keeps_its_digest():
    stored = b'{"check":"package.tree","dependencies":[{"name":"inner","version":"1.0.0"}]}'
    tree = msgspec.json.decode(stored, type=Tree)
    assert digest(tree) == "396e626edce566f25b4af65d73dc89fe4180cdbe76746507e18f654880ad8dfa"
    assert digest(Tree((BUNDLED,))) != digest(tree)


def test_aliases_merge_transitively_in_any_order():
    chain = [
        advisory(
            "PYSEC-1", "server", introduced="0", fixed="1.2.0", aliases=["CVE-1"], published="2026-02-01"
        ),
        advisory("PYSEC-2", "server", introduced="0", fixed="1.4.0", aliases=["CVE-1", "CVE-2"]),
        {**FLAW, "aliases": ["CVE-2"], "database_specific": {"severity": "HIGH"}},
    ]
    (details,) = {match("1.1.0", *order).found for order in permutations(chain)}
    (found,) = details.matches
    assert (found.id, found.aliases) == ("GHSA-1", ("CVE-1", "CVE-2", "PYSEC-1", "PYSEC-2"))
    assert (found.severity, found.fixed_in, found.disclosed_at.month) == ("high", "1.4.0", 2)


def test_an_alias_that_names_only_commits_leaves_the_decision_to_the_others():
    commits = advisory("PYSEC-1", "server", kind="GIT", introduced="0", fixed="1d365e17", aliases=["GHSA-1"])
    assert match("1.3.0", commits).found.undecided == ("server@1.3.0",)
    assert match("1.3.0", commits, FLAW).found.undecided == ()


def test_related_advisories_stay_apart():
    assert len(match("1.1.0", FLAW, {**FLAW, "id": "GHSA-2", "related": ["GHSA-1"]}).found.matches) == 2


def test_a_withdrawal_beats_an_older_copy():
    withdrawal = {"id": "GHSA-1", "modified": "2026-05-01T00:00:00Z", "withdrawn": "2026-05-01T00:00:00Z"}
    assert match("1.1.0", withdrawal, FLAW).found.matches == ()
    assert match("1.1.0", {**FLAW, **withdrawal}).found.matches == ()


def test_only_the_versions_of_the_malware_record_are_called_malware():
    records = advisory("MAL-1", "server", versions=["1.1.0"], aliases=["GHSA-1"]), FLAW
    found = [match(version, *records).found.matches[0] for version in ("1.1.0", "1.1.1")]
    assert [(each.id, each.affected, each.malware) for each in found] == [
        ("MAL-1", True, True),
        ("GHSA-1", True, False),
    ]


def test_a_version_that_cannot_be_ordered_is_undecided():
    details = match("nightly", FLAW).found
    assert (details.matches, details.undecided) == ((), ("server@nightly",))


def test_a_namesake_in_another_ecosystem_or_case_is_another_package():
    assert match("1.1.0", FLAW, ecosystem="pypi").found.matches == ()
    assert match("1.1.0", advisory("MAL-1", "Server", introduced="0")).found.matches == ()


@pytest.mark.parametrize(
    ("ecosystem", "code"), [("oci", "not_covered"), ("nuget", "advisory_source_unavailable")]
)
def test_without_a_source_nothing_is_clean(ecosystem, code):
    evidence = match("1.0.0", ecosystem=ecosystem)
    assert (evidence.state, evidence.reason.code, evidence.receipt) == (State.COULD_NOT_CHECK, code, None)


def test_a_new_checkpoint_moves_the_time_and_the_receipt_but_not_the_content():
    old, new = match("1.1.0", FLAW, checked_at=FIXED_AT), match("1.1.0", FLAW)
    assert (old.last_seen, old.receipt.collected_at, new.last_seen) == (FIXED_AT, FIXED_AT, NOW)
    assert old.content_digest() == new.content_digest()
    assert old.receipt.response_sha256 != new.receipt.response_sha256


def test_the_manifest_is_rebuilt_from_the_stored_record():
    evidence = match("1.3.0", FLAW, tree=Tree(), published={"1.2.0": FIXED_AT})
    manifest = query_manifest(msgspec.json.decode(msgspec.json.encode(evidence), type=AnyEvidence))
    assert digest(manifest) == evidence.receipt.response_sha256
    assert manifest["result"]["matches"][0]["revision"] == record_of(FLAW).revision
