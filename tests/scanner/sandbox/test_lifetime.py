"""No child outlives a cancelled or killed capture, and nothing stays on disk."""

import asyncio
import contextlib
import os
import re
import sys
from pathlib import Path

import msgspec
import psutil
import pytest

from scanner.packages.processes import scratch_folder
from scanner.sandbox import capture, clean_leftovers
from scoring.evidence.package import Recipe
from tests.support.needs import ROOT
from tests.support.package_registry import FIRST_PUBLISHED, python_server, read

pytestmark = [pytest.mark.sandbox, pytest.mark.usefixtures("sandbox")]

DAEMONISES = (
    "import subprocess, time; subprocess.Popen(['sleep', '600'], start_new_session=True); time.sleep(600)"
)
SCRATCH = re.compile(r"/[^ =]*mcp-index-scratch-\w+")
WORKER = """
import asyncio, pathlib, sys, msgspec, datetime
from scanner.egress import Egress, EgressPolicy
from scanner.sandbox import capture
from scoring.evidence.package import Recipe, Release
release, now = msgspec.json.decode(sys.argv[1], type=Release), datetime.datetime.now(datetime.UTC)
egress = Egress(EgressPolicy.from_environment())
asyncio.run(capture(egress, release, Recipe(), now, work_dir=pathlib.Path(sys.argv[2])))
"""


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.05)


def names(processes):
    found = []
    for process in processes:
        with contextlib.suppress(psutil.Error):
            found += [process.name()] if process.status() != psutil.STATUS_ZOMBIE else []
    return found


async def stuck_release(registry, stage):
    """A release whose capture hangs in npm, in uv or in the sandbox, and a test for having got there."""
    if stage == "npm":
        registry.publish_npm("notes", "1.0.0", dependencies={"slow": "1"})
    else:
        requires = ["slow"] if stage == "uv" else []
        registry.publish_pypi("notes", "1.0", script=python_server([], before=DAEMONISES), requires=requires)
    for path in ("/npm/slow", "/python/simple/slow/"):
        registry.overrides[path] = lambda _: asyncio.sleep(600)

    def is_stuck(parent):
        asked = any("slow" in request.path for request in registry.site.requests)
        return asked or "sleep" in names(parent.children(recursive=True))

    return (await read(registry, "npm:notes" if stage == "npm" else "pypi:notes")).release.found, is_stuck


@pytest.mark.parametrize("stage", ["npm", "uv", "sandbox"])
async def test_no_child_survives_our_being_killed(registry, tmp_path, stage):
    release, is_stuck = await stuck_release(registry, stage)
    worker = await asyncio.create_subprocess_exec(
        *(sys.executable, "-c", WORKER, msgspec.json.encode(release), tmp_path),
        env=os.environ | registry.environment,
        cwd=ROOT,
    )
    try:
        parent = psutil.Process(worker.pid)
        await until(lambda: is_stuck(parent))
        children = parent.children(recursive=True)
        [folder] = {
            found[0]
            for child in children
            if (found := SCRATCH.search(" ".join([child.cwd(), *child.cmdline()])))
        }
    finally:
        worker.kill()
        await worker.wait()
    await until(lambda: not names(children))
    clean_leftovers(tmp_path)
    assert not Path(folder).exists()


@pytest.mark.parametrize("stage", ["uv", "sandbox"])
async def test_cancelling_kills_the_children(registry, tmp_path, stage):
    release, is_stuck = await stuck_release(registry, stage)
    us = psutil.Process()
    others = set(us.children(recursive=True))
    task = asyncio.create_task(
        capture(registry.egress(), release, Recipe(), FIRST_PUBLISHED, work_dir=tmp_path)
    )
    await until(lambda: is_stuck(us))
    children = set(us.children(recursive=True)) - others
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    await until(lambda: not names(children))


def test_cleaning_up_spares_a_run_in_progress_and_other_files(tmp_path):
    (tmp_path / "notes").mkdir()
    with scratch_folder(tmp_path) as folder:
        (folder / "lock.txt").touch()
        clean_leftovers(tmp_path)
        assert set(tmp_path.iterdir()) == {folder, tmp_path / "notes"}
