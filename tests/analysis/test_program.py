import pytest

from naraview.analysis.dependence import query
from naraview.analysis.htg import End, Kind
from naraview.analysis.lookup import find_loop
from naraview.analysis.program import Analysis
from naraview.analysis.summaries import store
from naraview.errors import UsageError
from naraview.frontends.project import load_project, project_from_text
from tests.analysis.printing import fortran
from tests.analysis.programs import whole_program

JUMPS = """subroutine s(a, n)
real a(n)
k = 0
10 k = k + 1
do i = 1, n
  if (a(i) < 0) go to 20
  a(i) = k
end do
if (k < n) go to 10
20 continue
end
"""
CALLER = "subroutine s(a, n)\nreal a(*)\ndo i = 1, n\ncall f(a(i))\nend do\nend\n"
CALLEE = "subroutine f(x)\nreal x(*)\nx({}) = x(1) / 2\nend\n"


def test_a_loop_of_jumps_is_a_loop_node_with_its_own_level():
    analysis = Analysis(project_from_text(JUMPS))
    outer, inner = analysis.loops()
    assert (outer.name, outer.line, outer.span.end_line) == ("s/goto", 4, 9)
    assert (inner.name, inner.parent) == ("s/goto/i", outer)
    assert any(edge.target is End.OUT for child in inner.children for edge in child.edges)
    assert [reason.line for reason in analysis.report(inner).reasons] == [6]


@pytest.mark.parametrize("seed", range(10))
def test_each_level_is_acyclic_and_ids_are_subtree_ranges(seed):
    analysis = Analysis(project_from_text(JUMPS if seed == 0 else fortran(whole_program(seed))))
    for root in map(analysis.htg, analysis.project.routines):
        for node in root.walk():
            assert analysis.node(node.id) is node
            assert [n.id for n in node.walk()] == list(range(node.id, node.last_id + 1))
            siblings = [e.target for e in node.edges if not isinstance(e.target, End)]
            assert all(other.parent is node.parent and other.id > node.id for other in siblings)
            assert not node.children or node.kind in (Kind.LOOP, Kind.ROOT)


def test_loops_are_found_by_line_and_by_name():
    analysis = Analysis(project_from_text(JUMPS))
    inner = analysis.loops()[1]
    assert {find_loop(analysis, t) for t in ("test.f90:5", "test.f90:7", "S/goto/I")} == {inner}
    with pytest.raises(UsageError, match="begin at lines 4, 5"):
        find_loop(analysis, "test.f90:3")
    with pytest.raises(UsageError, match="did you mean 's/goto/i'"):
        find_loop(analysis, "s/goto/j")


def test_an_edit_to_a_callee_changes_its_callers_and_keeps_the_rest(tmp_path):
    texts = {"s.f90": CALLER, "f.f90": CALLEE.format(1), "other.f90": JUMPS.replace(" s(", " t(")}
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    before = Analysis(load_project([tmp_path]))
    reports = {loop.name: before.report(loop) for loop in before.loops()}
    after = before.with_texts({str(tmp_path / "f.f90"): CALLEE.format(2)})
    assert (reports["s/i"].verdict, after.report(find_loop(after, "s/i")).verdict) == (
        "parallel",
        "serial",
    )
    assert after.is_judged(find_loop(after, "t/goto/i"))


def test_the_callers_folder_wins_and_else_every_definition_counts(tmp_path):
    for folder, texts in {
        "a": [CALLER, CALLEE.format(1)],
        "b": [CALLEE.format(2)],
        "c": [CALLER],
    }.items():
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "code.f90").write_text("".join(texts))
    analysis = Analysis(load_project([tmp_path]))
    assert [analysis.report(loop).verdict for loop in analysis.loops()] == ["parallel", "serial"]


def test_an_unreadable_statement_leaves_only_its_own_loops_unknown():
    text = (
        "real a(9)\ndo i = 1, 9\nprint *, i\na(i) = = 1\nend do\ndo i = 1, 9\na(i) = 0\nend do\nend"
    )
    analysis = Analysis(project_from_text(text.replace("real", "subroutine s(a)\nreal")))
    first, second = map(analysis.report, analysis.loops())
    assert (first.verdict, [reason.line for reason in first.reasons]) == ("unknown", [5])
    assert second.verdict.approved


def test_the_work_limit_gives_unknown(monkeypatch):
    monkeypatch.setattr(query, "MAX_STEPS", 0.1)
    analysis = Analysis(project_from_text(CALLER + CALLEE.format(2)))
    report = analysis.report(analysis.loops()[0])
    assert report.verdict == "unknown"
    assert "work limit" in report.reasons[0].message


def test_forgetting_routines_changes_no_verdict(monkeypatch):
    def verdicts():
        analyses = (Analysis(project_from_text(fortran(whole_program(seed)))) for seed in range(8))
        return [(a.report(n).verdict, a.report(n).remedies) for a in analyses for n in a.loops()]

    remembered = verdicts()
    monkeypatch.setattr(store, "MAX_GROWTH", -(10**9))
    monkeypatch.setattr(store, "KEPT_ROUTINES", 1)
    assert verdicts() == remembered


def test_work_counts_trips_callees_and_callers():
    text = "real a(99)\ndo k = 1, 50\ncall s(a, 9)\nend do\ndo k = 1, 50\na(k) = 0\nend do\nend\n"
    analysis = Analysis(project_from_text(text + CALLER + CALLEE.format(1)))
    driver, small, inner = (analysis.report(loop).work for loop in analysis.loops())
    assert driver >= inner > 9 * small
    assert inner < 100 * small  # the call says that there are nine trips


def test_what_named_constants_rule_out_has_no_work():
    text = """integer, parameter :: way = 1
    real a(99)
    do k = 1, 50
      if (way == 2 .and. k > 0) call s(a, 9)
      if (.not. way < 2) then
        do j = 1, 99
          a(j) = 0
        end do
      else
        a(k) = 1
      end if
    end do
    end
    """
    analysis = Analysis(project_from_text(text + CALLER + CALLEE.format(1)))
    driver, dead, inner = (analysis.report(loop).work for loop in analysis.loops())
    assert (dead, inner) == (0, 0)
    assert 0 < driver < 1000


@pytest.mark.parametrize("rows", [10, 11])
def test_a_summary_does_not_double_with_each_level_of_calls(rows):
    text = "subroutine top(a)\nreal a(10, 51)\ndo k = 1, 50\ncall r1(a(1, k), 1)\nend do\nend\n"
    for level in range(1, 9):
        calls = f"call r{level + 1}(a(1, i), 1)\n" * 2
        text += f"subroutine r{level}(a, n)\nreal a(10, n)\ndo i = 1, n\n{calls}end do\nend\n"
    text += f"subroutine r9(a, n)\nreal a(*)\ndo j = 1, {rows}\na(j) = j - a(j)\nend do\nend\n"
    analysis = Analysis(project_from_text(text))
    routine = analysis.project.routines[1]
    assert len(analysis.summaries.regions(routine, routine.parameters[0])) <= 4
    assert analysis.report(analysis.loops()[0]).verdict.approved == (rows == 10)
