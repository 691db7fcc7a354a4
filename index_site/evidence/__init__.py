"""The evidence store: history that only grows, and what is current."""
