"""Files as people have them read like clean ones."""

import re
from importlib.resources import files

import pytest

from naraview.frontends import ir
from naraview.frontends.source import encode
from tests.frontends.notation import meaning

FIXED = (files("naraview.data") / "gauss.f").read_text()
FREE = (files("naraview.data") / "wavefront.f90").read_text()


def outside_strings(change):
    return lambda text: re.sub(r"('[^'\n]*')|[^']+", lambda m: m[1] or change(m[0]), text).encode()


def with_comment(words, encoding):
    return lambda text: text.replace("\n", f"\n! {words}\n", 3).encode(encoding)


def numbered(text):
    cards = enumerate(text.splitlines())
    return "".join(f"{line[:72]:72}GAUS{number:04}\n" for number, line in cards).encode()


def tabbed(text):
    text = re.sub(r"(?m)^     [^ \n]", "\t1", text)
    return re.sub(r"(?m)^([ \d]{5}) ", lambda m: m[1].strip() + "\t", text).encode()


ANY_FORM = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "no final newline": lambda text: text.rstrip().encode(),
    "end-of-file mark": lambda text: text.encode() + b"\x1a",
    "page breaks": lambda text: text.replace("\n", "\n\f\n", 3).encode(),
    "trailing blanks": lambda text: text.replace("\n", " " * 80 + "\t\n").encode(),
    "latin-1": with_comment("Gauß' Lösung\x85 x = 1", "latin-1"),
    "shift jis": with_comment("消去の表", "shift_jis"),
    "upper case": outside_strings(str.upper),
    "lower case": outside_strings(str.lower),
}


@pytest.mark.parametrize("preprocessed", [False, True])
@pytest.mark.parametrize(
    ("name", "text", "save"),
    [
        *(pytest.param("f", FIXED, save, id=f"fixed {way}") for way, save in ANY_FORM.items()),
        *(pytest.param("f90", FREE, save, id=f"free {way}") for way, save in ANY_FORM.items()),
        pytest.param("f", FIXED, numbered, id="sequence numbers"),
        pytest.param("f", FIXED, tabbed, id="tabs"),
    ],
)
def test_ways_of_saving(load, name, text, save, preprocessed):
    clean = meaning(load({f"clean.{name}": text}, f"clean.{name}"))
    assert clean[0]
    assert not clean[1]
    content = save(text)
    if preprocessed:
        content, name = re.sub(rb"[\r\n]+", rb"\g<0>#undef X\g<0>", content, count=1), name.upper()
    project = load({f"saved.{name}": content}, f"saved.{name}")
    assert meaning(project) == clean
    assert encode(project.sources[0].text) == content
    for statement in (each for routine in project.routines for each in ir.walk(routine.body)):
        if isinstance(statement, ir.Loop):
            assert statement.header.text.upper().startswith("DO")


@pytest.mark.parametrize(
    "name", ["a.for", "a.FOR", "a.ftn", "a.F77", "A.F", "a.fpp", "a.f95", "a.F03", "my é/a b.f08"]
)
def test_names(load, name):
    text = FREE if name[-2:] in ("95", "03", "08") else FIXED
    found, problems = meaning(load({name: text}))
    assert found
    assert not problems
