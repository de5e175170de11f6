"""A build's flags change what the text means, as they do for the compiler."""

import json
import subprocess

import pytest

from naraview.analysis.program import Analysis
from naraview.errors import NaraViewError
from naraview.frontends.compile_commands import options_in
from naraview.frontends.ir import Storage
from tests.frontends.notation import routine

LAGGING = """#ifndef LAG
#define LAG 0
#endif
double a[100];
void f(void) { for (int i = 1; i < 100; i++) a[i] = a[i - LAG] + 1; }
"""
LOCALS = """subroutine plain(n)
  real :: scalar, small(2), large(100), sized(n)
  real, allocatable :: heap(:)
  implied = scalar + small(1) + large(1) + sized(1) + heap(1)
  block
    real :: inner
    inner = 1
  end block
end
recursive subroutine again
  real :: own(100)
  own = 1
end
"""
KINDS = """integer :: i
real :: r
double precision :: d
complex :: c
logical :: l
real(4) :: four
real*8 :: eight
integer(4) :: narrow
real(kind(1.0)) :: like_single
real(kind(1d0)) :: like_double
integer(kind(1)) :: like_whole
x = 0
k = 0
"""


def verdicts(project):
    assert not project.problems
    analysis = Analysis(project)
    return [str(analysis.report(loop).verdict) for loop in analysis.loops()]


@pytest.mark.parametrize(
    "flags",
    [
        "-include config.h",
        "-includeconfig.h",
        "--include=config.h",
        "-imacros config.h",
        "-I../far -include far.h",
        "-Xclang -include -Xclang config.h",
        "-Wp,-MD,x.d,-DLAG=1",
        "-Wp,-include,config.h",
        "-Xpreprocessor -DLAG=1",
        "@outer.rsp",
    ],
)
def test_each_way_to_define_a_macro(load, flags):
    entry = {"directory": ".", "file": "../k.c", "command": f"cc {flags} -c ../k.c"}
    files = {
        "k.c": LAGGING,
        "build/commands.json": json.dumps([entry]),
        "build/config.h": "#define LAG 1\n",
        "far/far.h": "#define LAG 1\n",
        "build/outer.rsp": "-O2\r\n@inner.rsp\r\n",
        "build/inner.rsp": "\ufeff'-DLAG=(2 - 1)'",
    }
    assert verdicts(load(files, "k.c")) == ["parallel"]
    assert verdicts(load(files, "k.c", compile_commands="build/commands.json")) == ["serial"]


def test_a_forced_header_is_part_of_the_project(load):
    files = {"k.c": LAGGING, "c.h": "#define LAG 1\n", "naraview.toml": 'flags = "-include c.h"'}
    project = load(files, "k.c")
    assert verdicts(project) == ["serial"]
    assert verdicts(project.with_texts({"c.h": "#define LAG 0\n"})) == ["parallel"]


def test_what_the_flags_name_must_exist(load):
    (problem,) = load({"k.c": LAGGING}, flags="-include gone.h").problems
    assert "cannot find the header 'gone.h'" in problem.message
    with pytest.raises(NaraViewError, match=r"cannot find the response file gone\.rsp"):
        load({}, flags="@gone.rsp")
    with pytest.raises(NaraViewError, match="more than 100 response files"):
        load({"self.rsp": "@self.rsp"}, flags="@self.rsp")


def test_each_way_to_ask_for_openmp():
    for flag in ("-fopenmp", "-fopenmp=libomp", "-fiopenmp", "-qopenmp", "-mp", "-mp=multicore"):
        assert options_in(flag, ".").defines == ("_OPENMP=201511",)
    for flags in ("-fopenmp-simd", "-qopenmp-stubs", "-fopenmp -fno-openmp", "-mpopcnt"):
        assert options_in(flags, ".").defines == ()


def test_no_flag_that_runs_code_is_kept():
    assert options_in("-fplugin=x.so -B. -specs=s -wrapper sh -fwrapv", ".").dialect == ("-fwrapv",)


@pytest.mark.parametrize(
    "flags", ["-fno-automatic", "-fmax-stack-var-size=16", "-fno-automatic -fautomatic"]
)
def test_the_locals_that_gfortran_saves(load, flags):
    project = load({"s.f90": LOCALS}, flags=flags)
    command = f"gfortran -w -fopenmp {flags} -c s.f90 && nm s.o"
    rows = subprocess.check_output(command, shell=True, text=True).splitlines()
    static = {row.split()[-1].partition(".")[0] for row in rows if row.split()[-2] in "bd"}
    symbols = (symbol for each in project.routines for symbol in each.symbols.values())
    assert {each.name for each in symbols if each.storage is Storage.SAVED} == static


@pytest.mark.parametrize(
    "flags",
    [
        "",
        "-fdefault-real-8",
        "-r8 -i8",
        "-real-size 128",
        "-freal-4-real-8 -finteger-4-integer-8",
        "-freal-8-real-4",
    ],
)
def test_the_sizes_that_gfortran_gives(tmp_path, flags):
    symbols = routine(KINDS + "end", flags=flags).symbols
    prints = "".join(f"print *, sizeof({name})\n" for name in symbols)
    (tmp_path / "k.f90").write_text(KINDS + prints + "end")
    dialect = " ".join(options_in(flags, ".").dialect)
    command = f"gfortran {dialect} k.f90 && ./a.out"
    sizes = subprocess.check_output(command, shell=True, text=True, cwd=tmp_path).split()
    assert [each.element_bytes for each in symbols.values()] == list(map(int, sizes))


@pytest.mark.parametrize(
    ("flags", "text", "usual", "flagged"),
    [
        (
            "-fno-strict-aliasing",
            "void f(int *a, float *b, int *restrict at) {\n"
            "for (int i = 0; i < 9; i++) a[i] = b[at[i]]; }",
            "parallel",
            "unknown",
        ),
        (
            "-funsigned-char",
            "int a[9]; void f(void) { for (int i = 1; i < 9; i++) a[i] = a[i - ((char)200 > 0)]; }",
            "parallel",
            "serial",
        ),
        (
            "-fshort-enums",
            "enum e {A}; int a[9];\n"
            "void f(void) { for (int i = 3; i < 9; i++) a[i] = a[i + (int)sizeof(enum e) - 4]; }",
            "parallel",
            "serial",
        ),
    ],
)
def test_flags_of_c(load, flags, text, usual, flagged):
    assert verdicts(load({"k.c": text})) == [usual]
    assert verdicts(load({}, flags=flags)) == [flagged]


def test_flags_on_the_command_line(cli, tmp_path):
    (tmp_path / "k.c").write_text(LAGGING)
    assert "serial" in cli("loops", tmp_path / "k.c", "--flags", "-O2 -DLAG=1").out
    assert "cannot read the flags" in cli("loops", tmp_path / "k.c", "--flags", "'-O2").err


@pytest.mark.parametrize(
    "text",
    [
        "__attribute__((destructor)) static void bye(void) {}",
        "static void __attribute__((used, __destructor__(101))) bye(void) {}",
        "void bye(void) __attribute__((constructor));\nvoid bye(void) {}",
        "[[gnu::destructor]] void bye(void) {}",
    ],
)
def test_functions_that_the_system_calls(load, text):
    project = load({"k.c": f"void before(void) {{}}\n{text}\nvoid after(void) {{}}"})
    assert [each.name for each in project.routines if each.is_hook] == ["bye"]


@pytest.mark.parametrize(
    ("given", "asked", "verdict"),
    [("N", "n", "serial"), ("n", "N", "serial"), ("T", "n", "parallel"), ("A", "!", "parallel")],
)
def test_lsame_ignores_the_case_of_both_letters(load, given, asked, verdict):
    text = f"""subroutine s(a)
    real a(0:9)
    logical lsame
    do i = 1, 9
      if (lsame('{given}', '{asked}')) a(i) = a(i - 1)
    end do
    end"""
    assert verdicts(load({"s.f90": text})) == [verdict]


def test_explain_blames_the_flag_that_makes_a_local_static(cli, tmp_path):
    (path := tmp_path / "s.f90").write_text(
        "subroutine s(a)\nreal a(9)\ndo i = 1, 9\ncall g(a(i))\nend do\nend\n"
        "subroutine g(x)\nif (x > 0) t = x\nx = t\nend\n"
    )
    assert "declare it RECURSIVE" in cli("explain", f"{path}:3", "--flags=-fno-automatic").out
    assert "declare it RECURSIVE" not in cli("explain", f"{path}:3").out
