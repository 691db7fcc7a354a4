"""Decisions by staff that Posture reads. Each is public, with its reason, and none is a score."""
