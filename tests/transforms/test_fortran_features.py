"""Steps and directives on the kinds of variable that modern Fortran adds."""

import pytest

from naraview.transforms import Refusal
from tests.transforms.kernels import applied, run_program

PROGRAM = """\
module kinds
  integer, parameter :: hidden = kind(1d0)
  real(hidden) :: shared
  type pair
    real :: x = 0, y(3) = 1
  end type
end module
module work
  use kinds, only: own => shared, pair
contains
  subroutine go(a, n, spare, title)
    real :: a(0:)
    real, optional :: spare(:)
    character(*) :: title
    real, allocatable :: heap(:)
    real :: automatic(-1:n)
    character(len(title)) :: word
    integer(8) :: wide
    type(pair) :: two
    if (n > 0) allocate (heap(2:4))
    m = n
    n = 0
    rows: do i = 1, m
      {body}
    end do rows
  end subroutine
end module
program main
  use work
  real :: a(0:9), spare(2)
  do n = 0, 9, 9
    a = 1
    k = n
    call go(a, k, title="abc")
    k = n
    call go(a, k, spare, "abcde")
    print *, a, own
  end do
end
"""
AUTOMATIC = "do j = -1, m\nautomatic(j) = i + j\nend do\na(i) = sum(automatic(-1:m))"
CASES = [
    ("own = i/3d0\na(i) = (own*3 - i)*1e9", "own"),
    ("word = title\nword(1:1) = achar(64 + i)\na(i) = len(word) + iachar(word(1:1))", "word"),
    ("heap(2) = i\nheap(3:4) = 2\na(i) = sum(heap(2:4))", "heap"),
    (AUTOMATIC, "automatic"),
    ("wide = 3000000000_8*i\nif (i == 2) cycle rows\na(i) = wide", "wide"),
]


@pytest.mark.parametrize(("body", "name"), CASES, ids=[name for _, name in CASES])
def test_a_copy_has_the_type_and_bounds_of_its_variable(tmp_path, body, name):
    text = PROGRAM.format(body=body)
    expected = run_program(tmp_path, {"main.f90": text})
    chains = [[f"expand({name})"], [f"privatize({name})", "openmp"], ["openmp"]]
    for steps in [["expand(word)", "openmp"]] if name == "word" else chains:
        new = applied(text, *steps)[0]
        assert run_program(tmp_path, {"main.f90": new}, "-fopenmp") == expected, new


def test_a_structure_can_be_private_but_not_expanded(tmp_path):
    text = PROGRAM.format(body="two%x = i\na(i) = two%x + two%y(2)")
    new = applied(text, "openmp")[0]
    expected = run_program(tmp_path, {"main.f90": text})
    assert run_program(tmp_path, {"main.f90": new}, "-fopenmp") == expected
    with pytest.raises(Refusal, match="not of an intrinsic type"):
        applied(text, "expand(two)")


def test_a_bound_that_may_be_absent_is_not_read_early(tmp_path):
    body = "if (present(spare)) then\ndo j = 1, size(spare)\na(i) = a(i) + j\nend do\nend if"
    text = PROGRAM.format(body=body)
    new = applied(text, "openmp")[0]
    assert "spare" not in next(line for line in new.splitlines() if "parallel do" in line)
