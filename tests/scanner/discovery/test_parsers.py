import csv
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scanner.discovery.oauth_documents import (
    parse_authorization_server,
    parse_resource_metadata,
    resource_binding,
)
from scanner.discovery.security_txt import parse_security_txt, security_txt_locations
from scanner.discovery.urls import parse_url
from scoring import bounded_json
from tests.support.needs import SHARED_DATA, needs_shared_data

NOW = datetime(2026, 12, 25, tzinfo=UTC)
HERE = "https://acme.example/.well-known/security.txt"
VALID = "Contact: mailto:a@acme.example\nExpires: 2027-01-01T00:00:00z\n"
CAPTURED = SHARED_DATA / "endpoints" / "well-known"


@pytest.mark.parametrize(
    ("resource", "binding"),
    [
        ("https://acme.example/mcp/v1", "exact"),
        ("HTTPS://ACME.example.:443/x/../%6Dcp/v1/", "exact"),
        ("https://acme.example", "prefix"),
        ("https://acme.example/mcp/", "prefix"),
        ("https://acme.example/mcp/v", "mismatch"),
        ("https://acme.example/MCP/v1", "mismatch"),
        ("https://acme.example/mcp%2Fv1", "mismatch"),
        ("https://acme.example/mcp/v1/deeper", "mismatch"),
        ("https://acme.example/mcp/v1#part", "mismatch"),
        ("https://acme.example/mcp/v1?tenant=2", "mismatch"),
        ("https://acme.example:8443/mcp/v1", "mismatch"),
        ("http://acme.example/mcp/v1", "mismatch"),
        ("https://acme.example@other.example/mcp/v1", "mismatch"),
        ("urn:acme", "mismatch"),
    ],
)
def test_resource_binding(resource, binding):
    assert resource_binding(resource, parse_url("https://acme.example/mcp/v1")) == binding


@given(st.text("htps:/[]@.%#?\\ aé\ud800" + "0"))
def test_a_parsed_url_has_an_origin_that_parses_to_itself(text):
    url = parse_url("https://" + text)
    assert url is None or parse_url(url.origin).origin == url.origin


def test_fields_of_the_wrong_type_are_ignored_and_plain_http_endpoints_named():
    document = {"issuer": "i", "token_endpoint": "http://i/t", "code_challenge_methods_supported": "S256"}
    server = parse_authorization_server(document | {"scopes_supported": [1, "a", "a"]}, "i")
    assert (server.pkce_methods, server.scopes, server.insecure_endpoints) == (
        (),
        ("a",),
        ("token_endpoint",),
    )


@pytest.mark.parametrize(
    "body",
    [
        VALID.encode("utf-8-sig"),
        VALID.encode("utf-16"),
        VALID.replace("\n", "\r\n").replace("Contact", "# Contact: tel:1\r\nCONTACT").encode(),
        f"{VALID}Canonical: https://other.example/\nCanonical: {HERE}\nUnknown: 1".encode(),
        f"Contact: tel:+123\n-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA256\n\n- {VALID}"
        "-----BEGIN PGP SIGNATURE-----\nContact: tel:+456".encode(),
    ],
)
def test_spellings_of_a_valid_security_txt(body):
    found = parse_security_txt(body, [HERE], NOW)
    assert (found.contacts, found.problems) == (("mailto:a@acme.example",), ())
    assert found.expires_at is None
    expiry = datetime(2027, 1, 1, tzinfo=UTC)
    assert parse_security_txt(body, [HERE], expiry).expires_at == expiry


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (VALID.replace("2027", "2026"), "has expired"),
        (VALID.replace("2027-01-01", "soon"), "not an RFC 3339"),
        (VALID + "Expires: 2028-01-01T00:00:00Z", "more than one"),
        (VALID.replace("mailto:a@acme.example", "javascript:alert(1)"), "no usable Contact"),
        (VALID.replace("mailto:", ""), "is not a mailto:"),
        (VALID + "Canonical: https://other.example/security.txt", "No Canonical"),
    ],
)
def test_problems_in_a_security_txt_are_named(text, problem):
    assert problem in " ".join(parse_security_txt(text.encode(), [HERE], NOW).problems)


@pytest.mark.parametrize(
    ("host", "asked"),
    [
        ("mcp.acme.co.uk", ["mcp.acme.co.uk", "acme.co.uk"]),
        ("acme.example", ["acme.example"]),
        ("someone.vercel.app", ["someone.vercel.app"]),
    ],
)
def test_security_txt_is_sought_on_the_host_then_its_registrable_domain(host, asked):
    locations = security_txt_locations(parse_url(f"https://{host}/mcp"), [])
    assert locations == [
        f"https://{name}{folder}/security.txt" for name in asked for folder in ("/.well-known", "")
    ]


RESOURCES = {  # endpoint path, binding, scopes
    "ahrefs": ("/mcp/mcp", "prefix", False),
    "apollo-io": ("/mcp", "exact", True),
    "klaviyo-mcp": ("/mcp", "prefix", False),
    "mailerlite": ("/mcp", "exact", False),
    "notion-mcp": ("/mcp", "prefix", False),
    "salesforce-api": ("/platform/mcp", "prefix", True),
    "semrush-mcp": ("/v1/mcp", "exact", True),
    "stripe-mcp": ("", "exact", False),
}
SERVERS = {  # issuer match, registration
    "ahrefs": ("exact", "dynamic"),
    "apollo-io": ("exact", "dynamic"),
    "figma": ("exact", "dynamic"),
    "gitlab": ("exact", "dynamic"),
    "klaviyo-mcp": ("exact", "dynamic"),
    "mailerlite": ("exact", "dynamic"),
    "notion-mcp": ("exact", "client_id_document"),
    "salesforce-api": ("mismatch", "preregistered"),
    "semrush-mcp": ("mismatch", "dynamic"),
    "zapier-mcp": ("exact", "dynamic"),
}
SECURITY_FILES = {  # contacts, signed, problems
    "figma": (1, False, ("It has expired.",)),
    "gitlab": (2, True, ()),
    "mailchimp": (1, False, ("It has no Expires field.",)),
    "notion": (1, False, ()),
    "stripe": (1, False, ()),
}


@needs_shared_data
def test_every_captured_document_parses_to_the_right_answer():
    rows = csv.DictReader((CAPTURED / "index.tsv").read_text().splitlines(), delimiter="\t")
    served_at = {row["file"]: row["served_at"] for row in rows}
    assert len(served_at) == len(RESOURCES) + len(SERVERS) + len(SECURITY_FILES)

    def captured(name):
        return (CAPTURED / name).read_bytes(), parse_url(served_at[name]).origin

    advertised = {}
    for name, (path, binding, has_scopes) in RESOURCES.items():
        body, origin = captured(f"{name}-oauth-protected-resource.json")
        found = parse_resource_metadata(bounded_json.parse(body), parse_url(origin + path))
        assert (found.binding, bool(found.scopes)) == (binding, has_scopes), name
        [advertised[name]] = found.authorization_servers
    for name, expected in SERVERS.items():
        body, origin = captured(f"{name}-oauth-authorization-server.json")
        found = parse_authorization_server(bounded_json.parse(body), advertised.get(name, origin))
        assert (found.issuer_match, found.registration) == expected, name
        assert "S256" in found.pkce_methods
    for name, expected in SECURITY_FILES.items():
        file = f"{name}-security.txt"
        found = parse_security_txt(captured(file)[0], [served_at[file]], NOW)
        assert (len(found.contacts), found.signed, found.problems) == expected, name
