"""Each step: what it writes, what it refuses, and that gfortran finds no change in results."""

import pytest

from naraview.errors import UsageError
from naraview.transforms import TRANSFORMATIONS, Refusal, offers, suggest
from naraview.transforms.slicing import program_slice
from tests.transforms.kernels import (
    HELPERS,
    analysed,
    applied,
    assert_same_results,
    fixed_form,
    kernel,
)


def loop(*body, over="1, n", after="", before=""):
    lines = [before, f"do i = {over}", *(f"  {line}" for line in body), "end do", after]
    return "\n".join(filter(None, lines))


def nest(*body, inner="1, m", **options):
    return loop(f"do j = {inner}", *(f"  {line}" for line in body), "end do", **options)


TEMPORARY = ("t = a(i) + 1", "b(i) = t*t")
WORK_ARRAY = ("do j = 0, 3", "  w(j) = a(i) + j", "end do", "b(i) = sum(w) + w(1)")
WAVEFRONT = nest("c(i, j) = c(i-1, j) + c(i, j-1)")
STEEP = nest("c(i, j) = c(i-1, j+1) + c(i, j-1)")
COLUMNS = "c(i, j) = c(i, j) + i - 2*j"
INDICES = {"before": "j = 9", "after": "last = 100*i + j"}

# The body, the steps, a line of the result, and the new verdict.
APPLIED = [
    (loop(*TEMPORARY), "expand(t)", "allocate (t_i(n))", "parallel"),
    (loop(*TEMPORARY, over="n, 2, -1"), "expand(t)", "allocate (t_i(2:n))", "parallel"),
    (loop(*TEMPORARY, over="1, n, 3"), "expand(t)", "allocate (t_i(max(0, (n+2)/3)))", "parallel"),
    (loop(*TEMPORARY, over="m, n, inc"), "expand(t)", "deallocate (t_i)", None),
    (loop("x = a(i)", "b(i) = x"), "expand(x)", "x = x_i(n)", "parallel"),
    (loop(*WORK_ARRAY), "expand(w)", "b(i) = sum(w_i(:, i)) + w_i(1, i)", "parallel"),
    (
        loop("w(1) = a(i)", "b(i) = w(1) + w(2)", before="w = 4", after="last = w(1) + w(3)"),
        "expand(w)",
        "w_i(:, i) = w",
        "parallel",
    ),
    (loop("call put(t, a(i))", "b(i) = t"), "expand(t)", "call put(t_i(i), a(i))", "parallel"),
    (loop(*TEMPORARY), "privatize(t)", "block", "parallel"),
    (loop("x = a(i)", "b(i) = x", over="1, n, 2"), "privatize(x)", "x = x_own", "parallel"),
    (loop(*WORK_ARRAY), "privatize(w)", "integer, allocatable :: w_own(:)", "parallel"),
    (
        loop("x = x + 2", "b(x) = a(i)"),
        "substitute(x)",
        "b(x+2*i) = a(i)",
        "parallel",
    ),
    (loop("b(i) = 2*x", "x = x - inc"), "substitute(x)", "b(i) = 2*(x-(i-1)*inc)", "parallel"),
    (loop("x = x + i", "a(i) = x"), "substitute(x)", "x_start = x", "fixable"),
    (
        loop("t = a(i)", "b(i) = t", "t = t + b(i-1)", "c(i, 1) = t"),
        "rename(t)",
        "t = t_1 + b(i-1)",
        "serial",
    ),
    (
        loop("a(i) = b(i)", "c(i, 1) = a(i) + a(i-1)", "a(i) = 0"),
        "rename(a)",
        "c(i, 1) = a_1 + a(i-1)",
        None,
    ),
    (
        loop("k = k + m", "b(i) = sum([(i + k, i = 1, 3)])", before="k = 0"),
        "substitute(k)",
        "k_start = k",
        None,
    ),
    (loop("a(i) = sum([(a(i+k), k = 1, 3)])"), "copy(a)", "a_old = a", "parallel"),
    (
        loop("x = x + i", "last = ieor(last, x)", over="1, 60000"),
        "substitute(x)",
        "x_start = x",
        None,
    ),
    (loop("a(i) = 1", over="1, 1000000000_8*n/999999999_8"), "reverse", "a(i) = 1", None),
    (loop("a(i) = a(i) + a(i+1)"), "copy(a)", "a(i) = a(i) + a_old(i)", "parallel"),
    (nest("c(i, j) = c(i+1, j+1)"), "copy(c)", "c_old = c", "parallel"),
    (nest("c(i, j) = c(i-1, j)"), "interchange(j)", "do j = 1, m", "serial"),
    (nest(COLUMNS, inner="1, i", **INDICES), "interchange(j)", "do i = j, n", None),
    (nest(COLUMNS, inner="i, m", over="n, 1, -1"), "interchange(j)", "do j = 1, m", "parallel"),
    (nest(COLUMNS, inner="2*i, 3*i+1"), "interchange", "do j = 2, 3*n+1", "parallel"),
    (nest("t = c(i, j)", "x = x + t*t"), "interchange(j)", "do j = 1, m", "fixable"),
    (WAVEFRONT, "skew(j)", "c(i, j-i) = c(i-1, j-i) + c(i, j-i-1)", "serial"),
    (WAVEFRONT, "skew(j) interchange(j)", "do i = max(1, j-m), min(n, j-1)", "parallel"),
    (STEEP, "skew(j,2) interchange(j) openmp", "!$omp parallel do", "parallel"),
    (STEEP, "skew(j) tile(2,3)", "do j_tile = 2, n+m, 3", "serial"),
    (nest(COLUMNS, **INDICES), "skew(j,-1)", "j = j+i", None),
    (nest(COLUMNS, **INDICES), "tile(4,2)", "do i = i_tile, min(i_tile+3, int(n, 8))", None),
    (loop("a(i) = a(i+1)", over="n, 1, -2"), "tile(3)", "do i_tile = n, 1, -6", None),
    (loop("a(i) = a(i-1) + 1", "b(i) = 2*a(i)"), "distribute", "end do", "parallel"),
    (loop("a(i) = b(i-1)", "b(i) = i"), "distribute", "b(i) = i", "parallel"),
    (
        loop("t = b(i)", "a(i) = a(i-1) + t", "c(i, 1) = t"),
        "expand(t) distribute openmp",
        "!$omp end parallel do",
        "parallel",
    ),
    (loop("a(i) = i") + "\n" + loop("b(i) = a(i-1)"), "fuse", "b(i) = a(i-1)", "serial"),
    (
        loop("a(i) = i") + "\ndo j = 1, n\n  b(j) = a(j)\nend do\nlast = j",
        "fuse",
        "b(i) = a(i)",
        "parallel",
    ),
    (loop(*TEMPORARY, after="last = i"), "reverse", "do i = n, 1, -1", "fixable"),
    (loop("x = x + a(i)", over="m, n, inc"), "reverse reverse", "x = x + a(i)", "fixable"),
    (loop("a(i) = a(i) + a(1)", after="last = i"), "peel", "do i = 2, n", "parallel"),
    (loop("a(i) = a(i) + a(n)"), "peel(-1)", "do i = 1, n-1", "parallel"),
    (loop("a(i) = a(i-1)", over="1, n, 2"), "peel(3)", "do i = 1, min(5, n), 2", "parallel"),
    (
        loop(
            "if (a(i) > 0) goto 7", "b(i) = 1", "7 row: do j = 1, m", "if (j > i) exit row"
        ).replace("end do", "c(i, j) = 1\nend do row\nend do"),
        "peel",
        "if (j > i) exit row_copy",
        None,
    ),
    (loop(*TEMPORARY), "openmp", "!$omp parallel do private(t)", "fixable"),
    (loop("x = a(i)"), "openmp", "!$omp parallel do firstprivate(x) lastprivate(x)", "fixable"),
    (
        loop("a(i) = 1", over="n, 1, -2", after="last = i"),
        "openmp",
        "i = n-2*max(0, (n+1)/2)",
        None,
    ),
    (loop("x = max(x, a(i))"), "openmp", "!$omp parallel do reduction(max:x)", "fixable"),
    (loop("x = x + 2", "a(x) = i"), "openmp", "x = x_start+2*i-2", "fixable"),
    (loop("x = x + i", "a(i) = x"), "openmp", "x_start = x", None),
    (loop("a(i*inc) = a(i*inc) + i"), "openmp", "!$omp parallel do if(inc /= 0)", "fixable"),
    (nest("c(i, j) = c(i-1, j)"), "openmp(j)", "!$omp parallel do", "serial"),
]

REFUSED = [
    (loop("b(i) = t", "t = a(i)"), "expand(t)", "flow dependence on 't' from line 8 to line 7"),
    (loop("if (a(i) > 0) x = i"), "expand(x)", "dependence on 'x'"),
    (loop(*TEMPORARY), "expand(q)", "no variable 'q'"),
    (loop(*TEMPORARY), "expand(a)", "carries no dependence on 'a'"),
    (loop(*TEMPORARY, "if (t > 3) exit"), "expand(t)", "can be left at line 9|not known to be"),
    (loop(*TEMPORARY, "n = 3"), "expand(t)", "may change its own bounds"),
    (loop("t = a(i)", "associate (q => t)", "b(i) = q", "end associate"), "expand(t)", "line 8"),
    (loop(*WORK_ARRAY, "a(i) = lbound(w, 1)"), "expand(w)", "line 11"),
    (loop("t = a(i)", "b(i) = sum([(t + i, i = 1, 3)])"), "expand(t)", "another 'i'"),
    (nest("forall (i = 1:3) c(i, j) = j"), "skew(j)", "another 'i'"),
    (nest("associate (i => x)", "c(i, j) = j", "end associate"), "skew(j)", "another 'i'"),
    (nest("block", "parameter (i = 2)", "c(i, j) = j", "end block"), "skew(j)", "another 'i'"),
    (loop("x = x + a(i)"), "privatize(x)", "flow dependence on 'x'"),
    (loop("x = a(i)", "if (x > 0) cycle", "b(i) = x"), "privatize(x)", "line 8 jumps"),
    (loop("if (a(i) > 0) x = x + 1", "b(x) = i"), "substitute(x)", "dependence on 'x'"),
    (loop(*TEMPORARY), "rename(t)", "twice"),
    (loop("a(i) = 1", "b(i) = a(m)", "a(i) = 2"), "rename(a)", "line 8 may use the value"),
    (loop("t = 1", "if (a(i) > 0) cycle", "t = 2"), "rename(t)", "line 8 jumps"),
    (loop("a(i) = a(i-1) + a(i+1)"), "copy(a)", "flow dependence on 'a' from line 7 to line 7"),
    (loop("a(i) = b(i+1)"), "copy(b)", "no later iteration overwrites"),
    (STEEP, "interchange(j)", "reverse the flow dependence on 'c' from line 8 to line 8"),
    (WAVEFRONT, "skew(j,-2) interchange(j)", "after skew.*flow dependence on 'c'"),
    (nest(COLUMNS).replace("  do j", "  a(i) = 0\n  do j"), "interchange(j)", "distribute"),
    (nest(COLUMNS, inner="1, i*i"), "interchange(j)", "not linear"),
    (nest("print *, i, j"), "interchange(j)", "order may matter at line 8"),
    (nest("x = c(i, j)", inner="i, m"), "interchange(j)", "dependence on 'x'"),
    (nest(COLUMNS), "interchange(i)", "own index"),
    (loop("a(i) = b(i-1)", "b(i) = a(i)"), "distribute", "flow dependence on 'b' from line 8"),
    (loop("print *, i", "print *, -i"), "distribute", "one cycle"),
    (loop("a(i) = 1", "if (b(i) > 0) cycle", "b(i) = 1"), "distribute", "line 8 jumps"),
    (loop("where (w > 0)", "w = 1", "end where", "b(i) = 1"), "distribute", "line 7"),
    (loop("a(i) = i") + "\n" + loop("b(i) = a(i+1)"), "fuse", "flow dependence on 'a'"),
    (loop("a(i) = i") + "\n" + loop("b(i) = 1", over="1, m"), "fuse", "another range"),
    (loop("a(i) = i") + "\nx = 1\n" + loop("b(i) = 1"), "fuse", "no counted loop follows"),
    (loop("x = x + a(i)") + "\n" + loop("b(i) = x"), "fuse", "dependence on 'x'"),
    (loop("a(i) = a(i+1)"), "reverse", "anti dependence on 'a' from line 7 to line 7"),
    (loop("x = a(i)"), "reverse", "output dependence on 'x'"),
    (nest(COLUMNS, inner="1, i", after="last = j"), "reverse", "last value of 'j'"),
    (loop("a(i) = 1") + "\n!$omp parallel do\n" + loop("b(i) = 1"), "fuse", "OpenMP"),
    (loop("block", "integer :: q = 0", "q = q + 1", "a(i) = q", "end block"), "peel", "duplicated"),
    (loop("call unseen(i)"), "reverse", "unseen"),
    (loop("a(i) = 1"), "skew", "no counted loop"),
    (nest("if (c(i, j) > 0) exit"), "skew(j)", "can be left"),
    (loop("if (a(i) > 0) exit"), "peel", "line 7 jumps"),
    (loop("a(i) = 1", over="1, n, inc"), "peel(2)", "not a constant"),
    (STEEP, "tile", "flow dependence on 'c'"),
    (loop("a(i) = 1"), "tile(0)", "at least 2"),
    (loop("a(i) = a(i-1)"), "openmp", "serial: the flow dependence on 'a'"),
    (nest("c(i, j) = c(i-1, j)"), "interchange(j) openmp", r"write openmp\(j\)"),
    (loop("a(b(i)) = i"), "openmp", "unknown"),
    (loop("a(i) = 1"), "openmp reverse", "OpenMP directives from line 6"),
    ("do while (x > 0)\nx = x - 1\nend do", "reverse", "no trip count"),
    ("do concurrent (i = 1:n) local(t)\na(i) = 1\nend do", "peel", "LOCAL"),
]


@pytest.mark.parametrize(("body", "steps", "line", "verdict"), APPLIED)
def test_a_step_writes_this(body, steps, line, verdict):
    text, report = applied(kernel(body) + HELPERS, *steps.split())
    assert line in [each.strip() for each in text.splitlines()], text
    assert report.verdict == (verdict or report.verdict), text


def test_the_results_stay_the_same_in_both_source_forms(tmp_path):
    pairs = []
    for body, steps, _, _ in APPLIED:
        free = kernel(body) + HELPERS
        for text, name in ((free, "kernel.f90"), (fixed_form(free), "kernel.f")):
            pairs.append((text, applied(text, *steps.split(), name=name)[0], name))
    assert_same_results(tmp_path, pairs)


def test_the_copy_of_an_empty_array_is_empty(tmp_path):
    text = kernel(loop("v = a(i)", "b(i) = sum(v)"), "integer v(0:m-1)\n")
    assert_same_results(tmp_path, [(text, applied(text, "expand(v)")[0], "kernel.f90")])


@pytest.mark.parametrize(("body", "steps", "cause"), REFUSED)
def test_a_refusal_names_its_cause(body, steps, cause):
    with pytest.raises(Refusal, match=cause):
        applied(kernel(body), *steps.split())


@pytest.mark.parametrize("cases", [APPLIED, REFUSED])
def test_every_transformation_is_tried(cases):
    names = {step.partition("(")[0] for case in cases for step in case[1].split()}
    assert names == TRANSFORMATIONS.keys()


@pytest.mark.parametrize("step", ["reverse", "interchange(j)"])
def test_a_floating_point_sum_keeps_its_order(step):
    text = kernel("s = 0\n" + nest("s = s + c(i, j)/3.0") + "\nx = s", "real s\n")
    with pytest.raises(Refusal, match="dependence on 's'"):
        applied(text, step)


def test_openmp_reorders_a_floating_point_sum_only_when_asked():
    text = kernel(loop("s = s + a(i)/3.0", before="s = 0", after="x = s"), "real s\n")
    with pytest.raises(Refusal, match=r"openmp\(reorder-floats\)"):
        applied(text, "openmp")
    assert "reduction(+:s)" in applied(text, "openmp(reorder-floats)")[0]


@pytest.mark.parametrize("step", ["unroll(2)", "expand", "expand(1)", "tile(n)", "fuse(", ""])
def test_a_misspelled_step_is_a_wrong_call(step):
    with pytest.raises(UsageError):
        applied(kernel(loop(*TEMPORARY)), step)


@pytest.mark.parametrize(
    ("body", "chain"),
    [
        (loop(*TEMPORARY), ("expand(t)",)),
        (loop("a(i) = a(i-1) + 1", "b(i) = 2*a(i)"), ("distribute",)),
        (loop("t = b(i)*2", "a(i) = a(i-1) + t", "c(i, 1) = t"), ("expand(t)", "distribute")),
        (WAVEFRONT, ("skew(j)", "interchange(j)")),
        (STEEP, ("skew(j, 2)", "interchange(j)")),
        (loop("a(i) = a(i+1)"), ("copy(a)",)),
        (loop("a(i) = a(i) + a(1)"), ("peel(1)",)),
        (loop("a(i) = a(i-1)"), ()),
        (loop("t = b(i)", "p = 2*i", "a(i) = a(i-1) + t*p"), ()),
        (loop("a(i) = a(i-1)", "b(i) = b(i-1)"), ()),
        (nest("c(i, j) = c(i-1, j)"), ()),
        (loop("a(i) = 1"), ()),
        (nest("do k = 1, m", "c(j, k) = 2*c(j, k) + i", "end do"), ("interchange(j)", "openmp(j)")),
        (loop("a(1:9) = 2*a(2:10)", over="1, 2"), ()),
    ],
)
def test_the_search_suggests_only_what_frees_a_loop(body, chain):
    analysis = analysed(kernel(body))
    assert suggest(analysis, analysis.loops()[0]) == chain


def test_the_search_is_the_same_among_other_routines():
    others = "".join(kernel(WAVEFRONT).replace("kernel", f"other{n}") for n in range(3))
    own = kernel(loop("a(i) = a(i-1)", "call put(b(i), 2*a(i))"))
    analysis = analysed(f"module all\ncontains\n{others}{own}{HELPERS}end module\n")
    small, twin = program_slice(analysis, analysis.loops()[6])
    assert [routine.name for routine in small.project.routines] == ["kernel", "put"]
    assert twin.line == analysis.loops()[6].line
    assert suggest(analysis, analysis.loops()[6]) == ("distribute",)


def test_a_directive_is_offered_first_where_it_applies():
    analysis = analysed(kernel(loop(*TEMPORARY)))
    assert offers(analysis, analysis.loops()[0])[0].step == "openmp"


def test_offers_cover_every_transformation_with_reasons():
    analysis = analysed(kernel(loop("t = a(i-1)", "a(i) = t")))
    found = {offer.step: offer.refusal for offer in offers(analysis, analysis.loops()[0])}
    assert {step.partition("(")[0] for step in found} == TRANSFORMATIONS.keys()
    assert found["expand(t)"] is None
    assert "flow dependence on 'a'" in found["reverse"]
    assert found["interchange"] == "the loop has no index that this step applies to"
