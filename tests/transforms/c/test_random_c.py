"""The random kernels of the Fortran tests, written in C. gcc must get the same results."""

import os
import random
import re
import subprocess
from collections import Counter

from naraview.transforms import TRANSFORMATIONS, plan_directives
from tests.transforms.kernels import analysed
from tests.transforms.random_kernels import OUTER, Writer
from tests.transforms.test_random_programs import random_chain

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


def header(found, rng, declares):
    index, (start, stop, *step) = found[1], re.split(r", (?!2\*i)", found[2])
    step = step[0] if step else "1"
    change = {"1": f"{index}++", "-1": f"--{index}"}.get(step, f"{index} += {step}")
    test = f"{index} >= {stop}" if step[0] == "-" else f"{index} <= {stop}"
    test = rng.choice([test, test.replace("<=", "<"), test.replace(">=", ">")])
    return f"for ({'int ' * declares}{index} = {start}; {test}; {change}) {{"


def random_c(seed):
    writer, rng = Writer(seed), random.Random(seed)
    writer.labelled, declares, bounds = False, rng.random() < 0.4, rng.choice(OUTER)
    lines = writer.loop("i", bounds, perfect=rng.random() < 0.4)
    text = "\n".join(lines + (writer.loop("i", bounds) if rng.random() < 0.3 else []))
    for pattern, new in [
        (r"(?m)^( *)(?! |do |end |if .* then)(.*)", r"\1\2;"),
        (r"do (\w) = (.*)", lambda found: header(found, rng, declares)),
        (r"end (do|if)", "}"),
        (" then", " {"),
        ("cycle", "continue"),
        (r"\bc\(([^(),]*), ([^(),]*)\)", r"c[\2+30][\1+30]"),
        (r"\b([abw])\(([^()]*)\)", r"\1[\2]"),
        (r"call (\w+)\(", r"\1(&"),
        (r"\bk = k \+ 1\b", "k++"),
    ]:
        text = re.sub(pattern, new, text)
    for _ in range(2 * rng.randint(0, 1)):  # a body of one statement needs no braces
        text = re.sub(r" \{\n( *(?:for [^\n{]*\n *)*[^\n{}]*;)\n *\}", r"\n\1", text)
    text = " ".join(text.split()) if rng.random() < 0.15 else text
    live = [name for name in ("i", "j", "k", "p", "t", "w[1]") if rng.random() < 0.2]
    result = " + ".join(["x", *(f"{7**n}*{name}" for n, name in enumerate(live, 1))])
    return HEAD + re.sub("(?m)^", "  ", f"{text}\nreturn {result};") + "\n}\n"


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


def check_chains(folder, seeds):
    used = Counter()
    assert_same_results(folder, [random_chain(random_c(n), "kernel.c", n, used)[:2] for n in seeds])
    return used


def check_parallelized(folder, seeds):
    pairs = []
    for text in map(random_c, seeds):
        plan = plan_directives(analysed(text, "kernel.c"), every_size=True)
        if plan.chosen:
            pairs.append((text, new := plan.texts["kernel.c"]))
            assert plan_directives(analysed(new, "kernel.c"), every_size=True).texts == {}, new
    assert_same_results(folder, pairs)
    return len(pairs)


def test_chains_of_steps_keep_results(tmp_path):
    reassigning = [seed for seed in range(30, 150) if re.search(r"\n {4}t = t \+", random_c(seed))]
    assert check_chains(tmp_path, [*range(25), *reassigning[:6]]).keys() == TRANSFORMATIONS.keys()


def test_parallelized_programs_keep_results_and_need_no_second_run(tmp_path):
    assert check_parallelized(tmp_path, range(1000, 1025)) > 7
