import pytest

from index_site.catalogue.models import Link
from index_site.directory.refresh import refresh
from tests.support import dossiers
from tests.support.site import make_component, make_server


@pytest.fixture
def vendor(listed):
    listed("Ledgerly", "pkg:npm/ledgerly", registry_name="io.github.stranger/ledgerly", slug="copy")
    listed("Ledgerly Tools", description="Works with Ledgerly.")
    server = listed(
        "Ledgerly Billing",
        "https://mcp.ledgerly.example/v1",
        attributed=True,
        reviewed=True,
        publisher="Acme Pay",
    )
    for identifier in ("pkg:npm/%40acme/books-mcp", "pkg:pypi/acme-books"):
        make_component(identifier, server=server)
    refresh([server.pk])
    return server


@pytest.mark.parametrize(
    "typed",
    [
        "ledgerly",
        "LEDGERLY mcp server",
        "lédgerly",
        "ledg",
        "ledgrly",
        "ledgelry",
        "ledgerlly",
        "ladgerly biling",
        "ledgerlybilling",
        "acme pay",
        "https://mcp.ledgerly.example/v1",
        "HTTPS://MCP.ledgerly.example/v1/?key=1#top",
        "https://mcp.ledgerly.example/sse",
        "mcp.ledgerly.example",
        "@acme/books-mcp",
        "pkg:npm/%40acme/books-mcp@1.2.3",
        "npm:@acme/books-mcp",
        "npx -y @acme/books-mcp@latest --key secret",
        "uvx --python 3.12 acme-books==2.0",
    ],
)
def test_the_real_vendor_comes_first(vendor, names, typed):
    assert names(typed)[0] == "Ledgerly Billing"


def test_registering_a_slip_does_not_hide_the_reviewed_server(listed, names):
    listed("Ledgerly", attributed=True, reviewed=True)
    listed("Ledgrly")
    assert names("ledgrly") == ["Ledgerly", "Ledgrly"]


def test_a_word_that_exists_is_not_taken_for_a_strangers_similar_one(listed, names):
    listed("Weather")
    listed("Leather")
    assert names("weather") == ["Weather"]


def test_a_pasted_package_finds_that_package_not_a_better_known_one(vendor, listed, names):
    listed("Books", "pkg:npm/acme-books-mcp")
    assert names("npx acme-books-mcp")[0] == "Books"
    assert names("pkg:npm/ledgerly")[0] == "Ledgerly"


def test_a_code_host_account_does_not_make_a_server_about_that_host(vendor, names):
    assert names("github") == []
    assert names("io.github.stranger/ledgerly")[0] == "Ledgerly"


def test_a_stranger_who_lists_an_endpoint_gains_neither_its_place_nor_its_tools(assessed, names):
    owner, stranger = assessed("Notes"), make_server("Aaa", publisher="Stranger")
    Link.objects.create(server=stranger, component=owner.components.get())
    refresh([stranger.pk])
    assert names(dossiers.URL) == ["Notes", "Aaa"]
    assert names("list_notebooks") == ["Notes"]


@pytest.mark.parametrize("typed", ["list_notebooks", "listNotebooks", "notebooks"])
def test_a_match_on_a_tool_says_so(assessed, client, typed):
    assessed("Jotter")
    assert "Has a tool named <code>list_notebooks</code>" in client.get("/servers/", {"q": typed}).text
    assert "Has a tool named" not in client.get("/servers/", {"q": "jotter"}).text


def test_a_mended_spelling_is_said_once(vendor, client):
    assert client.get("/servers/?q=ledgrly").text.lower().count("similar spelling") == 1
    assert "similar spelling" not in client.get("/servers/?q=ledgerly").text.lower()


@pytest.mark.parametrize("common_from", [0, 400])
def test_every_word_must_match(listed, names, monkeypatch, common_from):
    monkeypatch.setattr("index_site.directory.search._WORTH_CROSSING", common_from)
    listed("Weather Norway", description="Hourly.")
    listed("Weather Chile")
    listed("Chile Tides", description="Hourly.")
    listed("Andes", "pkg:pypi/andes", description="Chilean weather, hourly.")
    assert names("chile weather") == ["Weather Chile", "Andes"]
    assert names("chile weather", ecosystem="pypi") == ["Andes"]
    assert names("chile hourly weather") == ["Andes"]
    assert names("weather zzyzx") == []


def test_a_crowd_buries_nobody_and_stays_reachable(crowd, listed, client, names):
    crowd("flood", 700)
    listed("Zephyr", description="The weather, hourly.")
    page = client.get("/servers/?q=weather")
    assert [row.entry.provider.slug for row in page.context["page"].rows] == ["flood"] * 3 + ["maker-700"]
    assert 'href="/providers/flood/?q=weather"' in page.text
    assert len(client.get("/providers/flood/?q=weather&page=24").context["page"].rows) == 10


def test_a_filter_finds_a_match_beyond_the_bound(crowd, listed, names):
    crowd("flood", 400)
    listed("Zephyr", "pkg:pypi/zephyr", description="The weather, hourly.", publisher="flood")
    assert names("weather", ecosystem="pypi") == ["Zephyr"]


@pytest.mark.parametrize(
    "typed", ["\x00", "%", "_", "'; --", "npx -y", "http://[", "a " * 900, "\u202e", "%ff%00", "天气"]
)
def test_odd_input_finds_nothing_and_breaks_nothing(vendor, client, typed):
    page = client.get("/servers/", {"q": typed})
    assert (page.status_code, page.context["page"].rows) == (200, [])
