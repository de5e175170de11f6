"""C programs: the time to judge them, and their speed once parallelized, both beside gcc.

    python -m benchmarks.c analysis FILE... [-I DIR]...
    python -m benchmarks.c programs MAIN.c... [--with FILE]... [-I DIR]...

`programs` builds each main file with the others. It compares all that the original and the
rewritten program print, and takes the last number on standard output as the program's own time.
"""

import argparse
import os
import resource
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean

from naraview.analysis.program import Analysis
from naraview.frontends.options import ReadOptions
from naraview.frontends.project import load_project
from naraview.transforms import plan_directives

THREADS = 2
AUTOMATIC = f"-ftree-parallelize-loops={THREADS}"


def cpu_seconds(command: list[str]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    # An installed package has its bytecode, so let the first round write it.
    variables = {name: value for name, value in os.environ.items() if "BYTECODE" not in name}
    subprocess.run(command, capture_output=True, env=variables)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def analysis(options: argparse.Namespace) -> None:
    flags = [*(f"-I{folder}" for folder in options.I), *(f"-D{word}" for word in options.D)]
    ours = [sys.executable, "-m", "naraview", "loops", "-j1", "--format=json", *flags]
    theirs = ["gcc", "-O2", AUTOMATIC, "-S", "-o", os.devnull, *flags]
    rounds = [
        (
            cpu_seconds([*ours, *options.files]),
            sum(cpu_seconds([*theirs, path]) for path in options.files),
        )
        for _ in range(options.rounds)
    ]
    naraview, gcc = map(min, zip(*rounds, strict=True))
    print(f"NaraView {naraview:.2f} s, gcc {gcc:.2f} s of CPU time: {gcc / naraview:.2f} times")


def run(sources: list[str], flags: list[str], folder: Path) -> subprocess.CompletedProcess[str]:
    program = folder / "program"
    subprocess.run(["gcc", "-O2", "-w", *flags, *sources, "-lm", "-o", program], check=True)
    variables = os.environ | {"OMP_NUM_THREADS": str(THREADS)}
    return subprocess.run(program, env=variables, capture_output=True, text=True, check=True)


def program(main: str, options: argparse.Namespace, folder: Path) -> tuple[float, float]:
    folders = (os.path.dirname(main), *options.I)
    project = load_project([main, *options.others], ReadOptions(include_dirs=folders))
    includes, original = [f"-I{each}" for each in folders], [main, *options.others]
    checking, timing = (includes + shlex.split(each) for each in (options.check, options.time))
    expected = run(original, checking, folder)
    for every_size in (True, False):
        plan = plan_directives(Analysis(project), every_size=every_size)
        rewritten = [str(folder / os.path.basename(file.path)) for file in project.sources]
        for path, file in zip(rewritten, project.sources, strict=True):
            Path(path).write_text(plan.texts.get(file.path, file.text))
        found = run(rewritten, [*checking, "-fopenmp"], folder)
        if (found.stdout, found.stderr) != (expected.stdout, expected.stderr):
            sys.exit(f"{main} prints something else once it is parallelized")
    if not options.time:
        return 1, 1
    builds = [(original, []), (rewritten, ["-fopenmp"]), (original, [AUTOMATIC])]
    rounds = [
        [float(run(files, timing + own, folder).stdout.split()[-1]) for files, own in builds]
        for _ in range(options.rounds)
    ]
    serial, ours, theirs = map(min, zip(*rounds, strict=True))
    print(
        f"| {Path(main).stem} | {serial:.3f} | {serial / ours:.2f} | {serial / theirs:.2f} |",
        flush=True,
    )
    return serial / ours, serial / theirs


def programs(options: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory() as folder:
        gains = [program(main, options, Path(folder)) for main in options.files]
    print(f"All {len(gains)} print the same once parallelized.")
    if options.time:
        ours, theirs = map(geometric_mean, zip(*gains, strict=True))
        print(
            f"Geometric mean speed-up on {THREADS} threads: NaraView {ours:.2f}, gcc {theirs:.2f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("what", choices=["analysis", "programs"])
    parser.add_argument("files", nargs="+")
    parser.add_argument("-I", action="append", default=[])
    parser.add_argument("-D", action="append", default=[])
    parser.add_argument("--with", dest="others", action="append", default=[])
    parser.add_argument("--check", default="", help="flags of the builds that are compared")
    parser.add_argument("--time", default="", help="flags of the builds that are timed")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    (analysis if options.what == "analysis" else programs)(options)


if __name__ == "__main__":
    main()
