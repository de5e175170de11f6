"""Goes past each stated limit, with memory and time capped, and shows how the command answers.

python -m benchmarks.limits [WORD]    only the cases whose name holds the word
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import naraview
from benchmarks.processes import NARAVIEW, measure

MEGABYTES, SECONDS = 6144, 120
CAPPED = ("sh", "-c", f'ulimit -v {MEGABYTES * 1024}; ulimit -t {SECONDS}; exec "$@"', "sh")
MIB = 2**20


def routine(body: str) -> str:
    return f"subroutine s(a, n)\nreal a(n)\n{body}\nend\n"


def function(body: str) -> str:
    return f"void s(int n, double *a) {{\n{body}\n}}\n"


DOUBLING = "#define M0 x\n" + "".join(f"#define M{n + 1} M{n} M{n}\n" for n in range(40))
MODULES = "module m0\nend\n" + "".join(f"module m{n + 1}\nuse m{n}\nend\n" for n in range(2000))
ENDLESS = "main :- main.\ngrow(L) :- grow([x, x, x, x | L]).\n"
TREE = "t(0, T) :- T = leaf.\nt(#N, T) :- sub(N, 1, M), t(M, S), T = f(S, S).\n"
# The files that a case needs (a number is a size in bytes), and its command line.
CASES: dict[str, tuple[dict[str, str | int], str]] = {
    "A Fortran file of 10 GiB": ({"a.f": 10240 * MIB}, "loops a.f"),
    "A C file of 10 GiB": ({"a.c": 10240 * MIB}, "loops a.c"),
    "5,000 nested IFs": (
        {"a.f90": routine("if (n > 0) then\n" * 5000 + "end if\n" * 5000)},
        "loops a.f90",
    ),
    "5,000 nested C loops": ({"a.c": function("while (n)\n" * 5000 + ";")}, "loops a.c"),
    "100,000 parentheses": (
        {"a.f90": routine(f"n = {'(' * 100_000}1{')' * 100_000}")},
        "loops a.f90",
    ),
    "100,000 parentheses in C": (
        {"a.c": function(f"n = {'(' * 100_000}1{')' * 100_000};")},
        "loops a.c",
    ),
    "100,000 operators": ({"a.f90": routine("n = n" + " + n" * 100_000)}, "loops a.f90"),
    "100,000 operators in C": ({"a.c": function("n = n" + " + n" * 100_000 + ";")}, "loops a.c"),
    "A file that includes itself twice": (
        {"a.f90": routine("include 'a.h'"), "a.h": "include 'a.h'\n" * 2},
        "loops a.f90",
    ),
    "A C file that includes itself twice": ({"a.c": '#include "a.c"\n' * 2}, "loops a.c"),
    "A macro of 2^40 words": ({"a.c": DOUBLING + "M40\n"}, "loops a.c"),
    "A chain of 2,000 modules": (
        {"a.f90": "subroutine s\nuse m2000\nend\n" + MODULES},
        "loops a.f90",
    ),
    "A `naraview.toml` of 10 GiB": ({"naraview.toml": 10240 * MIB}, "loops elim.f"),
    "A trace of 10^18 accesses": ({}, "render elim.f:5 --set n=1000000000 -o a.png"),
    "A traced WHILE of 10^9 trips": (
        {"a.f90": routine("k = 1\ndo i = 1, 2\ndo while (k < n)\nk = k + 1\nenddo\nenddo")},
        "render a.f90:4 --set n=1000000000,k=1 --window all -o a.json",
    ),
    "A million things in an SVG": ({}, "render elim.f:5 --set n=700 -o a.svg"),
    "A picture of 10^10 pixels": ({}, "render elim.f:5 --size 100000x100000 -o a.png"),
    "A tour file of 10 GiB": ({"a.toml": 10240 * MIB}, "tour a.toml -o a.mp4"),
    "A scene file of 10 GiB": (
        {"a.json": 10240 * MIB, "a.toml": '[scene]\nfile = "a.json"\n[[step]]\n'},
        "tour a.toml -o a.mp4",
    ),
    "A recording of 10 GiB": ({"a.pie64": 10240 * MIB}, "replay a.pie64 -o a.png"),
    "A Fleng file of 10 GiB": ({"a.fleng": 10240 * MIB}, "simulate a.fleng"),
    "A term 100,000 deep": (
        {"a.fleng": f"main :- X = {'f(' * 100_000}a{')' * 100_000}."},
        "simulate a.fleng",
    ),
    "A run without end": ({"a.fleng": ENDLESS}, "simulate a.fleng"),
    "A list without end": ({"a.fleng": ENDLESS}, "simulate a.fleng --goal grow([])"),
    "An answer of 2^60 leaves": ({"a.fleng": TREE}, "simulate a.fleng --goal t(60,T)"),
    "A sweep of 10^9 runs": ({"a.fleng": ENDLESS}, "simulate a.fleng --sweep seed=0:1000000000"),
}


def main(word: str = "") -> None:
    print("| Input | Status | CPU s | Peak MB | Message |\n|---|---|---|---|---|")
    for name, (files, line) in CASES.items():
        if word not in name:
            continue
        with tempfile.TemporaryDirectory() as scratch:
            shutil.copy(naraview.example("elim.f"), scratch)
            for file, content in files.items():
                Path(scratch, file).write_text(content if isinstance(content, str) else "")
                if isinstance(content, int):
                    os.truncate(Path(scratch, file), content)
            cost = measure([*CAPPED, *NARAVIEW, *line.split()], scratch)
        last = ["", *cost.err.splitlines()][-1][:160]
        message = f"CRASH: {last}" if "Traceback" in cost.err or cost.status < 0 else last
        row = (name, cost.status, f"{cost.seconds:.1f}", cost.megabytes, message)
        print(f"| {' | '.join(map(str, row))} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
