"""Reading Fortran, beside fparser2 (if it is installed) and gfortran's own front end.

python -m benchmarks.reading [--alone] PATH...
"""

import os
import sys
import tempfile
from collections.abc import Sequence
from importlib.util import find_spec

from benchmarks.processes import measure
from naraview.frontends.languages import FORTRAN, front_end_for
from naraview.frontends.project import source_paths

NARAVIEW = """
import sys
from naraview.frontends.project import load_project
project = load_project(sys.argv[1:])
print(len({problem.file for problem in project.problems}))
"""
FPARSER = """
import logging, os, sys
from fparser.common.readfortran import FortranFileReader
from fparser.two.parser import ParserFactory
logging.disable()
failures = 0
for path in sys.argv[1:]:
    try:
        reader = FortranFileReader(path, include_dirs=[os.path.dirname(path)])
        ParserFactory().create(std="f2008")(reader)
    except Exception:
        failures += 1
print(failures)
"""
GFORTRAN = """
for path; do gfortran -w -std=legacy -fsyntax-only "$path" 2>/dev/null || echo; done | wc -l
"""


def main(arguments: Sequence[str]) -> None:
    given = [argument for argument in arguments if argument != "--alone"]
    paths = [os.path.abspath(p) for p in source_paths(given) if front_end_for(p) == FORTRAN]
    lines = 0
    for path in paths:
        with open(path, "rb") as stream:
            lines += sum(1 for _ in stream)
    readers = {"naraview": [sys.executable, "-c", NARAVIEW]}
    if "--alone" not in arguments:
        readers["gfortran -fsyntax-only"] = ["sh", "-c", GFORTRAN, "sh"]
        if find_spec("fparser"):
            readers["fparser2"] = [sys.executable, "-c", FPARSER]
    with tempfile.TemporaryDirectory() as scratch:
        costs = {name: measure([*command, *paths], scratch) for name, command in readers.items()}
    print(f"{len(paths):,} files, {lines:,} lines\n")
    print("| Reader | CPU s | Lines/s | Peak MB | Files with errors | Time / NaraView's |")
    print("|---|---|---|---|---|---|")
    for name, cost in costs.items():
        seconds, megabytes, failures = cost.seconds, cost.megabytes, int(cost.out)
        ratio = seconds / costs["naraview"].seconds
        print(
            f"| {name} | {seconds:.2f} | {lines / seconds:,.0f} | {megabytes} | {failures} "
            f"| {ratio:.1f} |"
        )


if __name__ == "__main__":
    main(sys.argv[1:])
