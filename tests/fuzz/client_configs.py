"""A file is refused in one line or read, and a secret planted in it shows in nothing that comes out."""

import json

import msgspec

from scanner.client_config import ConfigError, read_configuration, redact_text
from tests.fuzz.properties import assert_one_printable_line, assert_storable

# Planted after mutation, so that the fuzzer cannot learn it and write it into a name, which is shown.
_SECRET = "q7Zp2Lx9Vb4Nk8Rt1Wm6"
_PLACES = {
    b"\x01": f'"API_KEY": "{_SECRET}"',
    b"\x02": f'"--token", "{_SECRET}"',
    b"\x03": f'"https://me:{_SECRET}@mcp.example/mcp?key={_SECRET}"',
    b"\x04": f'\nAPI_KEY = "{_SECRET}"\n',
}
SEEDS = [
    b'{"mcpServers": {"a": {"command": "npx", "args": ["-y", "@a/b@1.0.0", \x02], "env": {\x01}}}}',
    b'{"servers": {"a": {"type": "http", "url": \x03, "headers": {\x01},}, /* b */ "b": 1}} // c',
    b'{"mcp": {"a": {"type": "local", "command": ["uvx", "--from", "b[c]==1", "d", \x02]}}}',
    b'{"context_servers": {"a": {"command": {"path": "docker", "args": ["run", "-e", "B", "c/d:1"]}}}}',
    b'{"projects": {"/a": {"mcpServers": {"b": {"command": "npx", "args": ["mcp-remote", \x03]}}}}}',
    b'"a": {"command": "cmd", "args": ["/c", "env A=${B:-c} sh -c \'pipx run d\'"], "includeTools": ["e"]}',
    b'[mcp_servers.a]\ncommand = "bunx"\nargs = ["b", \x02]\nwhen = 2026-01-01\n[mcp_servers.a.env]\x04',
]
WORDS = [
    *(f'"{key}":' for key in ("mcpServers", "servers", "mcp", "command", "args", "url", "env", "type")),
    *(f'"{word}",' for word in ("npx", "uvx", "uv", "run", "docker", "dnx", "-p", "--", "--with", "-c")),
    *("null", "[]", "{}", "\\u0000", "\\ud800", "${A}", "https://", "npm:", "git+", "@sha256:"),
    *(place.decode() for place in _PLACES),
]


def check(data):
    for place, text in _PLACES.items():
        data = data.replace(place, text.encode())
    assert _SECRET not in redact_text(data.decode(errors="replace"))
    try:
        configuration = read_configuration(data)
    except ConfigError as error:
        assert_one_printable_line(error)
        assert _SECRET not in str(error)
        return
    assert_storable(configuration)
    assert _SECRET.lower() not in json.dumps(msgspec.to_builtins(configuration)).lower()
    assert all(entry.parts or entry.unresolved for entry in configuration.entries)
