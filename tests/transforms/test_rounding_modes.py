"""A rounding mode that ends with its procedure costs only the loops that run under it."""

import pytest

from tests.transforms.programs import assert_same, rewritten

TEXT = """module m
{in_module}
  real :: a(9000) = 1, b(9000) = 1
  integer :: counts(9000)
contains
  subroutine downwards
{in_routine}
    call ieee_set_rounding_mode(ieee_down)
    do i = 1, 9000
      counts(i) = i
    end do
    do i = 1, 9000
      a(i) = a(i)/counts(i)
    end do
  end subroutine
end module
use m
call downwards
do i = 1, 9000
  b(i) = b(i)/(i + 2)
end do
print *, sum(transfer(a, counts)/1_8), sum(transfer(b, counts)/1_8)
end
"""
USE = "use, intrinsic :: ieee_arithmetic, only: ieee_set_rounding_mode, ieee_down"


def test_the_loops_after_the_procedure_get_their_directives(tmp_path):
    old = {"p.f90": TEXT.format(in_module="", in_routine=USE)}
    new = rewritten(tmp_path, old)
    assert ["!$omp" in part for part in new["p.f90"].split("end module")] == [False, True]
    assert_same(tmp_path, old, new)


@pytest.mark.parametrize(("module", "routine"), [(USE, ""), ("", f"{USE}\n!$omp barrier")])
def test_a_mode_that_may_last_keeps_them_serial(tmp_path, module, routine):
    old = {"p.f90": TEXT.format(in_module=module, in_routine=routine)}
    new = rewritten(tmp_path, old)
    assert isinstance(new, str) or "!$omp" not in new["p.f90"].partition("end module")[2]
