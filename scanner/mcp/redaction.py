"""Keeps a user's token out of everything that a server sends back."""

import re
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import quote, quote_plus

REDACTED = "[redacted]"
# Shorter values, such as "eu" or "true", are settings, and replacing them would garble definitions.
_SHORTEST_SECRET = 6
_SHORTEST_PART = 12


class Redactor:
    def __init__(self, header_values: Iterable[str] = ()) -> None:
        forms = {form for value in header_values for form in _forms(value.strip())}
        longest_first = sorted(forms, key=len, reverse=True)
        self._secrets = re.compile("|".join(map(re.escape, longest_first)), re.IGNORECASE) if forms else None

    def text(self, text: str) -> str:
        return self._secrets.sub(REDACTED, text) if self._secrets else text

    def json(self, value: Any) -> Any:
        """For parsed JSON, whose depth is already bounded and whose escapes are already undone."""
        if self._secrets is None:
            return value
        if isinstance(value, dict):
            return {self.text(key): self.json(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.json(item) for item in value]
        if isinstance(value, int) and self._secrets.fullmatch(str(value)):
            return REDACTED
        return self.text(value) if isinstance(value, str) else value


def _forms(value: str) -> Iterator[str]:
    scheme, _, token = value.partition(" ")
    secrets = [value, token.strip()]
    secrets += [part for part in re.split(r"""[\s;,="]+""", value) if len(part) >= _SHORTEST_PART]
    if scheme.lower() == "basic":
        with suppress(ValueError):
            secrets += b64decode(token).decode().split(":", 1)
    for secret in secrets:
        if len(secret) >= _SHORTEST_SECRET:
            raw = secret.encode(errors="replace")
            yield from (secret, quote(raw), quote(raw, safe=""), quote_plus(raw), secret.replace("/", r"\/"))
            yield b64encode(raw).decode().rstrip("=")
