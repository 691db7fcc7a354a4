"""One row of the MCP Registry, in any of the shapes that it has had."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any

from scanner.packages.metadata import items, mapping, moment, text, web_url
from scoring.canonical import JsonObject
from scoring.evidence.record import Frozen
from scoring.plain_text import clip, visible

MOST_PARTS = 100  # packages, remotes or inputs in one list
_OFFICIAL = ("io.modelcontextprotocol.registry/official", "io.modelcontextprotocol.registry")
_NAME = re.compile(r"[a-zA-Z0-9.-]+/[a-zA-Z0-9._-]+")
_SNAKE = re.compile(r"_([a-z])")
_SEMVER = re.compile(r"v?(\d{1,18})\.(\d{1,18})\.(\d{1,18})(?:-([\w.-]+))?(?:\+[\w.-]+)?", re.ASCII)
_LONGEST_NAME, _LONGEST_VERSION = 200, 255
# Longer than any address or package name that we accept, so that clipping never makes a different valid one.
_LONGEST_ADDRESS = 1100
UNDATED = datetime(1970, 1, 1, tzinfo=UTC)


class Status(StrEnum):
    ACTIVE = "active"
    DEPRECATED = "deprecated"
    DELETED = "deleted"


class Input(Frozen, frozen=True):
    """An argument, an environment variable, a header, or a `{variable}` within one of those or a URL."""

    name: str = ""
    value: str = ""
    default: str = ""
    choices: tuple[str, ...] = ()
    format: str = ""
    required: bool = False
    secret: bool = False
    named: bool = False  # an argument that is written as its name and then its value
    variables: tuple["Input", ...] = ()


class Package(Frozen, frozen=True):
    type: str
    identifier: str
    version: str = ""
    base_url: str = ""
    sha256: str = ""
    transport: str = "stdio"
    local_url: str = ""
    arguments: tuple[Input, ...] = ()
    runtime_arguments: tuple[Input, ...] = ()
    environment: tuple[Input, ...] = ()


class Remote(Frozen, frozen=True):
    url: str
    headers: tuple[Input, ...] = ()
    variables: tuple[Input, ...] = ()


class Entry(Frozen, frozen=True):
    """One version of one name. `faults` tells of the packages and remotes that could not be read."""

    name: str
    version: str
    status: Status = Status.ACTIVE
    status_message: str = ""
    is_latest: bool = False
    published_at: datetime = UNDATED
    updated_at: datetime = UNDATED
    title: str = ""
    description: str = ""
    website: str = ""
    repository: str = ""
    packages: tuple[Package, ...] = ()
    remotes: tuple[Remote, ...] = ()
    faults: tuple[str, ...] = ()


class Malformed(Frozen, frozen=True):
    """A row that is skipped. `name` is set where that much of it could be read."""

    place: str
    problem: str
    name: str = ""

    def __str__(self) -> str:
        return f"{self.place}{f' ({self.name})' if self.name else ''}: {self.problem}"


Row = Entry | Malformed


def parse_row(item: object, place: str) -> Row:
    """`item` comes from `bounded_json`, and `place` says where it was found."""
    if not isinstance(item, dict):
        return Malformed(place, "it is not a JSON object")
    wrapped = "server" in item
    server = _fields(item["server"] if wrapped else item)
    meta = mapping(item.get("_meta"))
    official = _fields(server.get("versionDetail")) | _fields(meta.get(_OFFICIAL[0], meta.get(_OFFICIAL[1])))
    name, version = server.get("name"), server.get("version", official.get("version"))
    if not isinstance(name, str) or not name:
        return Malformed(place, "it has no server name")
    if len(name) > _LONGEST_NAME or not _NAME.fullmatch(name):
        return Malformed(place, f'"{visible(clip(name, 80))}" is not a name of the form namespace/server')
    if not isinstance(version, str) or not version.strip() or len(version) > _LONGEST_VERSION:
        return Malformed(place, f"its version is not a text of 1 to {_LONGEST_VERSION} characters", name)
    status = text(official.get("status") or (None if wrapped else server.get("status"))).lower() or "active"
    if status not in list(Status):
        return Malformed(place, f'its status, "{visible(clip(status, 40))}", is not one that we know', name)
    faults: list[str] = []
    published_at = _time(official.get("publishedAt") or official.get("releaseDate"))
    return Entry(
        name=name,
        version=version,
        status=Status(status),
        status_message=text(official.get("statusMessage")),
        is_latest=_flag(official.get("isLatest")),
        published_at=published_at,
        updated_at=max(published_at, *(_time(official.get(key)) for key in ("updatedAt", "statusChangedAt"))),
        title=text(server.get("title"), 200),
        description=text(server.get("description"), 2000),
        website=web_url(server.get("websiteUrl")),
        repository=web_url(mapping(server.get("repository")).get("url") or server.get("repository")),
        packages=_packages(server, faults),
        remotes=_remotes(server, faults),
        faults=tuple(faults),
    )


def current_entry(versions: Sequence[Entry]) -> Entry:
    """The version that stands for a name. It is a deleted one only when all are."""
    standing = [entry for entry in versions if entry.status is not Status.DELETED] or versions
    in_order = sorted(standing, key=lambda entry: (entry.published_at, entry.version))
    # A version that loses the flag is not sent again, so the last to have gained it holds it.
    if flagged := [entry for entry in in_order if entry.is_latest]:
        return flagged[-1]
    latest = in_order[0]
    for entry in in_order[1:]:
        held, offered = _precedence(latest.version), _precedence(entry.version)
        if held is None or offered is None or offered >= held:
            latest = entry
    return latest


def _precedence(version: str) -> tuple[object, ...] | None:
    if not (match := _SEMVER.fullmatch(version)):
        return None
    labels = [(0, int(part), "") if part.isdigit() else (1, 0, part) for part in (match[4] or "").split(".")]
    return int(match[1]), int(match[2]), int(match[3]), not match[4], labels


def _packages(server: JsonObject, faults: list[str]) -> tuple[Package, ...]:
    packages = []
    for number, fields in enumerate(_parts(server, "packages", faults), 1):
        kind = text(fields.get("registryType") or fields.get("registryName"), 40).lower()
        identifier = text(fields.get("identifier") or fields.get("name"), _LONGEST_ADDRESS)
        if not kind or not identifier:
            faults.append(f"Package {number} has no type or no identifier.")
            continue
        transport = mapping(fields.get("transport"))
        package = Package(
            type="oci" if kind == "docker" else kind,
            identifier=identifier,
            version=text(fields.get("version"), _LONGEST_VERSION),
            base_url=text(fields.get("registryBaseUrl")),
            sha256=text(fields.get("fileSha256"), 100).lower(),
            transport=text(transport.get("type"), 40) or "stdio",
            local_url=text(transport.get("url")),
            arguments=_inputs(fields.get("packageArguments")),
            runtime_arguments=_inputs(fields.get("runtimeArguments")),
            environment=_inputs(fields.get("environmentVariables")),
        )
        packages.append(package)
    return tuple(packages)


def _remotes(server: JsonObject, faults: list[str]) -> tuple[Remote, ...]:
    remotes = []
    for number, fields in enumerate(_parts(server, "remotes", faults), 1):
        if url := text(fields.get("url"), _LONGEST_ADDRESS):
            remotes.append(Remote(url, _inputs(fields.get("headers")), _variables(fields)))
        else:
            faults.append(f"Remote {number} has no URL.")
    return tuple(remotes)


def _parts(server: JsonObject, key: str, faults: list[str]) -> list[JsonObject]:
    parts = server.get(key) or []
    if not isinstance(parts, list):
        faults.append(f"Its {key} are not a list.")
        return []
    if len(parts) > MOST_PARTS:
        faults.append(f"It has {len(parts):,} {key}, and we read the first {MOST_PARTS}.")
    return [_fields(part) for part in parts[:MOST_PARTS]]


def _inputs(listed: object) -> tuple[Input, ...]:
    described = (_fields(item) for item in items(listed)[:MOST_PARTS])
    return tuple(_input(fields, _variables(fields)) for fields in described if fields)


def _variables(owner: JsonObject) -> tuple[Input, ...]:
    named = sorted(mapping(owner.get("variables")).items())[:MOST_PARTS]
    return tuple(_input(_fields(fields) | {"name": name}, ()) for name, fields in named)


def _input(fields: JsonObject, variables: tuple[Input, ...]) -> Input:
    name = text(fields.get("name"), 200)
    return Input(
        name=name or text(fields.get("valueHint"), 200),
        value=_scalar(fields.get("value")),
        default=_scalar(fields.get("default")),
        choices=tuple(map(_scalar, items(fields.get("choices"))[:MOST_PARTS])),
        format=text(fields.get("format"), 20),
        required=_flag(fields.get("isRequired")),
        secret=_flag(fields.get("isSecret")),
        named=bool(name) and fields.get("type") == "named",
        variables=variables,
    )


def _fields(value: object) -> dict[str, Any]:
    """An object's members, with the snake_case keys of 2025 in today's spelling."""
    return {
        _SNAKE.sub(lambda match: match[1].upper(), key) if "_" in key else key: item
        for key, item in mapping(value).items()
    }


def _scalar(value: object) -> str:
    return str(value).lower() if isinstance(value, int | float) else text(value)


def _flag(value: object) -> bool:
    return value is True or (isinstance(value, str) and value.lower() == "true")


def _time(value: object) -> datetime:
    at = moment(value)
    return at if at and UNDATED.year <= at.year < 9999 else UNDATED
