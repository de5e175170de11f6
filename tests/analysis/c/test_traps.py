from pathlib import Path

import pytest

from naraview.analysis.program import Analysis
from naraview.frontends.project import load_project
from tests.analysis.c.marked import analysed, faults, reports

HERE = Path(__file__).parent


@pytest.mark.parametrize("path", sorted(HERE.glob("*.c")), ids=lambda path: path.name)
def test_each_loop_gets_the_verdict_beside_it(path):
    analysis = Analysis(load_project([path]))
    assert analysis.problems == []
    assert faults(analysis) == []


def project(folder, **files):
    for name, text in files.items():
        (folder / name.replace("_", ".")).write_text(text)
    analysis = Analysis(load_project([folder]))
    assert analysis.problems == []
    return analysis


COPY = """\
extern double *shared;
void copy(double *to, double *from, int n) {{
  for (int i = 0; i < n; i++)  // {}
    to[i] = from[i + 1];
}}
"""
GUARDED = "fixable guard(from + n + 1 <= to || to + n <= from + 1)"


@pytest.mark.parametrize(
    ("call", "verdict"),
    [
        ("copy(a, b, 8);", "parallel"),
        ("copy(a, b, 8); puts(argv[0]);", "parallel"),
        ("copy(a, b, 8); missing();", GUARDED),
        ("copy(a, shared, 8);", "parallel"),
        ("shared = a; copy(a, shared, 8);", GUARDED),
        ("copy(a, a, 8);", "serial"),
    ],
)
def test_only_a_whole_program_tells_what_an_external_function_is_passed(tmp_path, call, verdict):
    main = f"""#include <stdio.h>
        void copy(double *, double *, int), missing(void);
        double a[9], b[9], *shared = b;
        int main(int argc, char **argv) {{ {call} }}"""
    assert faults(project(tmp_path, copy_c=COPY.format(verdict), main_c=main)) == []


def test_files_share_what_has_external_linkage_and_keep_what_is_static(tmp_path):
    one = """int count; static int own;
        static void step(int *v) { *v = 1; }
        void bump(void) { count = count / 2 + own; }
        int peek(void) { return count; }"""
    other = """extern int count; static int own; void bump(void); int peek(void);
        static void step(int *v) { v[1] = v[0]; }
        void run(int *restrict a, int n) {
          for (int i = 0; i < n; i++) { count = a[i]; a[i] = peek(); }  // refused
          for (int i = 0; i < n; i++) bump();  // serial count
          for (int i = 0; i < n; i++) step(a + i);  // serial
        }"""
    assert faults(project(tmp_path, one_c=one, other_c=other)) == []


def test_fortran_reaches_c_by_either_convention(tmp_path):
    caller = """subroutine run(a, n)
        interface
          subroutine spread(v) bind(c, name='Spread')
            real v(*)
          end
        end interface
        real a(n + 1), t
        do i = 1, n
          call twice(t, a(i))
          a(i) = t
        end do
        do i = 1, n
          call spread(a(i))
        end do
        end"""
    callee = """void twice_(float *out, float *in) { *out = 2 * *in; }
        void Spread(float *v) { v[1] = v[0]; }"""
    analysis = project(tmp_path, run_f90=caller, c_c=callee)
    assert [analysis.report(loop).verdict for loop in analysis.loops()] == ["fixable", "serial"]


def test_a_verdict_lists_the_rules_that_it_rests_on():
    by_type, by_restrict, stated = reports(
        """void f(float *a, int *k, float *restrict r, float *b, int n) {
          for (int i = 0; i < n; i++) a[i] = k[i];
          for (int i = 0; i < n; i++) r[i] = a[i];
          for (int i = 0; i < n; i++) a[i] = b[k[i]];
        }""",
        "noalias(a, b)",
    )
    assert "pointers to different types do not overlap" in by_type.assumptions
    assert "nothing overlaps what a restrict pointer writes" in by_restrict.assumptions
    assert (stated.verdict, stated.assumptions[-1]) == ("parallel", "noalias(a, b)")


def test_that_two_arrays_of_rows_are_apart_says_nothing_of_the_rows_of_one():
    text = "void f(double **a, double **b) { for (int i = 0; i < 9; i++) a[i][0] = b[i][0]; }"
    assert reports(text, "noalias(a, b)")[0].verdict == "unknown"
    assert reports(text, "noalias(a)")[0].verdict == "parallel"


def test_a_witness_names_the_element_as_the_source_does():
    rows, grid = reports(
        """void f(double **a, double b[][9], int n) {
          for (int j = 1; j < n; j++) a[3][j] = a[3][j - 1];
          for (int i = 1; i < n; i++) b[i][5] = b[i - 1][5];
        }"""
    )
    assert rows.dependences[0].witness.element == (3, 1)
    assert grid.dependences[0].witness.element == (1, 5)
    assert rows.dependences[0].witness.values == {"n": 3}


@pytest.mark.parametrize(
    ("clauses", "body", "status"),
    [
        ("", "for (j = 0; j < 9; j++) b[i][j] = 0;", "race"),
        ("private(j)", "for (j = 0; j < 9; j++) b[i][j] = 0;", "safe"),
        ("collapse(2)", "for (j = 0; j < 9; j++) b[i][j] = 0;", "safe"),
        ("", "for (int k = 0; k < 9; k++) b[i][k] = 0;", "safe"),
        ("", "{ t = i; a[i] = t; }", "race"),
        ("", "{ double u = i; a[i] = u; }", "safe"),
        ("firstprivate(a)", "a[i / 2] = i;", "race"),
        ("private(p)", "{ p = a + i; *p = 0; }", "safe"),
        ("reduction(+:t)", "t += a[i];", "safe"),
        ("reduction(+:sum[0:1])", "*sum += a[i];", "safe"),
        ("", "*sum += a[i];", "race"),
        ("", "{\n#pragma omp atomic\nt += i; }", "safe"),
    ],
)
def test_the_audit_knows_what_c_shares(clauses, body, status):
    text = f"""void f(double *restrict a, double b[restrict][9], double *restrict sum, int n) {{
        int i, j; double t = 0, *p;
        #pragma omp parallel private(t, j)
        {{ }}
        #pragma omp parallel
        #pragma omp for \\
           {clauses}
        for (i = 0; i < n; i++) {body}
        }}"""
    assert reports(text)[0].audit.status == status


@pytest.mark.parametrize(
    "types",
    [
        "#pragma pack(push, 1)\nstruct S { char c; int k; };\n#pragma pack(pop)\ntypedef char T;",
        "struct S { char c; int k; } __attribute__((packed)); typedef enum E : char { A } T;",
        "struct S { char c; }; enum E { A } __attribute__((mode(byte))); typedef enum E T;",
    ],
)
def test_a_type_may_be_narrower_than_it_looks(types):
    analysis = analysed(f"""#include <string.h>\n{types}
        void f(struct S *s, int *a) {{
          for (int i = 0; i < 9; i++) memset(s + i, i, 8);  // refused
          for (int i = 0; i < 999; i++) a[(T)i] = i;  // refused
        }}""")
    assert faults(analysis) == []


CALLER = """#include <math.h>
    void f(double *a) {{
      for (int i = 0; i < 9; i++) a[i] = cbrt(i);  // {}
    }}"""
OWN_CBRT = "double cbrt(double x) { static double last; return last = last / 2 + x; }"


@pytest.mark.parametrize(
    "other",
    [
        {"a_c": OWN_CBRT},
        {"z_c": OWN_CBRT},
        {
            "z_f90": """real(8) function cbrt(x) bind(c)
                real(8), value :: x
                real(8), save :: last = 0
                last = last/2 + x
                cbrt = last
                end"""
        },
    ],
)
def test_a_standard_name_may_be_the_programs_own(tmp_path, other):
    assert faults(project(tmp_path, m_c=CALLER.format("refused"), **other)) == []


def test_an_edit_may_take_over_a_standard_name_and_give_it_back(tmp_path):
    own, now = str(tmp_path / "z.c"), project(tmp_path, m_c=CALLER.format(""), z_c="").project
    for text, verdict in ((OWN_CBRT, "serial"), (f"static {OWN_CBRT}", "parallel")):
        analysis = Analysis(now := now.with_texts({own: text}))
        assert analysis.report(analysis.loops()[0]).verdict == verdict


@pytest.mark.parametrize("storage", ["", "static"])
@pytest.mark.parametrize("action", ["reset()", "missing()"])
def test_a_callback_reaches_what_its_callees_do(tmp_path, action, storage):
    main = f"""#include <stdlib.h>
        {storage} struct state {{ int n; }} *now;
        int a[99];
        void missing(void); void reset(void) {{ now->n = 1; }}
        static int back(const void *x, const void *y) {{ {action}; return 0; }}
        static void run(struct state *s) {{
          int own[2] = {{0}};
          s->n = 0;
          qsort(own, 2, sizeof(int), back);
          int n = s->n;
          for (int i = 0; i < 9; i++) a[i + n] = a[i];  // refused
        }}
        int main(void) {{ now = malloc(sizeof *now); reset(); run(now); }}"""
    assert faults(project(tmp_path, main_c=main)) == []


def test_no_file_is_asked_for_what_the_compiler_provides():
    analysis = analysed("""#include <stdarg.h>
        void f(int *a, va_list list) {
          for (int i = 0; i < 9; i++) a[i] = va_arg(list, int);  // unknown the library function
        }""")
    assert faults(analysis) == []


def test_a_store_to_one_of_many_complex_arrays_changes_no_pointer():
    names = [f"v{number}" for number in range(40)]
    analysis = analysed(f"""double _Complex *{", *".join(names)};
        void f(int n) {{
          {" ".join(f"{name}[0] = 0;" for name in names)}
          for (int i = 0; i < n; i++) v1[i] *= 2;  // parallel
        }}""")
    assert faults(analysis) == []


def test_a_system_structure_whose_size_names_a_typedef_has_its_members():
    analysis = analysed("""#include <netinet/in.h>
        void f(struct sockaddr_in *restrict a) {
          for (int i = 0; i < 9; i++) a[i].sin_addr.s_addr = i;  // parallel
        }""")
    assert (analysis.problems, faults(analysis)) == ([], [])


def test_a_variadic_function_reads_its_extra_arguments_without_a_prototype_too(tmp_path):
    put = """#include <stdarg.h>
        #include <stdio.h>
        void put(char *to, const char *format, ...) {
          va_list rest; va_start(rest, format); vsnprintf(to, 9, format, rest); va_end(rest);
        }"""
    main = """void put();
        char s[100][9], t[100][9];
        int count;
        static char first(char *from) { char own[9]; put(own, "%s", from); return own[0]; }
        static int counted(int n) { char own[9]; put(own, "%d%n", n, &count); return count; }
        void f(int n) {
          for (int i = 1; i < n; i++) s[i][0] = first(s[i - 1]);  // refused
          for (int i = 1; i < n; i++) t[i][0] = counted(i);  // refused
          for (int i = 1; i < n; i++) t[i][0] = first(s[i - 1]);  // parallel
        }"""
    assert faults(project(tmp_path, put_c=put, main_c=main)) == []
