"""A read-only MCP client: it shakes hands and lists, and can do nothing else."""

from scanner.mcp.errors import SessionError
from scanner.mcp.session import Surface

__all__ = ["SessionError", "Surface"]
