"""What new code evaluates before a loop is safe, though the loop might never have come to it."""

import pytest

from tests.transforms.kernels import applied, run_program
from tests.transforms.test_parallelize import checked

C = """\
#include <stdio.h>
struct S {{ int step, i, *rows[4]; }};
int a[999], b[999];
int work(struct S *p, int *s, int *to, int n, int d) {{
  int k = 1;
  for (int i = 0; i < n; i++) {{ {} }}
  return k;
}}
int main(int argc, char **argv) {{
  struct S p = {{2, 3, {{a, a, a, a + 99}}}};
  int s = 2, sum = work(&p, &s, b, 30, 2) + work(0, 0, argc > 5 ? a : b, argc - 1, argc - 1);
  sum += work(0, 0, b, {}, argc - 1);
  for (int i = 0; i < 999; i++) sum += i * (a[i] + b[i]);
  printf("%d\\n", sum);
}}
"""
FORTRAN = """\
subroutine work(a, n, d)
  integer a(999), d
  k = 1
  do i = 1, n
    {}
  end do
  print *, k, sum(a)
end
integer :: a(999) = 0
call work(a, 30, 2)
call work(a, {}, 0)
end
"""


@pytest.mark.parametrize(
    ("body", "trips", "step"),
    [
        ("a[k] = i; k += 4 / d;", 0, "openmp"),
        ("a[k] = i; k += 5 % d;", 0, "substitute(k)"),
        ("if (d) a[i * (4 / d)] = i;", 9, "openmp"),
        ("a[k] = i; k += p->step;", 0, "openmp"),
        ("a[k] = i; k += p->i;", 0, "substitute(k)"),
        ("a[k] = i; k += d * *s;", 0, "openmp"),
        ("if (p) a[i * p->step] = i;", 9, "openmp"),
        ("to[i] = a[i + p->step] + 1;", 0, "openmp"),
        ("for (int j = 0; j < d; j++) to[i] += p->rows[p->i][i] + j;", 9, "openmp"),
        ("long r = i; if (sizeof r == 8 && sizeof a[i] == 4) a[i] = r;", 9, "openmp"),
    ],
)
def test_c(tmp_path, body, trips, step):
    text = C.format(body, trips)
    new = applied(text, step, name="m.c")[0]
    expected = run_program(tmp_path / "old", {"m.c": text})
    assert run_program(tmp_path / "new", {"m.c": new}, "-fopenmp") == expected


@pytest.mark.parametrize(
    ("body", "trips"),
    [("a(1 + i*(4/d)) = i", 0), ("if (d /= 0) k = k + 4/d; a(i) = k", 9)],
)
def test_fortran(tmp_path, body, trips):
    checked(tmp_path, FORTRAN.format(body, trips), every_size=True)
