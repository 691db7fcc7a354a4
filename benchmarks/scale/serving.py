"""Starts the services of docker-compose.yml on loopback, and measures them."""

import http.client
import os
import re
import signal
import statistics
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from benchmarks.scale.database import compose_command
from tests.support import services


@dataclass(frozen=True)
class Site:
    pid: int
    port: int

    def get(self, path):
        """The body, and the milliseconds that it took. Anything but 200 ends the benchmark."""
        started = time.perf_counter()
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request("GET", path)
            reply = connection.getresponse()
            body = reply.read()
        if reply.status != 200:
            raise AssertionError(f"{path} answered {reply.status}")
        return body, (time.perf_counter() - started) * 1000

    def load(self, path, seconds):
        command = [
            "wrk",
            "-t1",
            "-c16",
            f"-d{seconds}s",
            "--timeout=30s",
            f"http://127.0.0.1:{self.port}{path}",
        ]
        return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def requests_made(load):
    printed = load.communicate()[0]
    if load.returncode or "Non-2xx" in printed or "Socket errors" in printed:
        raise AssertionError(printed)
    return int(re.search(r"(\d+) requests in", printed)[1])


@contextmanager
def running(command, environment, folder):
    """A program of this environment, unless it is given by its full path. Its output goes to `folder`."""
    program, *arguments = command
    with (folder / "output").open("a") as output:
        process = subprocess.Popen(
            [Path(sys.executable).parent / program, *arguments],
            env=environment,
            cwd=folder,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@contextmanager
def listening(command, port, environment, folder):
    with running(command, environment, folder) as process:
        services.wait_until(lambda: services.is_listening(port), f"{command[0]}; see {folder / 'output'}")
        yield Site(process.pid, port)


def web(environment, folder, workers=2):
    port = services.free_port()
    own = {
        "GRANIAN_HOST": "127.0.0.1",
        "GRANIAN_PORT": str(port),
        "GRANIAN_WORKERS": str(workers),
        "INDEX_API_REQUESTS_A_MINUTE": "1000000",  # counted as usual, and never reached
    }
    return listening(compose_command("granian"), port, environment | own, folder)


def family_of(pid):
    children = (path.read_text().split() for path in Path(f"/proc/{pid}/task").glob("*/children"))
    family = [pid]
    with suppress(OSError):  # it ended meanwhile
        family += [member for each in children for child in each for member in family_of(int(child))]
    return family


def cpu_seconds(pid):
    """Of a process and its descendants, living or ended."""
    ticks = 0
    for member in family_of(pid):
        with suppress(OSError):
            ticks += sum(map(int, Path(f"/proc/{member}/stat").read_text().rpartition(")")[2].split()[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")


def cpu_clocks(*pids):
    """The CPU milliseconds of each living process of these families, finer than `cpu_seconds` counts."""
    clocks = {}
    for member in (member for pid in pids for member in family_of(pid)):
        with suppress(OSError):
            clocks[member] = time.clock_gettime(~member << 3 | 2) * 1000  # as clock_getcpuclockid(3)
    return clocks


def peak_mib(pid):
    """The most that any one process of the family has held."""
    statuses = (Path(f"/proc/{member}/status").read_text() for member in family_of(pid))
    return max(int(re.search(r"VmHWM:\s+(\d+)", status)[1]) for status in statuses) / 1024


def p95(values):
    return statistics.quantiles(values, n=20, method="inclusive")[-1]


def load_average():
    return f"load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores"
