"""How discovery signs its records."""

from scoring.canonical import sha256_hex
from scoring.evidence.record import Observer, Receipt
from scoring.plain_text import clip, storable

COLLECTOR = "discovery"
VERSION = "1"


def observed(observer: Observer, source: str, observation: str) -> Receipt:
    """What has no body to hash gets the hash of its normalised observation."""
    passage = clip(storable(observation), 600)
    return Receipt(COLLECTOR, VERSION, source, sha256_hex(passage.encode()), observer.at, passage)
