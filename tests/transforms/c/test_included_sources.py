"""A C program may include its `.c` files in one, and compile only that."""

from pathlib import Path

import naraview
from tests.transforms.programs import output, written

FILL = """static void NAME(void) {
  for (int i = 1; i < N; i++) {
#if LAG
    a[i] = a[i - 1] % 9 + 1;
#else
    a[i] = i % 9;
#endif
  }
}
"""
ALL = """#include <stdio.h>
#ifndef LAG
#define LAG 0
#endif
#define N 90000
#define NAME fill
static int a[N];
#include "fill.c"
"""
MAIN = '#include "all.h"\nint main(void) { fill(); printf("%d\\n", a[N - 1] + a[N / 2]); }\n'


def test_a_source_that_a_header_includes_gets_its_directive(tmp_path, monkeypatch, cli):
    monkeypatch.chdir(tmp_path)
    written(Path("src"), {"main.c": MAIN, "all.h": ALL, "fill.c": FILL})
    assert naraview.load("src").problems == []
    done = cli("parallelize", "src", "--all", "--verify", "--threads", 3, "-o", "out")
    assert "Verified" in done.err
    new = Path("out/fill.c").read_text()
    assert "omp parallel for" in new
    for flag in ("-DLAG=0", "-DLAG=1"):
        ours, theirs = (
            output(
                tmp_path / "build",
                {"main.c": MAIN, "all.h": ALL.replace(".c", ".h"), "fill.h": text},
                flag,
                "-fopenmp",
            )
            for text in (new, FILL)
        )
        assert ours == theirs


def test_a_source_that_is_included_twice_gets_none(tmp_path):
    again = '#undef LAG\n#undef NAME\n#define LAG 1\n#define NAME carry\n#include "fill.c"\n'
    written(tmp_path, {"main.c": MAIN, "all.h": ALL + again, "fill.c": FILL})
    result = naraview.parallelize(naraview.load(tmp_path), every_size=True)
    assert not result.texts
    assert "compiled more than once" in result.loops[0].detail
