"""`naraview.toml`, `compile_commands.json` and the command line's options."""

import json
import re

import pytest

from naraview.cli.sources import SourceOptions, read_analysis
from naraview.errors import NaraViewError, UsageError
from naraview.frontends.options import ReadOptions
from naraview.frontends.project import load_project
from naraview.frontends.settings import read_settings
from tests.frontends.notation import lines

# A released format: this text must open whole in every later release.
VERSION_1 = """version = 1
include_dirs = ["inc"]
defines = ["N=2", "TWICE(x)=2*x"]
compile_commands = "build/compile_commands.json"
form = "free"
line_length = 132
assume = ["n > 0"]
debug_lines = "code"
exclude = ["old"]
preprocess = true
"""


@pytest.mark.parametrize(
    "content",
    [
        VERSION_1.encode(),
        VERSION_1.replace("\n", "\r\n").encode("utf-8-sig"),
        f"# é\n{VERSION_1}".encode("latin-1"),
        f"# 設定表\n{VERSION_1.strip()}".encode("shift_jis"),
    ],
)
def test_version_1(tmp_path, content):
    (tmp_path / "naraview.toml").write_bytes(content)
    assert read_settings(tmp_path / "naraview.toml") == ReadOptions(
        include_dirs=(f"{tmp_path}/inc",),
        defines=("N=2", "TWICE(x)=2*x"),
        compile_commands=f"{tmp_path}/build/compile_commands.json",
        form="free",
        line_length=132,
        assumptions=("n > 0",),
        debug_lines="code",
        exclude=(f"{tmp_path}/old",),
        preprocess=True,
    )


def test_settings_are_found_above_the_sources_and_options_win(load):
    files = {
        "naraview.toml": 'defines = ["N=1", "M=2"]\nexclude = ["src/*_old.*"]\nassume = ["a"]',
        "src/a.F90": "x = N + M\nend\n",
        "src/a_old.f90": "?",
    }
    project = load(files, "src", defines=("N=7",), assumptions=("b",))
    assert [lines(each.body) for each in project.routines] == [["x = (7 + 2)"]]
    assert project.options.assumptions == ("a", "b")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("future = 1\nversion = 2", ":2: 'version' must be the number 1; a later version needs"),
        ("\ninclude = []", ":2: there is no key 'include': did you mean 'include_dirs'"),
        ('defines = "N"', ":1: 'defines' must be a list of macros"),
        ('defines = ["@options"]', ":1: 'defines' must be a list of macros"),
        ("line_length = 7", ":1: 'line_length' must be a column from 72 up"),
        ('form = ["free"]', ':1: \'form\' must be "fixed" or "free"'),
        ("form = free", ": not valid TOML: Invalid value (at line 1, column 8)"),
        ("a = " + "[" * 50_000, ": not valid TOML"),
        ("#" * 2**21, ": the file is larger than 1 MiB"),
    ],
    ids=lambda text: text[:20],
)
def test_bad_settings_name_their_line(load, text, expected):
    with pytest.raises(NaraViewError, match=re.escape("naraview.toml" + expected)):
        load({"naraview.toml": text})


def test_compile_commands_give_each_file_its_options_and_are_never_run(load, tmp_path):
    entries = [
        {
            "directory": ".",
            "file": "../a.f",
            "command": "touch ran; gfortran -cpp -ffree-form -I '../my inc' -DN=1 -DM=5 -UM ../a.f",
        },
        {
            "directory": str(tmp_path),
            "file": "b.f",
            "arguments": ["ifx", "-fpp", "-D", "N=2", "-132", "-d-lines", "b.f"],
        },
        {"directory": ".", "file": "c.cpp", "command": "c++ c.cpp"},
    ]
    files = {
        "build/commands.json": json.dumps(entries),
        "a.f": "include 'k.h'\nx = N + M + k\nend\n",
        "my inc/k.h": "parameter (k=9)",
        "b.f": "D     X =".ljust(90) + "N\n      END\n",
        "unlisted.f": "      END\n",
    }
    load(files)
    project = load_project([], ReadOptions(compile_commands="build/commands.json"))
    assert [lines(each.body) for each in project.routines] == [["x = ((1 + m) + 9)"], ["x = 2"]]
    assert not list(tmp_path.rglob("ran"))


@pytest.mark.parametrize(
    "text",
    [
        "",
        "{",
        '{"file": 1}',
        "[1]",
        '[{"file": "a.f"}]',
        '[{"directory": ".", "file": "a.f", "command": "f \'"}]',
        '[{"directory": ".", "file": "a.f", "command": null}]',
        '[{"directory": ".", "file": "a.f", "arguments": [1]}]',
        '[{"directory": ".", "file": "a.f", "arguments": ["-I\\u0000"]}]',
    ],
)
def test_bad_compile_commands(load, text):
    with pytest.raises(NaraViewError, match=r"^commands\.json"):
        load({"commands.json": text}, compile_commands="commands.json")


@pytest.mark.parametrize("options", [{"line_length": 10}, {"define": ["1st"]}])
def test_bad_options_are_a_wrong_call(options):
    with pytest.raises(UsageError):
        SourceOptions(**options).read_options()


def test_commands_print_problems_as_plain_text(tmp_path, capsys):
    (tmp_path / "a.f90").write_text("include '\x1b[2J.h'\nend\n")
    read_analysis([tmp_path])
    out, err = capsys.readouterr()
    assert (out, "\x1b" in err) == ("", False)
    assert err.startswith(f"{tmp_path}/a.f90:1: cannot find the include")
