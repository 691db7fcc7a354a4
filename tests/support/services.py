"""A PostgreSQL and a Redis of the test's own, on loopback, which it may stop and start.

`python -m tests.support.services COMMAND...` runs a command with DATABASE_URL naming such a PostgreSQL.
"""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from tests.support.needs import require


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, what, seconds=120):
    """The first true value of `condition`. The limit only ends a hang; it is no measure of speed."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what() if callable(what) else what}"
        time.sleep(0.1)
    return value


def is_listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def _postgres_programs():
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), key=lambda path: float(path.parts[-3]))
    found = debian[-1] if debian else shutil.which("pg_ctl")
    require(found, "PostgreSQL")
    return Path(found).parent


class Postgres:
    """A folder that already holds a database is used as it is."""

    def __init__(self, folder, durable, options=""):
        self.programs, self.folder, self.port = _postgres_programs(), folder, free_port()
        self.url = f"postgres://index@127.0.0.1:{self.port}/postgres"
        fsync = "on" if durable else "off"
        self._options = f"-p {self.port} -k '' -c listen_addresses=127.0.0.1 -c fsync={fsync} {options}"
        self._user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        if self._user:
            shutil.chown(folder, self._user)
        if not Path(folder, "data").exists():
            self._run("initdb", "--no-sync", "-U", "index", "-A", "trust", "-E", "UTF8", "--locale=C.UTF-8")

    def start(self):
        self._run("pg_ctl", "-w", "-l", f"{self.folder}/log", "-o", self._options, "start")

    def stop(self):
        if is_listening(self.port):
            self._run("pg_ctl", "-w", "-m", "fast", "stop")

    def _run(self, program, *arguments):
        command = [self.programs / program, "-D", f"{self.folder}/data", *arguments]
        subprocess.run(command, user=self._user, cwd="/", check=True, stdout=subprocess.DEVNULL)


class Redis:
    def __init__(self):
        require(shutil.which("redis-server"), "Redis")
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def start(self):
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self._process = subprocess.Popen(command, stdout=subprocess.DEVNULL, cwd=tempfile.gettempdir())
        wait_until(lambda: is_listening(self.port), "Redis")

    def stop(self):
        self._process.kill()
        self._process.wait()


@contextmanager
def _running(service):
    service.start()
    try:
        yield service
    finally:
        service.stop()


@contextmanager
def postgres(*, durable=False):
    with (
        tempfile.TemporaryDirectory(prefix="postgres-") as folder,
        # After a vacuum between tests the planner takes the tables for empty, and a large test crawls.
        _running(Postgres(folder, durable, "-c autovacuum=off")) as service,
    ):
        yield service


def redis():
    return _running(Redis())


if __name__ == "__main__":
    with postgres() as database:
        status = subprocess.call(sys.argv[1:], env=os.environ | {"DATABASE_URL": database.url})
    sys.exit(status)
