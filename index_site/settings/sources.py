"""The MCP Registry, advisories and the capture budget."""
