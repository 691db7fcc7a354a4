"""The `mcp-index` command. Only `up` and `manage` load Django."""
