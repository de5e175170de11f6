"""A directive stays right when the constant behind a test in its loop is changed afterwards."""

import pytest

import naraview
from naraview.transforms import Refusal
from tests.transforms.kernels import applied, run_program

FORTRAN = """\
integer, parameter :: mode = 1
logical, parameter :: debug = .false.
integer(8) :: a(200000), s
kind = 1
s = 0
do i = 1, 200000
  a(i) = i
  {}
    s = s + 1
    a(i) = s
  end {}
end do
print *, sum(a)
end
"""
CARRIED = """\
logical, parameter :: debug = .false.
integer a(999)
k = 7
do i = 1, 999
  if (.not. debug) k = i
  a(i) = k
end do
if (debug) print *, k
print *, sum(a)
end
"""
SHORT = """\
integer, parameter :: dim = 1
integer(8) :: s = 1
do i = {}
  s = mod(3*s + i, 1009_8)
end do
print *, s
end
"""
C = """\
#include <stdio.h>
#define DEBUG 0
enum {{ mode = 1 }};
long a[200000], s;
int main(void) {{
  for (int i = 0; i < 200000; i++) {{
    a[i] = i;
    if ({}) a[i] = ++s;
  }}
  printf("%ld\\n", a[199999]);
}}
"""


@pytest.mark.parametrize(
    ("name", "text", "old", "new"),
    [
        ("m.f90", FORTRAN.format("if (mode == 2) then", "if"), "mode = 1", "mode = 2"),
        ("m.f90", FORTRAN.format("if (debug .and. i > 0) then", "if"), ".false.", ".true."),
        ("m.f90", FORTRAN.format("if (kind &\n> 1) then", "if"), "kind = 1", "kind = 2"),
        ("m.f90", FORTRAN.format("select case (mode)\ncase (2:)", "select"), "e = 1", "e = 3"),
        ("m.f90", FORTRAN.format("do k = 2, mode", "do"), "mode = 1", "mode = 2"),
        ("m.f90", SHORT.format("2, dim"), "dim = 1", "dim = 99999"),
        ("m.f90", SHORT.format("dim + 1, 2, -1"), "dim = 1", "dim = 99999"),
        ("m.c", C.replace("if ({})", "for (int k = 0; k < DEBUG; k++)").format(), "G 0", "G 1"),
        ("m.c", C.replace("if ({})", "for (int k = 1; mode > k; k++)").format(), "e = 1", "e = 2"),
        ("m.f90", CARRIED, ".false.", ".true."),
        ("m.c", C.format("DEBUG && i > 0"), "DEBUG 0", "DEBUG 1"),
        ("m.c", C.format("mode != 1"), "mode = 1", "mode = 2"),
    ],
    ids=range(12),
)
def test_a_changed_switch_makes_the_loop_run_serially(tmp_path, name, text, old, new):
    program = naraview.loads(text, name)
    assert any(said.endswith("as it is now") for said in program.loops[0].report.assumptions)
    directed = naraview.parallelize(program, every_size=True).texts[name]
    expected = run_program(tmp_path / "old", {name: text.replace(old, new)})
    assert run_program(tmp_path / "new", {name: directed.replace(old, new)}, "-fopenmp") == expected


@pytest.mark.parametrize(
    ("body", "is_directed"),
    [
        ("s += a[i]; if (DEBUG) s += 2", True),
        ("s += a[i]; if (DEBUG) s *= 2", False),
        ("s += a[i]; if (DEBUG) a[i] = s", False),
        ("a[i] = s++; if (DEBUG) a[i] -= s", True),
        ("a[i] = s++; if (DEBUG) s++", False),
        ("if (DEBUG) continue; a[i] = s++", False),
    ],
)
def test_no_clause_is_written_that_one_thread_would_get_wrong(body, is_directed):
    text = C.replace("if ({}) a[i] = ++s", "{}").format(body)
    assert (
        bool(naraview.parallelize(naraview.loads(text, "m.c"), every_size=True).texts)
        is is_directed
    )


@pytest.mark.parametrize(
    ("name", "header", "switch"),
    [
        ("m.f90", "2, dim", "dim < 2"),
        ("m.f90", "1, dim", "dim < 2"),
        ("m.f90", "dim, 1, -1", "1 > dim - 1"),
        ("m.f90", "k, k + dim - 1", "k + dim - 1 < k + 1"),
        ("m.f90", "k, k", None),
        ("m.f90", "1, 1", None),
        ("m.f90", "1, dim + 1", None),
        ("m.c", "int i = 0; i < DIM; i++", "DIM <= 1"),
        ("m.c", "int i = DIM; i > 1; i--", "1 >= DIM"),
        ("m.c", "int i = 0; i != DIM - 1; i++", "DIM - 1 == 0"),
        ("m.c", "int i = 0; i < 1; i++", None),
    ],
)
def test_constants_that_leave_a_loop_one_trip_at_most_are_a_switch(name, header, switch):
    in_c = f"#define DIM 1\nint a[9];\nvoid f(void) {{ for ({header}) a[i] = 0; }}"
    fortran = f"integer, parameter :: dim = 1\nreal a(9)\nread *, k\ndo i = {header}\na(i) = 0"
    text = in_c if name == "m.c" else f"{fortran}\nend do\nend"
    said = naraview.loads(text, name).loops[0].report.assumptions
    assert [each for each in said if "now" in each] == [f"{switch}, as it is now"] * bool(switch)


def test_a_refusal_names_the_line_that_leaves_the_loop():
    text = "read *, k\ndo 8 i = 1, 9\ndo 7 j = 1, 9\nif (k > j) then\n{}\nend if\n"
    text += "7 continue\n8 continue\n9 end"
    for way in ("stop", "goto 9"):
        with pytest.raises(Refusal, match="left at line 5"):
            applied(text.format(way), "reverse", name="m.f90")
