"""The built wheel, in an environment of its own, with only the runtime dependencies."""

import subprocess
import sys

import pytest
from uv import find_uv_bin

from tests.support.needs import ROOT
from tests.support.running import up, write_catalogue


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    uv, python = [find_uv_bin(), "--quiet", "--no-config"], folder / "venv" / "bin" / "python"
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=ROOT, check=True
    )
    subprocess.run([*uv, "venv", "--python", sys.executable, folder / "venv"], check=True)
    install = [*uv, "pip", "install", "--python", python, "--no-deps", "--compile-bytecode"]
    subprocess.run([*install, "--require-hashes", "-r", ROOT / "requirements.lock"], check=True)
    subprocess.run([*install, *folder.glob("*.whl")], check=True)
    return [python.with_name("mcp-index")]


@pytest.mark.sandbox
def test_an_installed_copy_collects_and_serves(installed, tmp_path, registry, sandbox):
    settings = write_catalogue(tmp_path, clock="pypi:clock-mcp") | registry.environment
    with up(tmp_path, command=installed, **settings) as index:
        index.wait_for_page("/servers/clock/", "get_time")
        assert ".masthead" in index.page("/static/css/site.css")
        for path in ("/", "/methodology/exposure/", "/guides/", "/api/v1/schema/", "/account/login/"):
            assert index.page(path)


def test_an_installed_copy_has_the_starter_catalogue(installed, tmp_path):
    with up(tmp_path, "--no-scan", command=installed) as index:
        assert "Playwright" in index.page("/servers/?q=playwright")
