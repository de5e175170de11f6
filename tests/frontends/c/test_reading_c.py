import random
import re
import subprocess

import pytest

import naraview
from naraview.analysis.program import Analysis
from naraview.frontends import ir
from naraview.frontends.options import ReadOptions
from naraview.frontends.project import load_project, project_from_text
from tests.analysis.c.marked import faults

GAUSS = naraview.example("gauss.c").read_text()
POINTERS = naraview.example("pointers.c").read_text()


def read(text, **options):
    return project_from_text(text, "test.c", ReadOptions(**options))


def verdicts(project):
    analysis = Analysis(project)
    return [(loop.line, analysis.report(loop).verdict) for loop in analysis.loops()]


def messages(project):
    return [(problem.line, problem.message) for problem in project.problems]


def test_positions_lead_back_through_macros_and_comments():
    project = read(
        "#define AT(v, k) v[(k) + 1]\n"
        "#define EACH(k) for (k = 0; k < n; k++)\n"
        "void f(int *a, int *b, int n) { int i;\n"
        "  EACH(i)\n"
        "    a[i] = /* b[i] */ AT(b,\n"
        "       i) +\t b[i];\n"
        "}\n"
    )
    loop = project.routines[0].body[0]
    macro, plain = loop.body[0].value.operands
    assert (loop.span.line, loop.header.text, loop.header.exact) == (4, "EACH(i)", False)
    assert (macro.span.line, macro.span.exact) == (5, False)
    assert (plain.span.line, plain.span.text, plain.span.exact) == (6, "b[i]", True)
    assert loop.body[0].text == "a[i] = AT(b, i) + b[i]"


def test_flags_and_compile_commands_reach_the_preprocessor(tmp_path):
    (tmp_path / "inc").mkdir()
    (tmp_path / "inc/step.h").write_text("#define NEXT (i + GAP)\n")
    source = tmp_path / "a.c"
    source.write_text(
        "#include <step.h>\nvoid f(int *a) { for (int i = 0; i < 9; i++) a[i] = a[NEXT]; }"
    )
    for gap, verdict in ((1, "serial"), (9, "parallel")):
        entry = f'[{{"directory": ".", "file": "a.c", "command": "cc -Iinc -DGAP={gap} -c a.c"}}]'
        (commands := tmp_path / "compile_commands.json").write_text(entry)
        assert verdicts(load_project([], ReadOptions(compile_commands=str(commands)))) == [
            (2, verdict)
        ]


def test_the_systems_headers_give_declarations_but_no_loops_or_files(tmp_path):
    (tmp_path / "own.h").write_text(
        "static void z(int *a) { for (int i = 0; i < 9; i++) a[i] = 0; }\n"
    )
    headers = "assert complex ctype errno float limits math signal stdarg stdatomic stdbool stddef "
    headers += "stdint stdio stdlib string time unistd pthread sys/time sys/socket"
    source = tmp_path / "a.c"
    source.write_text(
        "".join(f"#include <{name}.h>\n" for name in headers.split())
        + """#include "own.h"
        void f(struct timeval *t, double complex *c, int_fast8_t *k, bool *b, int n, ...) {
          va_list rest; va_start(rest, n); n = va_arg(rest, int); va_end(rest);
          for (int i = 0; i < n; i++) t[i].tv_sec = offsetof(struct timeval, tv_usec); // parallel
          for (int i = 0; i < n; i++) c[i] = cexp(I * c[i]) + M_PI; // parallel
          for (int i = 0; i < n; i++) k[i] = isalpha(k[i]) ? toupper(k[i]) : INT8_MAX; // parallel
          for (int i = 0; i < n; i++) b[i] = isnan(1.0 / i) ? true : false; // parallel
          for (int i = 0; i < n; i++) fprintf(stderr, "%d", _SC_PAGESIZE); // serial
        }"""
    )
    project = load_project([source])
    assert project.problems == []
    assert sorted(project.files) == [str(source), str(tmp_path / "own.h")]
    assert faults(Analysis(project)) == []
    assert len(verdicts(project)) == 6


def test_a_missing_header_is_reported_and_costs_only_what_it_could_affect():
    project = read(
        '#include <stdio.h>\n#include "absent.h"\n'
        "void f(real_t *a, int n, index_t k) {\n"
        "  for (int i = 0; i < n; i++) a[i] = 2 * a[i];  // parallel\n"
        "  for (int i = 0; i < n; i++) a[i] = a[i + SHIFT];  // unknown\n"
        "  for (int i = 0; i < n; i++) CLEAR(a[i]);  // unknown CLEAR\n"
        "  for (k = 0; k < n; k++) a[k] = 0;  // unknown header\n"
        "}\n"
    )
    assert messages(project) == [(2, "cannot find the header 'absent.h'; give its folder with -I")]
    assert faults(Analysis(project)) == []


def test_an_undeclared_name_is_reported_where_no_header_is_missing():
    project = read("void f(int *a) {\n  a[N] = 0; }")
    assert messages(project) == [(2, "nothing declares N; give each macro as -D NAME=VALUE")]


EXPRESSIONS = [
    *(
        "(a) - b * c",
        "(T) - b * c",
        "(a) * (b) + 1",
        "(T)(b) * 3",
        "(GREEN) & BLUE",
        "(v[1]) - b * c",
    ),
    *(
        "sizeof(int) - 1",
        "sizeof(T) * 2",
        "sizeof(a) - b",
        "sizeof v / sizeof *v",
        "(int)sizeof(S)",
    ),
    *(
        "-7 / 2 + -7 % 3",
        "-1 < 1u",
        "-1 < 1L",
        "(T)300 + 'a' - '\\n'",
        "010 + 0x10 + 0b11",
        "~GREEN ^ 3",
        "(enum colour)0 - 1 > 0",
    ),
    *("1u - 2 >> 28", "(signed char)200", "'\\377'", "GREEN + BLUE", "!a + !!b + (a < b)"),
    *("0xffffffff + 1 == 0", "4294967295 + 1 == 0", "a > b ? -1 : 1u > 0", "(short)(a << 14)"),
    *("(T)(a - b) / c", "(a - 9u) % 10", "(_Bool)b + (0 && a) + (2 || a)", "-a++ - -b--"),
]


def test_integer_expressions_have_the_values_that_gcc_gives_them(tmp_path):
    head = "typedef unsigned char T; enum colour { RED, GREEN = 5, BLUE };\n"
    head += "typedef struct { char c; double d; short s[3]; } S;\n"
    start = "int a = 3, b = 5, c = 7, v[2];"
    prints = "".join(
        f'{{ {start} v[1] = 0; printf("%d\\n", (int)({each})); }}' for each in EXPRESSIONS
    )
    (tmp_path / "a.c").write_text(f"#include <stdio.h>\n{head}int main(void) {{ {prints} }}")
    subprocess.run(["gcc", "-w", "a.c"], cwd=tmp_path, check=True)
    printed = subprocess.run(tmp_path / "a.out", capture_output=True, text=True).stdout.split()
    bodies = (f"{start} int r = {each}; while (r) r--;" for each in EXPRESSIONS)
    project = read(head + "".join(f"void f{n}(void) {{ {b} }}\n" for n, b in enumerate(bodies)))
    assert project.problems == []
    analysis = Analysis(project)
    for text, loop, value in zip(EXPRESSIONS, analysis.loops(), printed, strict=True):
        if "v[1]" in text:  # the value of an element is not followed
            assert loop.routine.body[-3].value.operator == "-"
        else:
            assert analysis.entry_values(loop, {}).get("r") == int(value), text


def test_declarations_that_a_parser_without_typedefs_misreads():
    project = read(
        """typedef double real; typedef real row[4]; typedef void (*action)(real *);
        real (*pick(int k))[4];
        enum { ONE }; typedef struct { int x, : 0; unsigned int : 3; } box;
        int get(box *b) { return b->x; }
        static _Thread_local int own; _Static_assert(1, "");
        int old(a, n) real *a; int n; {
          real (*grid)[4] __attribute__((unused)) = (row *)a;
          for (int i = 0; i < n; i++) grid[i][3] = a[4 * i + 2];  // parallel
          for (int i = 0; i < n; i++) grid[i][0] = a[4 * i + 4];  // serial
          return ({ __typeof__(n) t = n; t; });
        }
        main() { action go = 0; real x[2];
          for (int i = 0; i < 2; i++) (*go)(x + i);  // unknown picked at run time
        }"""
    )
    assert project.problems == []
    assert faults(Analysis(project)) == []


def test_what_cannot_be_read_is_reported_and_makes_its_loops_unknown():
    project = read(
        "void f(int *a, int n) {\n"
        "  for (int i = 0; i < n; i++)  // unknown could not be read\n"
        '    __asm__ volatile("" : : : "memory");\n'
        "  for (int i = 0; i < n; i++)  // unknown\n"
        "    a[i] = 1 +* ;\n"
        "  for (int i = 0; i < n; i++)  // parallel\n"
        "    a[i] = 0;\n"
        "}\n"
        "int broken = ;\n"
        "void g(int *a) { for (int i = 0; i < 9; i++) a[i] = 0; }  // parallel\n"
    )
    assert [line for line, _ in messages(project)] == [3, 5, 9]
    assert faults(Analysis(project)) == []


def test_other_kinds_of_file_get_a_message(tmp_path):
    for name, content in (
        ("a.cpp", b"int x;"),
        ("b.c", b"\0\1"),
        ("c.c", b""),
        ("d.c", b"#error no\n"),
    ):
        (tmp_path / name).write_bytes(content)
    (tmp_path / "e.c").write_text('#include "e.c"\n')
    found = [problem.message for problem in load_project(sorted(tmp_path.iterdir())).problems]
    for message, part in zip(
        found, ("C++ is not read", "binary", "#error no", "nested"), strict=True
    ):
        assert part in message


SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "mark": lambda text: text.encode("utf-8-sig"),
    "tabs": lambda text: text.replace("    ", "\t").rstrip().encode(),
    "latin-1": lambda text: text.replace("Gaussian", "Gauß é").encode("latin-1"),
    "shift-jis": lambda text: (
        text.replace("error:", "誤差").replace("One", "表").encode("shift_jis")
    ),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_file_as_people_save_it_reads_alike_and_keeps_its_bytes(tmp_path, way, cli):
    (path := tmp_path / "my gauss.c").write_bytes(content := SAVED[way](GAUSS))
    assert verdicts(load_project([path])) == verdicts(read(GAUSS))
    assert cli("apply", f"{path}:10", "openmp", "--in-place").status == 0
    assert re.subn(
        rb"[ \t]*#pragma omp parallel for private\(m\)\r?\n", b"", path.read_bytes()
    ) == (content, 1)


@pytest.mark.parametrize(
    "body",
    [
        "x = " + "(" * 5000 + "x" + ")" * 5000 + ";",
        "x = " + "x + " * 5000 + "x;",
        "if (x) " * 500 + "x = 0;",
        "{" * 5000 + "}" * 5000,
        "while (x) " * 300 + "x = 0;",
    ],
    ids=["brackets", "operators", "tests", "blocks", "loops"],
)
def test_past_a_limit_the_message_names_it(body):
    project = read(f"void f(int x) {{ for (int i = 0; i < 9; i++) {body} }}")
    assert re.search(r"more than \d+", project.problems[0].message)
    assert verdicts(project)[0] == (1, "unknown")


def damaged(seed):
    rng = random.Random(seed)
    tokens = re.findall(r"\w+|\s+|\S", re.sub(r"#.*|/\*.*\*/", "", rng.choice([GAUSS, POINTERS])))
    words = "goto case switch struct union typedef sizeof enum * & . -> [ ] ( ) { } ? : , ; ++ = 0"
    for _ in range(rng.randint(1, 4)):
        place, other = rng.randrange(len(tokens)), rng.choice([*tokens, *words.split() * 20])
        tokens[place : place + rng.choice([0, 1, 1, 9])] = [f" {other} "] * rng.randint(0, 1)
    return "".join(tokens[: rng.choice([None, None, None, rng.randrange(len(tokens))])])


@pytest.mark.parametrize("batch", range(3))
def test_damaged_text_never_crashes_and_keeps_spans_inside_the_file(batch):
    for seed in range(20 * batch, 20 * batch + 20):
        project = read(text := damaged(seed))
        statements = [each for routine in project.routines for each in ir.walk(routine.body)]
        assert all(0 <= each.span.start <= each.span.end <= len(text) for each in statements)
        assert all(1 <= line <= text.count("\n") + 1 for line, _ in verdicts(project))


WHOLE = "void f(double *a, int n) {{\n  for (int i = 0; i < n; i++) {};\n}}\n"


@pytest.mark.parametrize(
    ("before", "body"),
    [
        ("typedef double v4 __attribute__((vector_size(32)));", "*(v4 *)&a[i] += 1"),
        (
            "typedef double v2 __attribute__((__may_alias__, __vector_size__(16)));",
            "*(v2 *)&a[i] += 1",
        ),
        ("typedef unsigned byte __attribute__((mode(QI)));", "a[(byte)i] = i"),
        ('double p[99]; extern double q[99] __attribute__((alias("p")));', "p[i] = q[i + 1]"),
        ('double p[99]; extern double q[99] __asm__("p");', "p[i] = q[i + 1]"),
        ("void end(int *);", "{ __attribute__((cleanup(end))) int k = 0; a[i] = k; }"),
        ("", 'if (n) asm("nop"); else asm("nop")'),
        ('#include "missing.h"', "a[(byte)i] = i"),
        ("", "*(__int128 *)&a[i] = i"),
        ("static int low(c) char c; { return c; }", "a[low(i)] = i"),
        ("int sprintf(char *, const char *, ...); int k;", '{ char s[9]; sprintf(s, "a%n", &k); }'),
    ],
)
def test_what_changes_a_declarations_meaning_approves_nothing(before, body):
    assert verdicts(read(f"{before}\n{WHOLE.format(body)}")) in ([(3, "serial")], [(3, "unknown")])


def test_other_attributes_and_wide_integers_are_read():
    before = 'typedef double real __attribute__((may_alias, aligned(8))); int g(int) __asm__("h");'
    project = read(f"{before}\n{WHOLE.format('a[i] = (real)((unsigned __int128)i * n % 7)')}")
    assert (messages(project), verdicts(project)) == ([], [(3, "parallel")])


@pytest.mark.parametrize(
    ("body", "verdict"),
    [
        ("fill(p, a + i * p.n)", "parallel"),
        ("fill(p, a + i * (p.n - 1))", "serial"),
        ("{ struct grid q = p; q.n = 2; fill(q, a + i); }", "serial"),
        ("grow(p, a + i * p.n)", "serial"),
    ],
)
def test_a_structure_passed_by_value_keeps_its_members(body, verdict):
    text = "struct grid { int n; } p;\n"
    for name, first in (("fill", ""), ("grow", "g.n++;")):
        text += f"static void {name}(struct grid g, double *to) {{ {first}"
        text += " for (int k = 0; k < g.n; k++) to[k] = 2 * to[k] + 1; }\n"
    local = WHOLE.format(body).replace("int n)", "int n, struct grid p)")
    assert verdicts(read(text + local))[-1] == (5, verdict)


def test_a_fortran_include_may_be_called_c(tmp_path):
    (tmp_path / "a.c").write_text("      common /blk/ x(9)\n")
    (tmp_path / "b.f").write_text("      include 'a.c'\n      x(1) = 0\n      end\n")
    project = load_project([tmp_path])
    assert project.problems == []
    assert not project.routines[0].symbols["x"].is_c


def test_an_assertion_names_the_macro_that_removes_it():
    text = "#include <assert.h>\n" + WHOLE.format("assert(a[i] > 0)")
    assert "-D NDEBUG" in naraview.loads(text, "a.c").loops[0].reasons[0].message
    assert verdicts(read(text, defines=("NDEBUG",))) == [(3, "parallel")]


def test_the_size_of_bool():
    project = read("""#include <stdbool.h>
        void f(char *a) { for (int i = 0; i < 9; i++) a[i * sizeof(bool)] = 0;  // parallel
        }""")
    assert (project.problems, faults(Analysis(project))) == ([], [])


def test_a_product_with_a_bracketed_factor_is_no_cast():
    project = read("""void f(char *a, int n) { for (int i = 0; i < 9; i++)  // parallel
        for (int j = 0; j < n; j++) a[(i*(n))+j] = 0; }""")
    assert (project.problems, faults(Analysis(project))) == ([], [])
