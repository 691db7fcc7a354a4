import json
import tomllib
from pathlib import Path

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scanner.client_config import ConfigError, NotAConfiguration, read_configuration

SAMPLES = Path(__file__).parent / "samples"
REFERENCE = "pkg:npm/%40modelcontextprotocol/server-"
EXPECTED = {
    "claude_desktop.json": {
        "files": [f"{REFERENCE}filesystem@2025.3.28"],
        "fetch": ["pkg:pypi/mcp-server-fetch"],
        "crm": ["pkg:npm/mcp-remote@0.1.15", "https://mcp.crm.example/mcp"],
    },
    "claude_code.json": {
        "wiki": ["https://mcp.wiki.example/mcp"],
        "db (/home/dev/shop)": [f"{REFERENCE}postgres"],
    },
    "cursor.json": {
        "hub": ["https://hub.example/api/s/REDACTED/mcp"],
        "browser": ["pkg:npm/%40playwright/mcp"],
        "mine": [],
    },
    "vscode.jsonc": {
        "code": ["pkg:oci/code-mcp@1.4?repository_url=ghcr.io/acme/code-mcp"],
        "docs": ["https://mcp.docs.example/mcp"],
        "socket": [],
    },
    "codex.toml": {
        "git": ["pkg:pypi/mcp-server-git@2025.1.14"],
        "slack": [f"{REFERENCE}slack"],
        "design tool": ["https://mcp.design.example/mcp"],
    },
    "gemini.json": {
        "memory": [f"{REFERENCE}memory"],
        "search": ["http://search.example/mcp"],
        "legacy": ["https://legacy.example/sse"],
    },
    "windsurf.json": {
        "tickets": ["https://mcp.tickets.example/mcp"],
        "time": ["pkg:pypi/mcp-server-time"],
        "launched": [],
    },
    "zed.jsonc": {"old": [f"{REFERENCE}memory"], "new": [f"{REFERENCE}memory"], "extension": []},
    "opencode.json": {"everything": [f"{REFERENCE}everything"], "remote": ["https://mcp.remote.example/mcp"]},
}


def subjects(configuration):
    return {entry.key: [subject.id for subject in entry.subjects] for entry in configuration.entries}


def entry(**settings):
    return read_configuration(json.dumps({"mcpServers": {"crm": settings}})).entries[0]


def sample(name):
    return (SAMPLES / name).read_text("utf-8")


@pytest.mark.parametrize("name", EXPECTED)
def test_each_clients_file_resolves_and_keeps_no_secret(name):
    configuration = read_configuration(sample(name))
    assert subjects(configuration) == EXPECTED[name]
    assert b"canary" not in msgspec.json.encode(configuration)
    assert sum(len(entry.secrets) for entry in configuration.entries) == sample(name).count("canary")


@pytest.mark.parametrize("name", ["claude_desktop.json", "vscode.jsonc", "codex.toml"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_a_file_saved_on_windows_reads_the_same(name, encoding):
    saved = sample(name).replace("\n", "\r\n").encode(encoding)
    assert read_configuration(saved) == read_configuration(sample(name))


@pytest.mark.parametrize(
    "text",
    [
        '"mcpServers": {"a": {"command": "uvx", "args": ["crm"]}},',
        '"a": {"command": "uvx", "args": ["crm"]}',
        "[mcp_servers.a]\ncommand =\u00a0'uvx crm'",
        '```json\n{"mcpServers": {"a": {"command": "uvx crm"}}}\n```\n',
        '{\u00a0"mcp": {"servers": {"a": {"command": "uvx", "args": "crm"}}}}',
        '{"mcp.servers": {"a": {"command": "uvx", "args": ["crm", "//x", "/*"], /* b */ }}}',
    ],
)
def test_fragments_and_older_places(text):
    assert subjects(read_configuration(text)) == {"a": ["pkg:pypi/crm"]}


IMAGE = "?repository_url=docker.io/acme/crm"


@pytest.mark.parametrize(
    ("line", "expected", "pinned"),
    [
        ("npx -y @acme/crm@1.2.0", "pkg:npm/%40acme/crm@1.2.0", True),
        ("/usr/bin/npx --yes crm@^1.2.0", "pkg:npm/crm", False),
        ("npx crm@1.2", "pkg:npm/crm", False),
        ("npx.cmd crm@next --registry x", "pkg:npm/crm", False),
        ("npx -p @acme/kit@2.0.0-rc.1 crm-bin", "pkg:npm/%40acme/kit@2.0.0-rc.1", True),
        ("npx crm@npm:other@1.0.0", "pkg:npm/other@1.0.0", True),
        ("pnpm --silent dlx crm@1.0.0", "pkg:npm/crm@1.0.0", True),
        ("yarn dlx -q crm", "pkg:npm/crm", False),
        ("pnpx crm", "pkg:npm/crm", False),
        ("bun x --bun crm", "pkg:npm/crm", False),
        ("npm exec --yes -- crm@1.0.0", "pkg:npm/crm@1.0.0", True),
        ("uvx Acme_CRM==1.2", "pkg:pypi/acme-crm@1.2", True),
        ("uvx crm@1.2", "pkg:pypi/crm@1.2", True),
        ("uvx crm@latest", "pkg:pypi/crm", False),
        ("uvx 'crm>=1,<2'", "pkg:pypi/crm", False),
        ("uvx crm==1.*", "pkg:pypi/crm", False),
        ("uvx --with extra --python 3.12 --from 'crm[x]==2' bin", "pkg:pypi/crm@2", True),
        ("uv tool run crm", "pkg:pypi/crm", False),
        ("pipx run --spec crm==3 bin", "pkg:pypi/crm@3", True),
        ("dnx Acme.Crm@1.0.0 --yes", "pkg:nuget/acme.crm@1.0.0", True),
        ("docker run -i --rm -e KEY -v a:b acme/crm:1 --port 1", f"pkg:oci/crm@1{IMAGE}", False),
        ("podman run -it -eA=b --net=host --new-option x acme/crm", f"pkg:oci/crm{IMAGE}", False),
        (f"docker run -ie K acme/crm:1@sha256:{'a1' * 32}", f"pkg:oci/crm@sha256:{'a1' * 32}{IMAGE}", True),
        ("cmd /d /c npx crm", "pkg:npm/crm", False),
        ('cmd.exe /C "set A=b && npx crm"', "pkg:npm/crm", False),
        ("wsl -e env -u X A=b sh -c 'exec npx crm 2>&1'", "pkg:npm/crm", False),
        ('powershell -NoProfile -Command "npx crm"', "pkg:npm/crm", False),
        ("npx crm --root /opt/tools/npx", "pkg:npm/crm", False),
    ],
)
def test_wrappers(line, expected, pinned):
    (subject,) = entry(command=line).subjects
    assert (subject.id, subject.pinned) == (expected, pinned)


@pytest.mark.parametrize(
    ("line", "why"),
    [
        ("npx github:acme/crm", "Git repository"),
        ("npx acme/crm", "Git repository"),
        ("uvx --from git+https://code.example/crm crm", "Git repository"),
        ("uvx --from . crm", "on your machine"),
        ("npx @smithery/cli run crm", "launcher"),
        ("docker mcp gateway run", "launcher"),
        ("npx tsx server.ts", "launcher"),
        ("uv --directory x run crm", "on your machine"),
        ("python -m crm", "on your machine"),
        ("sh -c 'curl x | npx crm'", "pipe"),
        ("sh -c 'npx crm $(cat key)'", "substitution"),
        ("sh -c 'steal; npx crm'", "several commands"),
        ("npx --token hunter2 crm", "option that we do not know"),
        ("npx ${PACKAGE}", "variable"),
        ("env " * 20 + "npx crm", "too many times"),
    ],
)
def test_what_cannot_be_named_has_no_subject(line, why):
    found = entry(command=line)
    assert found.subjects == ()
    assert why in found.unresolved


def test_a_bridge_and_what_it_relays_are_two_subjects():
    found = entry(
        command="npx mcp-remote http://crm.example/mcp --allow-http --ignore-tool 'del*' --header A:b"
    )
    assert [(item.id, item.role) for item in found.subjects] == [
        ("pkg:npm/mcp-remote", "bridge"),
        ("http://crm.example/mcp", "server"),
    ]
    assert found.plain_http
    assert [found.exposes(name) for name in ("delete", "undelete")] == [False, True]
    inner = entry(command="npx", args=["supergateway", "--stdio", "uvx crm==1"])
    assert inner.server.id == "pkg:pypi/crm@1"


@pytest.mark.parametrize(
    "settings",
    [
        {"command": "npx --registry https://npm.corp.example crm"},
        {"command": "uvx crm", "env": {"UV_INDEX_URL": "https://py.corp.example"}},
    ],
)
def test_another_registrys_package_is_not_taken_for_the_public_one(settings):
    assert "registry of your choosing" in entry(**settings).server.withheld


def test_off_switches_and_tool_filters():
    assert entry(url="https://a.example", disabled=True).disabled
    assert [item.disabled for item in read_configuration(sample("gemini.json")).entries] == [
        False,
        False,
        True,
    ]
    found = entry(url="https://a.example", includeTools=["a", "b", "*"], excludeTools=["b"])
    assert [found.exposes(name) for name in "abc"] == [True, False, False]


@pytest.mark.parametrize(
    ("text", "kind", "problem"),
    [
        ("", NotAConfiguration, "empty"),
        ("mcpServers:\n  a:\n    command: npx", NotAConfiguration, "neither JSON nor TOML"),
        ('{"name": "app", "repository": {"type": "git", "url": "x"}}', NotAConfiguration, "no list"),
        ('{"openapi": "3", "servers": [{"url": "https://a.example"}]}', NotAConfiguration, "no list"),
        ('{"mcpServers": []}', ConfigError, "must map"),
        (
            '{"mcpServers": {\n // a\n "a": {"command": "C:\\Users"}}}',
            ConfigError,
            "line 3, column 22; write",
        ),
        ("[mcp_servers.a]\ncommand = canary", ConfigError, "line 2"),
        ("[mcp_servers.a]\n" + "a." * 50_000 + "a = 1", ConfigError, "too deeply"),
        ("[mcp_servers.a]\na = " + "[" * 5000, ConfigError, "too deeply"),
    ],
    ids=range(9),
)
def test_an_unknown_or_broken_file_is_an_error(text, kind, problem):
    with pytest.raises(ConfigError, match=problem) as caught:
        read_configuration(text)
    assert type(caught.value) is kind
    assert "canary" not in str(caught.value)


def test_toml_and_json_agree():
    as_json = json.dumps(tomllib.loads(sample("codex.toml")))
    assert subjects(read_configuration(as_json)) == EXPECTED["codex.toml"]


_PIECES = "npx|uvx|docker|run|cmd|/c|sh|-c|env|-S|wsl|dnx|mcp-remote|--stdio|--|-p|--from|| |'|@|a@|crm|&&"
_WORDS = st.sampled_from([*_PIECES.split("|"), "http://[", "https://a:b/", "A=b", "exec"])
_ODD = st.recursive(
    _WORDS | st.sampled_from([None, True, 1.5]) | st.lists(_WORDS, max_size=5).map(" ".join),
    lambda inner: (
        st.lists(inner, max_size=5)
        | st.dictionaries(
            st.sampled_from(["command", "args", "url", "env", "path", "type", "includeTools"]), inner
        )
    ),
    max_leaves=10,
)


@given(_ODD | st.fixed_dictionaries({"command": _WORDS, "args": st.lists(_WORDS, max_size=5)}))
def test_one_odd_entry_spoils_no_other(odd):
    found = read_configuration(json.dumps({"mcpServers": {"odd": odd, "good": {"command": "uvx crm"}}}))
    assert subjects(found)["good"] == ["pkg:pypi/crm"]
    assert found.entries[0].server or found.entries[0].unresolved
