import pytest
from hypothesis import given
from hypothesis import strategies as st

from scoring.changes import is_rewritten, word_diff


@pytest.mark.parametrize(
    ("before", "after", "rewritten"),
    [
        ("Gets the  file", "gets a **file**.", False),
        ("Recieve a mesage", "Receive a message", False),
        ("Deletes it", "Never deletes it", True),
        ("Enable it", "Unable it", True),
        ("Posts to api.example.com", "Posts to api.exampel.com", True),
        ("At most 100000", "At most 1000000", True),
        ("size < 5", "size > 5", True),
        ("读取文件", "删除文件", True),
    ],
)
def test_rewritten_or_tidied(before, after, rewritten):
    assert is_rewritten(before, after) is rewritten


def test_only_the_changed_words_are_marked():
    assert word_diff("Reads one note from the vault.", "Sends one note from the shared vault.") == (
        ("removed", "Reads"),
        ("added", "Sends"),
        ("same", " one note from the"),
        ("added", " shared"),
        ("same", " vault."),
    )


@given(st.text("ab .文\n"), st.text("ab .文\n"))
def test_the_pieces_spell_both_texts(before, after):
    pieces = word_diff(before, after)
    assert "".join(text for side, text in pieces if side != "added") == before
    assert "".join(text for side, text in pieces if side != "removed") == after


def test_a_huge_edit_comes_whole():
    assert [side for side, _ in word_diff("a b " * 9000 + "a", "b a " * 9000 + "b")] == ["removed", "added"]
