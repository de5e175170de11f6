import pytest

from naraview.analysis.program import Analysis
from naraview.frontends.project import project_from_text

TEMPORARY = "t = a(i)\na(i) = t * t"


def audited(directive, body, after="", before=""):
    text = f"""subroutine s(a, n, total, last)
real :: a(n)
real, intent(out) :: last
real, intent(inout) :: total
{before}
!$omp {directive}
do i = 2, n
{body}
end do
{after}
end"""
    analysis = Analysis(project_from_text(text))
    return analysis.report(analysis.loops()[0])


@pytest.mark.parametrize(
    ("directive", "body", "status"),
    [
        ("parallel do", "a(i) = 0", "safe"),
        ("parallel do", "a(i) = a(i - 1)", "race"),
        ("parallel do", TEMPORARY, "race"),
        ("PARALLEL DO PRIVATE(T) SCHEDULE(STATIC, 2)", TEMPORARY, "safe"),
        ("parallel do default(private) shared(a, n)", TEMPORARY, "safe"),
        ("parallel do default(private) shared(a, n, t)", TEMPORARY, "race"),
        ("parallel do linear(k:2)", "k = k + 2\na(k) = 0", "safe"),
        ("parallel do linear(k)", "k = k + 2\na(k) = 0", "clause"),
        ("parallel do linear(k:((((2*(4/4))))))", "k = k + 2\na(k) = 0", "safe"),
        ("do", TEMPORARY, "safe"),
        ("do", "last = a(i)", "race"),
        ("parallel do", "total = total + a(i)", "race"),
        ("parallel do reduction(+ : total)", "total = total + a(i)", "safe"),
        ("parallel do reduction(*:total)", "total = total + a(i)", "clause"),
        ("parallel do private(total)", "total = total + a(i)", "clause"),
        ("parallel do private(last)", "last = a(i)", "clause"),
        ("parallel do lastprivate(last)", "last = a(i)", "safe"),
        ("parallel do private(t)", "a(i) = t\nt = i", "clause"),
        ("parallel do", "a(i * n) = 0", "safe"),
        ("parallel do", "call unseen(a(i))", "unproven"),
        ("parallel do", "!$omp atomic\ntotal = total + a(i)", "safe"),
        ("parallel do", "!$omp critical\nlast = a(i)\n!$omp end critical", "safe"),
        ("parallel do ordered", "a(i) = a(i - 1)", "race"),
        ("simd safelen(4)", "a(i) = a(i - 2)", "race"),
    ],
)
def test_status(directive, body, status):
    assert audited(directive, body).audit.status == status


def test_a_race_comes_with_its_witness():
    (race, *_) = audited("parallel do", "a(i) = a(i - 1)").audit.races
    assert (race.witness.source, race.witness.sink) == ({"i": 2}, {"i": 3})


def test_a_missing_clause_is_named():
    (finding,) = audited("parallel do", TEMPORARY).audit.findings
    assert finding.message == "'t' is shared, and needs private(t)"


@pytest.mark.parametrize(
    ("region", "status"), [("parallel", "race"), ("parallel private(t)", "safe")]
)
def test_the_region_around_a_loop_counts(region, status):
    report = audited("do", TEMPORARY, "!$omp end parallel", f"!$omp {region}")
    assert report.audit.status == status


def test_a_directive_is_no_evidence():
    assert audited("parallel do", "a(i) = a(i - 1)").verdict == "serial"
    assert audited("parallel do private(t)", TEMPORARY).verdict == "fixable"
