"""An MCPB bundle's manifest: the tools that it declares, and where it puts the user's secrets."""

import json
from typing import Any, NamedTuple

from scanner.static.settings_scan import line_at
from scoring import bounded_json
from scoring.canonical import JsonObject
from scoring.catalogues import build_catalogue
from scoring.evidence.artifact import Seen, SourceObservation
from scoring.secrets import names_secret

PATH = "manifest.json"


class Manifest(NamedTuple):
    tools: list[tuple[JsonObject, int]]  # each with its line
    observations: list[SourceObservation]
    broken: bool = False


def read_manifest(text: str) -> Manifest:
    try:
        document = _object(bounded_json.parse(text))
    except bounded_json.JsonError:
        return Manifest([], [], broken="mcp_config" in text)
    if not document.keys() & {"manifest_version", "dxt_version"}:
        return Manifest([], [])
    listed = document.get("tools")
    start = max(text.find('"tools"'), 0)
    tools = [
        (tool, line_at(text, text.find(json.dumps(tool["name"]), start)))
        for tool in build_catalogue("tools", listed if isinstance(listed, list) else ()).entries
    ]
    arguments = json.dumps(_object(_object(document.get("server")).get("mcp_config")).get("args"))
    observations = []
    for name, setting in _object(document.get("user_config")).items():
        sensitive = _object(setting).get("sensitive") is True
        if not sensitive and not names_secret(name):
            continue
        reference = f"${{user_config.{name}}}"
        kind = Seen.SECRET_FROM_ENVIRONMENT if sensitive else Seen.SECRET_IN_CONFIG
        kind = Seen.SECRET_ARGUMENT if reference in arguments else kind
        observations.append(
            SourceObservation(kind, PATH, line_at(text, text.find(name)), reference, what=name)
        )
    return Manifest(tools, observations)


def _object(value: Any) -> JsonObject:
    return value if isinstance(value, dict) else {}
