"""The services of docker-compose.yml, run as processes against a real PostgreSQL and Redis."""

import json
import os
import shutil
import signal
import subprocess
import sys
import urllib.error
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg

from tests.support import services
from tests.support.needs import CACHE, ROOT, require
from tests.support.running import product_environment

SECRETS = {"POSTGRES_PASSWORD": "for-tests", "INDEX_SANDBOX_DB_PASSWORD": "for-tests-too"}


def compose_config(folder):
    """The file as Compose itself reads it."""
    program = shutil.which("docker-compose") or shutil.which("docker-compose", path=CACHE / "compose" / "bin")
    require(program, "docker-compose")
    (folder / ".env").write_text("".join(f"{name}={value}\n" for name, value in SECRETS.items()))
    command = [
        program,
        "-f",
        ROOT / "docker-compose.yml",
        "--project-directory",
        folder,
        "config",
        "--format",
        "json",
    ]
    return json.loads(
        subprocess.run(command, check=True, stdout=subprocess.PIPE, env={"HOME": str(folder)}).stdout
    )


class Deployment:
    def __init__(self, folder, postgres, redis, settings):
        self.folder, self.postgres, self.redis = folder, postgres, redis
        self.services = compose_config(folder)["services"]
        port = services.free_port()
        self.url = f"http://127.0.0.1:{port}"
        self.settings = {
            "REDIS_URL": redis.url,
            "GRANIAN_HOST": "127.0.0.1",
            "GRANIAN_PORT": str(port),
            "GRANIAN_WORKERS": "1",
            "INDEX_EGRESS": "none",
            "INDEX_REGISTRY_SYNC": "off",
            "INDEX_TICK_SECONDS": "0.5",
            "INDEX_RANK_DELAY_SECONDS": "0",
        } | settings
        self.processes = []

    def environment(self, service):
        """The service's own, pointed at the services on loopback. Its database role stays."""
        own = self.services[service]["environment"]
        database = own["DATABASE_URL"].replace("@postgres/index", f"@127.0.0.1:{self.postgres.port}/postgres")
        data = self.folder / self.services[service]["volumes"][0]["source"]
        return product_environment(
            **own | self.settings | {"DATABASE_URL": database, "INDEX_DATA_DIR": str(data)}
        )

    def start(self, service, command=None):
        program, *arguments = command or self.services[service]["command"]
        with (self.folder / "output").open("a") as output:
            process = subprocess.Popen(
                [Path(sys.executable).with_name(program), *arguments],
                env=self.environment(service),
                cwd=self.folder,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        self.processes.append(process)
        return process

    def run(self, service, command=None):
        assert self.start(service, command).wait(180) == 0, self.output

    def kill(self, process):
        """As when its container is killed."""
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()

    @property
    def output(self):
        return (self.folder / "output").read_text()

    def get(self, path):
        """The status and the text, or (0, "") while nothing is listening."""
        try:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(self.url + path) as reply:
                return reply.status, reply.read().decode()
        except urllib.error.HTTPError as refusal:
            return refusal.code, refusal.read().decode()
        except OSError:
            return 0, ""

    def wait_for(self, condition, what):
        return services.wait_until(condition, lambda: f"{what}:\n{self.output[-6000:]}")

    def wait_for_page(self, path, text):
        self.wait_for(lambda: text in self.get(path)[1], f"{text!r} on {path}")

    def query(self, sql, *parameters):
        with psycopg.connect(self.postgres.url, autocommit=True) as database:
            cursor = database.execute(sql, parameters or None)
            return cursor.fetchall() if cursor.description else []


@contextmanager
def deployed(folder, **settings):
    """Prepared, with no service started yet."""
    with services.postgres() as postgres, services.redis() as redis:
        deployment = Deployment(folder, postgres, redis, settings)
        try:
            deployment.run("prepare")
            yield deployment
        finally:
            for process in deployment.processes:
                deployment.kill(process)
