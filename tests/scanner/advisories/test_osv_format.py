import json

import msgspec
import pytest

from scanner.advisories.osv_format import read_document
from scanner.advisories.ranges import covers
from scanner.advisories.records import AdvisoryRecord, Rating, Skipped
from tests.support.osv_stand_in import advisory, record_of

V3 = {"type": "CVSS_V3", "score": "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H"}
V4 = {"type": "CVSS_V4", "score": "CVSS:4.0/AV:N/AC:L/AT:N/PR:N/UI:N/VC:N/VI:N/VA:H/SC:N/SI:N/SA:N"}
DOCUMENT = advisory("GHSA-1", "Some_Name.x", ecosystem="PyPI", introduced="0", fixed="2")


@pytest.mark.parametrize(
    ("vectors", "label", "expected"),
    [
        ([V3], "LOW", Rating("critical", 9.8)),
        ([V3, V4], "", Rating("high", 8.7)),
        ([{"type": "CVSS_V4", "score": "9.9"}], "MODERATE", Rating("medium")),
        ([], "", Rating("unknown")),
    ],
)
def test_rating(vectors, label, expected):
    record = record_of({**DOCUMENT, "severity": vectors, "database_specific": {"severity": label}})
    assert record.affected[0].rating == expected


def test_a_record_can_be_stored_and_has_normalised_keys():
    record = record_of({**DOCUMENT, "summary": " two\nlines \x00\ud800"})
    assert record.keys == {("pypi", "some-name-x")}
    assert record.summary == "two lines \u2400\ufffd"
    assert msgspec.json.decode(msgspec.json.encode(record), type=AdvisoryRecord) == record


def test_the_revision_moves_with_the_content_and_not_with_the_time():
    revision = record_of(DOCUMENT).revision
    assert record_of({**DOCUMENT, "modified": "2026-04-01T00:00:00.123456789Z"}).revision == revision
    assert record_of({**DOCUMENT, "withdrawn": "2026-04-01T00:00:00Z"}).revision != revision


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_files_saved_on_windows(encoding):
    saved = json.dumps(DOCUMENT, indent=2).replace("\n", "\r\n").encode(encoding)
    assert read_document("a.json", saved) == [record_of(DOCUMENT)]


@pytest.mark.parametrize(
    "document", [b"", b"[]", b'{"id": "../x", "modified": "2026-01-01"}', b"[" * 100_000]
)
def test_what_is_no_record_is_skipped(document):
    (item,) = read_document("a.json", document)
    assert isinstance(item, Skipped)
    assert item.name == "a.json"


@pytest.mark.parametrize(
    "events", [[{"introduced": 1}], [{"fixed": "1.0.0"}], [{"introduced": "0"}, {"to": "1"}]]
)
def test_a_malformed_record_leaves_its_package_undecided(events):
    report, remains = read_document("a.json", json.dumps(advisory("GHSA-1", "a", events=events)).encode())
    assert isinstance(report, Skipped)
    assert remains.keys == {("npm", "a")}
    assert covers(remains.affected, "5.0.0") is None
