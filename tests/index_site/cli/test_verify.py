import json

import msgspec
import pytest

from index_site.cli.main import main
from scoring import methods
from scoring.bundle import make_bundle
from scoring.editions import current_edition
from tests.support.dossiers import NOW, hosted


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


def test_closed_standard_input_is_bad_input(monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", None)
    assert main(["verify", "-"]) == 2
    assert capsys.readouterr().err == "mcp-index: standard input is closed\n"
