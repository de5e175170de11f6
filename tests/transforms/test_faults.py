"""The programs of `faults/cases.tsv`, each of which stands for a kind of fault.

`same`: the step is refused, or its result prints on 5 threads what the original prints.
`directive`: the same, and it is not refused. `verdict`: the loop gets one of those listed.
"""

import csv
from pathlib import Path

import pytest

import naraview
from naraview.analysis.program import Analysis
from naraview.frontends.options import ReadOptions
from naraview.frontends.project import load_project
from naraview.transforms.parallel.plan import plan_directives
from tests.transforms.programs import assert_same, rewritten, written

FOLDER = Path(__file__).with_name("faults")
CASES = list(csv.DictReader((FOLDER / "cases.tsv").read_text().splitlines(), delimiter="\t"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_case(tmp_path, case):
    path, options, line = FOLDER / case["file"], case["options"].split(), int(case["line"])
    if case["check"] == "verdict":
        commands = path.with_name(options[1]) if options else None
        loop = naraview.load(path, compile_commands=commands).loop(line=line)
        assert loop.verdict in case["right"].split("|")
        return
    old = {path.name: path.read_text()}
    new = rewritten(tmp_path, old, case["right"], line)
    if case["check"] == "directive" or isinstance(new, dict):
        flags = [word if word.startswith("-") else FOLDER / word for word in options]
        assert_same(tmp_path, old, new, *flags)


def test_an_array_whose_size_a_call_gives_counts_against_the_stack(tmp_path):
    text = """double a[20];
double last(int n) { double w[n]; w[0] = 1; for (int i = 1; i < n; i++) w[i] = w[i-1]; return *w; }
int main(void) { for (int i = 0; i < 20; i++) a[i] = last(SIZE); }
"""
    assert isinstance(rewritten(tmp_path, {"p.c": text.replace("SIZE", "600")}), dict)
    assert "4687 KiB of stack" in rewritten(tmp_path, {"p.c": text.replace("SIZE", "600000")})


def test_no_copy_is_made_that_a_finalizer_would_see(tmp_path):
    text = "module m\ntype t\nreal x\ncontains\nfinal :: last\nend type\ntype(t) v\ncontains\n"
    text += "subroutine last(v)\ntype(t) v\nprint *, 1\nend subroutine\nend module\n"
    text += "use m\nreal a(9)\ndo j = 1, 9\nv%x = j\na(j) = v%x\nend do\nend\n"
    assert "would run its type's routines" in rewritten(tmp_path, {"p.f90": text})


@pytest.mark.parametrize(
    ("declaration", "label"),
    [
        ("common /c/ k", "c_"),
        ("integer, bind(c, name='yy') :: k", "yy"),
        ("integer, bind(c) :: k", "k"),
    ],
)
def test_what_c_declares_too_is_not_made_threadprivate(tmp_path, declaration, label):
    text = f"module m\n{declaration}\ncontains\nfunction f(j)\nk = j\nf = k\nend function\n"
    text += "end module\nuse m\nreal a(9)\ndo j = 1, 9\na(j) = f(j)\nend do\nend\n"
    other = f"extern int {label};\nvoid set(void) {{ {label} = 1; }}\n"
    assert "C declares it too" in rewritten(tmp_path, {"p.f90": text, "s.c": other})


LONGER = "subroutine k(x)\ncharacter(2) x\nx(2:2) = x(1:1)\nend\n"
COUNTER = "int f(int i) { static int s; return s += i; }\n"
WEAK = """\
__attribute__((weak)) int f(int i) { return i; }
void k(int *a) { for (int i = 0; i < 99; i++) a[i] = f(i); }
"""


@pytest.mark.parametrize(
    "files",
    [
        {"p.f90": "character l(99)\ndo j = 1, 9\ncall k(l(j))\nend do\nend\n", "k.f90": LONGER},
        {"p.f90": "character(99) l\ndo j = 1, 9\ncall k(l(j:j))\nend do\nend\n", "k.f90": LONGER},
        {"p.c": WEAK, "f.c": COUNTER},
    ],
    ids=["element", "substring", "weak"],
)
def test_another_file_makes_a_call_reach_further(tmp_path, files):
    assert not naraview.load(written(tmp_path, files)).loops[0].verdict.approved


def test_a_read_in_a_construct_that_never_runs_asks_for_no_clause(tmp_path):
    text = """void k(int *a, int i) {
#pragma omp parallel for
for (i = 0; i < 9; i++) a[i] = 1;
if (0 <= -1) {
i = -1;
#pragma omp parallel for
for (int j = 0; j < 9; j++) a[j] = i;
}}
"""
    assert naraview.load(written(tmp_path, {"k.c": text})).loops[0].report.audit.status == "safe"


def test_a_read_in_the_other_branch_asks_for_no_clause(tmp_path):
    text = """void k(int *a, int t, int p, int q) {
if (p > 0 && q > 0) {
#pragma omp parallel for private(t)
for (int i = 0; i < 9; i++) { t = i; a[i] = t; }
} else a[0] = t;
}
"""
    assert naraview.load(written(tmp_path, {"k.c": text})).loops[0].report.audit.status == "safe"


def test_a_guard_that_two_loops_share_is_no_race(tmp_path):
    text = """static double most[2] = {1, 20}; static int count;
static int checked(int k, int m) { if (m > (int)most[1]) count = 2 * count + k; return k; }
void k(int *restrict a, int n, int m) {
for (int i = 0; i < n; i++) a[i] = checked(a[i], m) + most[m & 1];
for (int i = 0; i < n; i++) a[i] = checked(a[i], m) + most[m & 1];
}
"""
    new = rewritten(tmp_path, {"k.c": text})
    assert new["k.c"].count("omp parallel if") == 1
    loops = naraview.load(written(tmp_path, new)).loops
    assert {each.report.audit.status for each in loops} <= {"safe", "unproven"}


def test_no_witness_of_a_race_breaks_the_directives_test(tmp_path):
    text = """void k(int *restrict a, int *restrict d, int n, int inc) {
int s = inc < 0 ? -inc : inc;
#pragma omp parallel for if((1 > s ? 1 : s) >= 2)
for (int i = 1; i <= n; i += s) { a[i] = a[i + 1]; d[(i - 1) / s] = i; }
}
"""
    assert naraview.load(written(tmp_path, {"k.c": text})).loops[0].report.audit.status != "race"


@pytest.mark.parametrize("test", ["len(mode) > 9", "sqrt(2.) > 3", "epsilon(1.) > 1"])
def test_no_witness_rests_on_a_function_of_constants(tmp_path, test):
    text = "real a(9)\ncharacter(*), parameter :: mode = 'fast'\ndo i = 2, 9\n"
    text += f"if ({test}) a(i) = a(i - 1)\nend do\nend\n"
    assert naraview.load(written(tmp_path, {"p.f90": text})).loops[0].verdict != "serial"


@pytest.mark.parametrize(("flags", "count"), [("", 0), ("-O2", 1), ("-Ofast -O0", 0), ("-g -O", 1)])
def test_a_large_common_block_is_threaded_only_in_a_build_that_optimizes(flags, count):
    project = load_project([FOLDER / "stack_common.f90"], ReadOptions(flags=flags))
    assert len(plan_directives(Analysis(project)).chosen) == count


@pytest.mark.parametrize(
    ("top", "head", "test", "is_approved"),
    [
        ("", "double w = 0;", "w > 1", True),
        ("", "const float w = 0.25;", "w > 0.5", True),
        ("static const double w = 0;", "", "w > 1", True),
        ("static const int w = 0;", "", "w", True),
        ("static const unsigned char w = 256;", "", "!w", False),
        ("static const volatile int w = 0;", "", "w", False),
        ("#define W 0\nstatic const int w = W;", "", "w", False),
        ("", "float w = 0.1;", "w != 0.1", False),
        ("", "float w = 16777217;", "w < 16777217.", False),
        ("", "double w = 0; if (n > 9) w = 2;", "w > 1", False),
    ],
)
def test_no_witness_rests_on_a_test_that_a_constant_fails(top, head, test, is_approved):
    loop = f"for (int i = 1; i < n; i++) if ({test}) a[i] = a[i - 1];"
    text = f"{top}\nvoid s(int *a, int n) {{ {head}\n{loop}\n}}\n"
    assert naraview.loads(text, "s.c").loops[0].verdict.approved == is_approved
