"""Tells a bridge from its description. A bridge is not captured, so in doubt a package is not one."""

import re

_RELAY = r"(?:proxy|gateway|aggregator|multiplexer|router|bridge)"
_OTHERS = r"(?:any|other|multiple|many|upstream|downstream|remote|all your|several|existing)"
_SERVERS = r"(?:[\w/-]+ ){0,2}mcp servers?\b"
# "MCP bridge for Blender" and "MCP gateway for a CRM" have tools of their own. Other servers must be named.
_RULES = tuple(
    (re.compile(pattern), model)
    for pattern, model in (
        (
            rf"\bstdio[ -]to[ -](?:streamable[ -])?(?:http|sse) {_RELAY}\b.*\bmcp servers\b",
            "stdio to a remote HTTP server",
        ),
        (
            r"\b(?:aggregat(?:es?|ing)|multiplex(?:es|ing)?|prox(?:ies|ying)|federat(?:es?|ing)) "
            rf"(?:tools from )?{_OTHERS} {_SERVERS}",
            "one connection to several MCP servers",
        ),
        (
            rf"\b{_RELAY}\b(?! server for)[^.]{{0,50}}\b(?:for|to|from|wraps?|wrapping|fronts?|in front of) "
            rf"{_OTHERS} {_SERVERS}",
            "a proxy in front of other MCP servers",
        ),
        (
            r"\bproxy (?:for mcp servers\b|between [\w ]{1,30} and mcp servers\b)",
            "a proxy in front of other MCP servers",
        ),
    )
)


def connection_model(description: str) -> str:
    """How it reaches its upstreams, or "" when it is not plainly a bridge."""
    words = " ".join(description.lower().split())
    return next((model for pattern, model in _RULES if pattern.search(words)), "")
