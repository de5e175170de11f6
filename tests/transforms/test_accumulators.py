"""Sums into an element or a component get a scalar and a clause, and print what they did."""

import pytest

import naraview
from tests.transforms.programs import assert_same
from tests.transforms.test_parallelize import checked, parallelized

PROGRAM = """\
module tallies
  integer, parameter, private :: long = selected_int_kind(12)
  type tally
    integer(long) :: total = 0, most = 0
    integer(long), allocatable :: bins(:)
  end type
end module
subroutine work(x, y, a, n, j)
  use tallies
  integer x(50), y(*), a(50)
  type(tally) s, cells(3)
  type(tally), allocatable :: spare
  if (n > 0) allocate (spare)
  cells(2)%bins = [1, 2]
  do i = 1, n
    {}
  end do
  print *, s%total, s%most, cells%total, cells(2)%bins
end
integer x(50), y(50), a(50)
a = [(mod(i, 5), i=1, 50)]; x = 1; y = 2
call work(x, y, a, 30, 40)
call work(x, y, a, 0, 100000000)
print *, x, y
end
"""


@pytest.mark.parametrize(
    "body",
    [
        "x(n + 1) = x(n + 1) - a(i)*x(i)",
        "y(j) = y(j) + a(i)",
        "spare%total = spare%total + a(i)",
        "x(ichar('a')/3) = x(ichar('a')/3) + x(1); x(ichar('A')/3) = x(ichar('A')/3) + 2",
        "s%total = s%total + 1; if (a(i) > y(j)) y(j) = a(i)",
        "s%total = s%total + a(i); if (a(i) > s%most) s%most = a(i)",
        "cells(2)%bins(1) = cells(2)%bins(1) + a(i)*cells(2)%bins(2)",
    ],
)
def test_a_scalar_stands_in(tmp_path, body):
    assert "reduction(+:" in checked(tmp_path, PROGRAM.format(body), every_size=True)


@pytest.mark.parametrize(
    "body",
    [
        "if (j < 50) y(j) = y(j) + a(i)",
        "if (j < 50) y(99) = y(99) + a(i)",
        "k = a(i) + 1; y(k) = y(k) + 1",
    ],
)
def test_an_element_that_moves_or_may_not_exist_is_left(body):
    assert parallelized(PROGRAM.format(body), every_size=True).texts == {}


def test_an_array_without_a_size_is_updated_atomically(tmp_path):
    text = PROGRAM.format("y(a(i) + 1) = y(a(i) + 1) + 1")
    assert "omp atomic" in checked(tmp_path, text, every_size=True)


def test_a_component_of_a_variable_in_a_block_is_left():
    text = PROGRAM.format("b%total = b%total + 1").replace("  do i", "block\ntype(tally) b\ndo i")
    result = parallelized(text.replace("end do", "end do\nend block"), every_size=True)
    assert "BLOCK" in result.loops[0].detail


@pytest.mark.parametrize("body", ["x(m) = x(m) + i*x(m + i)", "l = l + i; x(m + i) = l"])
def test_a_second_run_knows_a_serial_copy_from_its_rewritten_twin(tmp_path, body):
    text = f"""\
subroutine work(x, n, m)
  integer x(*)
  do k = 1, 30000
    l = x(m + 1)
    do i = 1, n + mod(k, 7) - 3
      {body}
    end do
    x(m + 1) = mod(x(m) + x(m + 2), 5)
  end do
end
integer :: x(99) = 1
call work(x, 3 + command_argument_count(), 1)
print *, x
end
"""
    assert "else" in checked(tmp_path, text)


def test_a_real_sum_of_complex_terms_is_a_reduction(tmp_path):
    text = "s = 0\np = 1\ndo i = 1, 900\ns = s + cmplx(i, 2)*(0., 1.)\nend do\n"
    text += "do j = 1, 4\np = p*(1., 1.)*(1., -2.)\nend do\nprint *, s, p\nend\n"
    result = naraview.parallelize(
        naraview.loads(text, "z.f90"), every_size=True, reorder_floats=True
    )
    assert [loop.cause for loop in result.loops] == [None, "serial"]
    assert_same(tmp_path, {"z.f90": text}, result.texts)


def test_a_test_of_the_array_itself_hides_no_witness():
    text = "subroutine s(z, n)\nreal z(n, 5)\ndo k = 1, 4\ndo i = 1, n\nif (z(i, k) < 0.1) then\n"
    text += "z(i, 5) = z(i, 5) + z(i, k)\nz(i, k) = 0\nend if\nend do\nend do\nend\n"
    assert naraview.loads(text, "z.f90").loops[0].verdict == "serial"
