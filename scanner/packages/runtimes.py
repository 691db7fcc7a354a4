"""The Node and Python of this machine, which resolve, install and run packages."""

import functools
import platform
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from scanner.packages.metadata import CouldNotCheck

_DESCRIBE_NODE = "process.execPath + '\\n' + process.versions.node"
_NPM_SCRIPT = "node_modules/npm/bin/npm-cli.js"


@dataclass(frozen=True)
class Runtime:
    name: str
    version: str
    executable: Path  # with every link followed

    def __str__(self) -> str:
        return f"{self.name} {self.version}"

    @property
    def prefix(self) -> Path:
        return self.executable.parent.parent

    @property
    def series(self) -> str:
        return ".".join(self.version.split(".")[:2])

    def is_older_than(self, required: str) -> bool:
        """Whether a package's stated requirement plainly asks for a later runtime."""
        if self.name == "Python":
            return python_series_for(required) != self.series
        floors = [
            re.match(r"\s*(?:>=?|[\^~=])?\s*v?(\d+)(?:\.(\d+))?", each) for each in required.split("||")
        ]
        ours = tuple(map(int, self.series.split(".")))
        return all(floor and ours < (int(floor[1]), int(floor[2] or 0)) for floor in floors)


def python() -> Runtime:
    """The interpreter under our virtual environment, which has none of our libraries."""
    executable = Path(getattr(sys, "_base_executable", sys.executable)).resolve()
    return Runtime("Python", platform.python_version(), executable)


def python_series_for(required: str) -> str:
    """Our own series, or else the first later one that a `Requires-Python` admits."""
    try:
        admitted = SpecifierSet(required)
    except InvalidSpecifier:
        return python().series
    later = (f"3.{minor}" for minor in range(sys.version_info.minor, sys.version_info.minor + 10))
    return next((each for each in later if each in admitted or f"{each}.99" in admitted), python().series)


def node() -> Runtime:
    if launcher := shutil.which("node"):
        return _node_behind(launcher)
    raise _missing("Node")


def npm_script() -> Path:
    """npm's own program, since what is on the PATH may be a version manager's wrapper."""
    on_path = Path(shutil.which("npm") or "npm").resolve()
    for candidate in (on_path, node().prefix / "lib" / _NPM_SCRIPT):
        if candidate.name == "npm-cli.js" and candidate.is_file():
            return candidate
    raise _missing("npm")


@functools.cache
def _node_behind(launcher: str) -> Runtime:
    try:
        described = subprocess.run(
            [launcher, "-p", _DESCRIBE_NODE], capture_output=True, text=True, timeout=30, check=True
        )
        executable, version = described.stdout.splitlines()[-2:]
    except (OSError, subprocess.SubprocessError, ValueError) as error:
        raise _missing("A working Node") from error
    return Runtime("Node", version, Path(executable).resolve())


def _missing(program: str) -> CouldNotCheck:
    return CouldNotCheck(
        "runtime_missing", f"{program} is not installed on the machine that runs this index."
    )
