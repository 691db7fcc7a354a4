"""What an endpoint publishes beside MCP itself: transport security and well-known documents."""

from scanner.discovery.collector import discover

__all__ = ["discover"]
