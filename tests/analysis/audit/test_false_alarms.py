"""Sound idioms of real applications. None may be called a race or a wrong clause."""

import re

import pytest

from tests.analysis.audit.auditing import audited, findings_in, gravest
from tests.transforms.programs import rewritten

LOCAL_POINTER = """
subroutine f(n, y)
  real :: y(9, n)
  !$omp parallel do
  do i = 1, n
    call g(y(:, i), i)
  end do
end
subroutine g(y, k)
  real, target :: y(9), spare(9)
  real, pointer :: e(:)
  e => spare
  if (k > 2) e => y
  e(2) = 0
end
"""
FRESH_MEMORY = """
#include <stdlib.h>
struct job { int *done; };
struct job *make(void) {
  struct job *job = malloc(sizeof *job);
  job->done = malloc(8);
  job->done[1] = 0;
  return job;
}
void f(void) {
#pragma omp parallel
  make();
}
"""
OWN_STRUCTURE = """
#include <stdlib.h>
struct job { int failed; };
struct job *make(void) { struct job *j = malloc(sizeof *j); if (!j) return 0; return j; }
void f(void) {
#pragma omp parallel
  { struct job *job; job = make(); job->failed = 0; }
}
"""
FILLED_BY_THE_FIRST_CALL = """
subroutine f(n, a)
  real :: a(n)
  a(1) = table(1)
  !$omp parallel do
  do i = 1, n
    a(i) = table(i)
  end do
end
real function table(i)
  real, save, allocatable :: t(:)
  if (.not. allocated(t)) then
    allocate (t(9))
    t = 1
  end if
  table = t(i)
end
"""
COLUMN_FOR_EACH_THREAD = """
subroutine f(n, m)
  use omp_lib
  real, allocatable :: w(:, :)
  allocate (w(0:2*n, omp_get_max_threads()))
  !$omp parallel do private(me)
  do i = 0, n
    me = omp_get_thread_num() + 1
    do j = 0, i
      call fill(w(i - j:, me), m)
    end do
  end do
end
subroutine fill(w, m)
  real :: w(*)
  w(1:m) = 0
end
"""
BOUNDS_FROM_ONE = """
subroutine f(lo, hi, rows, field, buffer)
  integer :: lo, hi, rows
  real :: field(lo:hi, rows), buffer(*)
  !$omp parallel do
  do k = 1, rows
    do j = lo, hi
      buffer(j + (k - 1)*hi) = field(j, k)
    end do
  end do
end
"""
SET_UNDER_ANOTHER_TEST = """
subroutine f(n, a, wanted, used)
  real :: a(n)
  logical :: wanted, used
  !$omp parallel do private(t)
  do i = 1, n
    call g(t, a(i), wanted, used)
  end do
end
subroutine g(t, x, wanted, used)
  logical :: wanted, used
  if (wanted) t = x
  if (used) x = t*t
end
"""
ERROR_WITH_A_MESSAGE = """
module errors
  integer :: code = 0
  character(80) :: text
contains
  subroutine fail(why, id)
    character(*), intent(in) :: why
    integer, intent(in) :: id
    text = tidied(why)
    code = id
  end
  pure character(80) function tidied(why)
    character(*), intent(in) :: why
    tidied = adjustl(why)
  end
end
subroutine f(n, a)
  use errors
  real :: a(n)
  !$omp parallel do
  do i = 1, n
    if (a(i) < 0) call fail('negative', 3)
  end do
end
"""
ORDERED_BY_A_HOST_VARIABLE = """
program p
  integer :: queue
  real :: a(9), b(9)
  call step()
  !$omp taskwait
  print *, b
contains
  subroutine step()
    !$omp target depend(inout: queue) nowait
    a = 1
    !$omp end target
    !$omp target depend(inout: queue) nowait
    b = a
    !$omp end target
  end
end
"""


@pytest.mark.parametrize(
    ("text", "status"),
    [
        (LOCAL_POINTER, "unproven"),
        (FRESH_MEMORY, "unproven"),
        (OWN_STRUCTURE, "unproven"),
        (FILLED_BY_THE_FIRST_CALL, "unproven"),
        (COLUMN_FOR_EACH_THREAD, "unproven"),
        (BOUNDS_FROM_ONE, "unproven"),
        (SET_UNDER_ANOTHER_TEST, "unproven"),
        (ERROR_WITH_A_MESSAGE, "warning"),
        (ORDERED_BY_A_HOST_VARIABLE, "unproven"),
    ],
    ids=range(9),
)
def test_no_alarm(text, status):
    audits = audited(text, "f.c" if "#pragma" in text else "f.f90")
    assert gravest(audits) in (status, "safe"), findings_in(audits)


def test_a_first_call_inside_the_region_is_a_race():
    text = FILLED_BY_THE_FIRST_CALL.replace("a(1) = table(1)", "")
    assert gravest(audited(text, "f.f90")) == "race"


APART = {
    "p.c": """void f(int n, double *new, double *old) {
  for (int i = 1; i < n; i++) new[i] = old[i - 1] + i;
}
""",
    "p.f90": """real, target :: a(4000) = 1, b(4000) = 2
real, pointer :: old(:), new(:), t(:)
old => a; new => b
if (a(1) > 1) old => b
do k = 1, 4
  do i = 2, 4000
    new(i) = old(i - 1) + i
  end do
  t => old; old => new; new => t
end do
print *, a, b
end
""",
}


@pytest.mark.parametrize("name", APART)
def test_a_test_of_addresses_must_be_whole_to_rule_an_overlap_out(tmp_path, name):
    text = rewritten(tmp_path, {name: APART[name]})[name]
    assert gravest(audited(text, name)) == "safe"
    either = "n > 9 ||" if name == "p.c" else "k > 2 .or."
    weaker = re.sub(r"(omp .*\bif ?\()", rf"\1{either} ", text)
    assert weaker != text, text
    assert gravest(audited(weaker, name)) != "safe"
