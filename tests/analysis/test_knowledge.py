import re

import pytest

from naraview.analysis.knowledge.specifications import built_in, parse_effect
from naraview.analysis.program import Analysis
from naraview.errors import UsageError
from naraview.frontends.options import ReadOptions
from naraview.frontends.project import project_from_text


def report(body, *facts, declarations="real :: a(*), b(*)\ninteger :: idx(*)\nlogical :: loud"):
    text = f"subroutine s(a, b, idx, n, k, loud)\n{declarations}\ndo i = 1, n\n{body}\nend do\nend"
    analysis = Analysis(project_from_text(text, options=ReadOptions(assumptions=facts)))
    return analysis.report(analysis.loops()[0])


@pytest.mark.parametrize(
    ("body", "before", "fact"),
    [
        ("a(idx(i)) = b(i)", "unknown", "unique(idx)"),
        ("a(idx(i)) = b(i)", "unknown", "in S: UNIQUE( IDX )"),
        ("a(i + k) = a(i)", "serial", "k >= n"),
        ("a(i + k) = a(i)", "serial", "1 <= n .and. n .le. k"),
        ("a(i + k) = a(i)", "serial", "k == idx(2) && idx(2) > n - 1"),
        ("if (loud) print *, i", "serial", ".not. loud"),
        ("a(i) = f(b(i))", "unknown", "pure(f)"),
        ("call f(a(i), b(i))", "unknown", "f(x, y) writes x"),
        ("call f(a(2*i), 2)", "unknown", "f(x, m) updates x(1:m)"),
    ],
)
def test_a_fact_settles_a_loop_and_is_listed(body, before, fact):
    assert report(body).verdict == before
    settled = report(body, "n >= 0", fact, "unique(elsewhere)")
    assert settled.verdict == "parallel"
    assert [a for a in settled.assumptions if a in (fact, "n >= 0", "unique(elsewhere)")] == [fact]


@pytest.mark.parametrize(
    ("body", "fact"),
    [
        ("a(idx(i)) = b(i)", "in other: unique(idx)"),
        ("a(idx(i)) = a(idx(i + 1))", "unique(idx)"),
        ("a(idx(i/2)) = b(i)", "unique(idx)"),
        ("idx(i + 1) = 1\na(idx(i)) = 0", "unique(idx)"),
        ("a(i + k) = a(i)", "k >= 1"),
        ("call f(a(i), 2)", "f(x, m) updates x(1:m)"),
        ("call f(a(i), k)", "f(x) writes x"),
    ],
)
def test_a_fact_that_is_not_enough_approves_nothing(body, fact):
    assert not report(body, fact).verdict.approved


@pytest.mark.parametrize(
    "fact",
    [
        "",
        "n +",
        "n > 1.5",
        "f(x) writes y",
        "f(x writes x",
        "f(x) reads x(",
        "noalias()",
        "__import__('os').system('true') > 0",
        "(" * 500 + "n" + ")" * 500 + " > 0",
    ],
)
def test_a_fact_that_cannot_be_read_is_refused(fact):
    with pytest.raises(UsageError, match="cannot read the assumption"):
        report("a(i) = 0", fact)


def test_a_comment_that_cannot_be_read_is_a_problem_on_its_line():
    analysis = Analysis(project_from_text("subroutine s\n!$naraview assume n >\nend"))
    assert [problem.line for problem in analysis.problems] == [2]


def test_built_in_effects_are_listed_as_assumptions():
    assumed = report("call sscal(1, 2., a(i), 1)").assumptions
    assert "sscal behaves as in the reference BLAS" in assumed


def test_every_built_in_routine_has_a_model():
    effects = [parse_effect(line, basis) for line, basis in built_in()[1]]
    for effect in (effect for effect in effects if effect.parameters and effect.names[:2] != "c:"):
        name = re.sub(r"\[(\w)\w*\]", r"\1", effect.names.removeprefix("(c:)?").replace("]?", "]"))
        while "(" in name:
            name = re.sub(r"\((\w*)[\w|]*\)", r"\1", name)
        arguments = ", ".join(f"{one}_" for one in effect.parameter_names)
        typing = "implicit complex (a-z)\n" * (name[0] == "c")
        analysis = Analysis(project_from_text(f"{typing}x = {name}({arguments})\nend"))
        (main,) = analysis.project.routines
        assert [model.key for model in analysis.callees(main.calls[0], main)] == [f"${name}"]


def test_a_fact_may_name_what_only_a_callee_uses():
    text = """
        module m
          real, pointer :: p(:), q(:)
        end module
        subroutine shift(i)
          use m
          p(i) = q(i + 1)
        end
        subroutine s(n)
          do i = 1, n
            call shift(i)
          end do
        end
    """
    for facts, verdict in (((), "unknown"), (("noalias(p, q)",), "parallel")):
        analysis = Analysis(project_from_text(text, options=ReadOptions(assumptions=facts)))
        assert analysis.report(analysis.loops()[0]).verdict == verdict
