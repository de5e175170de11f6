"""Valid programs on which a plain directive or step goes wrong with some compiler."""

import pytest

from tests.transforms.programs import GNU, LLVM, assert_same, rewritten

FORTRAN = """{top}
subroutine s(a, n, k)
integer a(900), n, k(900)
{head}
do i = 1, n
{body}
end do
{after}
end
integer a(900), k(900)
a = 0
k = [(1 + mod(i, 4), i = 1, 900)]
call s(a, 0, k)
call s(a, 900, k)
print *, sum(a)
end
"""
C = """#include <math.h>
#include <stdio.h>
#include <stdlib.h>
int a[900];
{top}
static void s(int n) {{
{head}
for (int i = 0; i < n; i++) {{
{body}
}}
{after}
}}
int main(void) {{ s(0); s(900); printf("%d %d\\n", a[1], a[899]); }}
{end}
"""


def fortran(head, body, after="", top=""):
    return {"p.f90": FORTRAN.format(top=top, head=head, body=body, after=after)}


def c(head, body, after="", top="", end=""):
    return {"p.c": C.format(top=top, head=head, body=body, after=after, end=end)}


def record(field):
    return f"type t\n{field}\ninteger j\nend type\ntype(t) x\n"


def scatter(update):
    head = "integer w(4)\nw = 1\ncall u(w)\nprint *, w\ncontains\nsubroutine u(v)\ninteger v(*)"
    return fortran(head, update.replace("V", "v(k(i))"), "end subroutine")


DIRECTED = {
    "string read": fortran("character(:), allocatable :: c\nc = 'hello'", "a(i) = index(c, 'l')"),
    "allocated component": fortran(
        record("integer, allocatable :: c(:)") + "allocate (x%c(4))", "x%c(:) = i\na(i) = sum(x%c)"
    ),
    "unallocated": fortran(
        "integer, allocatable :: w(:)\nif (n > 0) allocate (w(3))",
        "w(:) = i\na(i) = sum(w)",
        "if (n > 0) print *, w",
    ),
    "entry": fortran("", "a(i) = i", "return\nentry e(a)\na(1) = 2"),
    "block of steady size": fortran("", "block\ninteger w(n)\nw = i\na(i) = w(n)\nend block"),
    "kind of a component": fortran(
        "type t\ninteger(8) v(5:6)\nend type\ntype(t) x\nx%v = 0",
        "x%v(5) = x%v(5) + i",
        "print *, x",
    ),
    "infinite minimum": fortran(
        "real least\nleast = big()",
        "if (k(i) > 9) least = min(least, real(i))",
        "print *, least\ncontains\nreal function big()\nuse ieee_arithmetic\n"
        "big = ieee_value(big, ieee_positive_inf)\nend function",
    ),
    "index of an idle loop": fortran(
        "logical, parameter :: on = .false.\nl = 7", "if (on) print *, (l, l = 1, 3)\na(i) = l"
    ),
    "implied DO in a neighbour": fortran(
        "character(9) c(900)\nl = 7",
        "a(i) = l\nend do\ndo i = 1, n\nwrite (c(i), '(3i2)') (l, l = 1, 3)",
    ),
    "continued atomic": scatter("V = & ! a comment\n V + i"),
    "atomic": scatter("V = max(V, i)"),
    "C infinities": c(
        "double lo = INFINITY, hi = -HUGE_VAL, nan = NAN, kept = NAN;",
        "double v = i;\nif (a[i]) if (v < lo) lo = v;\nif (a[i]) hi = fmax(hi, v);\n"
        "nan = fmin(nan, v);\nif (v > kept) kept = v;",
        'printf("%g %g %g %g\\n", lo, hi, nan, kept);',
    ),
    "C infinite member": c(
        "struct { double lo; } r = {INFINITY};",
        "if (a[i]) r.lo = fmin(r.lo, i * 1.);",
        'printf("%g", r.lo);',
    ),
    "C flags": c("_Bool seen[4] = {0};", "seen[i * i & 3] = 1;", 'printf("%d", seen[1]);'),
    "C type from a late macro": c("#define INDEX int\nINDEX k = 0;", "a[k++] = i;"),
    "C pragma first": c("#pragma STDC FP_CONTRACT OFF\nint k = 0;", "a[k++] = i;"),
    "C label first": c("__label__ out;\nint k = 0;", "a[k++] = i;", "out:;"),
    "C expectation": c("int k = 1;", "a[i] = __builtin_expect(i, k++);", 'printf("%d", k);'),
}
REFUSED = {
    "string component": (
        fortran(record("character(:), allocatable :: c") + "x%c = 'ab'", "x%j = i\na(i) = x%j"),
        "cannot copy 'x' with its 'c'",
    ),
    "recursive type": (
        fortran(record("type(t), allocatable :: next"), "x%j = i\na(i) = x%j"),
        "cannot copy 'x' with its 'next'",
    ),
    "block": (fortran("", "block\ninteger w(i)\nw = 1\na(i) = sum(w)\nend block"), "bounds of 'w'"),
    "alternate return": (
        fortran(
            "",
            "call p(i, *9)\na(i) = 1\n9 continue",
            top="subroutine p(i, *)\nif (i > 3) return 1\nend",
        ),
        "the alternate return",
    ),
    "shorter common": (
        fortran(
            "common /w/ x",
            "a(i) = f(i)",
            top="function f(i)\ncommon /w/ x, y\nx = i\nf = x + y\nend",
        ),
        "is longer in f",
    ),
    "saved in a block": (
        fortran(
            "",
            "a(i) = f(i)",
            top="function f(i)\nblock\nreal, save :: x\nx = i\nf = x\nend block\nend",
        ),
        "belongs to a BLOCK",
    ),
    **{
        f"copied {actual}": (
            fortran(
                f"type t\ninteger p, q\nend type\n{declared}",
                f"call g({actual}, i)",
                f"print *, z%p\ncontains\nsubroutine g(x, j)\n"
                f"{dummy}\nx(j){part} = j\nend subroutine",
            ),
            "which parts",
        )
        for declared, actual, dummy, part in [
            ("type(t) z(900)", "z%p", "integer x(:)", ""),
            (
                "type(t), target :: z(900)\ninteger, pointer :: y(:)\ny => z%p",
                "y",
                "integer x(:)",
                "",
            ),
            ("class(t), allocatable :: z(:)\nallocate (z(900))", "z", "type(t) x(900)", "%p"),
        ]
    },
    "assigned label": (fortran("", "assign 9 to l\ngoto l\n9 a(i) = 1"), "the label"),
    "allocatable index": (fortran("integer, allocatable :: i\nallocate (i)", "a(i) = 1"), "index"),
    "search in a constant": (
        fortran(
            "call u(7, 9)\ncontains\nsubroutine u(j, most)",
            "if (k(i) > most) then\nmost = k(i)\nj = i\nend if",
            "end subroutine",
        ),
        "passes a constant",
    ),
    "shorter allocatable": (
        fortran(
            "integer, allocatable :: w(:)\nallocate (w(4))\ncall u(w)\ncontains\n"
            "subroutine u(v)\ninteger v(1000)",
            "v(k(i)) = v(k(i)) + i",
            "end subroutine",
        ),
        "may pass less",
    ),
    **{
        update: (scatter(update), "`atomic` cannot hold")
        for update in (
            "V = (V + i)",
            "V = +V + i",
            "V = xor(V, i)",
            "V = max0(V, i)",
            "V = min(i, V, n)",
        )
    },
    "C pointer maximum": (
        c("int *m = a;", "if (a + i % 13 > m) m = a + i % 13;", "*m = 1;"),
        "serial",
    ),
    "C size given later": (
        c("", "w[i & 3] += i;", top="extern int w[];", end="int w[4];"),
        "its size",
    ),
    "C flexible member": (
        c("", "r.t = i; a[i] = r.t * r.d[1];", top="struct { int t, d[]; } r = {0, {1, 2}};"),
        "its size",
    ),
    "C const member": (
        c("struct { const int c; int t; } r = {3};", "r.t = i; a[i] = r.t * r.c;"),
        "const member",
    ),
    "C address in a thread": (
        c("int *p[900];", "p[i] = &b[i];", "*p[0] = 1;", top="static __thread int b[900];"),
        "address of 'b'",
    ),
    "C address as a number": (
        c("int w[2]; size_t p = (size_t)w;", "w[0] = i; a[i] = w[0] + (p == (size_t)w);"),
        "address of 'w'",
    ),
    "C hidden type": (
        c("int place = n;", "a[g++] = place;", top="typedef long place; place g;"),
        "cannot be named",
    ),
    "C bound of an idle branch": (
        c(
            "long z = 1L << n % 41;\nint *w = malloc(64);",
            "w[0] = i;\nif (n > 999) for (long q = 0; q < z; q++) w[q] = q ? w[q - 1] : 0;\n"
            "a[i] = w[0];",
        ),
        "length of 'w'",
    ),
    "C packed structure": (
        c("", "r.v[0] = i; a[i] = r.v[0];", top="#pragma pack(1)\nstruct { int v[6000000]; } r;"),
        "stack",
    ),
    "C compound literal": (c("", "int *w = (int[2000000]){0}; w[i] = i; a[i] = w[3];"), "stack"),
    "C cast in an update": (
        c("int *h = calloc(3, 4);", "h[i % 3] = (int)(h[i % 3] + i);", "*a = *h;"),
        "`atomic` cannot hold",
    ),
    "C address kept": (
        c(
            "int w[2], *p[900];",
            "p[i] = g(w, i); a[i] = w[0];",
            "w[0] = 3; if (n) *a = *p[9];",
            "int *g(int *w, int i) { *w = i; return w; }",
        ),
        "serial",
    ),
    "C real part": (
        c("static double _Complex z[999];", "__real__ z[i] = 1; z[i + 1] += 2;"),
        "not understood",
    ),
    "C rounded comparison": (c("", "a[i] = a[i + (16777217 == 16777216.f)] + 1;"), "unknown"),
}


@pytest.mark.parametrize("compilers", [GNU, LLVM], ids=["gnu", "llvm"])
@pytest.mark.parametrize("name", DIRECTED)
def test_the_directive_is_right(tmp_path, name, compilers):
    old = DIRECTED[name]
    assert_same(tmp_path, old, rewritten(tmp_path, old), "-O1", compilers=compilers)


@pytest.mark.parametrize("name", REFUSED)
def test_the_directive_is_refused(tmp_path, name):
    old, why = REFUSED[name]
    assert why in rewritten(tmp_path, old)


@pytest.mark.parametrize(
    ("old", "step"),
    [
        (
            fortran(
                "class(*), allocatable :: x\nallocate (x, source=1)",
                "y: select type (x)\ntype is (integer) y\n"
                "a(i) = 1\nclass default y\na(i) = 2\nend select y",
            ),
            "peel(1)",
        ),
        (fortran("", "a(i) = 2*i\nj = i + 1\nk(i) = j"), "privatize(j)"),
        (
            c("enum { K = 4 }; int w[K];\n{ enum { K = 1 };", "w[3] = i; a[i] = w[3];", "}"),
            "expand(w)",
        ),
    ],
)
def test_the_step_is_right(tmp_path, old, step):
    new = rewritten(tmp_path, old, step)
    assert_same(tmp_path, old, new, compilers=LLVM)
    assert_same(tmp_path, old, new, "-fsanitize=address")


NEXT = "for (int i = 0; i < n; i++) b[i] = K;"


@pytest.mark.parametrize(
    ("old", "step", "why"),
    [
        (
            fortran(
                "integer w(0:3)\ninteger, allocatable :: v(:)",
                "w = i\nv = w\na(i) = lbound(v, 1)\ndeallocate (v)",
            ),
            "expand(w)",
            "bounds",
        ),
        (
            fortran(
                "integer, target :: w(2)",
                "w = i\na(i) = l(w)",
                "contains\nfunction l(p)\n"
                "integer, pointer, intent(in) :: p(:)\nl = p(1)\nend function",
            ),
            "privatize(w)",
            "storage",
        ),
        (fortran("", "data z /3./\nj = i\na(i) = j + z"), "privatize(j)", "DATA"),
        (
            c("int w[n + 1];\nif (n > 999) goto out;", "w[0] = i; a[i] = w[0];", "out:;"),
            "expand(w)",
            "jump",
        ),
        (
            c("", "r.v[0] = i; a[i] = r.v[0];", top="struct B { int v[6000000]; } r;"),
            "privatize(r)",
            "stack",
        ),
        (c("", "enum { K = 2 }; a[i] = K;", NEXT, "int b[900], K;"), "fuse", "declaration"),
        (c("int K = 1;", "extern int K; a[i] = K;", NEXT, "int b[900], K;"), "fuse", "declaration"),
        (
            c("int b[900];", "struct S { char c; };\na[i] = 1;\nb[i] = sizeof(struct S);"),
            "distribute",
            "declaration",
        ),
        (c("int b[900];", "int abs(int);\na[i] = 1;\nb[i] = abs(i);"), "distribute", "declaration"),
    ],
)
def test_the_step_is_refused(tmp_path, old, step, why):
    assert why in rewritten(tmp_path, old, step)


def test_an_interchange_does_not_run_an_unsigned_range_that_has_wrapped(tmp_path):
    text = """int g[9][9];
void f(unsigned long n) {
  for (unsigned long i = 0; i < n; i++)
    for (unsigned long j = 0; j < n - 1; j++) g[j][i] += i;
}
int main(void) { f(0); f(5); return g[0][0]; }
"""
    assert_same(tmp_path, {"p.c": text}, rewritten(tmp_path, {"p.c": text}, "interchange(j)"))


def test_an_automatic_array_is_not_saved(tmp_path):
    old = fortran("integer, automatic :: w(30000)\nw = n", "a(i) = w(i)")
    assert_same(tmp_path, old, rewritten(tmp_path, old, flags="-fdec-static"), "-fdec-static")


def test_two_modules_allocate_their_namesakes(tmp_path):
    module = "module m@\ninteger, allocatable, private :: w(:)\ncontains\nsubroutine make@\n"
    module += "if (.not. allocated(w)) allocate (w(@))\nend subroutine\n"
    module += "integer function f@(i)\nw(:) = i\nf@ = sum(w)\nend function\nend module\n"
    old = fortran("call make1\ncall make2", "a(i) = f1(i) + f2(i)")["p.f90"]
    old = old.replace("k)\ninteger", "k)\nuse m1\nuse m2\ninteger", 1)
    old = {"p.f90": module.replace("@", "1") + module.replace("@", "2") + old}
    assert_same(tmp_path, old, rewritten(tmp_path, old))


def test_no_local_is_saved_on_a_cycle_of_calls(tmp_path):
    top = "subroutine g(m)\ninteger w(30000)\nw = m\nif (m > 1) call h(m - 1)\nprint *, w(m)\nend\n"
    old = fortran("call g(3)", "a(i) = i", top=top + "subroutine h(m)\ncall g(m)\nend")
    assert_same(tmp_path, old, rewritten(tmp_path, old), "-frecursive")


def test_repacked_sections_are_copied(tmp_path):
    callee = "print *, z\ncontains\nsubroutine g(x, j)\ninteger x(:)\nx(j) = j\nend subroutine"
    old = fortran("integer z(2, 900)", "call g(z(1, :), i)", callee)
    assert isinstance(rewritten(tmp_path, old), dict)
    assert "which parts" in rewritten(tmp_path, old, flags="-frepack-arrays")


def test_a_do_concurrent_keeps_its_index_from_a_modules(tmp_path):
    text = "module m\ninteger :: i = 5\ncontains\npure integer function f(j)\nintent(in) j\n"
    text += "f = i + j\nend function\nend module\nuse m\ninteger a(9)\n"
    old = {"p.f90": text + "do concurrent (i = 1:9)\na(i) = f(i)\nend do\nprint *, a\nend\n"}
    assert_same(tmp_path, old, rewritten(tmp_path, old, "reverse"))


def test_automatic_arrays_count_against_the_stack_where_flags_put_them_there(tmp_path):
    top = "function l(i, m)\ninteger w(m)\nw = i\nl = w(m)\nend"
    old = fortran("", "a(i) = l(i, 1000000)", top=top)
    assert isinstance(rewritten(tmp_path, old, flags="-O2"), dict)
    assert "KiB of stack" in rewritten(tmp_path, old, flags="-Ofast")


def test_a_do_concurrent_hides_no_variable_of_the_loop(tmp_path):
    old = fortran("l = 7", "do concurrent (l = 1:1)\na(i) = l\nend do\na(i) = a(i) + l")
    assert_same(tmp_path, old, rewritten(tmp_path, old))


def test_two_loops_on_one_line_share_the_break_between_them(tmp_path):
    text = """int printf(const char *, ...);
void s(int *a, int n, int m) {
int w[13] = {1, 1, 1};
for (int i = 1; i <= n; i++) { for (int j = 0; j < i; j++) a[i + 1] += j; \
for (int k = 1; k <= m; k++) w[k] = a[i]; w[2] += 1; a[i] = w[2]; }
}
int main(void) { int a[99] = {0}; s(a, 90, 9); printf("%d", a[90]); }
"""
    assert_same(tmp_path, {"p.c": text}, rewritten(tmp_path, {"p.c": text}))
