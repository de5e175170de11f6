"""A reason names where its cause is, and asks only for facts that help."""

import pytest

from naraview.analysis import sentences
from naraview.analysis.program import Analysis
from naraview.frontends.options import ReadOptions
from naraview.frontends.project import load_project, project_from_text


def first_report(body, *facts):
    text = f"""subroutine s(n, w, a, b, idx, jdx, top)
    integer n, w, idx(:), jdx(:), top, v(n), t, u
    real a(:), b(:, :)
    real, pointer :: p(:), q(:), r(:), z(:)
    common /links/ p, q, r, z
    {body}
    end"""
    analysis = Analysis(project_from_text(text, "s.f90", ReadOptions(assumptions=facts)))
    assert not analysis.problems
    return analysis.report(analysis.loops()[0])


def loop(body):
    return f"do i = 1, n\n{body}\nend do"


@pytest.mark.parametrize(
    ("body", "facts"),
    [
        ("a(idx(i)) = i", ["unique(idx)"]),
        ("a(idx(jdx(i))) = i", []),
        ("a(idx(i)/2) = i", []),
        ("a(idx(1)*i) = i", []),
        ("a(idx(i)) = i; b(jdx(i), 1) = i", ["unique(idx)", "unique(jdx)"]),
        ("a(idx(i)) = i; b(jdx(i)/2, 1) = i", []),
        ("p(idx(i)) = q(jdx(i)) + r(jdx(i)) + z(jdx(i))", ["unique(idx)", "noalias(p)"]),
    ],
)
def test_the_advised_facts_settle_the_loop_and_none_is_spare(body, facts):
    report = first_report(loop(body))
    assert (report.verdict, sentences.facts_to_state(report)) == ("unknown", facts)
    assert facts or "--assume" not in str(report.reasons)
    assert not facts or first_report(loop(body), *facts).verdict.approved
    for spare in facts:
        assert first_report(loop(body), *(f for f in facts if f != spare)).verdict == "unknown"


@pytest.mark.parametrize(
    ("text", "summary"),
    [
        ("do j = 1, n, w\nk = (j-1)/w + 1\nb(:, k) = 0\nend do", "private(k)"),
        ("do j = 0, n, w + 1\na(j/(w + 1) + 1) = 0\nend do", ""),
        (loop("t = top; u = v(i); top = max(t, u)"), "private(t, u) reduction(max:top)"),
        (loop("t = top + v(i); top = t"), "private(t) reduction(+:top)"),
    ],
)
def test_idiom(text, summary):
    report = first_report(text)
    assert report.verdict.approved
    assert sorted(sentences.clauses(report.remedies)) == sorted(
        summary.replace(") ", ")\n").splitlines()
    )


@pytest.mark.parametrize(
    "text",
    [
        "do j = 1, n\na((j-1)/w + 1) = j\nend do",
        loop("t = top + v(i); top = t; a(i) = t"),
        loop("t = top; top = top + 1; top = t + v(i)"),
        loop("t = top; top = t + t"),
        loop("x = top; top = x + v(i)"),
        loop("t = top; if (v(i) > 0) t = 0; top = t + 1"),
        loop("t = top + v(i); top = t") + "\nw = t",
        loop("t = top + v(i); top = t; a(i) = f()") + "\ncontains\nfunction f()\nf = t\nend",
    ],
)
def test_what_only_looks_like_an_idiom(text):
    assert not first_report(text).verdict.approved


def test_a_subscript_that_ignores_the_index_has_a_witness():
    report = first_report(
        loop("do k = 1, w\nt = idx(1)*k\nq(t:t + 2) = q(t:t + 2) * a(i) + 1\nenddo")
    )
    assert report.verdict == "serial"


def test_causes_in_an_include_and_in_a_callee_name_their_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "say.inc").write_text("\n\nprint *, i\n")
    (tmp_path / "bump.f90").write_text("subroutine bump(k)\n\nk = 2*k + 1\nend")
    (tmp_path / "s.f90").write_text(
        "\n".join([loop("include 'say.inc'"), loop("call bump(k)"), "print *, k\nend"])
    )
    analysis = Analysis(load_project(["s.f90", "bump.f90"]))
    assert [sentences.summary(analysis.report(each)) for each in analysis.loops()] == [
        "say.inc:3: the program does input or output",
        "flow dependence on k, line 5 (at bump.f90:3) to 5 (at bump.f90:3)",
    ]


def test_many_pointers_need_one_fact_which_spares_a_real_dependence():
    names = [f"p{n}" for n in range(8)]
    sums = "".join(f"{name}[i][j] += q[i + 1][j];" for name in names)
    text = f"""void Step(int n, float **q, {", ".join(f"float **{name}" for name in names)}) {{
      for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) {{ {sums} }}
      for (int i = 0; i < n; i++) q[i][0] = q[i + 1][0];
    }}"""

    def reports(*facts):
        analysis = Analysis(project_from_text(text, "s.c", ReadOptions(assumptions=facts)))
        return [analysis.report(loop) for loop in analysis.loops()]

    assert sentences.facts_to_state(reports()[0]) == ["in Step: noalias(*)"]
    assert [each.verdict.approved for each in reports("in Step: noalias(*)")] == [True, True, False]
    assert not reports("in other: noalias(*)")[0].verdict.approved
