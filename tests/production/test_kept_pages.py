import pytest

from benchmarks.scale.population import processes
from benchmarks.scale.serving import Site
from benchmarks.scale.staleness import stale_pages
from tests.support.deployment import deployed
from tests.support.running import write_catalogue

pytestmark = pytest.mark.services


def test_no_web_process_serves_a_page_from_before_a_new_assessment(tmp_path):
    catalogue = write_catalogue(tmp_path, first="https://first.example/mcp")
    with deployed(tmp_path, GRANIAN_WORKERS="2", INDEX_PAGE_CACHE_SECONDS="3600", **catalogue) as index:
        site = Site(index.start("web").pid, int(index.settings["GRANIAN_PORT"]))
        index.wait_for_page("/servers/first/", "A stand-in.")
        settings = index.environment("web") | {"DJANGO_SETTINGS_MODULE": "index_site.settings"}
        with processes(settings) as writer:
            assert writer.submit(stale_pages, site, 20).result() == 0

        # Pages really are kept: a write that announces nothing goes unseen.
        def an_unannounced_write_is_unseen():
            site.get("/servers/first/")
            (words,) = index.query(
                "UPDATE catalogue_server SET description = md5(description) "
                "WHERE slug = 'first' RETURNING description"
            )[0]
            return words.encode() not in site.get("/servers/first/")[0]

        index.wait_for(an_unannounced_write_is_unseen, "a kept page")
