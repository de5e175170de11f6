import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from naraview.api.document.texts import as_edited, as_shown, moved_lines, splice_between
from naraview.frontends.source import decode, encode

PIECES = [
    b"a",
    b"b",
    b" ",
    b"\t",
    b"\n",
    b"\r\n",
    b"\r",
    b"\xe9",
    b"\xc2\xa0",
    "日😀\u2028".encode(),
]
files = st.builds(
    lambda bom, pieces: decode(b"\xef\xbb\xbf" * bom + b"".join(pieces)),
    st.booleans(),
    st.lists(st.sampled_from(PIECES), max_size=14),
)


@given(files, files)
def test_a_splice_and_its_inverse(old, new):
    splice = splice_between(old, new)
    assert splice.applied(old) == new
    assert splice.inverse().applied(new) == old


@given(files)
def test_showing_a_file_changes_no_byte(text):
    assert as_edited(text, as_shown(text)) == text


@given(files, st.data())
def test_an_edit_shows_as_it_was_typed(text, data):
    shown = as_shown(text)
    start = data.draw(st.integers(0, len(shown)))
    end = data.draw(st.integers(start, len(shown)))
    typed = shown[:start] + data.draw(st.text("xy\n", max_size=3)) + shown[end:]
    assert as_shown(as_edited(text, typed)) == typed


@given(files, st.data())
def test_typing_keeps_every_other_byte(text, data):
    shown = as_shown(text)
    at = data.draw(st.integers(0, len(shown)))
    edited = encode(as_edited(text, f"{shown[:at]}X{shown[at:]}"))
    assert edited.replace(b"X", b"") == encode(text)
    assert edited.startswith(b"\xef\xbb\xbf") == text.startswith("\ufeff")


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_new_lines_end_as_the_others_do(end):
    assert as_edited(f"a{end}b{end}", "a\nc\nd\nb\n") == end.join("acdb") + end


def test_a_latin_1_comment_survives_being_moved():
    text = decode(b"! caf\xe9\nx = 1\n")
    first, second = as_shown(text).splitlines()
    assert encode(as_edited(text, f"{second}\n{first}\n")) == b"x = 1\n! caf\xe9\n"


def test_lines_are_followed_through_distant_edits():
    old = "head\nsame\nchange me\nkept\ngone\ntail\n"
    new = "head\nnew\nsame\nchanged\nkept\ntail\n"
    lines = re.split("\n", new)
    moved = {line: lines[now - 1] for line, now in moved_lines(old, new).items()}
    assert moved == {1: "head", 2: "same", 3: "changed", 4: "kept", 6: "tail", 7: ""}
