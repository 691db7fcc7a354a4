"""What the reading process hands back to its parent."""

import msgspec

from scoring.canonical import JsonObject
from scoring.evidence.artifact import SourceAnalysis
from scoring.evidence.record import Reason


class Report(msgspec.Struct, frozen=True):
    refusal: Reason | None = None
    analysis: SourceAnalysis = SourceAnalysis()
    tools: tuple[JsonObject, ...] = ()
    readme: str = ""
    sha256: str = ""
