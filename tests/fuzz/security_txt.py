"""Any body is read or passed over; a file with no problems has a contact and has not expired."""

from datetime import UTC, datetime

import msgspec

from scanner.discovery.security_txt import parse_security_txt
from scoring.evidence.discovery import SecurityTxt
from tests.fuzz.properties import assert_storable

_URL = "https://mcp.example/.well-known/security.txt"
_NOW = datetime(2026, 6, 1, tzinfo=UTC)
_FILE = f"Contact: mailto:us@mcp.example\nExpires: 2027-01-01T00:00:00Z\nCanonical: {_URL}\n"
SEEDS = [
    _FILE.encode(),
    _FILE.encode("utf-16"),
    f"-----BEGIN PGP SIGNED MESSAGE-----\n\n- {_FILE}-----BEGIN PGP SIGNATURE-----\n".encode(),
    b"# Hello\r\ncontact: us@mcp.example\r\nExpires: 9999-12-31T23:59:59.5-01:00\r\nPolicy: /policy\r\n",
    b"Contact: tel:+1 555 0100\nCanonical: https://[::1]:8443/%7Ea/../b?c#d\nExpires: 2026-W01-1\n",
    b"<html>Contact: https://mcp.example/contact</html>",
]
WORDS = ["Contact: ", "Expires: ", "Canonical: ", "Policy: ", "https://", "mailto:", "xn--", "+00:00", "0001"]


def check(data):
    found = parse_security_txt(data, [_URL], _NOW)
    if found is None:
        return
    assert_storable(found)
    assert msgspec.json.decode(msgspec.json.encode(found), type=SecurityTxt) == found
    assert all(contact.lower().startswith(("mailto:", "tel:", "https://")) for contact in found.contacts)
    if not found.problems:
        assert found.contacts
        assert found.expires_at is None
        assert not found.canonical_mismatch
