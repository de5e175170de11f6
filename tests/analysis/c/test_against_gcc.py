"""Random uses of what only C has. gcc runs each approved loop backwards, and nothing may change."""

import random
import subprocess
from collections import Counter

from tests.analysis.c.marked import analysed

HEAD = """\
#include <string.h>
struct box { int n, *p, v[40]; };
union both { int whole[20]; short halves[40]; };
struct pair { int x, y; };
extern int pool[400];
static void put(int *to, int v) { *to = v; }
static void spread(int *to, int n) { for (int k = 0; k < n; k++) to[k] += k + 1; }
static int *pick(int *x, int *y, int c) { return c ? x : y; }
static int peek(const struct box *b, int k) { return b->p[k]; }
"""
MAIN = """\
#include <stdio.h>
int pool[400];
static void run(void (*kernel)(int *, int *, int, unsigned), int number) {
  static const int places[][2] = {{100, 250}, {100, 100}, {100, 101}, {101, 100}, {100, 104}};
  for (int trial = 0; trial < 15; trial++) {
    unsigned sum = 0;
    for (int k = 0; k < 400; k++) pool[k] = k * k % 7;
    kernel(pool + places[trial % 5][0], pool + places[trial % 5][1], 2 + trial / 5 * 2, trial % 4);
    for (int k = 0; k < 400; k++) sum = sum * 31 + pool[k];
    printf("%d %u\\n", number, sum);
  }
}
"""
LOCALS = """\
int own[60], other[60], grid[8][8], t = 1, k = 2, *p = a, *q = own + 9, *rows[8];
struct box s = {3, own + 9}, *h = &s; union both u; struct pair pairs[30];
memset(&u, 1, sizeof u); memset(pairs, 2, sizeof pairs); memset(grid, 3, sizeof grid);
for (int z = 0; z < 60; z++) { own[z] = z % 5; other[z] = z % 3; rows[z % 8] = other + 9 + z % 8; }
"""
RESULTS = """\
for (int z = 0; z < 60; z++) pool[z] = own[z] + 3 * other[z] + 5 * grid[z / 8][z % 8];
for (int z = 0; z < 20; z++) pool[60 + z] = u.whole[z] + 3 * s.v[z] + 5 * pairs[z].x + pairs[z].y;
"""
SETUPS = [
    *("p = b;", "p = a + 1;", "p++;", "p = own + 10;", "q = p;", "q = q - 1;", "q = &s.v[9];"),
    *("p = m ? a : other + 9;", "p = pick(b, q, m);", "s.p = b;", "h->p = p;", "q = h->p; h->p++;"),
    *(
        "{ int *swap = p; p = q; q = swap; }",
        "{ int **to = &p; *to = other + 9; }",
        "a++;",
        "a = b;",
    ),
    *("p = &grid[1][1];", "q = grid[2];", "q = (int *)pairs + 9;", "p = rows[m];", "k = m;"),
    *("{ struct box c = s; q = c.p; }", "p = (int *)((char *)q + 4);", "{ void *v = b; q = v; }"),
    *("memcpy(&q, &p, sizeof p);", "p = (int *)((unsigned long)q + 4);", "q = pool + 100;"),
]
BASES = ["a", "b", "p", "q", "p", "q", "(own + 9)", "(other + 9)", "s.p", "h->p", "(h->v + 9)"]
INDICES = [
    *("i", "i", "i", "i", "i + 1", "i - 1", "2 * i", "-i", "n - i", "i + m", "k + i", "i / 2"),
    *("(unsigned char)(i * 128) / 32", "(i << 31u >> 30) & 7", "(i - m) % 8u", "i & 3", "i ^ 1"),
    *("(int)(i - m + 3u)", "i > 2 ? i : 0", "(short)(i << 15) / 16384", "(size_t)i * m % 9"),
]


def kernel(seed, rng):
    pick = rng.choice

    def place():
        base, index = pick(BASES), pick(INDICES).replace("i + m", "i + (int)m")
        return pick(
            [
                *[f"{base}[{index}]"] * 6,
                f"*({base} + ({index}))",
                pick(["pairs[i].x", "pairs[i + 1].y", "pairs[i].y", "pairs[i + 1].x"]),
                pick(["u.whole[i]", "u.halves[i]", "u.halves[i + 2]"]),
                pick(["grid[i][1]", "grid[2][i]", "grid[1][i]", "rows[i][1]", "rows[1][i]"]),
                pick(["rows[2][i]", f"((short *){base})[i]", "pool[101 + i]"]),
            ]
        )

    def statement():
        to, value, base = place(), place(), pick(BASES)
        return pick(
            [
                *[f"{to} = {value} * 3 + i;"] * 4,
                f"{to} = i;",
                f"{{ int v = {value}; {to} += v + i; }}",
                f"t = {value}; {to} = t - i;",
                f"{value} > 2 && (t = i); {to} = t;",
                f"{to} = i - m < 2 ? {value} : i;",
                f"put({base} + i, {value} + 1);",
                f"spread({base} + {pick('12')} * i, {pick('123')});",
                f"{to} = peek(h, i) + 1;",
                f"{{ int *r = {base} + i; r[{pick('01')}] = *r + i; }}",
                f"memset({base} + 2 * i, i, {pick('489')});",
                f"{{ int v[2]; memcpy(v, {base} + i, sizeof v); {to} = v[{pick('01')}] + i; }}",
            ]
        )

    lines = [f"void k{seed}(int *a, int *b, int n, unsigned m) {{", *LOCALS.splitlines()]
    for _ in range(2):
        lines += [pick(SETUPS) for _ in range(rng.randint(0, 2))]
        body = " ".join(statement() for _ in range(pick([1, 1, 1, 2])))
        lines += ["t = 1;", FORWARDS + f"{{ {body} }}"]
    return [*lines, *RESULTS.splitlines(), "}"]


FORWARDS = "for (int i = 0; i < n; i++) "


def output(folder, name, lines, seeds):
    calls = "".join(f"void k{s}(int *, int *, int, unsigned); run(k{s}, {s});" for s in seeds)
    (folder / f"{name}.c").write_text("\n".join([*lines, MAIN, f"int main(void) {{ {calls} }}"]))
    subprocess.run(["gcc", "-w", "-fwrapv", f"{name}.c", "-o", name], cwd=folder, check=True)
    return subprocess.run(folder / name, capture_output=True, text=True, check=True).stdout


def check(folder, seeds):
    kernels = {seed: kernel(seed, random.Random(seed)) for seed in seeds}
    lines = [*HEAD.splitlines(), *(line for own in kernels.values() for line in own)]
    analysis, changed, seen = analysed("\n".join(lines)), list(lines), Counter()
    assert analysis.problems == []
    for loop in (each for each in analysis.loops() if each.index == "i"):
        report, line = analysis.report(loop), lines[loop.line - 1]
        seen[report.verdict] += 1
        # Of the other remedies, none keeps the result when the order changes.
        is_free = all(each.kind in ("guard", "private", "reduction") for each in report.remedies)
        if report.verdict.approved and is_free:
            tests = [f"({each.condition})" for each in report.remedies if each.condition]
            backwards = line.replace(FORWARDS, "for (int i = n - 1; i >= 0; i--) ")
            changed[loop.line - 1] = f"if ({' && '.join(tests) or 1}) {backwards} else {line}"
    results = [
        output(folder, *each, seeds).splitlines() for each in (("old", lines), ("new", changed))
    ]
    for expected, found in zip(*results, strict=True):
        own = kernels[int(expected.split()[0])]
        start = lines.index(own[0])
        assert found == expected, "\n".join(changed[start : start + len(own)])
    return seen


def test_approved_loops_give_the_same_results_backwards(tmp_path):
    seen = check(tmp_path, range(80))
    assert min(seen[verdict] for verdict in ("parallel", "fixable", "serial", "unknown")) > 5
