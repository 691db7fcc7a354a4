"""Baselines, and ranked changes between two looks at a server. A change is reported, never judged."""

from scoring.changes.baseline import baseline_digest, comparable, tool_digest
from scoring.changes.change import Change, Kind, Rank
from scoring.changes.definitions import compare
from scoring.changes.documents import compare_documents
from scoring.changes.wording import Piece, as_text, is_rewritten, word_diff

__all__ = [
    "Change",
    "Kind",
    "Piece",
    "Rank",
    "as_text",
    "baseline_digest",
    "comparable",
    "compare",
    "compare_documents",
    "is_rewritten",
    "tool_digest",
    "word_diff",
]
