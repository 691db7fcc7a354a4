"""A severity from CVSS 3 or 4 vectors, or from a database's own label."""

from collections.abc import Mapping
from functools import lru_cache

from cvss import CVSS3, CVSS4, CVSSError

from scanner.advisories.records import Rating
from scoring.evidence.supply_chain import AdvisorySeverity

_NEWEST_FIRST = {"CVSS_V4": CVSS4, "CVSS_V3": CVSS3}
_FLOORS: tuple[tuple[float, AdvisorySeverity], ...] = (
    (9, "critical"),
    (7, "high"),
    (4, "medium"),
    (0, "low"),
)
_LABELS: dict[str, AdvisorySeverity] = {
    "LOW": "low",
    "MODERATE": "medium",
    "MEDIUM": "medium",
    "HIGH": "high",
    "CRITICAL": "critical",
}


def rate(vectors: Mapping[str, str], label: str) -> Rating:
    """`vectors` is keyed by OSV's severity type."""
    for kind in _NEWEST_FIRST:
        score = _base_score(kind, vectors[kind]) if kind in vectors else None
        if score is not None:
            return Rating(next(name for floor, name in _FLOORS if score >= floor), score)
    return Rating(_LABELS.get(label.upper(), "unknown"))


@lru_cache(maxsize=4096)
def _base_score(kind: str, vector: str) -> float | None:
    try:
        return float(_NEWEST_FIRST[kind](vector.strip()).base_score)
    except CVSSError:
        return None
