"""Assessments, the current standing of each component, and ranks."""
