import stat
import tarfile
import zipfile

import pytest

from scanner.static import archive
from scanner.static.reader import read_artifact
from tests.support.artifacts import tarball, zipped


def refusal(path):
    return read_artifact(path).refusal.code


@pytest.mark.parametrize("name", ["../a.js", "a/../../b.js", "/a.js", "C:\\a.js", "..\\a.js"])
def test_a_path_that_leaves_the_archive_is_refused(tmp_path, name):
    assert refusal(zipped(tmp_path / "a.zip", {name: "1"})) == "archive_path_traversal"
    assert refusal(tarball(tmp_path / "a.tgz", {}, extra=[tarfile.TarInfo(name)])) == "archive_path_traversal"


@pytest.mark.parametrize("kind", [tarfile.SYMTYPE, tarfile.LNKTYPE, tarfile.FIFOTYPE])
def test_a_link_in_a_tarball_is_refused(tmp_path, kind):
    link = tarfile.TarInfo("package/b.js")
    link.type, link.linkname = kind, "a.js"
    assert refusal(tarball(tmp_path / "a.tgz", {"a.js": "1"}, extra=[link])) == "archive_link"


def test_a_link_in_a_zip_is_refused(tmp_path):
    link = zipfile.ZipInfo("b.js")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    assert refusal(zipped(tmp_path / "a.zip", {link: "a.js"})) == "archive_link"


@pytest.mark.parametrize("pack", [tarball, zipped])
def test_a_bomb_is_refused(tmp_path, pack):
    assert (
        refusal(pack(tmp_path / "a", {"zeros": bytes(archive.EXPANSION_ALLOWED_UP_TO + 1)})) == "archive_bomb"
    )


def test_too_many_entries_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "ENTRIES", 2)
    assert refusal(zipped(tmp_path / "a", dict.fromkeys("abc", ""))) == "archive_too_many_entries"


@pytest.mark.parametrize("pack", [tarball, zipped])
def test_a_cut_off_download_is_refused(tmp_path, pack):
    path = pack(tmp_path / "a", {"a.js": str(list(range(5000)))})
    path.write_bytes(path.read_bytes()[:2000])
    assert refusal(path) == "archive_unreadable"


def test_an_oversized_source_file_is_counted_as_skipped(read, monkeypatch):
    monkeypatch.setattr(archive, "FILE_BYTES", 10)
    analysis = read({"a.js": "f();", "b.js": "f();" * 9}).analysis
    assert (analysis.files_read, analysis.files_skipped) == (1, 1)
