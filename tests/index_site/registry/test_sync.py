import json
from datetime import UTC, datetime, timedelta
from io import StringIO

import pytest
import time_machine
from django.core.management import CommandError, call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from index_site.catalogue.models import Component, Link, Server
from index_site.evidence.dossiers import load_dossier
from index_site.evidence.models import Source
from index_site.registry import rows as stored_rows
from index_site.registry.models import Mention, Version
from index_site.registry.public import not_scanned
from index_site.registry.sync import Foreground, sync
from index_site.work.models import Job
from index_site.work.runs import Run, claim
from index_site.work.schedule import schedule
from scanner.registry.client import RegistryError
from scanner.registry.entries import parse_row
from scanner.registry.offers import offers_of
from scoring.evidence.publisher import Attribution
from tests.support.loopback import Response
from tests.support.needs import SHARED_DATA, needs_shared_data
from tests.support.registry_stand_in import OFFICIAL, row, rows_in

NAME, URL = "com.example/notes", "https://mcp.example.com/mcp"


def many(count):
    return [row(f"com.example/s{n:02}", remotes=[f"https://example.com/{n}"]) for n in range(count)]


def synced(**options):
    return sync(Foreground(), **options)


def command(*arguments):
    printed = StringIO()
    call_command("sync_registry", *arguments, stdout=printed)
    return printed.getvalue()


def snapshot(tmp_path, *items):
    (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, items)))
    return "--snapshot", str(tmp_path / "rows.jsonl")


def attribution():
    return load_dossier(Component.objects.get(identifier=URL)).dossier.record(Attribution, key="namespace")


def test_a_quiet_day_confirms_attribution_with_a_checkpoint_alone(registry):
    registry.replace([row(remotes=[URL])])
    synced()
    first = attribution()
    assert first.receipt.source_url.startswith(registry.site.url)
    assert first.receipt.bound_to == {"endpoint": URL, "publisher": "example.com"}
    with (
        time_machine.travel(timezone.now() + timedelta(days=1)),
        CaptureQueriesContext(connection) as queries,
    ):
        assert synced().rows_read == 0
    writes = [query["sql"] for query in queries if query["sql"].startswith(("INSERT", "UPDATE", "DELETE"))]
    assert writes
    assert all("evidence_source" in sql for sql in writes)
    assert attribution().last_seen > first.last_seen + timedelta(hours=23)


def test_a_crash_in_mid_page_resumes_at_that_page(registry, monkeypatch):
    registry.replace(many(5))
    mark = stored_rows.mark_pending

    def crash_on_second_page(names):
        if len(registry.site.requests) == 2:
            raise KeyboardInterrupt
        mark(names)

    monkeypatch.setattr(stored_rows, "mark_pending", crash_on_second_page)
    with pytest.raises(KeyboardInterrupt):
        synced()
    assert (Version.objects.count(), Source.objects.get(name="registry").confirmed_at) == (2, None)
    assert synced().rows == {"new": 5}
    assert registry.site.requests[2].target == registry.site.requests[1].target
    assert Server.objects.count() == 5


def test_a_newer_version_drops_a_component_and_its_deletion_brings_that_back(registry):
    registry.replace([row(remotes=[URL])])
    synced()
    registry.publish(row(version="auto", day=2, remotes=[URL + "2"]))
    synced()
    assert dict(Component.objects.values_list("identifier", "listed")) == {URL: False, URL + "2": True}
    assert (Link.objects.count(), attribution()) == (1, None)
    registry.set_status(NAME, "deleted", "auto")
    synced()
    assert dict(Component.objects.values_list("identifier", "listed")) == {URL: True, URL + "2": False}
    assert Server.objects.get().dead_at is None


def test_deprecated_deleted_and_restored(registry):
    registry.replace([row(remotes=[URL]), row("com.example/spam", official={"status": "deleted"})])
    synced()
    states = []
    for status in ("deprecated", "deleted", "active"):
        registry.set_status(NAME, status, statusMessage="Use the new one.")
        synced()
        server = Server.objects.get()
        states.append((server.deprecation, bool(server.dead_at), Component.objects.get().listed))
    assert states == [("Use the new one.", False, True), ("", True, False), ("", False, True)]


def test_the_weekly_sweep_notices_an_erased_name_but_asks_first(registry):
    registry.replace(many(5))
    synced()
    registry.erase("com.example/s00")
    registry.hidden = {"com.example/s04"}
    assert synced().erased == 0
    with time_machine.travel(timezone.now() + timedelta(days=8)):
        assert synced().erased == 1
    gone = Server.objects.exclude(dead_at=None).get()
    assert (gone.registry_name, "no longer" in gone.dead_reason) == ("com.example/s00", True)
    assert Component.objects.filter(listed=True).count() == 4


@pytest.mark.parametrize("fault", ["short", "failed", "circle"])
def test_a_bad_sweep_deletes_nothing_and_confirms_nothing(registry, fault):
    registry.replace(many(5))
    synced()
    before = Source.objects.get(name="registry").confirmed_at
    answers = {
        "short": Response(json={"servers": []}),
        "failed": Response(status=403),
        "circle": Response(json={"servers": [], "metadata": {"nextCursor": "again"}}),
    }
    registry.interrupt = lambda request: "cursor" in request.query and answers[fault]
    with pytest.raises(RegistryError):
        synced(full=True)
    source = Source.objects.get(name="registry")
    assert (source.confirmed_at, bool(source.problem)) == (before, True)
    assert Server.objects.filter(dead_at=None).count() == 5
    registry.interrupt = lambda request: None
    synced()
    assert Source.objects.get(name="registry").problem == ""


def test_staff_can_accept_a_reset(registry):
    registry.replace(many(3))
    synced()
    registry.replace(many(1))
    with pytest.raises(CommandError, match="--accept-erasures"):
        command("--full")
    assert "2 rows were erased" in command("--full", "--accept-erasures")


def test_a_row_that_turns_unreadable_is_not_erased(registry):
    registry.replace(many(3))
    synced()
    registry.set_status("com.example/s01", "frozen")
    tally = synced(full=True)
    assert (tally.rows, tally.erased) == ({"unchanged": 2, "malformed": 1}, 0)


def test_a_snapshot_accounts_for_every_row_and_schedules_nothing_unasked(registry, tmp_path):
    hostile = row(remotes=[URL, "https://{you}.example.com"], title="a\x00\ud800")
    arguments = snapshot(tmp_path, hostile, row("\x1b[2Jbad"), row("com.example/Notes"))
    printed = command(*arguments)
    assert "3 rows: 2 new, 0 changed, 0 unchanged, 0 older than ours, 1 malformed." in printed
    assert "Skipped line 2" in printed
    assert "\x1b" not in printed
    assert Server.objects.values("slug").distinct().count() == 2
    assert Server.objects.values("provider").distinct().count() == 1
    assert [item["code"] for item in not_scanned(Server.objects.get(registry_name=NAME))] == ["templated"]
    assert not Job.objects.filter(kind="probe").exists()
    assert "0 names to apply" in command(*arguments, "--scan")
    assert Job.objects.get(kind="probe").due_at > timezone.now() - timedelta(seconds=30)


def test_a_snapshot_gives_no_receipt_and_never_undoes_the_registry(registry, tmp_path):
    arguments = snapshot(tmp_path, row(remotes=[URL]))
    command(*arguments)
    assert (attribution().receipt, attribution().last_seen.month) == (None, 1)
    registry.publish(row(remotes=[URL], official={"status": "deprecated"}))
    synced()
    assert attribution().receipt
    assert "1 older than ours" in command(*arguments)
    assert Server.objects.get().deprecation


@pytest.mark.parametrize("is_on", [True, False])
def test_the_job_runs_only_where_it_is_on(registry, settings, is_on):
    settings.REGISTRY_SYNC = is_on
    registry.replace(many(3))
    schedule("sync_registry")
    Run(claim("upkeep", "test")[0]).execute()
    job = Job.objects.get(kind="sync_registry")
    assert (job.error, job.due_at is not None, bool(registry.site.requests)) == ("", is_on, is_on)
    assert Job.objects.filter(kind="probe").count() == (3 if is_on else 0)


@needs_shared_data
def test_january_then_march(registry):
    registry.page_size = 100
    january, march = (
        rows_in(SHARED_DATA / "registry" / f"servers{day}.jsonl.gz") for day in ("-2026-01-04", "")
    )
    registry.replace(january)
    with time_machine.travel(datetime(2026, 1, 4, tzinfo=UTC)):
        first = synced()
    assert (first.rows, first.names) == ({"new": 3141}, {"added": 1232})
    # The March file leaves out versions that were replaced in between. The Registry keeps them.
    for item in january:
        item["_meta"][OFFICIAL]["isLatest"] = False
    registry.replace(january + march)
    with time_machine.travel(datetime(2026, 1, 5, tzinfo=UTC)):  # soon enough to be an increment
        second = synced()
    assert second.rows_read < len(march) / 2
    latest = [parse_row(item, "") for item in march if item["_meta"][OFFICIAL]["isLatest"]]
    expected = {(e.name, e.version, offer.identifier) for e in latest for offer in offers_of(e)[0]}
    names = {entry.name for entry in latest}

    def differing_names():
        held = Mention.objects.values_list("name", "version__version", "component__identifier")
        return {name for name, *_ in expected ^ set(held)} & names

    # The January file lacks this entry of 2025, and no increment can bring an old row. A sweep does.
    assert differing_names() == {"com.unifiedoffer/mcp-server"}
    with time_machine.travel(datetime(2026, 3, 2, tzinfo=UTC)):
        assert synced().erased == 0
    assert differing_names() == set()
    assert Server.objects.count() == len(names | {item["server"]["name"] for item in january})


def test_the_page_says_why_a_listed_address_is_not_scanned(registry, client):
    registry.replace([row(remotes=["https://{you}.example.com/<b>"])])
    synced()
    page = client.get(Server.objects.get().get_absolute_url()).content.decode()
    assert "https://{you}.example.com/&lt;b&gt;" in page
    assert "a variable that each user fills in" in page
