"""A small index with one of everything that the API, feeds and dataset publish."""

from datetime import timedelta
from types import SimpleNamespace
from xml.etree import ElementTree

from index_site.assessments.assess import assess
from index_site.catalogue.models import Link, Provider, Server
from index_site.catalogue.signals import servers_changed
from index_site.evidence.changes import track_changes
from index_site.evidence.models import Correction
from index_site.evidence.store import store
from scoring.evidence.supply_chain import Advisories
from scoring.evidence.surface import Definitions
from tests.support import dossiers, site

HOSTILE = '=cmd|"/c calc"!A1 <script>alert(1)</script>]]>&amp;\u202eevil\x1b[2J\x08\uffff\r\n+2;@SUM(1)'
RAW = ("\u202e", "\x1b", "\x08", "<script>alert")
ATOM = {"": "http://www.w3.org/2005/Atom"}


def redefine(component, *tools, minutes=2):
    at = dossiers.NOW + timedelta(minutes=minutes)
    records = [dossiers.seen(dossiers.definitions(*tools), subject=component.identifier, at=at)]
    store(component, track_changes(component, records, store(component, records), at))
    assess(component, at)


def announce(*servers):
    servers_changed.send(Server, server_ids={server.pk for server in servers})


def populate(text="Notes"):
    """A server with an endpoint and a package, `text` in every field; a borrower; and an empty listing."""
    provider = Provider.objects.create(slug="notes-ltd", name=text)
    fields = ("name", "description", "registry_name", "website_url", "repository_url", "deprecation")
    server = Server.objects.create(slug="notes", provider=provider, **dict.fromkeys(fields, text))
    listed = dossiers.catalogue(dossiers.tool(), dossiers.tool("list_notebooks"))
    endpoint = site.stored(dossiers.changed(dossiers.hosted(), Definitions, tools=listed), server=server)
    redefine(endpoint, minutes=0)
    redefine(endpoint, dossiers.tool(text, description=text), dossiers.tool("refund_order"), minutes=1)
    matches = (dossiers.advisory(summary=text, fixed_in=text, severity="high"),)
    package = site.stored(dossiers.changed(dossiers.package(), Advisories, matches=matches), server=server)
    Correction.objects.create(
        component=endpoint,
        target="finding",
        concerns="0" * 64,
        tool=text,
        reason=text,
        decided_at=dossiers.NOW,
    )
    borrower, empty = site.make_server("Borrower", publisher="Other"), site.make_server("Empty")
    Link.objects.create(server=borrower, component=endpoint)
    announce(server, borrower, empty)
    site.rank_all()
    return SimpleNamespace(server=server, endpoint=endpoint, package=package)


def add_endpoints(count, first=0):
    return [
        site.stored(dossiers.hosted(), identifier=f"https://mcp{number}.example/mcp")
        for number in range(first, first + count)
    ]


def feed_entries(response):
    assert response.status_code == 200
    return [
        {name: entry.findtext(name, namespaces=ATOM) for name in ("id", "title", "summary")}
        for entry in ElementTree.fromstring(response.content).findall("entry", ATOM)
    ]
