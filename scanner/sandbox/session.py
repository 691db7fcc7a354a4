"""Start a launch in the sandbox, watch what it uses, and kill it."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from scanner.packages import processes
from scanner.sandbox.bubblewrap import SandboxLimits

_WATCH_SECONDS = 0.2
_LAST_WORDS_SECONDS = 1


@dataclass
class Session:
    """`spawn` may be used more than once. The fields then tell of the last run."""

    command_line: list[str]
    limits: SandboxLimits
    stderr: bytearray = field(default_factory=bytearray)
    exit_status: int | None = None  # None when it was still running, and we killed it
    out_of_memory: bool = False
    most_tasks: int = 0

    @contextlib.asynccontextmanager
    async def spawn(self) -> AsyncIterator[asyncio.subprocess.Process]:
        self.stderr.clear()
        async with processes.supervised(
            self.command_line, environment={}, cwd=Path("/"), piped=True
        ) as process:
            draining = asyncio.create_task(processes.keep_tail(process.stderr, self.stderr))
            watching = asyncio.create_task(self._watch(process))
            try:
                yield process
            finally:
                try:
                    if process.stdout and process.stdout.at_eof():
                        with contextlib.suppress(TimeoutError):
                            await asyncio.wait_for(process.wait(), _LAST_WORDS_SECONDS)
                    self.exit_status = process.returncode
                    processes.kill_tree(process)
                    await asyncio.wait([draining], timeout=_LAST_WORDS_SECONDS)
                finally:
                    draining.cancel()
                    watching.cancel()

    async def _watch(self, process: asyncio.subprocess.Process) -> None:
        while process.returncode is None:
            await asyncio.sleep(_WATCH_SECONDS)
            resident = tasks = 0
            for member in processes.family(process):
                with contextlib.suppress(psutil.Error):
                    resident += member.memory_info().rss
                    tasks += member.num_threads()
            self.most_tasks = max(self.most_tasks, tasks)
            if resident > self.limits.memory_bytes:
                self.out_of_memory = True
                processes.kill_tree(process)
