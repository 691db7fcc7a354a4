import pytest

from scanner.static.reader import read_artifact
from tests.support.artifacts import tarball


@pytest.fixture
def read(tmp_path):
    return lambda files: read_artifact(tarball(tmp_path / "package.tgz", files))
