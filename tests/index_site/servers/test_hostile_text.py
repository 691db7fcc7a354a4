"""Markup and bidirectional characters in every field stay text on every page."""

import re
from datetime import timedelta

import pytest

from index_site.catalogue.models import Link, Release
from index_site.scans.recording import record_probe
from scoring.evidence import artifact, discovery, package, publisher, review, supply_chain
from scoring.evidence.endpoint import Challenge, Outcome, Probe
from scoring.evidence.record import How, Observer, Reason, Receipt
from scoring.evidence.surface import Handshake, Transport
from tests.support import dossiers as d
from tests.support.server_pages import html_of, links_in
from tests.support.site import make_server, stored

X = "\"'><evil onx=1>\u202e{{7*7}}"
LINK = f"javascript:{X}"


def definitions(text):
    schema = {"type": "object", "properties": {X: {"description": text}}}
    entry = d.catalogue({"name": X, "uri": X, "uriTemplate": X, "description": text})
    tool = d.tool(f"refund {X}", description=text, inputSchema=schema)
    return d.definitions(tool, instructions=text, prompts=entry, resources=entry, resource_templates=entry)


def spoilt(dossier, subject):
    look, staff = Observer(subject, d.NOW), Observer(subject, d.NOW, How.REVIEWED)
    match = d.advisory(id=X, package=X, version=X, aliases=(X,), summary=X, fixed_in=X)
    inner = d.advisory(package=X, in_dependency=True, path=(X,), malware=True)
    found = [
        supply_chain.Advisories((match, inner), undecided=(X,)),
        publisher.Listing(X, X, LINK, (publisher.ListedInput(X, "argument", secret=True),)),
        publisher.Attribution(X, "page", X),
    ]
    if dossier.ecosystem:
        found += [
            d.release(
                licence=X, repository=LINK, status="deprecated", status_message=X, install_scripts=(X,)
            ),
            package.Tree((package.Dependency(X, X, (X,), True, True),)),
            supply_chain.Provenance("invalid", X, False, X, X),
            supply_chain.Repository(LINK, moved_to=f"https://a.example/{X}"),
            artifact.SourceAnalysis((artifact.SourceObservation("secret", X, 1, X, X, X),), files_read=1),
            publisher.LookAlike(X),
        ]
    else:
        found += [
            Probe(Outcome.AUTH_REQUIRED, X, 401, (Challenge(X),), redirected_to=LINK),
            discovery.Tls(X),
            discovery.ResourceMetadata(X, "mismatch", (X,), (X,)),
            discovery.AuthorizationServer(X, X, "mismatch", (X,)),
            discovery.SecurityTxt((X,), policy=LINK, problems=(X,)),
            discovery.ServerCard({X: X}),
        ]
    receipt = Receipt(X, X, LINK, X, d.NOW, X, {X: X, "items": X})
    served = Observer(subject, d.NOW, How.SANDBOX if dossier.ecosystem else How.PUBLIC)
    return dossier.with_records(
        *(look.present(details, receipt=receipt) for details in found),
        served.present(definitions(X)),
        served.present(Handshake(X, Transport.SSE, {"name": X}, {X: {}})),
        served.could_not_check(package.Capture, Reason(X, X), details=package.Capture(stderr_tail=X)),
        Observer(subject, d.NOW, How.SUBMITTED).present(definitions(X)),
        look.present(publisher.Documentation(1, (publisher.Passage("catch_all", X, X),)), key=X),
        staff.present(review.Incident(X, X, LINK, d.NOW), key=X),
    )


@pytest.fixture
def server():
    fields = {"description": X, "deprecation": X, "website_url": LINK, "repository_url": LINK}
    server = make_server(X, publisher=X, slug="odd", registry_name=X, **fields)
    endpoint = stored(spoilt(d.hosted(), d.URL), identifier=d.URL + X, server=server, note=X)
    bundle = spoilt(d.package(), f"{d.PURL}@1.4.1")
    Release.objects.create(component=stored(bundle, server=server, version=X), version=X, digest=X)
    Link.objects.create(server=make_server(X, slug="other"), component=endpoint)
    for seconds, text in enumerate([X, f"{X} and other words"], 1):
        look = Observer(d.URL, d.NOW + timedelta(seconds=seconds))
        record_probe(
            endpoint, [look.present(Probe(Outcome.LISTED)), look.present(definitions(text))], look.at
        )
    return server


def test_every_page_keeps_it_as_text(client, server):
    ours = re.compile(r"/servers/(odd|other)/(history/(changes/\d+/)?)?(\?|$)|/(assessments|evidence)/\d+/$")
    pending, seen = ["/servers/odd/"], set()
    for path in pending:
        if path in seen or path.startswith("/servers/other/history"):
            continue
        seen.add(path)
        html = html_of(client, path)
        assert "<evil" not in html and "\u202e" not in html and 'href="javascript' not in html, path
        assert "&lt;evil onx=1&gt;&lt;U+202E&gt;{{7*7}}" in html, path
        pending += [link.partition("#")[0] for link in links_in(html) if ours.match(link)]
    for kind in ("/changes/", "/assessments/", "/evidence/", "/history/?", "/other/"):
        assert any(kind in path for path in seen), kind
