"""The tree of OpenMP and OpenACC directives, read and printed."""

import pytest

from naraview.frontends.ir import Clause, Item
from naraview.frontends.ir.directives import directive_text, parse_clauses
from naraview.frontends.project import project_from_text


def constructs(text, name):
    project = project_from_text(text, name)
    assert not project.problems
    return project.routines[-1].constructs


def outline(found):
    return [
        (each.name, each.extent.line, each.extent.end_line, *outline(each.children))
        for each in found
    ]


FORTRAN = """subroutine s(a, n)
  integer, parameter :: depth = 2
  real a(n, n)
  !$OMP PARALLEL DEFAULT(SHARED) &
  !$omp & PRIVATE(t, /blk/)
  !$omp do collapse(depth) reduction(.and.: ok) ordered
  do i = 1, n
    do j = 1, n
      !$omp atomic
      a(1, 1) = a(1, 1) + 1
    end do
  end do
  !$omp enddo nowait
  !$omp barrier
  !$omp sections
  t = 1
  !$omp section
  !$omp critical (io)
  t = 2
  !$omp end critical (io)
  !$omp end sections
  !$omp endparallel
  !$acc parallel loop copyin(a(1:depth*n, :))
  do i = 1, n
  end do
end
"""


def test_fortran_constructs_nest_with_their_extents():
    team, offloaded = found = constructs(FORTRAN, "s.f90")
    sections = ("sections", 15, 21, ("section", 15, 17), ("section", 17, 21, ("critical", 18, 20)))
    assert outline(found) == [
        ("parallel", 4, 22, ("do", 6, 13, ("atomic", 9, 10)), ("barrier", 14, 14), sections),
        ("parallel loop", 23, 25),
    ]
    loop = team.children[0]
    assert team.named("private")[0].items == (Item("t"), Item("/blk/"))
    assert loop.value("collapse") == 2
    assert [clause.name for clause in loop.clauses] == [
        "collapse",
        "reduction",
        "ordered",
        "nowait",
    ]
    assert loop.named("reduction")[0].modifiers == ("and",)
    assert offloaded.clauses[0].items[0].subscripts == (("1", "2*n"), ("", ""))


C = """#define SHARING private(t)
enum { WIDE = 4 };
void f(double *a, int n) {
  double t;
#pragma omp target map(always, to: a[0:n])
#pragma omp parallel for simd SHARING \\
    simdlen(2) safelen(2 * WIDE) linear(n: -1)
  for (int i = 0; i < 9; i++)
    t = a[i];
#pragma omp taskwait
#pragma omp tile sizes(2)
}
"""


def test_c_clauses_may_come_from_macros_and_enumerators():
    found = constructs(C, "f.c")
    assert outline(found) == [
        ("target", 5, 9, ("parallel for simd", 6, 9)),
        ("taskwait", 10, 10),
        ("tile", 11, 11),
    ]
    loop = found[0].children[0]
    assert loop.span.text.endswith("linear(n: -1)")
    assert loop.named("private")[0].items == (Item("t"),)
    assert (loop.value("safelen"), loop.value("linear")) == (8, -1)
    assert found[0].clauses[0].modifiers == ("always", "to")
    assert found[2].fault == "NaraView does not know this directive"


@pytest.mark.parametrize(
    ("directive", "fault"),
    [
        ("parallel", "its closing directive is missing"),
        ("end single", "it closes nothing"),
        ("parallel do private(x", "a bracket is missing"),
    ],
)
def test_a_broken_directive_says_why(directive, fault):
    (construct,) = constructs(f"!$omp {directive}\ndo i = 1, 9\nend do\nend\n", "p.f90")
    assert construct.fault == fault


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("c", "#pragma omp parallel for reduction(&&:ok, h[0:4]) linear(j:2) if(n > 9) nowait"),
        ("fortran", "!$omp parallel do reduction(.or.:ok) private(a, /b/) schedule(static, 8)"),
    ],
)
def test_what_is_read_is_printed_alike(language, text):
    words = ("parallel", "for" if language == "c" else "do")
    clauses = parse_clauses(text.partition(" ".join(words))[2])
    assert directive_text("omp", words, clauses, language) == text


def test_a_clause_is_printed_for_its_language():
    clause = Clause("reduction", (Item("m"),), modifiers=("ior",))
    assert directive_text("omp", ["for"], [clause], "c") == "#pragma omp for reduction(|:m)"
