"""Every command, given files that are no use to it and places that cannot be written."""

import os
import random
import shlex
import shutil
import threading
from pathlib import Path

import pytest

import naraview

# BAD is the file under test; the rest of each line is sound.
READERS = [
    ("gauss.f", "loops BAD"),
    ("gauss.f", "explain BAD:54"),
    ("gauss.f", "render BAD:54 -o out/a.json"),
    ("gauss.f", "apply BAD:54 expand(m) -o out/a.f"),
    ("gauss.f", "parallelize BAD --all -o out"),
    ("gauss.f", "report BAD --figures 0 --search 0 -o out"),
    ("fleng/qsort.fleng", "partition BAD -o out/a.fleng"),
    ("fleng/qsort.fleng", "simulate BAD --goal main(5,R) --record out/a.pie64"),
    ("fleng/qsort.fleng", "replay BAD --goal main(5,R) -o out/a.json"),
    ("fleng/qsort.fleng", "render BAD -o out/a.json"),
    ("elim.toml", "tour BAD -o out/a.gif"),
]
WRITERS = [
    "render elim.f:5 -o OUT.json",
    "apply elim.f:5 expand(m) -o OUT.f",
    "parallelize elim.f --all -o OUT",
    "report elim.f --figures 0 -o OUT",
    "partition fib.fleng -o OUT.fleng",
    "simulate fib.fleng --goal main(5,R) --record OUT.pie64",
    "simulate fib.fleng --goal main(5,R) --sweep units=1,2 -o OUT.csv",
    "replay fib.fleng --goal main(5,R) -o OUT.json",
]
DAMAGE = {
    "binary": lambda path, _: path.write_bytes(b"\x7fELF\0" + random.Random(0).randbytes(3000)),
    "truncated": lambda path, whole: path.write_bytes(whole[: whole.rindex(b"(", 0, 1500) + 2]),
    "missing": lambda path, _: None,
    "unopenable": lambda path, _: path.symlink_to(path),
    "empty folder": lambda path, _: path.mkdir(),
}


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("elim.f", "fleng/fib.fleng"):
        shutil.copy(naraview.example(name), tmp_path)


def arguments(line, **words):
    for word, value in words.items():
        line = line.replace(word, value)
    return shlex.split(line)


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize(("sample", "line"), READERS)
def test_a_damaged_file_is_named(cli, sample, line, damage):
    bad = Path("bad" + Path(sample).suffix)
    DAMAGE[damage](bad, Path(naraview.example(sample)).read_bytes())
    outcome = cli(*arguments(line, BAD=bad.name))
    assert outcome.status in (1, 2)
    assert bad.name in outcome.err
    assert outcome.err.replace("\n", "").isprintable()
    # What can be read of a cut Fortran file is still worked on.
    assert not Path("out").exists() or (damage, bad.suffix) == ("truncated", ".f")


@pytest.mark.parametrize(("sample", "line"), READERS)
def test_an_empty_file_gives_an_empty_result_or_a_message(cli, sample, line):
    bad = Path("bad" + Path(sample).suffix)
    bad.touch()
    outcome = cli(*arguments(line, BAD=bad.name))
    assert outcome.status == 0 or (outcome.err and not Path("out").exists())


@pytest.mark.parametrize(
    ("line", "result"),
    [
        ("loops . --format json", None),
        ("parallelize . --all -o out", "out/elim.f"),
        ("report . --figures 0 -o out", "out/index.html"),
        ("render elim.f:5 . -o a.json", "a.json"),
    ],
)
def test_bad_files_do_not_stop_a_good_one(cli, line, result):
    whole = Path(naraview.example("gauss.f")).read_bytes()
    for damage in ("binary", "truncated", "unopenable"):
        DAMAGE[damage](Path(f"{damage}.f"), whole)
    DAMAGE["binary"](Path("object.c"), whole)
    outcome = cli(*arguments(line))
    assert outcome.status == 1
    assert all(name in outcome.err for name in ("binary.f", "truncated.f", "object.c"))
    assert "elim" in (Path(result).read_text() if result else outcome.out).lower()


@pytest.mark.parametrize("line", WRITERS)
def test_a_missing_output_folder_is_made(cli, line):
    assert cli(*arguments(line, OUT="new/deeper/a")).status == 0
    made = [path for path in Path("new").rglob("*") if path.is_file()]
    assert made
    assert not [path for path in made if ".naraview-" in str(path)]


@pytest.mark.parametrize("line", WRITERS)
def test_an_output_that_cannot_be_made_is_named(cli, line):
    before = Path("elim.f").read_bytes()
    outcome = cli(*arguments(line, OUT="elim.f/a"))
    assert outcome.status == 1
    assert "cannot write elim.f/a" in outcome.err
    assert Path("elim.f").read_bytes() == before
    assert sorted(os.listdir()) == ["elim.f", "fib.fleng"]


def test_a_pipe_is_written_to_and_not_replaced(cli):
    os.mkfifo(pipe := Path("pipe"))
    heard = []
    listener = threading.Thread(target=lambda: heard.append(pipe.read_text()), daemon=True)
    listener.start()
    assert cli("apply", "elim.f:5", "expand(m)", "-o", pipe).status == 0
    listener.join(20)
    assert pipe.is_fifo()
    assert "M_K" in heard[0].upper()
