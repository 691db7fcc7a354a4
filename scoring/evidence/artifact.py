"""What reading a release's artifact showed, with none of it run.

Tool definitions found in source are a partial `Definitions` record with `how` static.
"""

from scoring.evidence.record import Details, Frozen


class ArtifactIntegrity(Details, frozen=True, tag="package.integrity"):
    """Present when the download matched the registry's digest; absent when it did not."""

    expected: str
    actual: str


class SourceObservation(Frozen, frozen=True):
    kind: str
    file: str
    line: int
    excerpt: str = ""  # secrets are masked before they get here
    tool: str = ""


class SourceAnalysis(Details, frozen=True, tag="package.source"):
    observations: tuple[SourceObservation, ...] = ()
    tool_locations: dict[str, tuple[str, int]] = {}
    files_read: int = 0
    files_skipped: int = 0
