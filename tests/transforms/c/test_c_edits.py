"""The text that each step writes in C, and what it refuses."""

import shutil
import textwrap

import pytest

import naraview
from naraview.transforms import Refusal
from tests.transforms.kernels import applied

HEAD = "void f(double *restrict a, double b[restrict][9], int n)\n{\n"


def function(body, before=""):
    return before + HEAD + textwrap.indent(textwrap.dedent(body).strip("\n"), "    ") + "\n}\n"


def after(body, *steps, before="", loop=0):
    return applied(function(body, before), *steps, name="f.c", loop=loop)[0]


def test_an_expansion_lives_on_the_heap_for_as_long_as_the_loop():
    body = """
        double t;
        for (int i = 1; i < n; i++) {  /* rows */
            t = a[i];
            b[i][0] = t * t;
        }"""
    expected = """
        double t;
        double *t_i = malloc((n-1 > 0 ? n-1 : 0) * sizeof *t_i);
        for (int i = 1; i < n; i++) {  /* rows */
            t_i[i-1] = a[i];
            b[i][0] = t_i[i-1] * t_i[i-1];
        }
        free(t_i);"""
    top = "/* About. */\n"
    assert after(body, "expand(t)", before=top) == function(expected, top + "#include <stdlib.h>\n")


def test_rename_declares_its_variable_in_the_words_of_the_old_one():
    body = "REAL t;\nfor (int i = 0; i < n; i++) {\n    {}\n    t = b[i][1];\n    b[i][2] = t;\n}"
    old, new = (body.replace("{}", f"{name} = a[i]; b[i][0] = {name};") for name in ("t", "t_1"))
    before = "#define REAL float\n"
    assert after(old, "rename(t)", before=before) == function("REAL t_1;\n" + new, before)


def test_interchange_moves_each_first_line_as_it_was_written():
    one, other = "for (int j = 0; j != N; ++j)", "for (long i = 0; n > i; i += 2)"
    old, new = (f"{x}\n    {y}\n        b[i][j] = 0;" for x, y in ((one, other), (other, one)))
    assert after(old, "interchange", before="#define N 9\n") == function(new, "#define N 9\n")


def test_a_macro_in_a_bound_keeps_its_meaning():
    text = after(
        "for (int i = 0; i < N; i++)\n    a[i] = 0;", "reverse", before="#define N n >> 1\n"
    )
    assert "for (int i = (N)-1; i >= 0; i--)" in text


def test_a_sum_gets_brackets_under_a_cast_or_a_remainder():
    body = "for (int i = 0; i < n; i++)\n    for (int j = 0; j < 9; j++)\n"
    text = after(body + "        b[i][j] = (char)j + j % 2;", "skew")
    assert "b[i][j-i] = (char)(j-i) + (j-i) % 2;" in text


def test_a_directive_names_only_what_is_in_scope_and_carries_its_guard():
    text = """\
void f(double *to, double *from, int n) {
  int j; double *row;
  for (int i = 0; i < n; i++) {
    row = to + 4 * i;
    for (j = 0; j < 4; j++)
      for (int k = 0; k < 2; k++) { double t = from[i]; row[j] += t; }
  }
}
"""
    pragma = "  #pragma omp parallel for private(j, row) if(from + n <= to || to + 4*n <= from)\n"
    assert applied(text, "openmp", name="f.c")[0] == text.replace(
        "  for (int i", pragma + "  for (int i"
    )


def test_a_second_counter_leaves_the_first_line():
    body = "int i, k;\nfor (i = 0, k = 1; i < n; i++, k += 2)\n    a[k] = 0;"
    expected = """
        int k_start;
        int i, k;
        k = 1;
        k_start = k;
        #pragma omp parallel for private(k)
        for (i = 0; i < n; i++) {
            k = k_start+2*i;
            a[k] = 0;
            k += 2;
        }"""
    assert after(body, "openmp") == function(expected)


def test_a_walking_pointer_is_computed_from_the_index():
    text, report = applied(
        function("for (int i = 0; i < n; i++) {\n    *a++ = i;\n}"), "substitute(a)", name="f.c"
    )
    assert "double *a_start;" in text
    assert "a = a_start+i;" in text
    assert [remedy.kind for remedy in report.remedies] == ["private"]


def test_a_callees_scratch_becomes_threadprivate():
    before = "static double t;\nstatic double g(double x) { t = x; return t * t; }\n"
    text = before + "int main(void) {\n  double a[9] = {0};\n"
    text += "  for (int i = 0; i < 9; i++)\n    a[i] = g(i);\n  return a[3];\n}\n"
    new, _ = applied(text, "openmp", name="f.c")
    assert new.startswith("static double t;\n#pragma omp threadprivate(t)\n")


@pytest.mark.parametrize(
    ("body", "step", "why"),
    [
        ("#define EACH for (int i = 0; i < n; i++)\nEACH a[i] = 0;", "peel", "from a macro"),
        ("#define TWO a[i] = 0; n++\nint i;\nfor (i = 0; i < 9; i++) TWO;", "reverse", "macro"),
        ("for (int i = 0; i < n; i++) {\n#ifdef X\nn = 0;\n#endif\n}", "reverse", "between builds"),
        ("#pragma GCC ivdep\nfor (int i = 0; i < n; i++) a[i] = 0;", "peel", "belongs to the loop"),
        ("int i = 2;\nfor (; i < n; i++) a[i] = 0;", "openmp", "its own bounds"),
        ("for (int i = 0; i < n / 2.0; i++) a[i] = 0;", "openmp", "converted"),
        ("for (unsigned i = 0; i < 9; i++) a[i] = 0;", "reverse", "unsigned"),
        ("for (double *p = a; p < a + n; p++) *p = 0;", "reverse", "pointer"),
        ("for (char i = 0; i < n; i++) a[i] = 0;", "peel", "wrap around"),
        ("for (int i = 0; i < n; i++) { static int s; s = i; a[i] = s; }", "openmp", "the static"),
        ("for (int i = 0; i < n; i++) { double t = a[i]; b[i][0] = t; }", "distribute", "single"),
        (
            "double w[999999];\nfor (int i = 0; i < n; i++) { w[0] = i; a[i] = w[0]; }",
            "openmp",
            "stack",
        ),
        (
            "if (n) for (int i = 0; i < n; i++) a[i] = 0;\nfor (int i = 0; i < n; i++) ;",
            "fuse",
            "follows",
        ),
        (
            "for (int i = 0; i < 9; i++) { int n = 1; a[i] = n; }\n"
            "for (int i = 0; i < 9; i++) b[i][0] = n;",
            "fuse",
            "declares 'n'",
        ),
    ],
)
def test_refusals(body, step, why):
    with pytest.raises(Refusal, match=why):
        after(body, step)


def test_loops_over_sizes_and_pointers_take_a_directive():
    for header in ("unsigned long i = 0; i < n; i++", "double *p = a; p < a + n; p++"):
        body = f"for ({header})\n    {'*p' if '*' in header else 'a[i]'} = 0;"
        assert after(body, "openmp") == function("#pragma omp parallel for\n" + body)


def test_the_example_is_parallelized_and_verified(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(naraview.example("gauss.c"), ".")
    outcome = cli("parallelize", "gauss.c", "--verify", "-o", "out")
    assert outcome.status == 0, outcome.err
    assert "#pragma omp parallel for private(m)" in (tmp_path / "out/gauss.c").read_text()
