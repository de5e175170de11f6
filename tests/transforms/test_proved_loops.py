"""A loop that is proved parallel gets its directive, however it is written."""

import re
from pathlib import Path

import pytest

from tests.transforms.programs import LLVM, assert_same, rewritten

CONCURRENT = """\
subroutine s(a, n)
  {}
  integer a(n, n)
  {}
end
integer :: a(6, 6) = 1
call s(a, 6)
print *, a
end
"""


@pytest.mark.parametrize(
    ("head", "code"),
    [
        ("", "do concurrent (i = 1:n, j = 2:n:2, i /= j) ! all\na(i, j) = i + j\nend do"),
        ("", "i = 9\ndo concurrent (i = 1:n)\nk = 2*i\na(i, 1) = k\nend do\na(1, 2) = i"),
        (
            "integer i, j",
            "x: do concurrent (i = 1:n, j = 1:n)\nif (i == 2) cycle x\na(i, j) = j\nend do x",
        ),
    ],
)
@pytest.mark.parametrize("step", ["parallelize", "peel(1)"])
def test_do_concurrent_becomes_do(tmp_path, head, code, step):
    old = {"p.f90": CONCURRENT.format(head, code)}
    assert_same(tmp_path, old, rewritten(tmp_path, old, step))


@pytest.mark.parametrize(
    ("element", "order"), [("a(i, j)", "ji"), ("a(j, i)", "ij"), ("a(2, j) + 0*a(1, i)", "ji")]
)
def test_the_slowest_index_of_do_concurrent_goes_outside(tmp_path, element, order):
    target = "a(j, i)" if order == "ij" else "a(i, j)"
    code = f"x: do concurrent (i = 3:n, j = 2:n, i /= j)\n{target} = {element} + i - 2*j\nend do x"
    old = {"p.f90": CONCURRENT.format("", code)}
    new = rewritten(tmp_path, old, "parallelize")
    assert "".join(re.findall(r"do ([ij]) =", new["p.f90"])) == order
    assert_same(tmp_path, old, new)


EACH = """\
#include <stdio.h>
#define EACH(i, n) {}
int main(void) {{
  int a[40] = {{0}}, i, t, k = 0;
  EACH(i, 40) {{
    t = 2 * i;
    a[i] = t;
  }}
  printf("%d %d", a[39], {});
}}
"""


def test_a_loop_that_a_macro_opens_gets_a_directive_above_the_macro(tmp_path):
    old = {"p.c": EACH.format("for (i = 0; i < (n); ++i)", "t")}
    assert_same(tmp_path, old, rewritten(tmp_path, old))
    assert_same(tmp_path, old, rewritten(tmp_path, old), compilers=LLVM)


@pytest.mark.parametrize(
    ("header", "read"),
    [
        ("for (i = 0; i < n; i++)", "i"),
        ("k = 1; for (i = 0; i < n; i++)", "k"),
        ("for (k = 1, i = 0; i < n; i++)", "k"),
        ("for (i = 0; i < n + 0.5 - 1; i++)", "k"),
    ],
)
def test_a_macro_that_does_more_is_left(tmp_path, header, read):
    assert "macro" in rewritten(tmp_path, {"p.c": EACH.format(header, read)})


def test_a_macro_in_a_bound_does_not_stop_a_wavefront(tmp_path):
    text = (Path(__file__).with_name("faults") / "macro_bound.c").read_text()
    text += """int printf(const char *, ...);
int main(void) { aa[0][1] = 1; f(); printf("%g %g", aa[9][9], aa[N - 1][N - 1]); }
"""
    new = rewritten(tmp_path, {"p.c": text}, "skew(i) interchange(i) openmp")
    assert_same(tmp_path, {"p.c": text}, new)


def test_a_block_does_not_hide_the_common_that_threads_copy(tmp_path):
    text = """\
common /work/ t, scale
real a(40)
scale = 3
block
do i = 1, 40
call set(i)
a(i) = t
end do
end block
print *, a
end
subroutine set(i)
common /work/ t, scale
t = i*scale
end
"""
    assert_same(tmp_path, {"p.f90": text}, rewritten(tmp_path, {"p.f90": text}))


@pytest.mark.parametrize("turn", ["t => old; old => new; new => t", "if (k == 2) new => old"])
def test_pointers_to_swapped_buffers_get_a_guard(tmp_path, turn):
    text = f"""integer, target :: a(4000) = 1, b(4000) = 2
    integer, pointer :: old(:), new(:), t(:)
    old => a; new => b
    if (a(1) > 1) old => b
    do k = 1, 4
      do i = 2, 4000
        new(i) = mod(old(i - 1) + i, 97)
      end do
      {turn}
    end do
    print *, sum(a), sum(b)
    end
    """
    old = {"p.f90": text}
    new = rewritten(tmp_path, old, "parallelize")
    assert "loc(new)" in new["p.f90"]
    assert_same(tmp_path, old, new)
