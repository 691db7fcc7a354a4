import hashlib

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from index_site.advisories.public import recent_advisories
from index_site.advisories.wording import affected_rows
from index_site.evidence.dossiers import load_dossier
from index_site.evidence.models import Correction
from scoring.advisory_findings import finding_of
from tests.support.osv_stand_in import advisory, record_of

PAD = advisory(
    "GHSA-pad0-0001",
    "pad",
    introduced="0",
    fixed="1.2.0",
    aliases=["CVE-2026-1000"],
    summary="Pads <b>badly</b>\x00",
    details="<script>alert(1)</script> \u202e",
    database_specific={"severity": "HIGH"},
)
STOLEN = advisory("MAL-2026-1", "stolen", versions=["1.0.0"], published="2026-04-01T00:00:00Z")


@pytest.fixture
def read(client):
    def read(path):
        response = client.get(path)
        assert response.status_code == 200
        return " ".join(response.text.split())

    return read


def test_the_list_is_newest_first_and_says_how_each_server_is_touched(index, read):
    index.publish(PAD, STOLEN)
    index.package("notes", needs=["ui>pad@1.0.0"])
    index.package("stolen", "1.0.1")
    index.hourly()
    assert [item.id for item in recent_advisories()] == [STOLEN["id"], PAD["id"]]
    page = read("/advisories/")
    assert "Through pad" in page and "other releases only" in page and "GHSA-else" not in page
    assert "&lt;b&gt;badly" in page
    for query in ("severity=high", "show=open"):
        assert PAD["id"] in read(f"/advisories/?{query}") and STOLEN["id"] not in read(
            f"/advisories/?{query}"
        )
    assert PAD["id"] in read("/advisories/?severity=%00&page=x")


def test_the_list_takes_the_same_queries_for_more_servers(index, read):
    index.publish(PAD)
    counts = []
    for names in ("a", "bcde"):
        for name in names:
            index.package(name, needs=["pad@1.0.0", "ui>pad@1.1.0"])
        index.hourly()
        with CaptureQueriesContext(connection) as queries:
            page = read("/advisories/")
        counts.append(len(queries))
    assert counts[0] == counts[1]
    assert page.count("Through pad") == 1 and "3 more" in page


def test_an_advisory_s_page(index, read, client):
    index.publish(PAD)
    index.package("notes", needs=["ui>pad@1.0.0"])
    index.hourly()
    for name in ("CVE-2026-1000", "cve-2026-1000", "GHSA-PAD0-0001"):
        assert client.get(f"/advisories/{name}/").url == "/advisories/GHSA-pad0-0001/"
    page = read("/advisories/GHSA-pad0-0001/")
    for words in (
        "before 1.2.0",
        "ui → pad 1.0.0",
        "GitHub Advisory Database",
        "CC BY 4.0",
        "&lt;U+202E&gt;",
    ):
        assert words in page
    assert "<script>alert" not in page
    for name in ("GHSA-none", "INCIDENT-1", "INCIDENT-" + "9" * 40, "a%00b"):
        assert client.get(f"/advisories/{name}/").status_code == 404


def test_malware_in_the_release_or_tree_is_apart_from_other_releases(index, read):
    index.publish(STOLEN)
    index.package("victim", needs=["stolen@1.0.0"])
    index.package("stolen", "1.0.1")
    index.hourly()
    now, _, others = read("/malware/").partition("In other releases only")
    assert ">victim<" in now and ">stolen<" not in now
    assert ">stolen<" in others and ">victim<" not in others


@pytest.mark.parametrize("target", ["finding", "evidence"])
def test_an_accepted_dispute_takes_a_package_off_the_lists(index, read, target):
    index.publish(STOLEN)
    stolen = index.package("stolen")
    index.hourly()
    record = index.record(stolen)
    assert STOLEN["id"] in read("/malware/")
    concerns = finding_of(record.found.matches[0], record.slot).identity
    Correction.objects.create(
        component=stolen,
        target=target,
        concerns=concerns if target == "finding" else record.content_digest(),
        reason="It is another package.",
        decided_at=timezone.now(),
    )
    assert STOLEN["id"] not in read("/malware/") + read("/advisories/")


@pytest.mark.parametrize("path", ["/advisories/", "/malware/"])
def test_an_empty_list_reads_as_clean_only_after_a_current_search(index, read, path):
    index.package("notes")
    index.package("unresolved", needs=None)
    assert "Not checked." in read(path) and "that we searched" not in read(path)
    index.hourly()
    assert "names the 1 package that we searched. We could not fully search the other 1." in read(path)
    index.use("local").date_files(days=3)
    index.hourly()
    page = read(path)
    assert "3 days old" in page and "local copy" in page and "that we searched" not in page


def test_the_manifest_is_what_the_receipt_hashes(index, client):
    index.publish(PAD)
    notes = index.package("notes", needs=["pad@1.0.0"])
    index.hourly()
    record, ids = index.record(notes), load_dossier(notes).evidence_ids
    page = f"/evidence/{ids.pop(record.slot)}/"
    assert f'href="{page}manifest.json"' in client.get(page).text
    response = client.get(f"{page}manifest.json")
    assert hashlib.sha256(response.content).hexdigest() == record.receipt.response_sha256
    assert client.get(f"/evidence/{ids.popitem()[1]}/manifest.json").status_code == 404


@pytest.mark.parametrize(
    ("events", "phrases"),
    [
        ([{"introduced": "0"}], ["every version"]),
        ([{"introduced": "1.0.0"}, {"last_affected": "1.0.0"}], ["from 1.0.0, up to and including 1.0.0"]),
        (
            [{"introduced": "2.0.0"}, {"fixed": "1.5.0"}, {"introduced": "0"}],
            ["before 1.5.0", "2.0.0 and later"],
        ),
    ],
)
def test_ranges_in_words(events, phrases):
    assert affected_rows(record_of(advisory("GHSA-x", "pad", events=events)))[0].versions == phrases
