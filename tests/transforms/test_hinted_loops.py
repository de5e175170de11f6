"""A compiler's hint stays with its loop, and the directive goes above it."""

import pytest

from tests.transforms.programs import assert_same, rewritten

FORTRAN = (
    "integer a(900)\n{}\ndo i = 1, 900\nk = i*i\na(i) = mod(k, 7)\nend do\nprint *, sum(a)\nend\n"
)
C = """#include <stdio.h>
int main(void) {{
  int a[900], i, k;
{}
  for (i = 0; i < 900; i++) {{ k = i * i; a[i] = k % 7; }}
  printf("%d %d\\n", a[3], a[899]);
}}
"""


def program(hint):
    return {"p.c": C.format(hint)} if hint[0] == "#" else {"p.f90": FORTRAN.format(hint)}


@pytest.mark.parametrize(
    "hint",
    [
        "!DIR$ IVDEP",
        "!GCC$ unroll 4\n!dir$ vector always",
        "!OCL NOVREC",
        "#pragma ivdep",
        "#pragma loop noalias\n#pragma vector always",
    ],
)
def test_the_directive_goes_above_a_hint(tmp_path, hint):
    old = program(hint)
    new = rewritten(tmp_path, old)
    assert f"private(k)\n{hint}\n" in "".join(new.values())
    assert_same(tmp_path, old, new)


@pytest.mark.parametrize("line", ["!DIR$ SIMD", "!DEC$ ENDIF\n!DIR$ IVDEP", "#pragma GCC ivdep"])
def test_any_other_directive_keeps_the_loop_as_it_is(tmp_path, line):
    assert "belongs to the loop" in rewritten(tmp_path, program(line))
