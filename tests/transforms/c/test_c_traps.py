"""C that a step could get wrong: it is refused, or gcc gets the same results."""

import pytest

from naraview.transforms import Refusal, offers, suggest
from tests.transforms.c.kernels import HEAD, assert_same_results
from tests.transforms.kernels import analysed, applied

MACROS = """\
#define COUNT do { static int s; a[i] = s++; } while (0)
#define FOUR sizeof(int)
#define NONE 0u
"""
ROWS = "for (int i = 0; i < n; i++)"
HIDING = "for (int i = 0; i < 3; i++)"

KEPT = [
    (f"{ROWS} {{ t = a[i]; t += 2; b[i] = t; t = i; a[i] = t; }}", "rename(t)"),
    ("for (int i = 0; i != m + 2; i++) a[i] += a[0];", "peel"),
    ("for (int i = 0; i < FOUR; i++) for (int j = -2; j < i; j++) c[i][j+2] = j;", "interchange"),
    ("for (int i = -4; i < n; i++) for (int j = 0; j < FOUR; j++) c[i+4][j] = j;", "skew"),
    ("for (int i = 0; i < NONE; i++) a[i] = 0;", "peel(-1)"),
    ("for (unsigned i = 0; i < 9; i++) { a[i] = k / 2; k -= 2; }", "substitute(k)"),
    ("long q = 0; for (unsigned i = 0; i < 9; i++) { a[i] = q / 2; q -= m; }", "substitute(q)"),
    ("long q = 0; for (int i = 0; i < 99999; i++) { q += i; x = q >> 9; }", "openmp"),
    ("for (int i = 0; i < 60000; i++) { k += i; x ^= k; }", "substitute(k)"),
    (f"{ROWS} {{ k += m; {{ int m = 3; b[i] = k + m; }} }}", "substitute(k)"),
    (f"int *at = n > 0 ? &m : 0; {ROWS} for (j = 0; j < *at; j++) c[i][j] = 0;", "interchange"),
    (f"x = 1; {ROWS} x = x && b[i];", "openmp"),
    (f"{ROWS} a[i] = 1; {ROWS} b[i] = a[i];", "fuse"),
    ("for (int t = 2 * m, u = 0; u < n; u++, t++) a[t] += b[u]; x = t;", "openmp"),
    ("for (long u = b[2], t = 0; u < n; ++u, ++t) a[t] += b[u]; x = t;", "openmp"),
    ("for (i = m, t = 0; i < n; ++i, ++t) a[t] += b[i];", "openmp"),
]
REFUSED = [
    (f"{ROWS} {{ t = a[i]; b[i] = t; t += 2; a[i] = t; }}", "rename(t)", "twice"),
    (f"{ROWS} {{ a[i]++; b[i] = a[i]; a[i] = 2; }}", "rename(a)", "twice"),
    (f"{ROWS} a[i] = 0; for (int j = 0; j < n; j++) {HIDING} c[j][i] = 1;", "fuse", "uses 'i'"),
    (f"{ROWS} a[i] = 0; for (int j = 0; j < n; j++) b[j] = i;", "fuse", "uses 'i'"),
    (
        "for (unsigned i = 0; i < 9; i++) a[i] = 0; for (j = 0; j < 9; j++) b[j] = (j - 5) / 2;",
        "fuse",
        "different kinds",
    ),
    ("for (unsigned i = 0; i < 9; i++) for (j = -3; j < m; j++) x += j / 2;", "skew", "kinds"),
    (
        "for (unsigned i = 0; i < 9; i++) for (unsigned j = 0; j < 9; j++) c[i][j] = 0;",
        "skew(j,-1)",
        "unsigned",
    ),
    (f"{HIDING} for (unsigned j = i; j < 9; j++) c[i][j] = 0;", "interchange", "unsigned"),
    (f"{ROWS} for (j = 0; j < m; j++) {HIDING} c[i][j] += j;", "skew", "another 'i'"),
    (f"{ROWS} for (j = 0; j < m; j++) x += look(&j);", "skew", "address"),
    (f"{ROWS} for (int n = 0; n < 9; n++) c[i][n] = 0;", "interchange", "hides a name"),
    (f"{ROWS} {{ t = a[i]; {HIDING} b[i] += t; }}", "expand(t)", "another 'i'"),
    ("for (i = m; i < n; i++) { t = i; int m = 3; b[i] = t + m; }", "expand(t)", "another 'm'"),
    ("for (i = m; i < n; i++) { int m = 3; a[i] = a[i+1] + m; }", "copy(a)", "another 'm'"),
    (f"{ROWS} {{ x = a[i]; int n = 3; b[i] = x + n; }}", "privatize(x)", "another 'n'"),
    ("for (i = m, m = 0; i < n; i++) a[i] = m;", "reverse", "own bounds"),
    ("for (int i = 0, *at = a; i < n; i++) at[i] = 0;", "reverse", "plain counters"),
    (f"{ROWS} {{ again: b[i] = b[0]; }}", "peel", "duplicated"),
    (f"{ROWS} if (a[i] > 99) x = x || b[i];", "openmp", "as 0 or 1"),
    ("for (int i = m, m = 0; i < n; i++, m++) a[i] = m;", "openmp", "another 'm'"),
    (f"{ROWS} {{ COUNT; b[i] = a[0]; }}", "peel", "duplicated"),
]


def kernel(body):
    return f"{MACROS}{HEAD}  {body}\n  return x;\n}}\n"


def test_results_stay_the_same(tmp_path):
    pairs = [(kernel(body), applied(kernel(body), step, name="k.c")[0]) for body, step in KEPT]
    assert_same_results(tmp_path, pairs)


@pytest.mark.parametrize(("body", "step", "cause"), REFUSED)
def test_a_refusal_names_its_cause(body, step, cause):
    looking = "static int look(int *at) { return *at; }\n"
    with pytest.raises(Refusal, match=cause):
        applied(looking + kernel(body), step, name="k.c")


def test_no_step_is_offered_for_what_it_cannot_name():
    text = "struct V { double *m; };\nvoid f(struct V *v, int n) {\n"
    analysis = analysed(text + f"{ROWS} v->m[i] = v->m[i+1];\n}}\n", "f.c")
    assert suggest(analysis, analysis.loops()[0]) == ()
    assert not any("->" in offer.step for offer in offers(analysis, analysis.loops()[0]))
