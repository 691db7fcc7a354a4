import json

import pytest

from index_site.cli.main import main

NOTE = {"name": "get_note", "description": "Gets one note.", "inputSchema": {"type": "object"}}


@pytest.fixture
def diff(tmp_path, capsys):
    def run(old, new, *options):
        for name, value in (("old.json", old), ("new.json", new)):
            (tmp_path / name).write_text(json.dumps(value))
        status = main(["diff", str(tmp_path / "old.json"), str(tmp_path / "new.json"), *options])
        return status, *capsys.readouterr()

    return run


def test_the_same_list_in_another_wrapping(diff):
    assert diff([NOTE], {"result": {"tools": [NOTE]}}) == (0, "No changes. Tools: 1 before, 1 after.\n", "")


def test_a_rewrite_reads_as_before_and_after(diff):
    status, out, _ = diff([NOTE], [NOTE | {"description": "Gets every note."}])
    assert status == 1
    assert "  get_note: Description rewritten\n      Gets [-one-]{+every+} note.\n" in out


def test_json(diff):
    status, out, _ = diff([NOTE], {"tools": []}, "--json")
    report = json.loads(out)
    assert (status, report["result"], report["new"]["tools"]) == (1, "different", 0)
    assert [(each["kind"], each["breaking"], each["before"]) for each in report["changes"]] == [
        ("removed", True, NOTE)
    ]


def test_a_partial_list_cannot_show_sameness_but_can_show_a_change(diff):
    status, out, _ = diff([NOTE], {"tools": [NOTE], "nextCursor": "2"})
    assert (status, "The new list is partial" in out) == (3, True)
    assert diff([NOTE], {"tools": [NOTE | {"title": "Note"}], "nextCursor": "2"})[0] == 1


def test_bad_input_names_its_file(diff):
    status, out, error = diff([NOTE], {"hello": 1})
    assert (status, out, error.count("\n")) == (2, "", 1)
    assert "new.json" in error


def test_a_server_cannot_steer_the_terminal(diff):
    _, out, _ = diff([NOTE], [NOTE | {"name": "a\x1b[2J\nb", "description": "Gets\u202e it"}])
    assert "\x1b" not in out
    assert "a<U+001B>[2J b" in out
