"""Light stand-ins for hosted MCP servers. Hundreds fit in one process.

    with fleet([StandIn([tool("search")]), StandIn(oauth=True), StandIn(hang=True)]) as servers:
        await probe_endpoint(egress_for(*servers), servers[0].url, now)

A stand-in's fields may be changed while it runs.
"""

import asyncio
import json
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any

from tests.support.loopback import Response, Site, serve
from tests.support.needs import SHARED_DATA

MODERN = "2026-07-28"
LEGACY = "2025-11-25"
EVENT_STREAM = {"Content-Type": "text/event-stream"}


def tool(name, description="Does one thing.", **fields):
    return {"name": name, "description": description, "inputSchema": {"type": "object"}, **fields}


def shared_tool_lists():
    """The real lists, by file name. Mark the test `needs_shared_data`."""
    documents = {
        path.stem: json.loads(path.read_bytes()) for path in sorted(SHARED_DATA.glob("tools/*.json"))
    }
    return {
        name: listed["tools"] if isinstance(listed, dict) else listed for name, listed in documents.items()
    }


def result(message, fields):
    return {"jsonrpc": "2.0", "id": message["id"], "result": fields}


def error(message, code, text="Refused", **fields):
    return {"jsonrpc": "2.0", "id": message.get("id"), "error": {"code": code, "message": text, **fields}}


def event(message):
    return f"event: message\r\ndata: {json.dumps(message, ensure_ascii=False)}\r\n\r\n".encode()


@dataclass
class StandIn:
    """`overrides` maps a method to `f(message, request)`, giving a Response, a message, or None to go on."""

    tools: list = field(default_factory=list)
    prompts: list | None = None
    resources: list | None = None
    resource_templates: list | None = None
    name: str = "stand-in"
    instructions: str | None = None
    revision: str = LEGACY
    event_stream: bool = False
    page_size: int | None = None
    session_id: str | None = None
    oauth: bool = False
    token: str | None = None  # the bearer token that passes the OAuth wall
    latency: float = 0
    hang: bool = False
    headers: dict = field(default_factory=dict)
    documents: dict = field(default_factory=dict)  # other paths, to their Responses
    overrides: dict = field(default_factory=dict)
    path: str = "/mcp"
    site: Site | None = None
    messages: Any = field(default_factory=list)

    @property
    def url(self):
        return self.site.url + self.path

    @property
    def pair(self):
        return self.site.pair

    @property
    def methods(self):
        return [message.get("method") for message in self.messages]

    async def __call__(self, request):
        if self.hang:
            await asyncio.Event().wait()
        if self.latency:
            await asyncio.sleep(self.latency)
        if request.path != self.path:
            document = self.documents.get(request.path) or self._oauth_document(request.path)
            return document(request) if callable(document) else document
        if self.oauth and not (self.token and request.headers.get("authorization") == f"Bearer {self.token}"):
            metadata = f"{self.site.url}/.well-known/oauth-protected-resource{self.path}"
            challenge = {"WWW-Authenticate": f'Bearer resource_metadata="{metadata}"', **self.headers}
            return Response(json={"error": "invalid_token"}, status=401, headers=challenge)
        if request.method != "POST":
            return Response(status=200 if request.method == "DELETE" else 405, headers=self.headers)
        return self._respond(request.json(), request)

    def _respond(self, message, request):
        self.messages.append(message)
        override = self.overrides.get(message.get("method"))
        answer = (override and override(message, request)) or self.answer(message)
        if isinstance(answer, Response):
            return answer
        if answer is None:
            return Response(status=202)
        headers = {**self.headers, **({"Mcp-Session-Id": self.session_id} if self.session_id else {})}
        if self.event_stream:
            return Response(event(answer), headers={**headers, **EVENT_STREAM})
        return Response(json=answer, headers=headers)

    def answer(self, message):
        method = message.get("method")
        if "id" not in message or method is None:
            return None
        modern = self.revision == MODERN
        caching = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"} if modern else {}
        lists = {
            "tools/list": ("tools", self.tools),
            "prompts/list": ("prompts", self.prompts),
            "resources/list": ("resources", self.resources),
            "resources/templates/list": ("resourceTemplates", self.resource_templates),
        }
        if method == ("server/discover" if modern else "initialize"):
            return result(message, {**self._greeting(), **caching})
        key, entries = lists.get(method, (None, None))
        if entries is None:
            return error(message, -32601, "Method not found")
        start = int((message.get("params") or {}).get("cursor") or 0)
        end = start + (self.page_size or len(entries))
        more = {"nextCursor": str(end)} if end < len(entries) else {}
        return result(message, {key: entries[start:end], **more, **caching})

    def _greeting(self):
        offered = [name for name in ("tools", "prompts", "resources") if getattr(self, name) is not None]
        greeting = {"capabilities": {name: {} for name in offered}, "instructions": self.instructions}
        info = {"name": self.name, "version": "1.0.0"}
        if self.revision == MODERN:
            meta = {"io.modelcontextprotocol/serverInfo": info}
            return {**greeting, "supportedVersions": [MODERN], "_meta": meta}
        return {**greeting, "protocolVersion": self.revision, "serverInfo": info}

    def _oauth_document(self, path):
        if not self.oauth:
            return None
        origin = self.site.url
        documents = {
            f"/.well-known/oauth-protected-resource{self.path}": {
                "resource": self.url,
                "authorization_servers": [origin],
                "scopes_supported": ["read", "write"],
            },
            "/.well-known/oauth-authorization-server": {
                "issuer": origin,
                "authorization_endpoint": f"{origin}/authorize",
                "token_endpoint": f"{origin}/token",
                "response_types_supported": ["code"],
                "code_challenge_methods_supported": ["S256"],
            },
        }
        return Response(json=documents[path]) if path in documents else None


@contextmanager
def fleet(stand_ins, *, tls=True, **options):
    """Each stand-in gets a port, and so an origin, of its own. `options` go to `serve`."""
    stand_ins = list(stand_ins)
    with ExitStack() as running:
        for stand_in in stand_ins:
            stand_in.site = running.enter_context(serve(stand_in, tls=tls, **options))
        yield stand_ins
