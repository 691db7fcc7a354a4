"""Reads MCP clients' configuration files. Nothing in one is run, and no value of the environment is read."""

from scanner.client_config.documents import ConfigError, NotAConfiguration
from scanner.client_config.formats import read_configuration, read_configuration_or_tools
from scanner.client_config.redaction import redact_text

__all__ = [
    "ConfigError",
    "NotAConfiguration",
    "read_configuration",
    "read_configuration_or_tools",
    "redact_text",
]
