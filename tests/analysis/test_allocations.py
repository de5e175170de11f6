"""Rows and components from separate allocations need no fact. A compiler shows which overlap."""

import subprocess

import pytest

from naraview.analysis.program import Analysis
from naraview.frontends.project import project_from_text

C = """#include <stdio.h>
#include <stdlib.h>
#include <string.h>
struct cell { int *data, *spare; };
static void *checked(size_t size) { void *p = calloc(1, size); if (!p) exit(1); return p; }
static void *twice_checked(size_t size) { void *p = checked(size); return p; }
static void *cached(size_t size) { static void *p; if (!p) p = checked(size); return p; }
static struct cell *new_cell(void) {
  struct cell *c = checked(sizeof *c); c->data = checked(64); return c;
}
static void put(int **to, int *row) { *to = row; }
int **a;
void never_called(int *p) { p[0] = a[0][0]; }
int main(void) {
  struct cell *cells[4], flat[4];
  int i = 0, *p = 0;
  a = checked(4 * sizeof *a);
  SETUP
  for (int k = 0; k < 4; k++) ROW[1] += 1;
  for (int k = 0; k < 4; k++) if (ROW[1] != 1) return puts("shared") < 0;
}
"""
EACH = "for (i = 0; i < 4; i++)"
C_CASES = [
    ("a[k]", f"{EACH} a[i] = calloc(4, 4);"),
    ("a[k]", f"{EACH} a[i] = twice_checked(64);"),
    ("a[k]", f"{EACH} {{ int *row = calloc(4, 4); row[0] = 1; a[i] = row; }}"),
    ("a[k]", f"{EACH} {{ int *row = checked(64); a[i] = row; }}"),
    ("a[k]", f"{EACH} a[i] = checked(8); {EACH} a[i] = realloc(a[i], 64); fread(*a, 0, 0, stdin);"),
    ("cells[k]->data", f"{EACH} cells[i] = new_cell();"),
    ("flat[k].data", f"{EACH} flat[i].data = checked(64);"),
    ("flat[k].data", f"{EACH} {{ flat[i].data = checked(64); put(&flat[i].spare, p); }}"),
    ("flat[k].data", f"p = checked(64); {EACH} put(&flat[i].data, p);"),
    ("a[k]", f"{EACH} a[i] = cached(64);"),
    ("a[k]", f"p = calloc(4, 4); {EACH} a[i] = p;"),
    ("a[k]", f"p = checked(64); {EACH} {{ a[i] = p; }}"),
    ("a[k]", "for (p = checked(64); i < 4; a[i++] = p) {}"),
    ("a[k]", f"{EACH} {{ if (i % 2 == 0) p = checked(64); a[i] = p; }}"),
    ("a[k]", "p = checked(64); again: a[i++] = p; if (i < 4) goto again;"),
    ("a[k]", f"{EACH} a[i] = a[3 - i] = checked(64);"),
    ("a[k]", f"{EACH} {{ int *row = checked(64); a[i] = row; put(a, row); }}"),
    ("a[k]", f"{EACH} a[i] = checked(64); a[1] = a[0];"),
    ("a[k]", f"{EACH} a[i] = checked(64); memcpy(a, a + 1, sizeof *a);"),
    ("a[k]", f"{EACH} a[i] = checked(64); ((char **)a)[1] = (char *)a[0];"),
    ("cells[k]->data", f"{EACH} cells[i] = new_cell(); cells[1] = cells[0];"),
    ("cells[k]->data", f"{EACH} cells[i] = new_cell(); *cells[1] = *cells[0];"),
    ("flat[k].data", f"{EACH} flat[i].data = checked(64); flat[2] = flat[3];"),
]
FORTRAN = """module m
  type tile
    integer, pointer :: p(:) => null(), q(:) => null()
  end type
  type other
    integer, pointer :: r(:)
  end type
  type(tile), target :: t(4)
contains
  subroutine point(x, y)
    integer, pointer :: x(:), y(:)
    x => y
  end subroutine
  subroutine work()
    BODY
  end subroutine
  subroutine shift(x, y)
    type(tile) :: x, y
    do k = 2, 4
      x%p(k) = y%p(k - 1) + x%p(k)
    end do
  end subroutine
end module
program main
  use m
  type(other) :: o(2)
  type(tile), pointer :: view
  do k = 1, 4
    allocate(t(k)%p(4), t(k)%q(4), source=0)
  end do
  SETUP
  call work()
  if (any([(t(k)%p(2), t(k)%p(3), k = 1, 4)] > 1)) print '(a)', 'shared'
end program
"""
TILES = "do k = 1, 4; t(k)%p(2) = t(k)%p(2) + 1; end do"
PAIR = "do k = 2, 3; t(1)%p(k) = t(1)%q(k - 1) + 1; end do"
FORTRAN_CASES = [
    (TILES, ""),
    (TILES, "o(1) = o(2)"),
    (PAIR, ""),
    (TILES, "t(1)%p => t(2)%p"),
    (TILES, "t(1) = t(2)"),
    (TILES, "t(1) = tile(t(2)%p)"),
    (TILES, "call point(t(1)%p, t(2)%p)"),
    (PAIR, "t(1)%q => t(1)%p"),
    ("", "view => t(1); t(1)%p(1:2) = 1; call shift(view, t(1))"),
]


def check(text, name, compiler, tmp_path):
    (tmp_path / name).write_text(text)
    output = subprocess.check_output(f"{compiler} -w {name} && ./a.out", shell=True, cwd=tmp_path)
    analysis = Analysis(project_from_text(text, name))
    assert not analysis.problems
    report = analysis.report(analysis.loops()[-2 if compiler == "gcc" else 0])
    assert (report.verdict == "parallel") == (not output)
    assert output or "the given sources are the whole program" in report.assumptions


@pytest.mark.parametrize(("row", "setup"), C_CASES)
def test_rows(row, setup, tmp_path):
    check(C.replace("ROW", row).replace("SETUP", setup), "t.c", "gcc", tmp_path)


@pytest.mark.parametrize(("body", "setup"), FORTRAN_CASES)
def test_components(body, setup, tmp_path):
    check(FORTRAN.replace("BODY", body).replace("SETUP", setup), "t.f90", "gfortran", tmp_path)


def test_a_function_that_nothing_calls_may_be_given_a_global():
    text = """int g[9]; int *h;
    void f(int *p, int *at) { for (int i = 0; i < 8; i++) g[i] = p[at[i]]; }
    int main(void) { return g[0]; }"""
    analysis = Analysis(project_from_text(text, "t.c"))
    assert analysis.report(analysis.loops()[0]).verdict == "unknown"


POINTERS = """module m
  use iso_c_binding
  type box
    integer, pointer :: p(:)
    integer :: own(5) = 0
  end type
  integer, target :: a(5) = 0, b(5) = 0
  type(box), target :: one
  integer, pointer :: p(:), q(:)
contains
  subroutine work()
    do k = 2, 5
      p(k) = q(k - 1) + 1
    end do
    if (p(5) > 1) print '(a)', 'shared'
  end subroutine
  function same(x)
    integer, pointer :: same(:), x(:)
    same => x
  end function
  subroutine aim(x)
    integer, target :: x(:)
    q => x
  end subroutine
end module
use m
type(box) :: other
type(box), pointer :: view
type(c_ptr) :: address
integer, allocatable, target :: x(:), y(:)
SETUP
call work()
end
"""


@pytest.mark.parametrize(
    "setup",
    [
        "p => a; q => b",
        "p => a; call aim(b)",
        "p => one%own; other%p => b; q => other%p",
        "p => a; call c_f_pointer(c_loc(b), q, [5])",
        "p => a; q => same(p)",
        "p => a; call aim(a)",
        "p => one%own; call aim(one%own)",
        "p => a; other = box(a); one = other; q => one%p",
        "view => one; p => view%own; q => one%own",
        "p => a; address = c_loc(a); call c_f_pointer(address, q, [5])",
        "p => a; call c_f_pointer(transfer(loc(a), address), q, [5])",
        "x = a; p => x; call move_alloc(x, y); q => y",
    ],
)
def test_pointers_with_their_own_targets(setup, tmp_path):
    check(POINTERS.replace("SETUP", setup), "t.f90", "gfortran", tmp_path)
