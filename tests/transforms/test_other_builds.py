"""A change is proved for one build, and must not spoil those with other macros."""

import re
import subprocess

import pytest

import naraview
from tests.transforms.programs import assert_same, rewritten

C = """\
#include <stdio.h>
static int a[40], b[40], last, order;
{top}
static int f(int k) {{
  {callee}
  return k * k;
}}
static void show(void) {{ printf("%d\\n", last); }}
static void work(int *to, int *from) {{
  int i, t = 0, k = 3;
  {before}
  for (i = 1; i < 30; i++) {{
    t = f(i) + from[i - 1];
    last = t;
    k += 2;
    to[i] = last + k;
    {body}
  }}
  {after}
}}
int main(void) {{
  work(a, b);
  {caller}
  printf("%d %d\\n", a[29], order);
}}
"""
FORTRAN = """\
module m
  integer :: a(40) = 0, order = 0
{top}
contains
  integer function f(k)
{callee}
    f = k*k
  end function
end module
program p
  use m
  integer t
  t = 0
{before}
  do 10 i = 2, 30
    t = f(i)
{body}
    a(i) = t + 1
10 continue
{after}
  print *, a(29), order
end
"""
PLACES = dict.fromkeys(("top", "callee", "before", "body", "after", "caller"), "")
COUNT = "order = (order * 3 + k) % 1000;"


def when(code, otherwise=""):
    return f"\n#ifdef X\n{code}\n#else\n{otherwise}\n#endif\n"


CASES = [
    ("p.c", {"callee": when(COUNT)}),
    ("p.c", {"callee": f"\n#if X > 0 && !defined(Y)\n{COUNT}\n#endif"}),
    ("p.c", {"top": "#ifndef X\n#define X 0\n#endif", "callee": f"if (X) {COUNT}"}),
    ("p.c", {"top": when("#define Y"), "callee": f"\n#ifdef Y\n{COUNT}\n#endif"}),
    ("p.c", {"top": when(f"#define NOTE(k) {COUNT}", "#define NOTE(k)"), "body": "NOTE(i);"}),
    ("p.c", {"top": when("#define SEE(v) order = v", "#define SEE(v)"), "after": "SEE(\nt);"}),
    ("p.c", {"top": when("enum { on = 1 };", "enum { on = 0 };"), "after": "if (on) order = t;"}),
    ("p.c", {"before": when("from = to;")}),
    ("p.c", {"after": when("order = i + t + k;")}),
    ("p.c", {"caller": when("show();")}),
    ("p.c", {"caller": when("work(a, a);")}),
    ("p.F90", {"callee": when("order = mod(order*3 + k, 1000)")}),
    ("p.F90", {"after": when("print *, t, i")}),
    (
        "p.F90",
        {
            "top": when("logical, parameter :: on = .true.", "logical, parameter :: on = .false."),
            "callee": "if (on) order = mod(order*3 + k, 1000)",
        },
    ),
]
IN_THE_BODY = [
    ("p.c", {"body": when("if (i == 20) break;")}),
    ("p.F90", {"body": when("t = t + a(i - 1)")}),
]


def program(name, parts):
    return {name: (C if name == "p.c" else FORTRAN).format(**PLACES | parts)}


@pytest.mark.parametrize(("name", "parts"), CASES + IN_THE_BODY)
def test_a_directive_holds_only_where_it_was_proved(tmp_path, name, parts):
    old = program(name, parts)
    new = rewritten(tmp_path, old)
    assert_same(tmp_path, old, new, "-DX")
    assert isinstance(rewritten(tmp_path, new), str)
    again = naraview.load(tmp_path / "given" / name)
    assert [loop for loop in again.loops if loop.report.audit]


@pytest.mark.parametrize(("name", "parts"), [CASES[0], CASES[8], CASES[11], CASES[12]])
def test_a_chain_of_steps_keeps_the_old_loop_once(tmp_path, name, parts):
    old = program(name, parts)
    new = rewritten(tmp_path, old, "privatize(t) peel(1) openmp")
    assert new[name].count("#else") == old[name].count("#else") + 1
    assert_same(tmp_path, old, new, "-DX")
    assert_same(tmp_path, old, new)


@pytest.mark.parametrize(
    "parts",
    [
        {"top": when("#include <math.h>")},
        {"top": "#ifndef N\n#define N 100\n#endif", "body": "to[i] *= N;"},
        {"after": when('printf("%d", to[3]);')},
        {"caller": "\n#ifdef _OPENMP\norder = 0;\n#endif"},
    ],
)
def test_what_cannot_matter_confines_nothing(tmp_path, parts):
    assert "defined" not in rewritten(tmp_path, program("p.c", parts))["p.c"]


def test_the_build_that_is_given_is_the_one_that_gets_the_directive(tmp_path):
    old = program("p.c", {"callee": when("", COUNT)})
    new = rewritten(tmp_path, old, define=["X=2"])
    assert "#if X+0 == 2\n" in new["p.c"]
    assert_same(tmp_path, old, new)


OPTIONS = "#if defined(COUNT_EACH_ITERATION) || defined(TRACE_EACH_ITERATION)"
TWO_LOOPS = {
    "p.c": """#include <stdio.h>
static int a[99], order;
{top}
int main(void) {{
{loop}
{between}
{loop}
printf("%d %d", a[98], order);
}}
""",
    "p.F90": "{top}\ninteger :: a(99) = 0, order = 0\n"
    "{loop}\n{between}\n{loop}\nprint *, a, order\nend\n",
}
LOOPS = {
    "p.c": "for (int i = 0; i < 99; i++) {{\na[i] += i;\n"
    "{}\norder = (3*order + i) % 97;\n#endif\n}}",
    "p.F90": "do i = 1, 99\na(i) = a(i) + i\n{}\norder = mod(3*order + i, 97)\n#endif\nend do",
}
LATE = "#ifdef LATE\n#define TRACE_EACH_ITERATION\n#endif"


@pytest.mark.parametrize("name", TWO_LOOPS)
@pytest.mark.parametrize(
    ("top", "between", "definitions"), [("", "", 1), (LATE, "", 1), ("", LATE, 2)]
)
def test_a_long_test_stands_once_where_its_macros_are_settled(
    tmp_path, name, top, between, definitions
):
    loop = LOOPS[name].format(OPTIONS)
    old = {name: TWO_LOOPS[name].format(loop=loop, top=top, between=between)}
    new = rewritten(tmp_path, old)
    assert new[name].count("!defined(COUNT_EACH_ITERATION)") == definitions
    for flags in ([], ["-DLATE"], ["-DCOUNT_EACH_ITERATION"]):
        assert_same(tmp_path, old, new, *flags)
    again = naraview.load(tmp_path / "new" / name)
    assert [loop.report.audit.status for loop in again.loops] == ["safe", "safe"]
    assert not naraview.parallelize(again, every_size=True).texts


def test_code_that_openmp_itself_turns_on_must_be_judged(tmp_path):
    old = program("p.c", {"callee": f"\n#ifdef _OPENMP\n{COUNT}\n#endif"})
    assert "-D_OPENMP" in rewritten(tmp_path, old)


def test_a_file_that_is_not_preprocessed_cannot_tell_builds_apart(tmp_path):
    module, main = program("p.F90", CASES[11][1])["p.F90"].split("program p")
    assert "-cpp" in rewritten(tmp_path, {"m.F90": module, "p.f90": main})


def test_a_local_that_only_a_flag_keeps_is_saved_for_threadprivate(tmp_path):
    text = "subroutine f(i, k)\nj = i\nk = j + 1\nend\n"
    text += "integer a(99)\ndo i = 1, 99\ncall f(i, a(i))\nend do\nprint *, a\nend\n"
    old = {"main.f90": text}
    assert_same(tmp_path, old, rewritten(tmp_path, old, flags="-fno-automatic"), "-fno-automatic")


def test_upper_case_directives_count_as_lower_case_ones(tmp_path):
    text = "#DEFINE N 900\nreal a(N)\ndo i = 2, N\n#IFDEF X\na(i) = a(i - 1)\n#ELSE\n"
    text += "a(i) = 2\n#ENDIF\nend do\nend\n"
    lower = re.sub("#[A-Z]+", lambda found: found[0].lower(), text)
    ours, theirs = (rewritten(tmp_path, {"p.F90": each})["p.F90"] for each in (text, lower))
    assert "!$omp" in ours
    assert ours.lower() == theirs.lower()


def test_a_loop_whose_header_an_if_picks_gets_a_directive_in_that_branch(tmp_path):
    text = (
        "integer a(0:90000)\na = 1\n#ifndef BACK\ndo i = 1, 90000\nk = i\n#else\ndo i = 1, 90000\n"
    )
    text += "k = i - 1\n#endif\na(i) = mod(a(k) + i, 7)\nend do\nprint *, sum(a), a(70001)\nend\n"
    old = {"p.F90": text}
    new = rewritten(tmp_path, old)
    assert "!$omp" in new["p.F90"].partition("#else")[0]
    for flag in ("-DBACK", "-DOTHER"):
        assert_same(tmp_path, old, new, flag)


def test_a_pointer_that_another_file_may_lead_to_a_target_gets_a_guard(tmp_path):
    kernel = """module boxes
type box
  real, allocatable :: cells(:)
  integer :: count
end type
contains
subroutine blend(b, from)
  type(box), target :: b
  type(box), pointer :: it
  real, target :: from(:)
  real, pointer :: to(:)
  it => b
  to => b%cells
  do i = 1, it%count
    to(i + 1) = mod(from(i) + i, 9.)
  end do
end subroutine
end module
"""
    main = "use boxes\ntype(box), target :: b\nreal, target :: other(90001) = 2\n"
    main += "b = box(other, 90000)\n"
    main += "call blend(b, other)\ncall blend(b, b%cells)\nprint *, sum(dble(b%cells))\nend\n"
    new = rewritten(tmp_path, {"boxes.f90": kernel})
    assert "loc(to)" in new["boxes.f90"]
    assert_same(tmp_path, {"boxes.f90": kernel, "main.f90": main}, new | {"main.f90": main})


def test_a_loop_whose_end_an_if_picks_gets_a_directive_for_that_build(tmp_path):
    text = "integer a(0:90000)\na = 1\ndo i = 1, 90000\na(i) = mod(a(i) + i, 7)\n#ifndef BACK\n"
    text += "end do\n#else\na(i) = mod(a(i - 1) + i, 1000)\nend do\n#endif\nprint *, sum(a)\nend\n"
    old = {"p.F90": text}
    new = rewritten(tmp_path, old)
    assert "!$omp" in new["p.F90"]
    for flag in ("-DBACK", "-DOTHER"):
        assert_same(tmp_path, old, new, flag)


def test_a_work_array_gets_a_copy_on_the_heap_though_another_build_names_it(tmp_path):
    text = """integer a(9000)
call work(a, 9000, 5)
print *, sum(a)
end
subroutine work(a, n, m)
integer a(n), w(m)
w = 1
do i = 1, n
#ifdef BACK
w = mod(w + i, 7)
#else
w = i
#endif
a(i) = sum(w)
end do
end
"""
    old = {"p.F90": text}
    new = rewritten(tmp_path, old)
    assert "private(w_own)" in new["p.F90"]
    for flag in ("-DBACK", "-DOTHER"):
        assert_same(tmp_path, old, new, flag)


def test_routines_that_only_another_build_has_leave_a_plain_file_its_directive(tmp_path):
    extra = "#ifdef X\nsubroutine extra\n  k = 0\n  print *, k\nend subroutine extra\n#endif\n"
    main = "integer a(900)\ndo i = 1, 900\nk = i*i\na(i) = k\nend do\nprint *, sum(a)\nend\n"
    old = {"extra.F90": extra + "subroutine spare\nend\n", "main.f90": main}
    new = old | rewritten(tmp_path, old)
    assert "!$omp" in new["main.f90"]
    assert_same(tmp_path, old, new, "-DX")


def test_the_compilers_own_operators_do_not_turn_a_directive_off(tmp_path):
    text = """\
#if defined(__has_attribute) && defined(SHIFTED)
#define AT(i) (i + 1)
#else
#define AT(i) (i)
#endif
double a[100];
int main(void) {
  for (int i = 0; i < 99; i++) a[i] = a[AT(i)] + 1;
}
"""
    new = naraview.parallelize(naraview.loads(text, "p.c"), every_size=True)
    new.save(tmp_path / "new")
    kept = subprocess.check_output(["gcc", "-E", "-fopenmp", tmp_path / "new" / "p.c"], text=True)
    assert "#pragma omp" in kept


TESTED = """\
#include <stdio.h>
{top}
int a[1000];
int main(void) {{
  for (int i = 1; i < 1000; i++) {{
#if {test}
    a[i] = a[i - 1] + i;
#else
    a[i] = i;
#endif
  }}
  printf("%d\\n", a[999]);
}}
"""
VERSION = "#define VERSION (__GNUC__ * 100 + __GNUC_MINOR__)"


@pytest.mark.parametrize(
    ("top", "test", "given", "serial", "threaded"),
    [
        ("#define LEVEL (DEBUG + 1)", "LEVEL > 1", "", "gcc -DDEBUG=1", "clang-19"),
        ("#define ABOVE(n) (DEBUG > n)", "ABOVE(1)", "", "gcc -DDEBUG=2", "gcc"),
        ("", "__STDC_VERSION__ < 201112L", "", "gcc -std=c99", "clang-19 -std=c11"),
        ("", "__STDC_VERSION__ > 199901L", "-std=c99", "gcc", "gcc -std=c99"),
        (
            "",
            "!defined(_REENTRANT) && !defined(__CHAR_UNSIGNED__)",
            "-pthread",
            "clang-19 -U_REENTRANT",
            "gcc -pthread",
        ),
        ("", "defined(__GNUC__) && __GNUC__ < 5", "", "clang-19", "gcc"),
        (VERSION, "VERSION < 500", "", "clang-19", "gcc"),
        ("", "__has_builtin(__builtin_assume)", "", "clang-19", "gcc"),
        ("", "_OPENMP > 201511", "-fopenmp", "clang-19", "gcc"),
    ],
)
def test_a_directive_holds_only_where_each_test_gives_the_same_answer(
    tmp_path, top, test, given, serial, threaded
):
    new = rewritten(tmp_path, {"p.c": TESTED.format(top=top, test=test)}, flags=given)["p.c"]
    for compiler, is_threaded in ((serial, False), (threaded, True)):
        command = [*compiler.split(), "-fopenmp", "-E", "-xc", "-"]
        kept = subprocess.check_output(command, input=new, text=True)
        assert ("a[i - 1]" not in kept) == ("pragma omp parallel" in kept) == is_threaded, new


SHIFTED = {
    "p.c": "#include <stdio.h>\n{}\nint a[1000];\nint main(void) {{\nint k = off;\n"
    'for (int i = 0; i < 400; i++) a[i + k] = a[i] + 1;\nprintf("%d", a[399]);\n}}\n',
    "p.F90": "module m\n{}\ninteger :: a(1000) = 0\nend module\nuse m\n"
    "do i = 1, 400\na(i + off) = a(i) + 1\nend do\nprint *, a(400)\nend\n",
}


@pytest.mark.parametrize(
    ("name", "definition"),
    [
        ("p.c", "#define off {}"),
        ("p.c", "enum {{ off = {} }};"),
        ("p.c", "static const int off = {};"),
        ("p.F90", "integer, parameter :: off = {}"),
        ("p.F90", "#define OFF {}\ninteger, parameter :: off = OFF"),
    ],
)
def test_an_offset_that_builds_choose_confines_a_directive(tmp_path, name, definition):
    old = {name: SHIFTED[name].format(when(definition.format(9), definition.format(500)))}
    new = rewritten(tmp_path, old)
    assert "#if !defined(X)" in new[name]
    assert_same(tmp_path, old, new, "-DX")


SIZED = """{top}
module m
{module}
contains
{prefix} subroutine s(a)
integer, intent(inout) :: a(99999)
{head}
do i = 1, 900
{body}
end do
end subroutine
{routines}
end module
use m
integer :: a(99999) = 0
call s(a)
print *, sum(a)
end
"""
MACRO = when("#define NX 12", "#define NX 8")
SMALL = when("integer, parameter :: nx = 12", "integer, parameter :: nx = 5")
LARGE = when("integer, parameter :: nx = 3000000", "integer, parameter :: nx = 100")
LOCAL = "w = 1\na(1) = w(1)"
PARALLEL = "!$omp parallel do"


@pytest.mark.parametrize(
    "parts",
    [
        {"top": MACRO, "head": "k = 0", "body": "k = k + NX\na(i) = k"},
        {"top": MACRO, "head": "k = 0", "body": "do j = 1, NX\nk = k + 1\na(k) = j\nend do"},
        {"top": MACRO, "head": "integer w(NX)\nk = 0", "body": "k = k + size(w)\na(i) = k"},
        {"top": MACRO, "head": "integer w(NX)\nw = 1", "body": "w(1:8) = i\na(i) = sum(w)"},
        {"module": SMALL, "head": "k = 0", "body": "do j = 1, nx\nk = k + 1\na(k) = j\nend do"},
        {"module": LARGE, "head": "integer, save :: w(nx)", "body": "w(1) = i\na(i) = w(1)"},
        {"module": LARGE, "head": f"integer w(nx)\n{LOCAL}"},
        {"head": when("integer z\nz = 1") + "k = 0", "body": "k = k + 2\na(i) = k"},
        {
            "head": when("integer, allocatable :: w(:)", "integer w(30000)")
            + when("allocate (w(9))")
            + LOCAL
        },
        {
            "module": when("integer :: nx = 9", "integer, parameter :: nx = 30000"),
            "head": f"integer w(nx)\n{LOCAL}",
        },
        {"top": when("#define PREFIX pure", "#define PREFIX"), "prefix": "PREFIX"},
        {"head": when(PARALLEL)},
        {"module": SMALL, "body": "do j = 1, nx\na(j + 5*i) = 2*a(j + 5*i) + mod(i, 7)\nend do"},
        {"module": SMALL, "body": "if (nx > 5) a(i + 1) = a(i)\na(i + 1) = a(i + 1) + 1"},
    ],
)
def test_another_build_of_the_result_still_works(tmp_path, parts):
    blanks = dict.fromkeys(("top", "module", "prefix", "head", "routines"), "")
    old = {"p.F90": SIZED.format(**blanks | {"body": "a(i) = i"} | parts)}
    new = rewritten(tmp_path, old)
    assert_same(tmp_path, old, new)
    assert_same(tmp_path, old, new, "-DX")


@pytest.mark.parametrize(
    "parts",
    [
        {"top": when("#define PREFIX recursive", "#define PREFIX"), "prefix": "PREFIX"},
        {
            "routines": f"subroutine r(a)\ninteger a(99999){when(PARALLEL)}"
            "do j = 1, 2\ncall s(a)\nend do\nend subroutine"
        },
    ],
)
def test_no_local_is_saved_that_another_build_needs_for_each_call(tmp_path, parts):
    blanks = dict.fromkeys(("top", "module", "prefix", "routines"), "")
    text = SIZED.format(**blanks | parts, head=f"integer w(30000)\n{LOCAL}", body="a(i) = i")
    assert "save" not in rewritten(tmp_path, {"p.F90": text})["p.F90"]


SIZED_C = """#include <stdio.h>
#include <stdlib.h>
{top}
static double a[4000], b[4000];
static void work(double *x, double *y, double beta) {{
  {head}
  for (int i = 0; i < {trips}; i++) {{
    {body}
  }}
  {after}
}}
int main(void) {{
  double sum = 0;
  int i = 0;
  while (i < 4000) a[i] = i % 17, b[i] = i % 13 / 3., i++;
  {call}
  while (i--) sum += a[i] * (i % 101);
  printf("%.17g\\n", sum);
}}
"""
SIZE = when("#define M 900", "#define M 16")
REAL = when("#define real double", "#define real float")
SUMMED = "for (int j = 0; j < M; j++) w[j] = b[i + j];\nfor (int j = 0; j < M; j++) a[i] += w[j];"


@pytest.mark.parametrize(
    "parts",
    [
        {"top": SIZE, "trips": "M", "body": "x[i] = y[i] + 1;", "call": "work(a + 20, a, 0);"},
        {"top": SIZE, "trips": "M", "body": "unsigned char q = i; a[q] = a[q] / 2 + i;"},
        {"top": SIZE, "head": "int m = M; double *w = malloc(8 * m);", "body": SUMMED},
        {
            "top": f"{SIZE}typedef double row[M];",
            "head": "row w;",
            "body": SUMMED,
            "step": "expand(w)",
        },
        {
            "top": f"{SIZE}int m;",
            "trips": "m",
            "body": "a[i + 99] = a[i] + 1;",
            "call": "m = M; work(a, b, 0);",
        },
        {
            "top": f"{SIZE}int m;",
            "body": "if (m > 99) a[i + 1] += a[i];",
            "call": "m = M; work(a, b, 0);",
        },
        {
            "top": when("#define BETA 0.5", "#define BETA 0.0"),
            "body": "a[i + 1] = b[i];\nif (beta != 0) a[i + 1] += a[i];",
            "call": "work(a, b, BETA);",
        },
        {
            "top": REAL,
            "head": "real u = 2 * 3, t;",
            "body": "t = b[i]; a[i] = t + u;",
            "step": "expand(t)",
        },
        {"top": REAL, "head": "real *w = malloc(16);", "body": "w[1] = b[i]; a[i] = w[1];"},
        {
            "top": f"{REAL}struct {{ real most; }} s;",
            "body": "real v = b[i] + .1; if (v > s.most) s.most = v;",
            "after": "a[1] = s.most;",
        },
        {
            "top": f"{when('_Thread_local')}double scale;",
            "head": "scale = 2;",
            "body": "a[i] *= scale;",
        },
        {
            "top": f"double t;{when('#pragma omp threadprivate(t)')}",
            "body": "t = b[i]; a[i] = t * t;",
        },
        {
            "head": f"{when('#pragma omp simd')}for (int k = 0; k < 2; k++) {{ a[k + 1] += a[k];",
            "body": "a[i] += b[i];",
            "after": "}",
        },
    ],
)
def test_another_build_of_a_result_in_c_still_works(tmp_path, parts):
    usual = {"top": "", "head": "", "after": "", "trips": 900, "call": "work(a, b, 0);"}
    old = {"p.c": SIZED_C.format(**usual | parts)}
    new = rewritten(tmp_path, old, parts.get("step", "parallelize"))
    assert_same(tmp_path, old, new)
    assert_same(tmp_path, old, new, "-DX")


def test_no_header_is_added_that_declares_a_name_of_the_program(tmp_path):
    text = "int div[9];\nvoid f(int t) {\nfor (int i = 0; i < 9; i++) { t = i; div[i] = t; }\n}\n"
    assert "a 'div' of its own" in rewritten(tmp_path, {"p.c": text}, "expand(t)")


HEADED = """#include <stdio.h>
#include "config.h"
int a[900];
int main(void) {
  shift = 2;
  for (int i = 1; i < 900; i++) a[i] = a[i - BACK] + shift;
  printf("%d", a[899]);
}
"""


def test_a_header_that_builds_choose_confines_a_directive(tmp_path):
    config = when('#include "x.h"', '#include "y.h"') + "int shift;\n"
    old = {"config.h": config, "x.h": "#define BACK 1\n", "y.h": "#define BACK 0\n", "p.c": HEADED}
    new = rewritten(tmp_path, old)
    assert "#if !defined(X)" in new["p.c"]
    assert_same(tmp_path, old, new, "-DX")


def test_a_header_makes_a_variable_threadprivate_for_openmp_alone(tmp_path):
    config = (
        "#define BACK 0\nint shift;\n#ifdef _OPENMP\n#pragma omp threadprivate(shift)\n#endif\n"
    )
    assert "is threadprivate" in rewritten(tmp_path, {"config.h": config, "p.c": HEADED})
