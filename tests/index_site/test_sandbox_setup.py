import os

import pytest

from index_site import sandbox_setup
from scanner.sandbox import SandboxStatus


@pytest.fixture
def set_up(tmp_path, monkeypatch, capsys):
    """Runs set-up where the sandbox works once a stand-in apt-get has been asked to install it."""
    asked = tmp_path / "asked"
    asked.touch()
    (tmp_path / "apt-get").write_text(f'#!/bin/sh\necho "$@" >> {asked}\n')
    (tmp_path / "apt-get").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))

    def run(user_id, command):
        def status():
            return SandboxStatus("bubblewrap" in asked.read_text(), "It is not installed.", command)

        monkeypatch.setattr(os, "geteuid", lambda: user_id)
        monkeypatch.setattr(sandbox_setup, "sandbox_status", status)
        sandbox_setup.set_up_sandbox()
        return capsys.readouterr().out, asked.read_text().splitlines()

    return run


def test_root_on_debian_gets_bubblewrap_and_is_told(set_up):
    said, asked = set_up(0, "apt-get install -y bubblewrap")
    assert asked == ["update -qq", "install -y bubblewrap -qq"]
    assert said.endswith("Installed bubblewrap.\n")


def test_anyone_else_is_given_the_command(set_up):
    said, asked = set_up(1000, "sudo apt-get install -y bubblewrap")
    assert asked == []
    assert "without capturing" in said
    assert said.endswith("run: sudo apt-get install -y bubblewrap\n")
