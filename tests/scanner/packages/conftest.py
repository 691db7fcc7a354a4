import pytest

from tests.support.package_registry import package_registry


@pytest.fixture
def registry():
    with package_registry() as started:
        yield started


@pytest.fixture
def mirror():
    with package_registry(mirror=True) as started:
        yield started
