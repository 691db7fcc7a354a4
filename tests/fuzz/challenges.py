"""Any WWW-Authenticate header is read, and what was read means the same when it is written out properly."""

import re

from scanner.mcp.challenges import parse_challenges
from tests.fuzz.properties import assert_storable

SEEDS = [
    b'Bearer realm="mcp", resource_metadata="https://mcp.example/.well-known/oauth-protected-resource"',
    b'Negotiate abc==, Basic realm="a, \\"b\\"", DPoP algs=ES256 error=invalid_token',
    b'bearer scope = read write,, error="never closed\nBearer',
]
WORDS = ["Bearer ", "realm=", '=""', '\\"', ", ", "==", "\t"]


def written(challenge):
    escaped = {name: re.sub(r'(["\\])', r"\\\1", value) for name, value in challenge.parameters.items()}
    return f"{challenge.scheme} " + ", ".join(f'{name}="{value}"' for name, value in escaped.items())


def check(data):
    challenges = parse_challenges(data[:2000].decode(errors="surrogateescape").split("\n"))
    assert_storable(challenges)
    assert len(challenges) <= 8
    assert all(challenge.scheme and len(challenge.parameters) <= 16 for challenge in challenges)
    assert parse_challenges(map(written, challenges)) == challenges
    assert parse_challenges([", ".join(map(written, challenges))]) == challenges
