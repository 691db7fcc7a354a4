import pytest

from scanner.packages.runtimes import Runtime
from scanner.sandbox import bubblewrap, sandbox_status


def replace_bwrap(monkeypatch, path):
    real = bubblewrap.program
    monkeypatch.setattr(bubblewrap, "program", lambda name: path if name == "bwrap" else real(name))


def test_it_can_be_switched_off(monkeypatch):
    monkeypatch.setenv("INDEX_SANDBOX", "OFF")
    status = sandbox_status()
    assert (status.available, status.fix_command) == (False, "unset INDEX_SANDBOX")


@pytest.mark.usefixtures("sandbox")
def test_a_missing_bubblewrap_comes_with_its_install_command(monkeypatch):
    replace_bwrap(monkeypatch, "/missing/bwrap")
    status = sandbox_status()
    assert not status.available
    assert status.fix_command.endswith(" bubblewrap")


@pytest.mark.usefixtures("sandbox")
def test_being_installed_is_not_enough(monkeypatch):
    replace_bwrap(monkeypatch, "/bin/false")
    status = sandbox_status()
    assert not status.available
    assert "cannot start here (exit status 1)" in status.explanation


@pytest.mark.parametrize(
    ("required", "older"),
    [
        (">=22", True),
        ("^20.19 || >=22.12", True),
        (">=18", False),
        ("18 || 22", False),
        ("*", False),
        ("", False),
    ],
)
def test_a_node_requirement_is_read(required, older):
    assert Runtime("Node", "20.10.0", None).is_older_than(required) is older
