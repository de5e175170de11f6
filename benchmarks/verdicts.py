"""Times `naraview loops` beside the compiler and PSyclone, each as whole processes on one core.

    python -m benchmarks.verdicts PATH... [--psyclone PYTHON] [--no-compiler]

It runs on a copy: with an empty cache, again, and after an edit to each of five routines.
PYTHON is an interpreter that can import PSyclone.
"""

import argparse
import json
import os
import shutil
import tempfile
from collections import Counter
from pathlib import Path
from statistics import median

from benchmarks.processes import NARAVIEW, measure
from naraview.frontends import ir
from naraview.frontends.project import Project, load_project
from naraview.frontends.source import SourceFile, encode

EDITS = 5
PSYCLONE = """
import os, sys
from psyclone.configuration import Config
from psyclone.psyir.frontend.fortran import FortranReader
from psyclone.psyir.nodes import Loop
from psyclone.psyir.tools import DependencyTools

seen = passed = 0
for path in sys.argv[1:]:
    Config.get().include_paths = [os.path.dirname(path)]
    try:
        loops = FortranReader(free_form=path.lower()[-2:] != ".f").psyir_from_file(path).walk(Loop)
    except Exception:
        continue
    for loop in loops:
        seen += 1
        try:
            passed += DependencyTools().can_loop_be_parallelised(loop)
        except Exception:
            pass
print(seen, passed)
"""


def lines_of(files: list[SourceFile]) -> int:
    return sum(len(file.line_starts) for file in files)


def compiling(project: Project, scratch: str) -> tuple[float, float]:
    """CPU seconds for as many lines as the sources have, and the share that did compile."""
    folders = [f"-I{folder}" for folder in {os.path.dirname(path) for path in project.files}]
    left, seconds, count = list(project.sources), 0.0, 0
    while len(left) != count:  # a module must come before its users
        count = len(left)
        for file in left.copy():
            compiler = ["mpicc"] if file.language == "c" else ["mpifort", "-std=legacy"]
            cost = measure([*compiler, "-c", "-O2", "-fopenmp", *folders, file.path], scratch)
            if cost.status == 0:
                seconds += cost.seconds
                left.remove(file)
    share = 1 - lines_of(left) / lines_of(project.sources)
    return seconds / (share or float("nan")), share


def edits(project: Project) -> list[tuple[str, int, str]]:
    """A path, a line and the new text. Each repeats an assignment in another routine's loop."""
    found = []
    for routine in project.routines:
        loops = (each for each in ir.walk(routine.body) if isinstance(each, ir.Loop))
        for statement in (each for loop in loops for each in loop.body):
            file, line = statement.span.file, statement.span.line
            is_alone = file.line_text(line).strip(" \t;") == statement.span.text.rstrip(";")
            if isinstance(statement, ir.Assign) and is_alone and len(routine.body) > 1:
                found.append((file, line, *file.line_starts[line - 1 : line + 1]))
                break
    chosen = [found[(2 * n + 1) * len(found) // (2 * EDITS)] for n in range(EDITS)]
    return [(f.path, line, f.text[:end] + f.text[start:]) for f, line, start, end in chosen]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument("--psyclone")
    parser.add_argument("--no-compiler", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["NARAVIEW_CACHE_DIR"] = scratch
        copies = [f"{scratch}/{n}/{path.name}" for n, path in enumerate(arguments.paths)]
        for path, copy in zip(arguments.paths, copies, strict=True):
            os.mkdir(os.path.dirname(copy))
            (shutil.copytree if path.is_dir() else shutil.copy)(path, copy)
        project = load_project(copies)
        command = [*NARAVIEW, "loops", "-j", "1", "--format", "json", *copies]
        cold, warm = measure(command, scratch), measure(command, scratch)
        verdicts = Counter(loop["verdict"] for loop in json.loads(cold.out)["loops"])
        print(f"{lines_of(project.sources)} lines; {dict(sorted(verdicts.items()))}")
        print(f"cold {cold.seconds:.2f} s, {cold.megabytes} MB")
        print(f"again {warm.seconds / cold.seconds:.2f} of that", flush=True)
        if not arguments.no_compiler:
            seconds, share = compiling(project, scratch)
            print(f"-O2 {seconds:.1f} s, {seconds / cold.seconds:.1f} times; {share:.0%} compiled")
        if arguments.psyclone:
            files = [file.path for file in project.sources]
            peer = measure([arguments.psyclone, "-c", PSYCLONE, *files], scratch)
            print(f"PSyclone {peer.seconds:.1f} s, {peer.seconds / cold.seconds:.1f} times")
            print("it saw {} loops and passed {}".format(*peer.out.split()[-2:]))
        shares = []
        for path, _, text in edits(project):
            Path(path).write_bytes(encode(text))
            shares.append(measure(command, scratch).seconds / cold.seconds)
        print(f"after an edit {median(shares):.2f} of the cold time, at worst {max(shares):.2f}")


if __name__ == "__main__":
    main()
