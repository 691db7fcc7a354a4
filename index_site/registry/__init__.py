"""Keeps the catalogue in step with the MCP Registry."""
