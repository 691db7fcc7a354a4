from datetime import UTC, datetime

import pytest

from scanner.mcp.stdio import read_stdio_server
from scanner.probe import probe_endpoint
from tests.support.loopback import egress_for
from tests.support.sdk_servers import hosted, launch, spawner


def assert_is_the_demo(handshake, definitions):
    assert handshake.server_info["name"] == "demo"
    assert definitions.complete
    assert definitions.instructions == "Add before you greet."
    assert [tool["name"] for tool in definitions.tools.entries] == ["add", "greet"]
    assert definitions.tools.entries[1]["description"] == "Greets\u2028someone."
    assert [prompt["name"] for prompt in definitions.prompts.entries] == ["review"]
    assert [resource["uri"] for resource in definitions.resources.entries] == ["demo://readme"]
    assert [entry["uriTemplate"] for entry in definitions.resource_templates.entries] == [
        "demo://notes/{name}"
    ]


@pytest.mark.parametrize(
    ("sdk", "transport", "revision"),
    [
        ("python-2", "stream", "2026-07-28"),
        ("python-2", "sse", "2025-11-25"),
        ("python-1.30", "stream", "2025-11-25"),
        ("python-1.30", "json", "2025-11-25"),
        ("python-1.9", "stream", "2025-03-26"),
        ("python-1.9", "sse", "2025-03-26"),
        ("typescript-2", "stream", "2026-07-28"),
        ("typescript-2", "modern-only", "2026-07-28"),
        ("typescript-1", "stream", "2025-11-25"),
        ("typescript-1", "json", "2025-11-25"),
        ("typescript-1", "sse", "2025-11-25"),
    ],
)
async def test_hosted(sdk, transport, revision):
    with hosted(sdk, transport) as server:
        records = await probe_endpoint(egress_for(server), server.url, datetime.now(UTC), discover=False)
    probe, handshake, definitions = (record.details for record in records)
    assert probe.outcome == "listed", probe.explanation
    assert handshake.revision == revision
    assert handshake.transport == ("sse" if transport == "sse" else "streamable-http")
    assert_is_the_demo(handshake, definitions)


@pytest.mark.parametrize(
    ("sdk", "revision"),
    [
        ("python-2", "2026-07-28"),
        ("python-1.30", "2025-11-25"),
        ("python-1.9", "2025-03-26"),
        ("typescript-2", "2026-07-28"),
        ("typescript-1", "2025-11-25"),
    ],
)
async def test_stdio(sdk, revision):
    surface = await read_stdio_server(spawner(*launch(sdk, "stdio")), seconds=90)
    assert surface.handshake.revision == revision
    assert_is_the_demo(surface.handshake, surface.definitions)


async def test_a_slow_start_does_not_hide_the_modern_revision(monkeypatch):
    monkeypatch.setattr("scanner.mcp.conversation._STDIO_DISCOVER_SECONDS", 0.001)
    spawn = spawner(*launch("typescript-2", "stdio"))
    surface = await read_stdio_server(spawn, seconds=120)
    assert (surface.handshake.revision, len(spawn.started)) == ("2026-07-28", 2)
