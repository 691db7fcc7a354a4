"""`mcp-index up` as a real process, with a catalogue of stand-ins."""

import json
import os
import re
import signal
import sqlite3
import subprocess
import sys
import urllib.request
from contextlib import closing, contextmanager

from tests.support.needs import ROOT
from tests.support.services import wait_until

FROM_THE_CHECKOUT = (sys.executable, str(ROOT / "manage.py"))


def product_environment(**settings):
    """Nothing of the test run's own Django set-up or services, and no way out but `settings`."""
    own = ("INDEX_", "DJANGO_", "DATABASE_URL", "REDIS_URL", "PYTHONPATH")
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(own)}
    return inherited | {"INDEX_EGRESS": "none"} | settings


def write_catalogue(folder, **targets):
    """One entry for each slug=target, where a target is a URL or a package. Returns the setting."""
    lines = []
    for slug, target in targets.items():
        kind, cohort = ("endpoint", "hosted") if target.startswith("http") else ("package", "packages")
        entry = {
            "slug": slug,
            "name": slug.title(),
            "publisher": "Test Publisher",
            "cohort": cohort,
            kind: target,
        }
        entry |= {"description": "A stand-in.", "category": "developer-tools"}
        lines += ["[[server]]", *(f"{name} = {json.dumps(value)}" for name, value in entry.items())]
    (folder / "catalogue.toml").write_text("\n".join(lines))
    return {"INDEX_CATALOGUE": str(folder / "catalogue.toml")}


class RunningIndex:
    def __init__(self, process, folder):
        self.process, self.folder = process, folder
        self.url = self.wait_for_output(r"http://127\.0\.0\.1:\d+")

    @property
    def output(self):
        return (self.folder / "output").read_text()

    def wait_for_output(self, pattern):
        def printed():
            found = re.search(pattern, self.output)
            assert found or self.process.poll() is None, self.output
            return found

        return wait_until(printed, lambda: f"{pattern!r} in:\n{self.output}")[0]

    def page(self, path):
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(self.url + path) as reply:
            return reply.read().decode()

    def wait_for_page(self, path, text):
        wait_until(lambda: text in self.page(path), lambda: f"{text!r} on {path}:\n{self.output}")

    def query(self, sql):
        with closing(sqlite3.connect(self.folder / "data" / "index.sqlite3", timeout=60)) as database:
            return database.execute(sql).fetchall()


@contextmanager
def up(folder, *flags, command=FROM_THE_CHECKOUT, **settings):
    with (folder / "output").open("w") as output:
        process = subprocess.Popen(
            [*command, "up", "--port", "0", "--data-dir", folder / "data", *flags],
            env=product_environment(**settings),
            cwd=folder,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
    try:
        yield RunningIndex(process, folder)
    finally:
        process.send_signal(signal.SIGTERM)
        try:
            process.wait(30)
        finally:
            process.kill()
