"""Small C routines with one signature, and gcc to tell whether two of them agree."""

import os
import re
import subprocess

HEAD = """\
#define min(x, y) ((x) < (y) ? (x) : (y))
#define max(x, y) ((x) > (y) ? (x) : (y))
static void bump(int *v, int by) { *v += by; }
static void put(int *v, int from) { *v = 3 * from + 1; }
int kernel(int *restrict a, int *restrict b, int c[restrict][81], int n, int m, int inc)
{
  int i = -3, j = -4, k = 1, p = 8, t = 5, u = 6, x = 3, w[4] = {2, 2, 2, 2};
"""
DRIVER = """\
#include <stdio.h>
static void try(int (*kernel)(int *, int *, int[][81], int, int, int), int name) {
  static int a[151], b[151], c[81][81];
  int sizes[][3] = {{0,3,1}, {3,0,2}, {-2,-2,1}, {1,1,1}, {2,5,3}, {7,4,1}, {8,7,2}, {9,9,2}};
  for (int trial = 0; trial < 8; trial++) {
    for (int i = 0; i < 151; i++) a[i] = i * i % 17 - 5, b[i] = 7 * i % 11;
    for (int i = 0; i < 81 * 81; i++) c[i / 81][i % 81] = i * 5 % 23 - 9;
    unsigned sum = kernel(a + 60, b + 60, c, sizes[trial][0], sizes[trial][1], sizes[trial][2]);
    for (int i = 0; i < 151; i++) sum = (sum * 31 + a[i]) * 31 + b[i];
    for (int i = 0; i < 81 * 81; i++) sum = sum * 31 + c[i / 81][i % 81];
    printf("%d %u\\n", name, sum);
  }
}
"""


def results(folder, kernels, *flags):
    folder.mkdir(exist_ok=True)
    own = [re.sub(r"\b(kernel|bump|put)\b", rf"\g<1>{n}", text) for n, text in enumerate(kernels)]
    calls = "".join(f"try(kernel{number}, {number});" for number in range(len(kernels)))
    (folder / "all.c").write_text("".join(own) + DRIVER + f"int main(void) {{ {calls} }}")
    strict = ["-std=c99", "-pedantic-errors", "-fwrapv", "-fsanitize=address,bounds"]
    command = ["gcc", *strict, *flags, "all.c"]
    built = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert built.returncode == 0, built.stderr
    settings = {
        "OMP_NUM_THREADS": "3",
        "OMP_WAIT_POLICY": "passive",
        "ASAN_OPTIONS": "detect_leaks=0",
    }
    ran = subprocess.run(
        folder / "a.out", env=os.environ | settings, capture_output=True, text=True
    )
    assert (ran.returncode, ran.stderr) == (0, "")
    lines = ran.stdout.splitlines()
    return [lines[8 * number : 8 * number + 8] for number in range(len(kernels))]


def assert_same_results(folder, pairs):
    before = results(folder / "old", [old for old, _ in pairs])
    after = results(folder / "new", [new for _, new in pairs], "-fopenmp")
    for (old, new), expected, found in zip(pairs, before, after, strict=True):
        assert found == expected, f"{old}\nbecame\n{new}"
