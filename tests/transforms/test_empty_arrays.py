"""Arrays with bounds such as 11:8, which gfortran cannot copy for threads."""

import pytest

from tests.transforms.programs import assert_same, rewritten

MODULE = """module m
integer, parameter :: one = 1
type t
  integer, allocatable :: c(:)
end type
type(t) :: x
integer, allocatable :: w(:)
contains
subroutine init(lo, hi, b, e)
integer lo, hi, b(20), e(lo:hi)
integer, allocatable :: v(:)
if (allocated(w)) deallocate (w)
if (allocated(x%c)) deallocate (x%c)
{shaping}
end subroutine
subroutine make(v, lo, hi)
integer, allocatable :: v(:)
integer lo, hi
allocate (v(lo:hi))
end subroutine
subroutine fill(y, lo, hi)
type(t) y
integer lo, hi
allocate (y%c(lo:hi))
end subroutine
end module
"""
MAIN = """use m
integer a(900), b(20), hi
integer, allocatable :: none(:)
b = 1
do hi = 8, 14, 6
  call init(11, hi, b, b)
  call s(a, 900, 11, hi, b, {actual})
  print *, sum(a)
end do
contains
subroutine s(a, n, lo, hi, b, d)
integer a(n), b(20), hi
integer, allocatable :: d(:)
{local}
do i = 1, n
  {body}
end do
{after}
end subroutine
end
"""
BODY = "w(:) = i; a(i) = sum(w) + i"
AT_THE_LOOP = "_copyable"


def mended(folder, shaping="", local="", body=BODY, after="", actual="none"):
    main = MAIN.format(local=local, body=body, after=after, actual=actual)
    files = {"m.f90": MODULE.format(shaping=shaping), "p.f90": main}
    new = rewritten(folder, files)
    assert_same(folder, files, new)
    assert "!$omp parallel" in new["p.f90"].partition("contains")[2]
    return new


@pytest.mark.parametrize(
    ("shaping", "written"),
    [
        ("allocate (w(lo:hi))", "w(lo:max(hi, lo - 1))"),
        ("allocate (w(hi - lo))", "w(max(hi - lo, 0))"),
        ("allocate (w(2:one - 1))", "w(2:max(one - 1, 1))"),
        ("allocate (w(max(hi - lo, 0)))", "w(max(hi - lo, 0))"),
        ("allocate (w(lo:lo + 2))", "w(lo:lo + 2)"),
        ("allocate (w(size(e)))", "w(size(e))"),
        ("allocate (w(lbound(e, 1):ubound(e, 1)))", ":ubound(e, 1))"),
    ],
)
def test_an_allocate_in_another_file_is_mended_if_it_needs_it(tmp_path, shaping, written):
    new = mended(tmp_path, shaping)
    assert written.replace(" ", "") in new["m.f90"].replace(" ", "")
    assert AT_THE_LOOP not in new["p.f90"]


@pytest.mark.parametrize(
    "shaping",
    [
        "w = b(lo:hi) + 1",
        "w = e",
        "allocate (w, source=b(lo:hi))",
        "allocate (w, mold=e)",
        "allocate (v(lo:hi)); call move_alloc(v, w)",
        "call make(w, lo, hi)",
    ],
)
@pytest.mark.parametrize("body", [BODY, "w(:) = w(:) + i; a(i) = i"], ids=["private", "sum"])
def test_bounds_from_elsewhere_are_tested_at_the_loop(tmp_path, shaping, body):
    new = mended(tmp_path, shaping + "; w(:) = 0", body=body, after="print *, w, size(w)")
    assert AT_THE_LOOP in new["p.f90"]


def test_a_dummy_is_tested_at_the_loop(tmp_path):
    new = mended(tmp_path, "allocate (w(lo:hi))", body=BODY.replace("w", "d"), actual="w")
    assert AT_THE_LOOP in new["p.f90"]


@pytest.mark.parametrize(
    "after",
    ["w = b(lo:hi); deallocate (w)", "allocate (d(lo:hi)); d = w; d = b(lo:hi); deallocate (d)"],
)
def test_bounds_that_an_assignment_compares_stay(tmp_path, after):
    new = mended(tmp_path, "allocate (w(lo:hi))", after=after)
    assert "allocate (w(lo:hi))" in new["m.f90"]


@pytest.mark.parametrize("shaping", ["call fill(x, lo, hi)", "x%c = b(lo:hi)"])
def test_a_component_is_mended(tmp_path, shaping):
    new = mended(tmp_path, shaping, body=BODY.replace("w", "x%c"), after="print *, x%c")
    assert "lastprivate(x)" in new["p.f90"]


def test_a_heap_copy_of_an_automatic_array(tmp_path):
    body = BODY.replace("w", "own")
    new = mended(tmp_path, local="integer own(lo:hi)", body=body, after="print *, own")
    assert "lastprivate(own_own)" in new["p.f90"]


@pytest.mark.parametrize(
    "body",
    [
        "own = b(lo:hi) + i; a(i) = sum(own)",
        "a(i) = 0\ndo k = 1, 2\nown = b(lo:hi) + k; a(i) = a(i) + sum(own)\nend do",
        "allocate (own(lo:hi)); own(:) = i; a(i) = sum(own); deallocate (own)",
    ],
)
def test_an_array_that_only_the_loop_shapes_needs_nothing(tmp_path, body):
    new = mended(tmp_path, local="integer, allocatable :: own(:)", body=body)
    assert AT_THE_LOOP not in new["p.f90"]
    assert "max(" not in new["p.f90"]


@pytest.mark.parametrize("bounds", ["lo:hi", "2, lo:hi"])
def test_neighbours_share_a_mended_allocate_and_a_region(tmp_path, bounds):
    colons = ":" + ", :" * bounds.count(",")
    body = f"own({colons}) = i; a(i) = sum(own)"
    local = f"integer, allocatable :: own({colons})\nallocate (own({bounds}))"
    new = mended(tmp_path, local=local, body=f"{body}\nend do\ndo i = 1, n\n{body} + a(i)")
    assert new["p.f90"].count("!$omp do private(own)") == 2
    assert new["p.f90"].count("max(") == 1


def test_threads_do_not_all_copy_out_components_when_there_are_no_iterations(tmp_path):
    text = """type t
  integer, allocatable :: c(:)
end type
type(t) x
integer a(9)
allocate (x%c(4), source=1)
do k = 1, 3000
  call s(mod(k, 1000)/999)
end do
contains
subroutine s(n)
do i = 1, n
  x%c(:) = i + k; a(i) = sum(x%c)
end do
if (mod(k, 1000) == 0) print *, x%c, a(1)
end subroutine
end
"""
    new = rewritten(tmp_path, {"p.f90": text})
    assert "lastprivate(x)" in new["p.f90"]
    assert_same(tmp_path, {"p.f90": text}, new, "-fsanitize=address")


@pytest.mark.parametrize("step", ["privatize(w)", "expand(w)"])
def test_a_step_keeps_an_empty_array(tmp_path, step):
    text = """subroutine s(a, b, lo, hi)
integer a(9), b(20), hi, w(lo:hi)
do i = 1, 9
  w = b(lo:hi) + i; a(i) = sum(w)
end do
print *, w, a
end
integer a(9), b(20)
b = 1
call s(a, b, 11, 8)
call s(a, b, 11, 12)
end
"""
    new = rewritten(tmp_path, {"p.f90": text}, step)
    assert_same(tmp_path, {"p.f90": text}, new, "-fsanitize=address")


def test_a_second_run_leaves_the_serial_copy_of_a_search(tmp_path):
    body = f"{BODY}\nif (a(i) > most) then\nmost = a(i)\nk = 2*i\nend if"
    shaping, after = "call make(w, lo, hi)", "print *, most, k"
    new = mended(tmp_path, shaping, local="most = 0; k = 0", body=body, after=after)
    assert "critical" in new["p.f90"]
    assert isinstance(rewritten(tmp_path, new), str)
