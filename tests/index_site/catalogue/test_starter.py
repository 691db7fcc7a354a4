import pytest
from msgspec.structs import replace

from index_site.catalogue.categories import Category
from index_site.catalogue.models import Component, Server
from index_site.catalogue.starter import load_catalogue
from index_site.evidence.models import Evidence, Vitals
from index_site.work.models import Job, Queue
from scanner.starter import starter_entries
from tests.support.site import run_due_jobs


def test_entries_that_share_a_page_share_a_publisher():
    publishers = {}
    for entry in starter_entries():
        assert publishers.setdefault(entry.slug, entry.publisher) == entry.publisher
        assert entry.category in Category.values
        assert bool(entry.endpoint) != bool(entry.package)


@pytest.mark.django_db
def test_loading_again_changes_nothing_and_keeps_later_edits():
    entries = starter_entries()
    assert load_catalogue(entries) == Component.objects.count() == len(entries)
    Component.objects.update(note="edited by staff")
    rows = Evidence.objects.count(), Job.objects.count()
    assert load_catalogue(entries) == 0
    assert load_catalogue([replace(entries[0], description="New words."), *entries[1:]]) == 1
    assert Server.objects.get(slug=entries[0].slug).description == "New words."
    assert Component.objects.filter(note="edited by staff").count() == len(entries) - 1
    assert (Evidence.objects.count(), Job.objects.count()) == rows


@pytest.mark.django_db
def test_endpoints_that_we_may_not_reach_read_not_checked_and_lose_nothing(client):
    load_catalogue([entry for entry in starter_entries() if entry.slug == "linear"])
    run_due_jobs(Queue.NETWORK)
    component = Component.objects.get()
    assert set(component.standings.values_list("score", flat=True)) == {None}
    assert component.checked_at is None
    assert not Vitals.objects.exists()
    assert "not checked" in client.get("/servers/linear/").text.lower()
