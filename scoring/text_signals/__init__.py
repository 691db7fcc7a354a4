"""Text signals: wording and characters aimed at a model rather than a person. A match is for review."""

from scoring.text_signals.scan import FINDING_IDS, scan_definitions, scan_value

__all__ = ["FINDING_IDS", "scan_definitions", "scan_value"]
