"""A directive stays right when the constant behind a test in its loop is changed afterwards."""

import pytest

import naraview
from tests.transforms.kernels import run_program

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
        ("m.f90", CARRIED, ".false.", ".true."),
        ("m.c", C.format("DEBUG && i > 0"), "DEBUG 0", "DEBUG 1"),
        ("m.c", C.format("mode != 1"), "mode = 1", "mode = 2"),
    ],
    ids=range(7),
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
