"""The C preprocessor, with every span mapped back to the user's text."""

import os

import pytest

from naraview.frontends import preprocess
from tests.frontends.notation import body, lines, messages, read, routine

CHOICE = "#if LEVEL > 1\nx = LEVEL\n#else\nx = 0\n#endif\nend\n"


def test_macros_come_from_the_options():
    assert body(CHOICE, "a.F90") == ["x = 0"]
    assert body(CHOICE, "a.F90", defines=("LEVEL=3",)) == ["x = 3"]


def test_the_build_is_taken_to_be_gfortrans_with_openmp():
    text = "#if defined(_OPENMP) && __GFORTRAN__\nx = 1\n#endif\nlinux = unix\nend\n"
    assert body(text, "a.F90") == ["x = 1", "linux = unix"]


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [("a.F90", {}, "x = 3"), ("a.f90", {}, "x = n"), ("a.f90", {"preprocess": True}, "x = 3")],
)
def test_a_file_without_directives_is_expanded_only_where_its_build_would(name, options, expected):
    assert body("x = N\nend\n", name, defines=("N=3",), **options) == [expected]


def test_a_file_pattern_in_a_comment_opens_no_c_comment():
    assert body("C     see src/*.f\n      X = 1 ! or /*\n      END\n", "A.F") == ["x = 1"]
    assert body("      X = 1 /* one */\n      END\n", "A.F") == ["x = 1"]


def test_spans_are_exact_outside_macros():
    text = "#define AT(i) a(i+1)\nreal a(9)\n#if 0\nstop\n#endif\ny = AT(k) + z\nend\n"
    [assign] = routine(text, "a.F90").body
    macro, plain = assign.value.operands
    assert lines([assign]) == ["y = (a((k + 1)) + z)"]
    assert (assign.span.line, assign.span.text, assign.span.exact) == (6, "y = AT(k) + z", True)
    assert (macro.span.text, macro.span.exact) == ("AT(k)", False)
    assert (plain.span.text, plain.span.exact) == ("z", True)


def test_line_markers_do_not_move_spans():
    [assign] = routine('#define N 1\n# 90 "gen.fypp"\nx = N\nend\n', "a.F90").body
    assert assign.span.line == 3


def test_included_statements_keep_their_own_file_and_follow_edits(load):
    files = {"src/a b.F90": '#include "step.h"\nend\n', "my inc/step.h": "\nx = 1\n"}
    project = load(files, "src", include_dirs=("my inc",))
    span = project.routines[0].body[0].span
    assert (span.file.path, span.line, span.text) == ("my inc/step.h", 2, "x = 1")
    edited = project.with_texts({"my inc/step.h": "x = 2\n"})
    assert lines(edited.routines[0].body) == ["x = 2"]


def test_a_missing_include_is_reported_on_its_line():
    project = read('real x\n#include "gone.h"\nreal y\ny = x\nend\n', "a.F90")
    assert messages(project) == ["2: cannot find the include 'gone.h'; give its folder with -I"]
    assert lines(project.routines[0].body) == ["y = x"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "x = 1\n#error choose a model\nend\n",
            "2: the preprocessor failed: #error choose a model",
        ),
        ("x = 1\n#ifdef A\nend\n", "2: the preprocessor failed: unterminated #ifdef"),
    ],
)
def test_errors_name_their_line(text, expected):
    assert messages(read(text, "a.F90")) == [expected]


def test_an_include_cycle_ends(load):
    project = load({"a.F90": '#include "a.h"\nend\n', "a.h": '#include "a.h"\n'})
    assert "a.h:1: the preprocessor failed" in str(project.problems[0])


def test_a_macro_that_explodes_is_refused(monkeypatch):
    monkeypatch.setattr(preprocess, "MAX_FILE_BYTES", 2**20)
    doubling = "".join(f"#define M{n + 1} M{n} M{n}\n" for n in range(20))
    assert "expands to more than" in messages(read(f"{doubling}M20\n", "a.F90"))[0]


def test_a_macro_cannot_smuggle_options(load):
    project = load({"a.F90": CHOICE}, defines=(f"@{os.getcwd()}/options",))
    assert "is not NAME or NAME=VALUE" in project.problems[0].message


def test_without_a_preprocessor_only_the_files_that_need_it_fail(load, monkeypatch):
    monkeypatch.setenv("PATH", "")
    project = load({"a.F90": CHOICE, "b.F90": "end\n"})
    assert [str(each) for each in project.problems] == [
        "a.F90: it needs the C preprocessor: install `cpp`"
    ]
    assert len(project.routines) == 1
