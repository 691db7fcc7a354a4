"""The lock file: the whole definitions that someone approved. The same tools always give the same bytes."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

import msgspec

from scoring import limits
from scoring.audit.servers import Server
from scoring.bounded_json import JsonError, parse
from scoring.canonical import JsonObject, digest
from scoring.changes import Change, compare, tool_digest
from scoring.evidence.surface import Catalogue, Definitions, ListStatus
from scoring.plain_text import readable_json
from scoring.secrets import redact, redact_json
from scoring.tool_list.decoding import decode_text

VERSION = 1
LOCK_BYTES = 64 * limits.MIB
_CONFLICT = re.compile(r"^<{7} ", re.MULTILINE)


class LockError(ValueError):
    """The input is not a lock file. The message is one line."""


class _Strict(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class LockedTool(_Strict, frozen=True):
    """`definition` has secrets masked. `sha256` is of the definition as served, so their change shows too."""

    sha256: str
    definition: JsonObject

    @property
    def name(self) -> str:
        return str(self.definition.get("name", ""))


class LockedServer(_Strict, frozen=True):
    """`subjects` have no versions: a new release with the same definitions is still approved."""

    subjects: tuple[str, ...]
    instructions: str | None  # None when the source could not show them
    tools: tuple[LockedTool, ...]


class Lock(_Strict, frozen=True):
    lock_version: int
    servers: dict[str, LockedServer]


class Difference(msgspec.Struct, frozen=True):
    """All that differs under one tool's name, or with no `tool`, in the instructions."""

    tool: str | None
    sha256: str  # of the tool as it is now
    summary: str
    changes: tuple[Change, ...]


def locked(server: Server) -> LockedServer:
    """For a server whose tool list is known, if only in part."""
    listed = server.tool_list
    assert listed is not None
    tools = (LockedTool(tool_digest(tool.definition), redact_json(tool.definition)) for tool in listed.tools)
    return LockedServer(
        subjects=subjects_of(server),
        instructions=None if listed.instructions is None else redact(listed.instructions),
        tools=tuple(sorted(tools, key=lambda tool: (tool.name, tool.sha256))),
    )


def subjects_of(server: Server) -> tuple[str, ...]:
    return tuple(sorted({subject.identifier for subject in server.entry.subjects}))


def fingerprint(digests: Iterable[str]) -> str:
    """What a waiver is tied to: the digest of the tool, or of all that share its name, or of none."""
    ordered = sorted(digests)
    return ordered[0] if len(ordered) == 1 else digest(ordered)


def differences(approved: LockedServer, now: LockedServer, *, partial: bool = False) -> list[Difference]:
    """Digests decide. The comparison of definitions only puts a difference into words."""
    before, after = _by_name(approved.tools), _by_name(now.tools)
    names = sorted(
        name for name in before.keys() | after.keys() if _differs(before[name], after[name], partial)
    )
    retold = (
        None not in (approved.instructions, now.instructions) and approved.instructions != now.instructions
    )
    if not names and not retold:
        return []
    changes: dict[str | None, list[Change]] = defaultdict(list)
    for change in compare(_definitions(approved, retold), _definitions(now, retold)):
        changes[change.name if change.catalogue == "tools" else None].append(change)
    found = [Difference(None, "", "Its instructions changed.", tuple(changes[None]))] if retold else []
    for name in names:
        summary = "differs from the lock" if before[name] else "is not in the lock"
        summary = f"{name} {summary if after[name] else 'is in the lock, and no longer served'}."
        sha256 = fingerprint(tool.sha256 for tool in after[name])
        found.append(Difference(name, sha256, summary, tuple(changes[name])))
    return found


def write_lock(servers: dict[str, LockedServer]) -> str:
    return readable_json(msgspec.to_builtins(Lock(VERSION, servers)), sort_keys=True) + "\n"


def read_lock(data: bytes) -> Lock:
    if len(data) > LOCK_BYTES:
        raise LockError(f"it is larger than the limit of {LOCK_BYTES // limits.MIB} MiB")
    text = decode_text(data)
    if not text.strip():
        raise LockError("it is empty; restore the file, or delete it and lock again")
    if _CONFLICT.search(text):
        raise LockError("it has an unresolved merge conflict; keep either side, then lock again")
    try:
        document = parse(text, max_depth=2 * limits.JSON_DEPTH, max_nodes=8 * limits.JSON_NODES)
        if not isinstance(document, dict) or "lock_version" not in document:
            raise LockError("it is not a lock file, since it has no lock_version")
        if document["lock_version"] != VERSION:
            raise LockError(f"this version of mcp-index reads only lock_version {VERSION}")
        lock = msgspec.convert(document, Lock)
    except (JsonError, msgspec.ValidationError) as error:
        raise LockError(f"it is not a valid lock file: {error}") from None
    for tool in (tool for server in lock.servers.values() for tool in server.tools):
        if not _is_well_formed(tool.definition):
            raise LockError("a definition in it is damaged; restore the file, or delete it and lock again")
    return lock


def _is_well_formed(definition: JsonObject) -> bool:
    texts = (definition.get(key, "") for key in ("title", "description"))
    named = isinstance(definition.get("name"), str) and all(isinstance(text, str) for text in texts)
    return named and isinstance(definition.get("annotations", {}), dict)


def _by_name(tools: Iterable[LockedTool]) -> dict[str, list[LockedTool]]:
    named = defaultdict(list)
    for tool in tools:
        named[tool.name].append(tool)
    return named


def _differs(before: Sequence[LockedTool], after: Sequence[LockedTool], partial: bool) -> bool:
    # The readable definition counts as well, so that a lock cannot show one thing and approve another.
    old, new = set(map(digest, before)), set(map(digest, after))
    return not new <= old if partial else new != old


def _definitions(server: LockedServer, with_instructions: bool) -> Definitions:
    tools = Catalogue(ListStatus.COMPLETE, tuple(tool.definition for tool in server.tools))
    return Definitions(tools=tools, instructions=(server.instructions or "") if with_instructions else "")
