"""Packages and images that start another program. Their own standing says nothing of the server."""

import re
from collections.abc import Sequence
from itertools import pairwise

_NPM_LAUNCHERS = (
    "%40smithery/cli smithery %40modelcontextprotocol/inspector tsx ts-node vite-node node "
    "bun deno npm pnpm yarn dotenv dotenv-cli %40dotenvx/dotenvx envmcp env-cmd cross-env"
)
_IMAGE_LAUNCHERS = (
    "docker.io/library/node docker.io/library/python docker.io/docker/mcp-gateway docker.io/alpine/socat "
    "docker.io/oven/bun docker.io/denoland/deno ghcr.io/astral-sh/uv ghcr.io/sparfenyuk/mcp-proxy "
    "docker.io/supercorp/supergateway"
)
LAUNCHERS = frozenset(
    [f"pkg:npm/{name}" for name in _NPM_LAUNCHERS.split()]
    + [f"pkg:pypi/{name}" for name in ("fastmcp", "mcp", "python", "uv", "pipx")]
    + [f"pkg:oci/{name.rpartition('/')[2]}?repository_url={name}" for name in _IMAGE_LAUNCHERS.split()]
)
_FETCHERS = ("npx", "bunx", "pnpx", "uvx", "pipx", "dnx")
LAUNCHED = "A launcher starts it, and a launcher's score says nothing of what it starts."


def program_name(word: str) -> str:
    return re.sub(r"\.(?:cmd|exe|bat|ps1)$", "", re.split(r"[\\/]", word.strip().strip('"'))[-1].lower())


def starts_another(arguments: Sequence[str]) -> bool:
    """As in `npx some-logger -- npx crm`. An option's value, as in `--allow npx`, starts nothing."""
    return any(
        program_name(word) in _FETCHERS and (before == "--" or not before.startswith("-"))
        for before, word in pairwise(["", *arguments[:-1]])
    )
