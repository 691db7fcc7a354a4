import pytest
from hypothesis import given
from hypothesis import strategies as st

from scanner.registry.bridges import connection_model
from scanner.registry.entries import Malformed, Status, current_entry, parse_row
from scanner.registry.offers import attribution_by_address, offers_of, publisher_of
from scanner.sandbox.launch import check_recipe
from scoring.evidence.package import Recipe
from scoring.evidence.publisher import ListedInput
from tests.support.registry_stand_in import OFFICIAL, package, row


def entry(*arguments, **fields):
    return parse_row(row(*arguments, **fields), "here")


def offer(listed):
    (only,), _ = offers_of(entry(packages=[listed]))
    return only


@pytest.mark.parametrize(
    "item",
    [None, [], {}, {"server": 3}, row("no-namespace"), row("a/b/c"), row("a/b\n"), row("a/" + "b" * 200)]
    + [row(version=version) for version in ("", " ", 1, None, "1" * 256)]
    + [row(official={"status": "frozen"})],
)
def test_a_malformed_row_is_reported_with_its_place(item):
    found = parse_row(item, "line 7")
    assert isinstance(found, Malformed)
    assert str(found).startswith("line 7")


def test_the_shapes_of_2025_read_as_todays():
    secret = [{"name": "TOKEN", "is_secret": True}]
    oldest = {
        "name": "com.example/notes",
        "status": "deprecated",
        "version_detail": {"version": "1.0.0", "release_date": "2025-05-16T19:00:00Z", "is_latest": True},
        "packages": [{"registry_name": "npm", "name": "notes-mcp", "environment_variables": secret}],
    }
    snake = {
        "name": "com.example/notes",
        "version": "1.0.0",
        "status": "deprecated",
        "_meta": {OFFICIAL: {"published_at": "2025-05-16T19:00:00Z", "is_latest": True}},
        "packages": [{"registry_type": "npm", "identifier": "notes-mcp", "environment_variables": secret}],
    }
    found = parse_row(oldest, "")
    assert found == parse_row(snake, "")
    assert (found.status, found.is_latest, found.published_at.month) == (Status.DEPRECATED, True, 5)
    assert offers_of(found)[0][0].inputs == (ListedInput("TOKEN", "environment", secret=True),)


def test_a_publisher_cannot_write_the_registrys_own_fields():
    found = entry(status="active", _meta={OFFICIAL: {"status": "active"}}, official={"status": "deleted"})
    assert found.status is Status.DELETED


def test_one_bad_part_loses_only_itself():
    remotes = [7, "https://u:hunter2@example.com/mcp", "ftp://example.com", "https://Example.com:443/mcp"]
    packages = [{"registryType": "npm"}, package("--help"), package("fine", "cargo", version="^1")]
    offers, others = offers_of(entry(remotes=remotes, packages=packages))
    assert [item.identifier for item in offers] == ["https://example.com/mcp", "pkg:cargo/fine"]
    assert [item.code for item in others] == ["malformed"] * 5
    assert "hunter2" not in repr(others)


@pytest.mark.parametrize(
    "url",
    ["https://{tenant}.example.com", "https://example.com/%7Bkey%7D", "https://example.com/<id>", "{url}"],
)
def test_a_template_is_no_endpoint(url):
    offers, (other,) = offers_of(entry(remotes=[url]))
    assert (offers, other.code, other.what) == ([], "templated", url)


def test_a_packages_own_address_is_no_endpoint_and_stdio_is_preferred():
    served = package(
        transport={"type": "sse", "url": "https://example.com/sse"}, packageArguments=[{"value": "x"}]
    )
    offers, others = offers_of(entry(packages=[served, package(packageArguments=[{"value": "stdio"}])]))
    assert [(item.identifier, item.recipe.arguments) for item in offers] == [
        ("pkg:npm/notes-mcp", ("stdio",))
    ]
    assert [item.code for item in others] == ["local"]
    assert offer(served).recipe == Recipe()


@pytest.mark.parametrize(
    ("listed", "image", "tag"),
    [
        (package("acme/notes:1.2", "oci"), "docker.io/acme/notes", "1.2"),
        (
            package("acme/notes", "docker", version="3", registryBaseUrl="https://ghcr.io"),
            "ghcr.io/acme/notes",
            "3",
        ),
        (package("acme/notes:latest", "oci", version="3"), "docker.io/acme/notes", ""),
    ],
)
def test_an_images_tag_is_no_part_of_its_identity(listed, image, tag):
    found = offer(listed)
    assert found.identifier.replace("%2F", "/").endswith(image)
    assert found.version == tag


def test_a_recipe_has_placeholders_for_what_is_needed_and_no_secret():
    listed = package(
        packageArguments=[
            {"type": "positional", "value": "serve"},
            {"type": "named", "name": "--port", "format": "number"},
            {"type": "named", "name": "--root", "isRequired": True, "format": "filepath"},
            {"type": "named", "name": "quiet", "isRequired": True, "format": "boolean"},
            {"value": "{db}/{key}", "variables": {"db": {"default": "{db}"}, "key": {"isSecret": True}}},
        ],
        environmentVariables=[
            {"name": "TOKEN", "isSecret": True, "isRequired": True, "default": "leaked"},
            {"name": "BASE_URL", "isRequired": True},
            {"name": "MODE", "isRequired": True, "choices": ["read", "write"]},
            {"name": "DEBUG"},
            {"name": "PATH", "isRequired": True},
            {"name": "NOT VALID", "isRequired": True},
        ],
    )
    assert offer(listed).recipe == Recipe(
        ("serve", "--root", "/tmp", "--quiet", "placeholder/placeholder-not-a-secret"),
        {"TOKEN": "placeholder-not-a-secret", "BASE_URL": "https://placeholder.invalid", "MODE": "read"},
    )


def test_a_secret_handed_to_docker_by_name_is_not_a_secret_in_an_argument():
    passed = {"type": "named", "name": "-e", "value": "TOKEN={t}", "variables": {"t": {"isSecret": True}}}
    found = offer(package("acme/notes", "oci", runtimeArguments=[passed]))
    assert found.inputs == (ListedInput("TOKEN", "environment", secret=True),)


_KEYS = [
    "name",
    "value",
    "default",
    "choices",
    "variables",
    "url",
    "type",
    "isRequired",
    "headers",
    "version",
]
_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text("a{}/:@. ", max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(_KEYS), inner, max_size=4),
    max_leaves=10,
)


@given(_JSON, _JSON)
def test_no_field_can_spoil_its_entry(one, other):
    item = row(title=one, repository=other, websiteUrl=one, official={"publishedAt": other})
    parts = [one, package(packageArguments=[one], environmentVariables=[other], version=one, transport=other)]
    item["server"] |= {"remotes": [other], "packages": parts}
    (found,), _ = offers_of(parse_row(item, ""))
    check_recipe(found.recipe)
    assert found.identifier == "pkg:npm/notes-mcp"


@pytest.mark.parametrize(
    ("history", "expected"),
    [
        ("1.0.0* 2.0.0* 1.0.1", "2.0.0"),
        ("1.9.0 1.10.0 1.9.1", "1.10.0"),
        ("1.0.0 1.0.0-rc.1", "1.0.0"),
        ("2.0.0 {{VERSION}}", "{{VERSION}}"),
        ("1.0.0 1.1.0 2.0.0*-", "1.1.0"),
        ("1.0.0- 2.0.0*-", "2.0.0"),
    ],
)
def test_the_current_version(history, expected):
    """In order of publication: * is flagged latest, and - is deleted."""
    versions = [
        entry(
            version=word.rstrip("*-"),
            day=day,
            official={"isLatest": "*" in word, "status": "deleted" if word.endswith("-") else "active"},
        )
        for day, word in enumerate(history.split(), 1)
    ]
    assert current_entry(versions).version == current_entry(versions[::-1]).version == expected


@pytest.mark.parametrize(
    ("listed", "is_theirs"),
    [
        (package("https://github.com/acme/notes/releases/download/1/a.mcpb", "mcpb"), True),
        (package("https://github.com/acme-bank/notes/a.mcpb", "mcpb"), False),
        (package("https://github.com/acme/../bank/a.mcpb", "mcpb"), False),
        (package("https://bank.example/github.com/acme/a.mcpb", "mcpb"), False),
        (package("ghcr.io/acme/notes:1", "oci"), True),
        (package("docker.io/acme/notes:1", "oci"), False),
        (package("@acme/notes"), False),
    ],
)
def test_only_an_address_in_the_namespaces_own_account_attributes_a_package(listed, is_theirs):
    assert (attribution_by_address("io.github.Acme/notes", offer(listed)) is not None) == is_theirs


def test_a_namespace_stands_for_its_account_or_domain():
    names = ["io.github.Acme/a", "com.example.eu/a", "uk.co/a"]
    assert list(map(publisher_of, names)) == ["github.com/acme", "eu.example.com", "uk.co"]


@pytest.mark.parametrize(
    ("description", "is_bridge"),
    [
        ("Aggregates multiple MCP servers behind one address.", True),
        ("A logging proxy in front of any MCP server.", True),
        ("A stdio-to-HTTP bridge for reaching remote MCP servers.", True),
        ("MCP bridge for a 3D editor.", False),
        ("An MCP gateway for your CRM, with 20 tools.", False),
        ("MCP server for renting a proxy.", False),
        ("Scans other MCP servers for risks.", False),
    ],
)
def test_a_bridge_must_say_that_it_relays_other_servers(description, is_bridge):
    assert bool(connection_model(description)) == is_bridge
