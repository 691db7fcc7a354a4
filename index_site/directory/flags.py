"""The facts that would stop someone, in a word or two each."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Flag:
    label: str
    tone: str
    findings: tuple[str, ...] = ()  # prefixes of the finding ids that raise it


# The gravest first.
FLAGS = {
    "malware": Flag("malware report", "bad", ("advisory.malware",)),
    "dead": Flag("dead", "bad"),
    "advisory": Flag("open advisory", "bad", ("advisory.release",)),
    "incident": Flag("open incident", "bad", ("posture.open_incident",)),
    "critical": Flag("critical finding", "bad"),
    "withdrawn": Flag("release withdrawn", "bad"),
    "dependency": Flag("advisory in a dependency", "warn", ("advisory.dependency",)),
    "decaying": Flag("decaying", "warn"),
    "deprecated": Flag("deprecated", "warn"),
    "catch_all": Flag("catch-all", "bad"),
    "pay": Flag("may move money", "warn"),
    "text": Flag("text under review", "warn", ("text.",)),
    "stale": Flag("stale evidence", "unknown"),
}
