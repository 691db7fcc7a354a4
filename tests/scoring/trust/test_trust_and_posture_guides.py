"""The guides of both methods, and their SDK snippets applied to real servers."""

import asyncio
import re
import socket
import subprocess
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from typing import Any

import pytest
import uvicorn
from mcp.server.mcpserver import MCPServer

from scanner.probe import probe_endpoint
from scoring.editions import current_edition
from scoring.evidence.dossier import Cohort, Dossier
from scoring.findings import guides
from scoring.methods import assess, engine_of
from scoring.posture.rules import rules_of
from tests.support import sdk_servers
from tests.support.loopback import HOST, authority, egress_for

METHODS = ("posture", "trust")
SNIPPETS = {
    (finding_id, snippet.language): snippet.code
    for finding_id, guide in guides().items()
    for step in guide.steps
    for snippet in step.snippets
    if finding_id.startswith(METHODS) and snippet.label.endswith("SDK")
}
# A careless server. A snippet takes the place of the part that it rewrites.
TYPESCRIPT_PARTS = {
    "const server =": 'const server = new McpServer({ name: "notes", version: "" });',
    "server.registerTool(": """server.registerTool(
        "search_notes", { inputSchema: z.object({ query: z.any() }) }, findNotes);""",
    "const handler =": "const handler = sdk.createMcpHandler(buildServer);",
    "const guarded =": """const guarded = { fetch: (request) =>
        new URL(request.url).pathname === "/mcp"
        ? handler.fetch(request) : new Response(null, { status: 404 }) };""",
}
TYPESCRIPT_FRAME = """
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { toNodeHandler } from "@modelcontextprotocol/node";
import * as sdk from "@modelcontextprotocol/server";
import { z } from "zod";
const { McpServer } = sdk, findNotes = async () => [], verifier = {};
function buildServer() { %s\n%s\n return server; }
%s
%s
const identity = readFileSync(process.argv[1]);
createServer({ key: identity, cert: identity }, toNodeHandler(guarded))
  .listen({ fd: Number(process.argv[2]) }, () => console.log("ready"));
"""


@pytest.mark.parametrize("method", METHODS)
def test_every_finding_has_a_guide_and_every_guide_a_finding(method):
    assert {
        name
        for name, guide in guides().items()
        if method in guide.methods and name.startswith((method, "advisory"))
    } == engine_of(method).FINDING_IDS


@pytest.mark.parametrize("method", METHODS)
def test_the_methodology_shows_every_table(method):
    edition = current_edition(method)
    tables = engine_of(method).tables(edition)
    assert {name for section in edition.text.sections for name in section.show} == set(tables)
    assert all(
        table.rows and {len(row) for row in table.rows} == {len(table.columns)} for table in tables.values()
    )


def test_links_between_guides_lead_somewhere():
    steps = (
        step.text for name, guide in guides().items() if name.startswith(METHODS) for step in guide.steps
    )
    linked = {name for text in steps for name in re.findall(r"\(/guides/([^/]+)/\)", text)}
    assert linked and linked <= set(guides())


def test_a_documented_safeguard_has_nothing_to_paste_and_is_never_called_missing():
    checks = [
        check for category in rules_of(current_edition("posture")).categories for check in category.checks
    ]
    documented = [
        guides()[check.guide] for check in checks if check.reader in ("documentation", "approval_lifetime")
    ]
    assert documented
    assert not any(step.snippets for guide in documented for step in guide.steps)
    assert all(guide.title.startswith("We could not confirm") for guide in documented)


@pytest.fixture(scope="module")
def pem(tmp_path_factory):
    path = tmp_path_factory.mktemp("guides") / "identity.pem"
    authority().issue_cert(HOST).private_key_and_cert_chain_pem.write_to_path(path)
    return path


@asynccontextmanager
async def python_server(snippet, listener, pem):
    def search_notes(query: Any):
        return []

    names = {"mcp": MCPServer("notes"), "verifier": object(), "find_notes": search_notes}
    exec(snippet, names)
    if "@mcp.tool" not in snippet:
        names["mcp"].add_tool(search_notes)
    app = names.get("app") or names["mcp"].streamable_http_app()
    server = uvicorn.Server(
        uvicorn.Config(app, ssl_certfile=pem, log_config=None, timeout_graceful_shutdown=1)
    )
    serving = asyncio.create_task(server.serve([listener]))
    try:
        yield
    finally:
        server.should_exit = True
        await serving


@asynccontextmanager
async def typescript_server(snippet, listener, pem):
    parts = tuple(snippet if marker in snippet else usual for marker, usual in TYPESCRIPT_PARTS.items())
    command = ["node", "--input-type=module", "--eval", TYPESCRIPT_FRAME % parts, pem, str(listener.fileno())]
    folder = sdk_servers.installed("typescript-2")
    with subprocess.Popen(
        command, cwd=folder, pass_fds=[listener.fileno()], stdout=subprocess.PIPE
    ) as process:
        try:
            assert await asyncio.to_thread(process.stdout.readline) == b"ready\n"
            yield
        finally:
            process.kill()


async def scan(url, pair):
    now = datetime.now(UTC)
    dossier = Dossier(url, Cohort.HOSTED, tuple(await probe_endpoint(egress_for(pair), url, now)))
    return [assess(dossier, current_edition(method), now) for method in METHODS]


@pytest.fixture(scope="module")
def scan_with(pem):
    scans = {}

    async def run(language, snippet):
        if (language, snippet) not in scans:
            with socket.create_server((HOST, 0)) as listener:
                pair = f"{HOST}:{listener.getsockname()[1]}"
                code = snippet.replace("mcp.example.com", pair).replace("auth.example.com", f"{pair}/issuer")
                async with {"python": python_server, "typescript": typescript_server}[language](
                    code, listener, pem
                ):
                    scans[language, snippet] = await scan(f"https://{pair}/mcp", pair)
        return scans[language, snippet]

    return run


@pytest.mark.parametrize(("finding_id", "language"), SNIPPETS)
async def test_a_snippet_clears_its_finding(finding_id, language, scan_with):
    if finding_id == "trust.transport":
        with sdk_servers.hosted({"python": "python-2", "typescript": "typescript-1"}[language], "sse") as old:
            before = await scan(*old)
    else:
        before = await scan_with(language, "")
    after = await scan_with(language, SNIPPETS[finding_id, language])

    [finding] = [finding for card in before for finding in card.findings if finding.id == finding_id]
    concerned = finding.details.get("check") or finding.details["signal"]
    verdicts = {
        check.id: check.verdict for card in after for group in card.categories for check in group.checks
    }
    assert verdicts[concerned] == "pass"
    assert finding_id not in {finding.id for card in after for finding in card.findings}
