"""Races that no name in a clause shows."""

import pytest

import naraview

FOR = "#pragma omp parallel for"
LOOP = "for (int i = 0; i < n; i++)"
TEAM = "#pragma omp parallel\n{"
SINGLE = "#pragma omp single"
ATOMIC = f"{FOR}\n{LOOP} {{\n#pragma omp atomic"


def statuses(code):
    text = "#include <stdlib.h>\nint a[999], j, k; __thread int c;\n"
    program = naraview.loads(f"{text}void s(int n, unsigned u) {{\n{code}\n}}\n", "s.c")
    audits = [*program.regions, *filter(None, (loop.report.audit for loop in program.loops))]
    return {getattr(each, "audit", each).status for each in audits}


@pytest.mark.parametrize(
    "code",
    [
        f"{ATOMIC}\nk += j++; }}",
        f"{ATOMIC}\na[j++] += 1; }}",
        f"{ATOMIC} capture\na[i] = k += j++; }}",
        f"int *p = &k;\n{FOR} reduction(+:k)\n{LOOP} *p += i;",
        f"int *h = calloc(8, 4), *g = h;\n{FOR} reduction(+:h[:8])\n{LOOP} g[i & 7]++;",
        f"int *p = &c;\n{FOR}\n{LOOP} {{ *p = i; a[i] = c; }}",
        f"int *p = (int[]){{0}};\n{FOR}\n{LOOP} {{ *p = i; a[i] = *p; }}",
        "#pragma omp parallel\n{ int *p;\n"
        "#pragma omp single copyprivate(p)\np = malloc(8);\n*p = 1; }",
        f"int *h;\n{TEAM}\n{SINGLE}\nh = calloc(4, 4);\n#pragma omp for\n{LOOP} h[0] += 1; }}",
        f"int *h;\n{TEAM} int *q = calloc(4, 4);\n{SINGLE}\nh = q;\nh[0]++; }}",
        f"int *h;\n{TEAM} int *q = calloc(4, 4);\n{SINGLE}\nh = q;\nint *p = h; p[0]++; }}",
        f"{FOR} if(u - 2 > n)\n{LOOP} a[i + u] = a[i];",
        f"size_t m = n;\n{FOR} if(k >= m)\n{LOOP} a[i + k] = a[i];",
        "#pragma omp parallel\n{\n#pragma omp single nowait\nk = 2;\n"
        f"#pragma omp for schedule(static, k + 1)\n{LOOP} a[i] = i; }}",
    ],
)
def test_it_is_not_safe(code):
    assert statuses(code) & {"race", "unproven"}


@pytest.mark.parametrize(
    "code",
    [
        f"{ATOMIC} capture\na[i] = k++; }}",
        "int *h;\n#pragma omp parallel private(h)\n{\n#pragma omp for\n"
        f"{LOOP} {{ h = malloc(4); *h = i; a[i] = *h; free(h); }} }}",
        f"int *h;\n{TEAM}\n{SINGLE}\nh = malloc(n * 4);\n#pragma omp for\n{LOOP} h[i] = 1; }}",
        f"int *h;\n{FOR} private(h)\n{LOOP} {{ h = malloc(4); *h = i; a[i] = *h; free(h); }}",
        f"{TEAM} int *h;\n#pragma omp for\n{LOOP} {{ h = malloc(4); *h = i; a[i] = *h; }} }}",
        f"int t;\n{FOR} private(t)\n{LOOP} {{ int *p = &t; *p = i; a[i] = t; }}",
        f"{FOR}\n{LOOP} {{ int *p = (int[1]){{0}}; *p = i; a[i] = *p; }}",
    ],
)
def test_its_harmless_twin_is_safe(code):
    assert statuses(code) == {"safe"}


@pytest.mark.parametrize(
    ("declaration", "pointer"),
    [("static __thread int *w;", "w"), ("int *w[99];", "w[omp_get_thread_num()]")],
)
def test_a_block_for_each_thread_is_no_race(declaration, pointer):
    head = f"int omp_get_thread_num(void); {declaration}\n{TEAM} {pointer} = malloc(4);"
    assert "race" not in statuses(f"{head}\n#pragma omp for\n{LOOP} {pointer}[0] = i; }}")
