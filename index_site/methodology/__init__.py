"""Editions, the changelog and fix guides, as pages."""
