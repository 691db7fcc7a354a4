"""Reads the MCP Registry, from its API or from a snapshot file, and says what each entry offers."""
