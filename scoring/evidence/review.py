"""Decisions by staff. Each is public, with its reason."""

from datetime import datetime
from typing import Literal

from scoring.evidence.record import Details, Frozen


class NotApplicable(Details, frozen=True, tag="review.not_applicable"):
    """Keyed by the Posture check id."""

    control: str
    reason: str


class RuntimeTest(Details, frozen=True, tag="review.runtime_test"):
    """Keyed by the Posture check id."""

    control: str
    passed: bool
    action: str
    configuration: str
    artifact_sha256: str
    reason: str = ""


class Incident(Details, frozen=True, tag="review.incident"):
    """A hosted endpoint's incident, keyed by its id. It is open until `ended_at` is set."""

    id: str
    summary: str
    source_url: str
    disclosed_at: datetime
    ended_at: datetime | None = None


class Correction(Frozen, frozen=True, kw_only=True):
    """An accepted dispute. It holds for as long as what it concerns still has the digest `concerns`.

    That is the tool's whole definition for a tool's class, the finding's `identity` for a finding, and the
    record's `content_digest` for evidence.
    """

    id: str
    target: Literal["tool_class", "finding", "evidence"]
    concerns: str
    reason: str
    decided_at: datetime
    tool: str = ""
    action_class: str = ""
    catch_all: bool | None = None
