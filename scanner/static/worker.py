"""The process that opens the archive: `python -m scanner.static.worker PATH PARENT SECONDS BYTES`."""

import ctypes
import math
import os
import signal
import sys
from pathlib import Path

import msgspec

from scanner.static.reader import read_artifact

_PR_SET_PDEATHSIG = 1


def confine(parent: int, seconds: float, memory_bytes: int) -> None:
    """Limits that the kernel enforces, because a parser stuck in native code runs no Python handler."""
    if sys.platform != "win32":
        import resource

        signal.alarm(math.ceil(seconds) + 5)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if sys.platform == "linux":
            resource.setrlimit(resource.RLIMIT_AS, (memory_bytes, memory_bytes))
            ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        if os.getppid() != parent:
            sys.exit(1)


if __name__ == "__main__":
    confine(int(sys.argv[2]), float(sys.argv[3]), int(sys.argv[4]))
    sys.stdout.buffer.write(msgspec.json.encode(read_artifact(Path(sys.argv[1]))))
