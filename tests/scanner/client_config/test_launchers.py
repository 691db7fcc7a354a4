"""What only starts a server is never taken for it."""

import json
import shlex

import pytest

from scanner.client_config import read_configuration, redact_text
from scanner.client_config.entries import read_entry


def entry(line):
    command, *arguments = shlex.split(line)
    return read_entry("a", {"command": command, "args": arguments})


@pytest.mark.parametrize(
    ("line", "still_checked"),
    [
        ("npx -y cross-env A=b node x.js", []),
        ("npx -y pnpm dlx crm", []),
        ("uvx uv run x.py", []),
        ("docker run -i alpine/socat STDIO TCP:host.docker.internal:8811", []),
        ("docker run -i ghcr.io/astral-sh/uv:latest uv run x.py", []),
        ("npx -y logger --quiet -- npx -y crm", ["pkg:npm/logger"]),
        ("uvx logger uvx crm", ["pkg:pypi/logger"]),
        ("docker run -i --entrypoint npx a/base -y crm", ["pkg:oci/base?repository_url=docker.io/a/base"]),
        ("npx -p typescript -p kit crm-bin", ["pkg:npm/typescript", "pkg:npm/kit"]),
    ],
)
def test_the_server_stays_unresolved(line, still_checked):
    found = entry(line)
    assert (found.server, bool(found.unresolved)) == (None, True)
    assert [subject.id for subject in found.subjects] == still_checked


@pytest.mark.parametrize(
    ("line", "server"),
    [
        ("npx -y crm --allow npx --verbose", "pkg:npm/crm"),
        ("npx -y crm /home/dev/npx", "pkg:npm/crm"),
        ("npx -p node@22 -p crm crm-bin", "pkg:npm/crm"),
        ("npx -p typescript -p crm crm", "pkg:npm/crm"),
        ("op run --env-file .env -- npx -y crm@1.0.0", "pkg:npm/crm@1.0.0"),
        ("mise x node@22 -- npx -y crm", "pkg:npm/crm"),
        ("dotnet tool exec Acme.Crm@1.0.0 --yes", "pkg:nuget/acme.crm@1.0.0"),
        ("npx mcp-remote --header ${AUTH} https://a.example/mcp", "https://a.example/mcp"),
    ],
)
def test_the_server_is_found(line, server):
    assert entry(line).server.id == server


def test_what_with_adds_is_said_to_be_unchecked():
    assert entry("uvx --with extra crm").notes == ("The packages that --with adds were not checked.",)
    assert entry("uvx crm").notes == ()


def test_a_bearer_token_in_an_argument_of_its_own_is_a_secret():
    def text(token):
        arguments = ["mcp-proxy", "--headers", "Authorization", f"Bearer {token}", "https://a.example/mcp"]
        servers = {"a": {"command": "uvx", "args": arguments}}
        return json.dumps({"customizations": {"vscode": {"mcp": {"servers": servers}}}})

    assert read_configuration(text("canary1")).entries[0].secrets == ("args[3]",)
    assert "canary1" not in redact_text(text("canary1"))
    assert read_configuration(text("${TOKEN}")).entries[0].secrets == ()
