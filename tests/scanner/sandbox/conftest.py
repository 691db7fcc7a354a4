import shutil

import pytest

from scanner.sandbox import sandbox_status
from tests.support.needs import require
from tests.support.package_registry import package_registry


@pytest.fixture(scope="session")
def sandbox():
    require(sandbox_status().available, "a working bubblewrap")
    require(shutil.which("npm"), "npm")


@pytest.fixture
def registry():
    with package_registry() as started:
        yield started
