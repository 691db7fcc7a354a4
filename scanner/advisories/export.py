"""Whole exports on disk, read one record at a time: OSV's all.zip, or a folder of records and such zips."""

import hashlib
import os
import zipfile
import zlib
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath

from scanner.advisories.osv_format import RECORD_BYTES, read_document, skipped
from scanner.advisories.records import AdvisoryRecord, Checkpoint, Skipped, SourceError

# Receipts are public, so they do not say where on the disk the copy is.
LOCAL_SOURCE = "local:osv-export"
_DAMAGE = (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error)


class Export:
    """Iterate it for records and skipped entries; only then does it give checkpoints.

    Iterating blocks, and raises SourceError when the export is missing or damaged.
    """

    def __init__(self, path: Path, at: datetime, source: str, ecosystem: str = "") -> None:
        self.path = path
        self._at = at
        self._source = source
        self._ecosystem = ecosystem
        self._checkpoints: tuple[Checkpoint, ...] | None = None

    @classmethod
    def local(cls, path: Path, at: datetime) -> "Export":
        """A copy for a closed network. It is as fresh as its files, however recently we read it."""
        return cls(path, at, LOCAL_SOURCE)

    @property
    def checkpoints(self) -> tuple[Checkpoint, ...]:
        """One for each ecosystem that the export has records of."""
        if self._checkpoints is None:
            raise SourceError("advisory_source_partial", "The advisory export was not read to its end.")
        return self._checkpoints

    def listing_digest(self) -> str:
        """Changes when a file does, and reads none. Raises SourceError."""
        listing = hashlib.sha256()
        try:
            for file in _files(self.path):
                status = file.stat()
                listing.update(b"%s\0%d %d\0" % (os.fsencode(file), status.st_size, status.st_mtime_ns))
        except OSError as error:
            raise _unreadable(error) from error
        return listing.hexdigest()

    def __iter__(self) -> Iterator[AdvisoryRecord | Skipped]:
        self._checkpoints = None
        watermarks: dict[str, datetime] = {}
        written: dict[str, datetime] = {}
        for item, written_at in self._items():
            if isinstance(item, AdvisoryRecord) and item.modified and (name := _only_ecosystem(item)):
                watermarks[name] = max(item.modified, watermarks.get(name, item.modified))
                written[name] = max(written_at, written.get(name, written_at))
            yield item
        covered = sorted(watermarks.keys() & {self._ecosystem} if self._ecosystem else watermarks)
        if not covered:
            raise SourceError(
                "advisory_source_empty", "The advisory export holds no OSV record for npm, PyPI or NuGet."
            )
        self._checkpoints = tuple(
            Checkpoint(self._source, name, min(self._at, written[name]), min(self._at, watermarks[name]))
            for name in covered
        )

    def _items(self) -> Iterator[tuple[AdvisoryRecord | Skipped, datetime]]:
        try:
            for file in _files(self.path):
                written_at = datetime.fromtimestamp(file.stat().st_mtime, UTC)
                for item in _read_file(file):
                    yield item, written_at if self._source == LOCAL_SOURCE else self._at
        except _DAMAGE as error:
            raise _unreadable(error) from error


def local_path() -> Path | None:
    setting = os.environ.get("INDEX_OSV_PATH", "").strip()
    return Path(setting).expanduser() if setting else None


def _unreadable(error: Exception) -> SourceError:
    problem = error.strerror if isinstance(error, OSError) else "it is not a whole zip file"
    return SourceError("advisory_source_unreadable", f"The advisory export could not be read: {problem}.")


def _only_ecosystem(record: AdvisoryRecord) -> str:
    """A record on several ecosystems is in the export of each, so it shows that none of them is here."""
    ecosystems = {entry.ecosystem for entry in record.affected}
    return ecosystems.pop() if len(ecosystems) == 1 else ""


def _files(path: Path) -> Iterator[Path]:
    def fail(error: OSError) -> None:
        raise error

    if not path.is_dir():
        yield path
        return
    for folder, subfolders, names in os.walk(path, onerror=fail):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        yield from (Path(folder, name) for name in sorted(names) if _is_wanted(name, ".json", ".zip"))


def _is_wanted(name: str, *suffixes: str) -> bool:
    # macOS puts a "._" twin beside every file that it copies or zips.
    return name.lower().endswith(suffixes) and not PurePosixPath(name).name.startswith(".")


def _read_file(file: Path) -> Iterator[AdvisoryRecord | Skipped]:
    if file.suffix.lower() == ".json":
        with file.open("rb") as stream:
            yield from _read_capped(file.name, stream.read(min(file.stat().st_size, RECORD_BYTES) + 1))
        return
    with zipfile.ZipFile(file) as archive:
        for entry in archive.infolist():
            if _is_wanted(entry.filename, ".json"):
                with archive.open(entry) as member:
                    yield from _read_capped(entry.filename, member.read(RECORD_BYTES + 1))


def _read_capped(name: str, document: bytes) -> list[AdvisoryRecord | Skipped]:
    if len(document) > RECORD_BYTES:
        return [skipped(name, f"it is larger than {RECORD_BYTES:,} bytes")]
    return read_document(name, document)
