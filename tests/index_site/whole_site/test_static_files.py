import hashlib
import re


def test_a_stylesheets_address_follows_its_content(client, db):
    addresses = re.findall(r'rel="stylesheet" href="([^"]+)"', client.get("/").text)
    assert addresses
    for address in addresses:
        served = client.get(address).getvalue()
        assert address.endswith(f".css?v={hashlib.sha256(served).hexdigest()[:10]}")
