import pytest

from scanner.look_alike import check_look_alike
from scoring.evidence.package import Release
from scoring.evidence.record import Observer, State
from tests.support.dossiers import NOW

KNOWN = [
    Release("npm", "@notebook/server-memory", "1"),
    Release("npm", "mcp-server-weather", "1", publishers=("ann",)),
    Release("npm", "mcp-server-git", "1", publishers=("ann",)),
]


@pytest.mark.parametrize(
    ("name", "publishers", "state"),
    [
        ("@notebok/server-memory", (), State.PRESENT),
        ("notebook-server-memory", (), State.PRESENT),
        ("mcp-server-waether", ("bob",), State.PRESENT),
        ("mcp-server-weathers", ("bob",), State.PRESENT),
        ("rncp-server-weather", ("bob",), State.PRESENT),
        ("mcp-server-gitt", ("bob",), State.PRESENT),
        ("mcp-server-weather", ("bob",), State.ABSENT),
        ("mcp-server-weathers", ("Ann",), State.ABSENT),
        ("@notebook/server-memory2", (), State.ABSENT),
        ("@another/server-memory", (), State.ABSENT),
        ("mcp-server-gis", ("bob",), State.ABSENT),
        ("mcp-server-weathers", (), State.COULD_NOT_CHECK),
    ],
)
def test_one_slip_under_another_publisher(name, publishers, state):
    release = Release("npm", name, "1", publishers=publishers)
    assert check_look_alike(Observer("pkg:npm/x@1", NOW), release, KNOWN).state is state


def test_names_of_another_registry_say_nothing():
    record = check_look_alike(
        Observer("pkg:pypi/x@1", NOW), Release("pypi", "mcp-server-waether", "1"), KNOWN
    )
    assert record.state is State.COULD_NOT_CHECK
