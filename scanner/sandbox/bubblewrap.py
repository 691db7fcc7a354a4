"""The bubblewrap command line: what a package can see, and how much it can use."""

import resource
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from scanner.sandbox.workspace import runs_as_nobody, write_public
from scoring.limits import MIB

HOME = "/home/user"
SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"
_NOBODY = "65534"
_WRITABLE = ("/tmp", HOME, "/data", "/dev/shm")
_SYSTEM_FOLDERS = ("/bin", "/sbin", "/lib", "/lib32", "/lib64")
# Node reserves about a gigabyte that it never touches, so the kernel's own cap cannot be lower.
_LEAST_DATA_BYTES = 2048 * MIB
_ETC = {
    "passwd": f"user:x:{_NOBODY}:{_NOBODY}::{HOME}:/bin/sh\n",
    "group": f"user:x:{_NOBODY}:\n",
    "hosts": "127.0.0.1 localhost sandbox\n::1 localhost\n",
    "nsswitch.conf": "passwd: files\ngroup: files\nhosts: files\n",
}


@dataclass(frozen=True)
class SandboxLimits:
    seconds: float = 60
    memory_bytes: int = 1024 * MIB  # resident, over all of its processes
    processes: int = 256  # threads count too
    disk_bytes: int = 64 * MIB  # in each writable folder


@dataclass(frozen=True)
class Launch:
    """`mounts` maps a place inside to a folder outside, and is read-only."""

    command: Sequence[str]
    mounts: Mapping[str, Path] = field(default_factory=dict)
    environment: Mapping[str, str] = field(default_factory=dict)


def program(name: str) -> str:
    """A system program's path, or its bare name when it is not installed."""
    return shutil.which(name, path=SYSTEM_PATH) or shutil.which(name) or name


def command_line(launch: Launch, limits: SandboxLimits, folder: Path) -> list[str]:
    """`folder` is a workspace, which gets the few files that stand in for /etc."""
    for name, content in _ETC.items():
        write_public(folder / "etc" / name, content)
    line = []
    if runs_as_nobody():
        line += [
            program("setpriv"),
            f"--reuid={_NOBODY}",
            f"--regid={_NOBODY}",
            "--clear-groups",
            "--no-new-privs",
        ]
    line += [program("bwrap"), "--unshare-all", "--unshare-user", "--disable-userns", "--die-with-parent"]
    line += ["--new-session", "--cap-drop", "ALL", "--clearenv", "--hostname", "sandbox"]
    line += ["--uid", _NOBODY, "--gid", _NOBODY, "--ro-bind", "/usr", "/usr"]
    for system in map(Path, _SYSTEM_FOLDERS):
        if system.is_symlink():
            line += ["--symlink", str(system.readlink()), str(system)]
        elif system.is_dir():
            line += ["--ro-bind", str(system), str(system)]
    for name in _ETC:
        line += ["--ro-bind", str(folder / "etc" / name), f"/etc/{name}"]
    for shared in ("/etc/ld.so.cache", "/etc/alternatives"):
        line += ["--ro-bind-try", shared, shared]
    for inside, outside in launch.mounts.items():
        line += ["--ro-bind", str(outside), inside]
    line += ["--proc", "/proc", "--dev", "/dev"]
    for writable in _WRITABLE:
        line += ["--size", str(limits.disk_bytes), "--tmpfs", writable]
    line += ["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", HOME]
    for name, value in {"PATH": SYSTEM_PATH, "HOME": HOME, "LANG": "C.UTF-8"}.items():
        line += ["--setenv", name, value]
    line += ["--", program("prlimit"), *_resource_limits(limits), "--"]
    # Set only once the limits hold, since a recipe's variables could load code into prlimit itself.
    variables = [f"{name}={value}" for name, value in launch.environment.items()]
    return [*line, program("env"), *variables, *launch.command]


def _resource_limits(limits: SandboxLimits) -> list[str]:
    wanted = {
        "nproc": limits.processes,
        "nofile": 4096,
        "cpu": int(limits.seconds) + 5,
        "core": 0,
        "fsize": limits.disk_bytes,
        "data": max(2 * limits.memory_bytes, _LEAST_DATA_BYTES),
    }
    return [f"--{name}={_within_our_own(name, value)}" for name, value in wanted.items()]


def _within_our_own(name: str, value: int) -> int:
    ceiling = resource.getrlimit(getattr(resource, f"RLIMIT_{name.upper()}"))[1]
    return value if ceiling == resource.RLIM_INFINITY else min(value, ceiling)
