"""JSON-RPC messages, out and in. Nothing that is sent is built anywhere else."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

from scanner.mcp.errors import METHOD_NOT_FOUND, Oversized
from scanner.mcp.redaction import Redactor
from scoring import bounded_json, limits
from scoring.canonical import JsonObject

MODERN_REVISIONS = ("2026-07-28",)
LEGACY_REVISIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")

DISCOVER = "server/discover"
INITIALIZE = "initialize"
INITIALIZED = "notifications/initialized"
ALLOWED_METHODS = frozenset(
    {
        DISCOVER,
        INITIALIZE,
        INITIALIZED,
        "tools/list",
        "prompts/list",
        "resources/list",
        "resources/templates/list",
    }
)
_MOST_SERVER_REQUESTS = 16
_TEXT_BYTES_A_NODE = 64


@dataclass(frozen=True)
class Call:
    """A request or, with no id, a notification. `revision` is empty until one is agreed."""

    method: str
    id: int | None = None
    params: JsonObject | None = None
    revision: str = ""

    def __post_init__(self) -> None:
        if self.method not in ALLOWED_METHODS:
            raise ValueError(f"The scanner only looks; it never sends {self.method}.")

    def encode(self) -> bytes:
        fields = {"jsonrpc": "2.0", "id": self.id, "method": self.method, "params": self.params}
        return json.dumps({name: value for name, value in fields.items() if value is not None}).encode()


@dataclass(frozen=True)
class Answer:
    message: JsonObject
    raw: bytes
    status: int | None = None


class Inbox:
    """Sorts what the server sends in one session, and bounds how much of it is parsed."""

    def __init__(self, redactor: Redactor | None = None) -> None:
        self.redactor = redactor or Redactor()
        self.changed: set[str] = set()
        self.skipped = 0
        self.discovered_late = False
        self._owed: list[bytes] = []
        self._requests_left = _MOST_SERVER_REQUESTS
        self._nodes_left = limits.JSON_NODES

    def answer_in(self, raw: bytes, call: Call | None, *, any_error: bool = False) -> JsonObject | None:
        """With `any_error`, an error is ours whatever its id: it came in reply to our POST."""
        found = None
        for message in self._messages(raw):
            if "method" in message and "result" not in message and "error" not in message:
                self._note(message)
            elif call and found is None and _answers(message, call, any_error):
                found = message
            elif isinstance(result := message.get("result"), dict):
                supported = result.get("supportedVersions")
                self.discovered_late |= isinstance(supported, list) and MODERN_REVISIONS[0] in supported
        return found

    def owed_replies(self) -> Iterator[bytes]:
        while self._owed:
            yield self._owed.pop(0)

    def _messages(self, raw: bytes) -> list[JsonObject]:
        # Parsed JSON can take fifty times its size, so the whole session shares one allowance of nodes.
        nodes = _weight_in_nodes(raw)
        if nodes > self._nodes_left:
            raise Oversized(
                f"The replies hold more JSON than one session reads ({limits.JSON_NODES:,} nodes).",
                code="too_many_nodes",
            )
        self._nodes_left -= nodes
        try:
            parsed = bounded_json.parse(raw)
        except bounded_json.JsonError:
            parsed = None
        batch = parsed if isinstance(parsed, list) else [parsed]
        messages = [
            item for item in batch if isinstance(item, dict) and item.keys() & {"method", "result", "error"}
        ]
        self.skipped += not messages
        return [self.redactor.json(message) for message in messages]

    def _note(self, message: JsonObject) -> None:
        method, request_id = message["method"], message.get("id")
        if isinstance(request_id, int | str) and self._requests_left:
            self._requests_left -= 1
            refusal = {"code": METHOD_NOT_FOUND, "message": "Method not found"}
            body = {"result": {}} if method == "ping" else {"error": refusal}
            self._owed.append(json.dumps({"jsonrpc": "2.0", "id": request_id, **body}).encode())
        for capability in ("tools", "prompts", "resources"):
            if method == f"notifications/{capability}/list_changed":
                self.changed.add(capability)


def _weight_in_nodes(raw: bytes) -> int:
    """Keys count, and so does long text, which one emoji makes Python store four times as wide."""
    wide = any(sign in raw for sign in (b"\xf0", b"\xf1", b"\xf2", b"\xf3", b"\xf4", b"\\ud", b"\\uD"))
    return len(raw) - len(raw.translate(None, b",:[{")) + len(raw) * (4 if wide else 1) // _TEXT_BYTES_A_NODE


def _answers(message: JsonObject, call: Call, any_error: bool) -> bool:
    if message.get("id") in (call.id, str(call.id)):
        return True
    # A JSON log line may have an "error" too; it does not say "jsonrpc".
    unaddressed = message.get("id") is None and "jsonrpc" in message
    return bool(message.get("error")) and (any_error or unaddressed)
