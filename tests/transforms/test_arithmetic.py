"""Ranges near the ends of their types, and NaNs: each step is refused or changes no result."""

import pytest

from tests.transforms.programs import assert_same, rewritten

STEPS = ["reverse", "peel(1)", "peel(-2)", "tile(32)", "substitute(k)", "expand(t)"]
C = """\
#include <limits.h>
#include <stddef.h>
#include <stdio.h>
static void work(int low, int high, size_t n) {{
  long s = 0, t; int k = 0;
  for ({}) {{ t = i; k += 3; s += t + k; }}
  printf("%ld\\n", s);
}}
int main(void) {{ work({}, 5); }}
"""
FORTRAN = """\
subroutine work(low, high)
  integer(8) :: s, t
  integer :: high
  integer({}) :: i
  s = 0; k = 0
  do i = {}
    t = i; k = k + 3; s = s + t + k
  end do
  print *, s
end
call work({})
end
"""
RANGES = [
    ("p.c", C.format("int i = low; i < high; i++", "INT_MAX - 9, INT_MAX")),
    ("p.c", C.format("int i = low; i < high; i++", "INT_MAX, INT_MIN + 4")),
    ("p.c", C.format("int i = low; i < high; i += 1 << 29", "-(3 << 29), 3 << 29")),
    ("p.c", C.format("int i = low; i < n; i++", "-2, 0")),
    ("p.c", C.format("signed char i = -100; i < 100; i++", "0, 0")),
    ("p.f90", FORTRAN.format(4, "low, high", "huge(0), -huge(0)")),
    ("p.f90", FORTRAN.format(4, "low, high, 10**8", "-2*10**9, 2*10**9")),
    ("p.f90", FORTRAN.format(2, "low, high", "-30000, 30000")),
]


@pytest.mark.parametrize(("name", "text"), RANGES, ids=range(len(RANGES)))
def test_no_new_bound_overflows(tmp_path, name, text):
    for step in STEPS:
        assert isinstance(rewritten(tmp_path, {name: text}, step), str)
    old = {name: text.replace("k += 3;", "").replace("k = k + 3;", "")}
    assert_same(tmp_path, old, rewritten(tmp_path, old), "-O2")


READ = {
    "p.c": """\
#include <stdio.h>
int main(void) {{
  int low, high, t; long s = 0;
  char text[] = "{} {}";
  sscanf(text, "%d%d", &low, &high);
  for (int i = low; i <= high; i += {}) {{ t = i; s += t; }}
  printf("%ld\\n", s);
}}
""",
    "p.f90": """\
integer(8) :: s = 0
integer :: high, t
character(30) :: text = '{} {}'
read (text, *) low, high
do i = low, high, {}
  t = i; s = s + t
end do
print *, s
end
""",
}
HUGE = 2**31 - 1


@pytest.mark.parametrize("name", READ)
@pytest.mark.parametrize("ends", [(HUGE - 9, HUGE - 1, 1), (HUGE, -HUGE, 1), (-HUGE, 9**9, 99999)])
def test_no_bound_that_is_read_overflows(tmp_path, name, ends):
    old = {name: READ[name].format(*ends)}
    for step in ("reverse", "peel(2)", "peel(-2)", "tile(32)", "expand(t)"):
        assert "overflow" in rewritten(tmp_path, old, step)
    assert_same(tmp_path, old, rewritten(tmp_path, old), "-O2")


@pytest.mark.parametrize(
    "source",
    [
        "real(8) :: d = 2d9\nn = d",
        "integer e(2)\ndata e /2*2000000000/\nn = e(2)",
        "type r\ninteger :: x = 2000000000\nend type\ntype(r) z\nn = z%x",
        "n = 0\ndo while (n < 1100000000)\nn = 2*n + 1\nend do\nn = n - 500000",
        "k = 0\nn = ishft(not(k), -1) - 500000",
    ],
)
def test_no_bound_that_is_not_traced_overflows(tmp_path, source):
    loop = "do i = -n, n, 400000\nl = l + 1\nend do\nprint *, l\nend\n"
    old = {"p.f90": f"integer(8) :: l = 0\n{source}\n{loop}"}
    assert_same(tmp_path, old, rewritten(tmp_path, old))


def test_no_step_that_is_read_overflows_in_a_closed_form(tmp_path):
    text = "integer a(19)\ncharacter(9) :: t = '200000000'\nread (t, *) n\nk = -9*n\n"
    old = {"p.f90": text + "do i = 1, 19\nk = k + n\na(i) = k\nend do\nprint *, a\nend\n"}
    for step in ("parallelize", "substitute(k)"):
        assert_same(tmp_path, old, rewritten(tmp_path, old, step), "-ftrapv")


UNSEEN_CALLER = [
    (
        "k.c",
        "void k(int low, int n, int *a) {\n  for (int i = low; i < n; i++) a[i - low] = i;\n}\n",
        "#include <stdio.h>\nvoid k(int, int, int *);\n"
        'int main(void) { int a[9]; k(2147483638, 2147483647, a); printf("%d", a[8]); }\n',
    ),
    (
        "k.f90",
        "subroutine k(low, n, l)\ninteger l(0:*)\ndo i = low, n\nl(i - low) = i\nend do\nend\n",
        "integer l(9)\ncall k(huge(0) - 9, huge(0) - 1, l)\nprint *, l\nend\n",
    ),
]


@pytest.mark.parametrize(("name", "kernel", "main"), UNSEEN_CALLER, ids=["c", "fortran"])
def test_the_last_tile_may_end_past_the_largest_integer(tmp_path, name, kernel, main):
    caller = {f"main{name[1:]}": main}
    new = rewritten(tmp_path, {name: kernel}, "tile(4) openmp")
    assert_same(tmp_path, {name: kernel} | caller, new | caller, "-ftrapv")


@pytest.mark.parametrize(("bound", "is_collapsed"), [("9", True), ("1 << 30", False), ("m", False)])
def test_two_loops_are_collapsed_only_if_gcc_can_count_them(tmp_path, bound, is_collapsed):
    text = f"""\
#include <stdio.h>
int main(void) {{
  long s = 0; int m;
  scanf("%d", &m);
  for (int k = 0; k < 4; k++)
    for (int i = 0; i < {bound}; i++) s += 1;
  printf("%ld", s);
}}
"""
    old = {"p.c": text}
    new = rewritten(tmp_path, old)
    assert ("collapse" in new["p.c"]) == is_collapsed
    if bound != "m":
        assert_same(tmp_path, old, new, "-O2")


@pytest.mark.parametrize("step", ["skew(j,999999)", "interchange(j)"])
def test_no_bound_of_a_nest_overflows(tmp_path, step):
    text = """\
integer(8) :: s = 0
do i = 1000000000, 1000000005
  do j = i, 2*i, 1
    s = s + 1
  end do
end do
end
"""
    assert "overflow" in rewritten(tmp_path, {"p.f90": text}, step)


@pytest.mark.parametrize("step", ["openmp", "substitute(k)"])
@pytest.mark.parametrize(("kind", "start", "gain"), [(8, "0", "n + n"), (4, "-2000000000", "n/5")])
def test_a_closed_form_is_as_wide_as_it_needs(tmp_path, step, kind, start, gain):
    old = {
        "p.f90": f"""\
call s(2000000000)
end
subroutine s(n)
  integer({kind}) :: k, a(9)
  k = {start}
  do i = 1, 9
    k = k + {gain}
    a(i) = k
  end do
  print *, a, k
end
"""
    }
    assert_same(tmp_path, old, rewritten(tmp_path, old, step), "-ftrapv")


MAXIMUM = """\
#include <math.h>
#include <stdio.h>
#define MAX(x, y) ((x) > (y) ? (x) : (y))
int main(void) {{
  double a[10] = {{NAN, 9, NAN, 1, 7, 2, 8, NAN, 5, 0}}, m = {};
  for (int i = 0; i < 10; i++) {}
  printf("%g\\n", m);
}}
"""


@pytest.mark.parametrize("start", ["0", "a[0]"])
@pytest.mark.parametrize("update", ["m = MAX(a[i], m);", "if (a[i] < m) m = a[i];"])
def test_a_maximum_that_skips_nans_gets_its_directive(tmp_path, start, update):
    old = {"p.c": MAXIMUM.format(start, update)}
    new = rewritten(tmp_path, old)
    assert ("m_start" in new["p.c"]) == (start != "0")
    assert_same(tmp_path, old, new)


@pytest.mark.parametrize("step", ["parallelize", "reverse"])
@pytest.mark.parametrize("update", ["m = MAX(m, a[i]);", "m = a[i] > m ? m : a[i];"])
def test_a_maximum_that_a_nan_restarts_keeps_its_order(tmp_path, step, update):
    assert isinstance(rewritten(tmp_path, {"p.c": MAXIMUM.format(0, update)}, step), str)


def test_a_product_of_placeholders_that_input_replaces_needs_no_wide_counter(tmp_path):
    text = """integer :: px = 999999, py = 999999
real, allocatable :: a(:)
character(9) :: line = '30 40'
read (line, *) px, py
n = px*py
allocate (a(n))
do i = 1, n
  a(i) = i
end do
print *, sum(a)
end
"""
    new = rewritten(tmp_path, {"p.f90": text})
    assert "!$omp parallel do\ndo i = 1, n\n" in new["p.f90"]
    assert_same(tmp_path, {"p.f90": text}, new)
