import json

import msgspec
import pytest

from index_site.cli.main import main
from scoring import methods
from scoring.bundle import make_bundle
from scoring.editions import current_edition
from scoring.evidence.surface import Definitions
from tests.support.dossiers import NOW, changed, hosted


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        ({"as_of": "0001-01-01T00:00:00+05:00"}, "a time is out of range"),
        ({"as_of": "9999-12-31T23:59:59Z"}, "a time is out of range"),
        ({"method": "x" * 5000}, "no method named"),
    ],
)
def test_a_malformed_bundle_gets_one_short_line(tmp_path, capsys, edit, cause):
    edition = current_edition("trust")
    bundle = make_bundle(hosted(), edition, NOW, methods.assess(hosted(), edition, NOW))
    path = tmp_path / "bundle.json"
    path.write_text(json.dumps(msgspec.to_builtins(bundle) | edit))
    assert main(["verify", str(path)]) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert cause in line
    assert len(line) < len(str(path)) + 400


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_bundle_verifies_however_windows_saved_it(tmp_path, encoding):
    edition = current_edition("trust")
    dossier = changed(hosted(), Definitions, instructions="Notes of a café.")
    bundle = make_bundle(dossier, edition, NOW, methods.assess(dossier, edition, NOW))
    text = json.dumps(msgspec.to_builtins(bundle), ensure_ascii=False, indent=1, sort_keys=True)
    (tmp_path / "b").write_text(text, encoding, newline="\r\n")
    assert main(["verify", str(tmp_path / "b")]) == 0


def test_closed_standard_input_is_bad_input(monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", None)
    assert main(["verify", "-"]) == 2
    assert capsys.readouterr().err == "mcp-index: standard input is closed\n"
