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
        ("m.c", C.format("DEBUG && i > 0"), "DEBUG 0", "DEBUG 1"),
        ("m.c", C.format("mode != 1"), "mode = 1", "mode = 2"),
    ],
    ids=range(6),
)
def test_a_changed_switch_makes_the_loop_run_serially(tmp_path, name, text, old, new):
    program = naraview.loads(text, name)
    assert any(said.endswith("as it is now") for said in program.loops[0].report.assumptions)
    directed = naraview.parallelize(program, every_size=True).texts[name]
    expected = run_program(tmp_path / "old", {name: text.replace(old, new)})
    assert run_program(tmp_path / "new", {name: directed.replace(old, new)}, "-fopenmp") == expected
