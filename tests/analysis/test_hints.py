import re

import pytest

from naraview.analysis import sentences
from naraview.analysis.program import Analysis
from naraview.frontends.options import ReadOptions
from naraview.frontends.project import project_from_text

CELLS = """
struct Boxes { int *restrict atoms; };
void kick(int n, struct Boxes *restrict s, double *restrict p) {
  for (int b = 0; b < n; b++)
    for (int k = 0; k < s->atoms[b]; k++) p[64 * b + k] /= 2;
}"""
PAIRS = """
module pairs
  type pair
    real :: x, y
  end type
  interface operator(+)
    module procedure add
  end interface
contains
  subroutine s(n, each, total)
    type(pair) :: each(n), total
    do i = 1, n
      {}
    end do
  end subroutine
  type(pair) function add(a, b)
    type(pair), intent(in) :: a, b
    add = pair(a%x + b%x, a%y + b%y)
  end function
end module"""


def full_report(text, name="s.f90", *facts):
    analysis = Analysis(project_from_text(text, name, ReadOptions(assumptions=facts)))
    return analysis.full_report(analysis.loops()[0])


def said(report):
    assert report.verdict == "serial"
    return " ".join(reason.message for reason in report.reasons)


def test_the_suggested_bound_on_each_element_frees_the_loop_and_a_looser_one_does_not():
    fact = re.search(r"--assume '(.*?)'", said(full_report(CELLS, "s.c")))[1]
    assert fact == "s->atoms <= 64"
    assert full_report(CELLS, "s.c", fact).verdict == "parallel"
    assert full_report(CELLS, "s.c", "s->atoms <= 65").verdict == "serial"


@pytest.mark.parametrize(
    ("before", "fact", "approved"),
    [
        ("", "cnt <= m", True),
        ("", "cnt <= m + 1", False),
        ("", "cnt(1) <= m", False),
        ("", "other <= m", False),
        ("", "cnt <= other .and. other <= m", False),
        ("cnt(i) = m + 1", "cnt <= m", False),
    ],
)
def test_a_fact_on_each_element_holds_for_that_array_as_the_loop_finds_it(before, fact, approved):
    text = f"""subroutine s(a, cnt, other, m, n)
    integer :: cnt(n), other(n), a(*), m
    do i = 1, n
      {before}
      do k = 1, cnt(i)
        call set(a, m*(i - 1) + k)
      end do
    end do
    end
    subroutine set(a, k)
    integer a(*)
    a(k) = k
    end"""
    assert full_report(text, "s.f90", fact).verdict.approved == approved


@pytest.mark.parametrize(
    ("body", "is_hinted"),
    [
        ("total = total + each(i)", True),
        ("total = total + (total + each(i))", False),
        ("total = total + each(i)\neach(i) = total", False),
    ],
)
def test_a_sum_by_a_defined_operator_is_named(body, is_hinted):
    assert ("declare reduction" in said(full_report(PAIRS.format(body)))) == is_hinted


@pytest.mark.parametrize(
    ("body", "is_hinted"),
    [
        ("if (a(i) < 0) then\nprint *, i\nstop\nend if\na(i) = 1", True),
        ("if (a(i) < 0) return", True),
        ("if (a(i) < 0) stop\na(i) = a(i - 1)", False),
        ("if (a(i) < 0) stop\ncall unseen(a)", False),
        ("do j = 1, n\nprint *, a(j)\nend do", False),
    ],
)
def test_an_error_path_is_named_if_nothing_else_is_in_the_way(body, is_hinted):
    report = full_report(f"subroutine s(a, n)\nreal a(n)\ndo i = 2, n\n{body}\nend do\nend")
    assert ("set a flag" in said(report)) == is_hinted


def test_a_full_report_follows_every_call_and_leads_with_a_flow():
    report = full_report("""subroutine s(a, b, n)
    real a(n), b(n)
    do i = 2, n - 1
      a(i) = a(i + 1)
      call step(b, i)
    end do
    end
    subroutine step(b, i)
    real b(*)
    b(i) = b(i - 1)
    end""")
    assert [(d.kind, d.variable) for d in report.dependences] == [("flow", "b"), ("anti", "a")]


@pytest.mark.parametrize(
    ("body", "hint"),
    [
        ("if (abs(a[i]) >= top) { top = abs(a[i]); at = i; }", "running maximum"),
        ("if (a[i] >= top) { top = a[i] + 1; at = i; }", None),
        ("{ s->f[i] += a[i]; s->f[i + 1] -= a[i]; }", "scatters"),
        ("s->f[i + 1] += s->f[i];", None),
        ("if (a[i]) { at = at + 1; s->f[at] = i; }", "entries of a list"),
    ],
)
def test_common_patterns_are_named(body, hint):
    head = "int abs(int); struct S { int f[99]; };\nint f(int n, int *restrict a, struct S *s) {"
    loop = f"int top = 0, at = 0;\nfor (int i = 0; i < n; i++) {body}\nreturn at; }}"
    message = said(full_report(head + loop, "s.c"))
    assert hint in message if hint else not message


@pytest.mark.parametrize(
    "element",
    ["s->at->u[I]", "s->at->f[I][2]", "s->in.u[I]", "s->some[2].u[I]", "v[I].k", "s->at[I].k"],
)
def test_a_witness_names_its_element_as_c_does(element):
    text = f"""struct A {{ double *u, (*f)[3]; int k; }}; struct S {{ struct A *at, in, some[4]; }};
    void f(struct S *s, int n, struct A *v) {{
      for (int i = 5; i < n; i++) {element.replace("I", "i")} = {element.replace("I", "i - 1")};
    }}"""
    witness = full_report(text, "s.c").dependences[0].witness
    assert witness.text == element.replace("I", str(witness.source["i"]))


def test_a_witness_names_its_element_as_fortran_does():
    text = "type t\nreal b(9, 9)\nend type\ntype(t) a(3)\ndo i = 5, 9\n"
    report = full_report(text + "a(2)%b(i, 7) = a(2)%b(i - 1, 7)\nend do\nend")
    assert report.dependences[0].witness.text == "a(2)%b(5, 7)"


def rows(statement):
    head = "void f(int n, double **p, double **r) {\nfor (int i = 1; i < n; i++)"
    return f"{head} for (int j = 1; j < n; j++) {statement};\n}}"


def test_a_recurrence_over_rows_is_serial_whether_or_not_they_overlap():
    report = full_report(rows("p[i][j] = p[i - 1][j] + p[i][j - 1]"), "s.c")
    assert (report.verdict, report.dependences[0].witness.text) == ("serial", "p[1][1]")


def test_the_facts_to_state_are_few_and_enough():
    text = rows("r[i][j] = p[i - 1][j]")
    facts = sentences.facts_to_state(full_report(text, "s.c"))
    assert facts == ["noalias(r)"]
    assert full_report(text, "s.c", *facts).verdict == "parallel"
