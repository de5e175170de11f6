"""The ways in which `parallelize` goes beyond one plain directive. Each result is built and run."""

import re
from pathlib import Path

import pytest

import naraview
from naraview.transforms import Cause, ways_of, why_inner_first
from tests.transforms.programs import LLVM, assert_same, output, rewritten, written

FOLDER = Path(__file__).with_name("constructs")


def marks(text, word):
    return [line.partition(word)[2].strip(" */") for line in text.splitlines() if word in line]


@pytest.mark.parametrize("path", sorted(FOLDER.iterdir()), ids=lambda path: path.name)
def test_construct(tmp_path, path):
    """A comment in each program says what its result holds, and what it lacks."""
    old = {path.name: path.read_text()}
    new = rewritten(tmp_path, old, reorder_errors=True)
    assert_same(tmp_path, old, new)
    added = "\n".join(set(new[path.name].splitlines()) - set(old[path.name].splitlines()))
    assert [each for each in marks(old[path.name], "holds:") if each not in added] == []
    assert [each for each in marks(old[path.name], "lacks:") if each in added] == []
    again = naraview.loads(new[path.name], path.name)
    statuses = {loop.report.audit.status for loop in again.loops if loop.report.audit}
    statuses |= {region.audit.status for region in again.regions}
    assert statuses <= {"safe"}
    if path.stem in ("marks", "pipeline", "search", "wavefront"):
        assert_same(tmp_path, old, new, compilers=LLVM)


def test_an_error_path_needs_leave_and_still_stops_the_program(tmp_path):
    text = (FOLDER / "error_path.f90").read_text().replace("a = 1\n", "a = 1\na(700) = -1\n")
    (path,) = written(tmp_path, {"stops.f90": text})
    assert naraview.parallelize(naraview.load(path), every_size=True).loops[0].cause is Cause.ERRORS
    new = rewritten(tmp_path, {path.name: text}, reorder_errors=True)
    with pytest.raises(AssertionError, match="STOP 2"):
        output(tmp_path / "new", new, "-fopenmp")


def test_output_that_is_no_error_stays_in_order(tmp_path):
    text = (FOLDER / "error_path.f90").read_text().replace("stop 2\n", "")
    assert "it is serial" in rewritten(tmp_path, {"prints.f90": text}, reorder_errors=True)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("v(i, j, k - 1)", "v(i, min(j + 1, n), k - 1)"),  # from a thread that may lag behind
        ("weight(i, j) + (", "weight(i, max(j - 1, 1)) + ("),  # its owner may have gone on
        ("if (timed) call tick", "call tick"),
        ("scale = 1.0/k", "scale = weight(1, 1)"),
        ("  do j = 1, n\n", "  if (k == 7) return\n  do j = 1, n\n"),
        ("  print *,", "  do m = 1, 9\n call alone(m)\n end do\n print *,"),
    ],
)
def test_no_pipeline_where_a_thread_could_overtake_or_repeat_a_change(tmp_path, old, new):
    alone = "subroutine alone(m)\nreal(8) own(20, 30)\ncall weigh(own, m, 30)\nend\n"
    text = (FOLDER / "pipeline.f90").read_text().partition("! holds")[0] + alone
    files = {"planes.f90": text.replace(old, new)}
    assert "ordered" not in rewritten(tmp_path, files)["planes.f90"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("v[k - 1][j - 1][i]", "v[k - 1][j + 1][i]"),
        ("schedule(static) ordered", "schedule(static, 2) ordered"),
        ("#pragma omp ordered", "if (k % 3)\n#pragma omp ordered"),
    ],
)
def test_the_audit_finds_the_race_in_a_spoilt_pipeline(tmp_path, old, new):
    text = rewritten(tmp_path, {"planes.c": (FOLDER / "pipeline.c").read_text()})["planes.c"]
    assert old in text
    (region,) = naraview.loads(text.replace(old, new), "planes.c").regions
    assert region.audit.status == "race"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("(length < n)", "(2*length < n)"),
        ("do i = 0,", "do i = 1,"),
        ("j + width) =", "j) ="),
        ("width = 2*width", "width = width + 1"),
        ("blocks = blocks/2", "blocks = blocks/4"),
    ],
)
def test_a_pass_that_leaves_a_gap_in_its_work_array_is_not_approved(old, new):
    text = (FOLDER / "butterflies.f90").read_text()
    text = text.replace("    width = ", "    work(1:n) = x(1:n)\n    width = ")
    whole, spoilt = (naraview.loads(each, "gap.f90") for each in (text, text.replace(old, new)))
    assert whole.loops[0].verdict == "fixable"
    assert spoilt.loops[0].verdict in ("serial", "unknown")


@pytest.mark.parametrize(
    "other", ["used(node(3, k)) = 1", "used(node(3, k)) = k", "area(k) = used(node(3, k))"]
)
def test_marks_must_all_be_alike_and_unread(other):
    text = (FOLDER / "marks.f90").read_text().replace("used(node(3, k)) = -1", other)
    assert naraview.loads(text, "marks.f90").loops[0].verdict == "unknown"


def test_a_size_test_does_not_divide_by_a_step_that_is_never_used(tmp_path):
    text = """subroutine f(a, n, m, k)
real a(m, n)
do j = 1, n
do i = 1, m, k
a(i, j) = 2*a(i, j)
end do
end do
end
real :: a(9) = 1
call f(a, command_argument_count(), 9, command_argument_count())
print *, a
end
"""
    (path,) = written(tmp_path, {"step.f90": text})
    (new,) = naraview.parallelize(naraview.load(path)).texts.values()
    assert_same(tmp_path, {path.name: text}, {path.name: new})


def test_a_wavefront_has_a_distance_vector_and_an_explanation():
    program = naraview.load(FOLDER / "wavefront.c")
    loop = program.loop(line=7)
    assert all(len(each.vector) == 2 and each.vector[0] == 1 for each in loop.dependences)
    assert "fronts" in ways_of(program.analysis, loop.node)[0]


def test_a_loop_over_tiles_yields_to_the_loops_of_its_kernel(tmp_path):
    text = """module tiles
type tile
  real, allocatable :: u(:, :)
end type
contains
subroutine sweep(all, count, n)
  integer count
  type(tile) :: all(:)
  do k = 1, count
    call kernel(all(k)%u, n)
  end do
end subroutine
subroutine kernel(u, n)
  real u(n, n)
  do j = 1, n
    do i = 1, n
      u(i, j) = sqrt(u(i, j)) + i
    end do
  end do
end subroutine
end module
"""
    program = naraview.load(written(tmp_path, {"tiles.f90": text}))
    assert [each.cause for each in naraview.parallelize(program).loops[:2]] == [Cause.OUTER, None]
    reasons = [why_inner_first(program.analysis, each.node) for each in program.loops]
    assert reasons == ["it may have only one iteration", None, None]


def test_a_clause_counts_as_a_reader():
    text = """int a[999];
void f(void) {
  int team = 1;
  for (int i = 0; i < 999; i++) a[i] = team = 1 + i % 3;
#pragma omp parallel num_threads(team)
  ;
}
"""
    assert "lastprivate" in [each.kind for each in naraview.loads(text, "f.c").loops[0].remedies]


def test_a_size_test_does_not_follow_the_sizes_that_callers_give():
    kernel = "subroutine f(a, n)\nreal a(n)\ndo i = 1, n\na(i) = 2*a(i)\nend do\nend\n"
    caller = "real a(900000)\ncall f(a, 900000)\nend\n"
    alone, called = (
        naraview.parallelize(naraview.loads(text, "f.f90")).texts["f.f90"]
        for text in (kernel, kernel + caller)
    )
    assert called.startswith(alone)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("v(k)/2", "v(k + 1)/2"),  # the next slice's first place
        ("v(k)/2", "v(1)/2"),
        ("v(k) = v(k)/2 + i", "v(k) = i; first(n) = k"),
        ("v(k) = v(k)/2 + i", "v(k) = i; v(k + n) = k"),
        ("    last =", "    if (i > n/2) cycle\n    last ="),  # the table may end there
        ("do k = first(i), last", "do k = first(i), last, merge(1, -1, n > 5)"),
        ("  do i = 1, n", "  i = 0\n  do i = i + 1, n"),
    ],
)
def test_no_test_of_slices_where_it_would_not_do(tmp_path, old, new):
    text = (FOLDER / "slices.f90").read_text().partition("! holds")[0].replace(old, new)
    result = naraview.parallelize(naraview.loads(text, "rows.f90"), every_size=True)
    assert "v_high" not in result.texts.get("rows.f90", "")


def test_a_component_does_not_hide_an_intrinsic(tmp_path):
    text = """module events
type event
  integer :: size = 48
end type
end module
subroutine columns(p, n)
real p(n, n), t(n)
do j = 1, n
  t = p(:, j)
  p(:, j) = t(n:1:-1)
end do
end
real p(300, 300)
p = reshape([(i, i = 1, 90000)], shape(p))
call columns(p, 300)
print *, p(7, 9)
end
"""
    new = rewritten(tmp_path, {"p.f90": text})
    assert "!$omp" in new["p.f90"].partition("do j")[0]
    assert_same(tmp_path, {"p.f90": text}, new)


def added_lines(text, name):
    result = naraview.parallelize(naraview.loads(text, name))
    return [line[1:].strip() for line in result.diff.splitlines()[2:] if line[0] == "+"]


def test_neighbours_of_like_size_share_one_size_test():
    text = """subroutine f(a, b, c, n, m)
real a(n), b(n), c(m)
do i = 1, n
  a(i) = 2*b(i)
end do
do i = 2, n
  b(i) = sin(a(i - 1))
end do
do i = 1, m
  c(i) = 2*c(i)
end do
end
"""
    assert re.fullmatch(
        r"!\$omp parallel if\(n-1 > \d+ \.or\. m > \d+\)", added_lines(text, "f.f90")[0]
    )
    program = naraview.loads(text, "f.f90")
    assert "with the loop at line 6" in ways_of(program.analysis, program.loops[0].node)[0]


def test_a_loop_along_each_row_does_not_call_the_library_when_it_is_short():
    text = """void f(int *restrict a, int *restrict seen, int rows, int n) {
  for (int r = 0; r < rows; r++) {
    seen[0] += r;
    for (int i = 0; i < n; i++) a[r * n + i] = seen[i]++;
  }
}
"""
    assert {"#pragma omp parallel for", "} else {"} <= set(added_lines(text, "f.c"))


def test_library_functions_count_towards_a_size_and_error_paths_do_not():
    def limit(body):
        text = "".join(f"#include <{name}.h>\n" for name in ("math", "stdio", "stdlib"))
        text += f"void f(double *a, int n, int bad) {{\n{body}}}"
        return int(re.search(r"n > (\d+)", added_lines(text, "f.c")[0])[1])

    loop = "for (int i = 0; i < n; i++) {{\n{}a[i] = {}(a[i]);\n}}\n".format
    assert limit(loop("", "exp")) * 4 < limit(loop("", "fabs"))
    assert limit(loop('if (bad) { puts("bad"); exit(1); }\n', "fabs")) * 2 > limit(loop("", "fabs"))


@pytest.mark.parametrize("recurrence", ["un(i-1, j)", "hn(i+1, j)"])
def test_an_inner_loop_that_carries_a_dependence_gets_no_simd(tmp_path, recurrence):
    text = (FOLDER / "vector_code.f90").read_text().partition("\n")[2]
    old = {"p.f90": text.replace("u(i+1, j)", recurrence)}
    new = rewritten(tmp_path, old)
    assert "parallel do" in new["p.f90"]
    assert "simd" not in new["p.f90"]
    assert_same(tmp_path, old, new)


@pytest.mark.parametrize(
    "way_on",
    [
        "if (pivot == 3) cycle",
        "if (pivot == 3) exit",
        "if (pivot == 3) return",
        "if (pivot == 3) then\nif (j == 1) stop\ncycle\nend if",
    ],
)
def test_only_a_stop_leaves_no_gap_in_a_work_array(tmp_path, way_on):
    text = (FOLDER / "pivot_check.f90").read_text().replace("  u(j) = (", f"{way_on}\n  u(j) = (")
    loop = naraview.loads(text, "gap.f90").loops[-1]
    assert any(each.variable == "w" and not each.removable for each in loop.report.dependences)


def branches(depth, leaves):
    if not depth:
        return next(leaves)
    test = f"a(i) > {depth}.5 .and. b(i) < {depth}.5" if depth % 2 else f"b(i) > {depth}.5"
    arms = "else\n".join(branches(depth - 1, leaves) for _ in range(2))
    return f"if ({test}) then\n{arms}end if\n"


@pytest.mark.parametrize("unset", [None, 0, 13, 31])
def test_a_scalar_is_private_if_every_leaf_of_many_branches_sets_it(unset):
    leaves = (f"s = {n}\n" if n != unset else "continue\n" for n in range(32))
    text = f"subroutine f(a, b)\nreal a(99), b(99)\ndo i = 1, 99\n{branches(5, leaves)}"
    loop = naraview.loads(f"{text}a(i) = s\nend do\nend\n", "tree.f90").loops[0]
    assert loop.report.verdict.approved == (unset is None)


@pytest.mark.parametrize("last", ["", "if (x > 99) print *, x\n"])
def test_many_error_paths_are_excused_but_no_output_after_them(tmp_path, last):
    checks = "".join(f"if (x == -{n}) then\nprint *, {n}\nstop\nend if\n" for n in range(1, 6))
    text = f"subroutine check(x)\n{checks}{last}end\n"
    text += "real a(99)\na = 1\ndo i = 1, 99\ncall check(a(i))\nend do\nend\n"
    (path,) = written(tmp_path, {"checks.f90": text})
    result = naraview.parallelize(naraview.load(path), every_size=True, reorder_errors=True)
    assert (result.loops[0].cause is None) == (not last)


def test_a_line_that_cannot_be_edited_costs_only_its_own_loop(tmp_path):
    text = """\
      subroutine s(a, w, n)
      real a(n, n), w(n)
      do j = 1, n
        do i = 1, n
          w(i) = a(i, j)
        end do
        if (w(1) .lt. 0) then
          write (*, "('a long
     &     message', f9.3)") w(1)
          stop
        end if
        a(:, j) = w(n:1:-1)
      end do
      w = 0
      do j = 1, n
        a(1, j) = 0
      end do
      end
"""
    (path,) = written(tmp_path, {"string.f": text})
    result = naraview.parallelize(naraview.load(path), every_size=True, reorder_errors=True)
    assert "continued string" in result.loops[0].detail
    assert result.diff.lower().count("omp parallel do") == 2
