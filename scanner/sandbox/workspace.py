"""Folders that the sandbox's user can reach. As root we run it as nobody, whom a private home shuts out."""

import contextlib
import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from pathlib import Path

from scanner.packages import processes
from scanner.packages.metadata import CouldNotCheck


def runs_as_nobody() -> bool:
    return os.geteuid() == 0


def reachable(path: Path) -> bool:
    """Whether the sandbox's user can get to `path`."""
    resolved = path.resolve()
    steps = (resolved, *resolved.parents)
    return not runs_as_nobody() or all(step.stat().st_mode & stat.S_IXOTH for step in steps)


@contextlib.contextmanager
def workspace(work_dir: Path) -> Iterator[Path]:
    """A scratch folder in `work_dir` or, when that is private, in a shared place."""
    work_dir.mkdir(parents=True, exist_ok=True)
    parent = next(filter(reachable, _places(work_dir)), None)
    if parent is None:
        raise CouldNotCheck("scanner_error", "We have no folder that the sandbox's user can reach.")
    with processes.scratch_folder(parent) as folder:
        if runs_as_nobody():
            folder.chmod(0o711)
        yield folder


def clean_leftovers(work_dir: Path) -> int:
    """Delete what killed runs left behind, and say how many. Runs still in progress are left alone."""
    return sum(map(processes.remove_abandoned, _places(work_dir)))


def make_folder(path: Path) -> Path:
    """Whatever our umask is."""
    if not path.is_dir():
        make_folder(path.parent)
        path.mkdir()
        path.chmod(0o755)
    return path


def write_public(path: Path, content: str | bytes, mode: int = 0o644) -> None:
    make_folder(path.parent)
    path.unlink(missing_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    path.chmod(mode)


def stage(source: Path, target: Path, *, without: tuple[str, ...] = ()) -> None:
    """Show a file or a folder at `target`: by hard links where possible, which take no space."""
    if source.is_symlink():
        make_folder(target.parent)
        target.symlink_to(source.readlink())
    elif source.is_dir():
        make_folder(target)
        for entry in source.iterdir():
            if not any(map(entry.match, without)):
                stage(entry, target / entry.name, without=without)
    elif source.is_file():
        make_folder(target.parent)
        if source.stat().st_mode & 0o005 == source.stat().st_mode >> 6 & 0o005:
            with contextlib.suppress(OSError):
                target.hardlink_to(source)
        if not target.exists():
            shutil.copy2(source, target)
            target.chmod(0o755)


def _places(work_dir: Path) -> list[Path]:
    # /var/tmp comes first because the usual temporary folder is often held in memory.
    places = dict.fromkeys([work_dir, Path("/var/tmp"), Path(tempfile.gettempdir())])
    return [place for place in places if os.access(place, os.W_OK)]
