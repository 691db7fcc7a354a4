"""Editions, the changelog and fix guides as pages, and the commands that change an edition."""
