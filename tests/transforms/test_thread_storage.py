"""What each thread needs of its own, and what a build for OpenMP moves to a stack."""

import re
import resource

import pytest

import naraview
from tests.transforms.programs import LLVM, assert_same, rewritten

WORK = """\
module m
  {declaration}
  {private}
contains
  subroutine prepare(k)
    allocate({w}(k:k + 4 + k/2))
  end subroutine
  subroutine finish
    deallocate({w})
  end subroutine
  subroutine f(i, k, r)
    {w}(:) = i
    {w}(k) = 0
    r = sum({w}) + 100*lbound({w}, 1) + size({w})
  end subroutine
end module
program p
  use m{only}
  real a(40)
  do k = 1, 4
    call prepare(k)
    do i = 1, 40
      call f(i, k, a(i))
    end do
    print *, a
    call finish
  end do
end
"""
ARRAY = {"declaration": "real, allocatable :: w(:)", "private": "", "w": "w", "only": ""}
RECORD = "type t\nreal, allocatable :: v(:)\nend type\ntype(t) :: z"


@pytest.fixture(autouse=True)
def usual_stack(monkeypatch):
    monkeypatch.setattr(resource, "getrlimit", lambda _: (2**23, -1))


@pytest.mark.parametrize(
    "change",
    [
        {},
        {"only": ", only: f, prepare, finish"},
        {"private": "!$omp threadprivate(w)"},
        {"declaration": RECORD, "w": "z%v"},
        {"private": "private w"},
        {"private": "protected w"},
        {"private": "private\npublic f, prepare, finish\n!$omp threadprivate(w)"},
        {"declaration": "real, pointer :: w(:) => null()"},
        {"declaration": "real, pointer, private :: w(:)"},
    ],
)
def test_each_thread_allocates_a_module_work_array(tmp_path, change):
    old = {"p.f90": WORK.format(**ARRAY | change)}
    new = rewritten(tmp_path, old)
    assert_same(tmp_path, old, new, "-fcheck=all")
    assert rewritten(tmp_path, new) != new
    if not change or "pointer, private" in str(change):
        assert_same(tmp_path, old, new, compilers=LLVM)


def test_no_block_is_written_for_a_build_that_forbids_it(tmp_path):
    old = {"p.f90": WORK.format(**ARRAY | {"private": "private w"})}
    assert "-std=f95 forbids" in rewritten(tmp_path, old, flags="-std=f95")


def test_a_work_array_of_a_submodule_is_left(tmp_path):
    text = """\
module m
interface
module subroutine f(i, r)
end subroutine
end interface
end module
submodule (m) s
real, allocatable :: v(:)
contains
module procedure f
v(1) = i
r = v(1)
end procedure
end submodule
use m
real a(9)
do j = 1, 9
call f(j, a(j))
end do
end
"""
    assert "submodule" in rewritten(tmp_path, {"p.f90": text})


def test_flang_copies_a_common_block_to_the_threads(tmp_path):
    text = (
        "common /c/ t, s\ninteger a(99)\ns = 3\ndo j = 1, 99\ncall f(j, a(j))\nend do\nprint *, a\n"
    )
    old = {"p.f90": text + "end\nsubroutine f(j, k)\ncommon /c/ t, s\nt = j\nk = t + s\nend\n"}
    assert_same(tmp_path, old, rewritten(tmp_path, old), compilers=LLVM)


@pytest.mark.parametrize("reader", ["w(9)", "v(9)"])
def test_a_pointer_array_that_is_read_later_stays_shared(tmp_path, reader):
    text = WORK.format(**ARRAY | {"declaration": "real, pointer :: w(:), v(:)"})
    text = text.replace(
        "    deallocate", f"print *, {reader.replace('9', 'ubound(w, 1)')}\ndeallocate"
    )
    text = text.replace("k/2))", "k/2))\nv => w" if "v" in reader else "k/2))")
    assert "serial" in rewritten(tmp_path, {"p.f90": text})


ON_DEMAND = """\
subroutine f(i, n, r)
  real, allocatable, save :: w(:)
  {early}
  if (.not. allocated(w)) allocate(w(n))
  {late}
  w = i
  r = sum(w)
end
real a(40)
n = 9 + command_argument_count()
{before}
do i = 1, 40
  call f(i, {size}, a(i))
end do
print *, a
end
"""
SETTLED = {"early": "", "late": "", "before": "", "size": "n"}


def test_each_thread_allocates_a_saved_array_on_demand(tmp_path):
    old = {"p.f90": ON_DEMAND.format(**SETTLED)}
    assert_same(tmp_path, old, rewritten(tmp_path, old), "-fcheck=all")


@pytest.mark.parametrize(
    "change",
    [
        {"size": "i"},
        {"before": "call f(1, 5, a(1))"},
        {"before": "call f(1, n, a(1))\nn = 3"},
        {"early": "if (allocated(w)) i = i"},
        {"late": "if (i == 1) w = [1.]"},
    ],
)
def test_it_may_matter_which_call_allocates_a_saved_array(tmp_path, change):
    assert "serial" in rewritten(tmp_path, {"p.f90": ON_DEMAND.format(**SETTLED | change)})


POINTERS = {
    "p.f90": """\
module m
  real, pointer :: w(:)
  !$omp threadprivate(w)
end module
use m
real a(40)
allocate(w(40))
w = 2
do i = 1, 40
  a(i) = w(i)
end do
print *, a
end
""",
    "p.c": """\
#include <stdio.h>
#include <stdlib.h>
static double *w;
#pragma omp threadprivate(w)
static double f(int i) { return w[i]; }
int main(void) {
  double a[40];
  w = calloc(40, sizeof *w);
  for (int i = 0; i < 40; i++) a[i] = f(i);
  printf("%g", a[39]);
}
""",
}


@pytest.mark.parametrize("name", POINTERS)
def test_a_threadprivate_pointer_leads_nowhere_in_other_threads(tmp_path, name):
    assert "threadprivate" in rewritten(tmp_path, {name: POINTERS[name]})


STRINGS = """\
module m
  character(:), allocatable :: key
contains
  function word(i)
    character(:), allocatable :: word
    word = repeat('x', i)
  end function
  integer function width(i)
    width = len(word(i))
  end function
  integer function keyed(i)
    key = repeat('x', i)
    keyed = len(key)
  end function
end module
use m
integer a(40)
do i = 1, 40
  a(i) = {}
end do
print *, a
end
"""


@pytest.mark.parametrize("value", ["len(word(i))", "width(i)", "keyed(i)"])
def test_threads_never_share_the_length_of_a_string(tmp_path, value):
    assert isinstance(rewritten(tmp_path, {"p.f90": STRINGS.format(value)}), str)


@pytest.mark.parametrize("length", ["*", "12000000"])
def test_a_long_private_string_lies_on_the_heap(tmp_path, length):
    text = f"""\
character(12000000), save :: line
call s(line)
end
subroutine s(line)
  character({length}) line
  integer a(10)
  do i = 1, 10
    line = achar(64 + i)
    a(i) = iachar(line(1:1)) + len(line)
  end do
  print *, a
end
"""
    old, step = {"p.f90": text}, "expand(line) openmp" if length == "*" else "openmp"
    assert_same(tmp_path, old, rewritten(tmp_path, old, step))
    assert isinstance(rewritten(tmp_path, old), str) == (length == "*")


LARGE = """\
module m
  integer, parameter :: n = 1200, shape(2) = [n, n]
  real(8) :: u(n, n) = 0, x(n) = 1
contains
  function field()
    real(8) :: field(n, n)
    field = 1
  end function
  subroutine take(v)
    real(8) :: v(n, n)
    x(1) = v(2, 2)
  end subroutine
  subroutine other
    {}
  end subroutine
end module
use m
do j = 1, n
  u(:, j) = j
end do
call other
print *, u(5, 5), x(1)
end
"""


@pytest.mark.parametrize(
    "code",
    [
        "u = transpose(u)",
        "u = cshift(u, 1) + u",
        "u = spread(x, 1, n) + u",
        "u = field() + 1",
        "call take(u + 1)",
        "call take(field())",
        "x(1:2) = maxloc(abs(u))",
        "forall (i = 1:n, j = 1:n) u(i, j) = u(j, i)",
        "block\nreal(8) v(n, n)\nv = u\ncall take(v)\nend block",
        "real(8) v(n, n), w(n, n)\nequivalence (v, w)\nsave\nv = u\ncall take(w)",
    ],
)
def test_no_directive_goes_to_a_program_that_openmp_would_crash(tmp_path, code):
    assert re.search("stack", rewritten(tmp_path, {"p.f90": LARGE.format(code)}))


@pytest.mark.parametrize(
    "code",
    [
        "u = u*2 + sum(u*u)\nwhere (u > 1) u = 1\ncall take(u)",
        "real(8) v(product(shape))\nv = 3\ncall take(v)",
        "real(8) v(size(u))\nv = 3\ncall take(v)",
    ],
)
def test_large_arrays_that_need_no_stack_do_not_stand_in_the_way(tmp_path, code):
    old = {"p.f90": LARGE.format(code)}
    assert_same(tmp_path, old, rewritten(tmp_path, old))


def test_a_user_with_a_larger_stack_gets_the_directive_and_a_warning(monkeypatch):
    monkeypatch.setattr(resource, "getrlimit", lambda _: (resource.RLIM_INFINITY,) * 2)
    result = naraview.parallelize(naraview.loads(LARGE.format("u = transpose(u)")))
    assert result.texts
    assert "a temporary at source.f90:14" in result.warnings[0]


def test_a_temporary_in_a_callee_counts_against_a_threads_stack(tmp_path):
    text = """\
real, allocatable :: u(:, :, :)
allocate(u(900, 900, 6), source=1.)
do k = 1, 6
  call turn(u(:, :, k))
end do
end
subroutine turn(v)
  real v(900, 900)
  v = transpose(v)
end
"""
    assert "each thread would need" in rewritten(tmp_path, {"p.f90": text})


@pytest.mark.parametrize(
    ("kind", "clause", "status"),
    [("pointer", "", "clause"), ("allocatable", "", "clause"), ("pointer", "copyin(w)", "race")],
)
def test_the_audit_asks_which_threads_have_allocated_a_work_array(kind, clause, status):
    head = (
        f"module m\nreal, {kind} :: w(:)\n!$omp threadprivate(w)\nend module\nuse m\nreal a(99)\n"
    )
    loop = f"!$omp parallel do {clause}\ndo i = 1, 99\nw(1) = i\na(i) = w(1)\nend do\nprint *, a\n"
    assert (
        naraview.loads(f"{head}allocate(w(3))\n{loop}end\n").loops[0].report.audit.status == status
    )
    each = f"{head}!$omp parallel\nallocate(w(3))\n!$omp end parallel\n{loop}end\n"
    assert naraview.loads(each).loops[0].report.audit.status == ("race" if clause else "safe")
