"""One byte form and one digest for any value, whatever its key order."""

import hashlib
import json
from typing import Any

import msgspec

JsonObject = dict[str, Any]


def canonical_bytes(value: object) -> bytes:
    # The standard library writes the bytes, so that a msgspec upgrade cannot move a stored digest.
    plain = msgspec.to_builtins(value)
    return json.dumps(plain, sort_keys=True, separators=(",", ":"), allow_nan=False).encode()


def sha256_hex(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def digest(value: object) -> str:
    return sha256_hex(canonical_bytes(value))
