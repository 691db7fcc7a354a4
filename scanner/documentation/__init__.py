"""First-party documentation, matched against versioned phrase rules."""

from scanner.documentation.collector import fetch_pages, read_text

__all__ = ["fetch_pages", "read_text"]
