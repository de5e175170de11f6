"""A program's speed once parallelized, beside GCC's own parallelizer, Polly and a version by hand.

    python -m benchmarks.parallelize FOLDER SOURCE... --build COMMAND --run COMMAND

Each contender is built in its own copy of FOLDER, with its flags in $OPENMP and its C compiler in
$CC. The sources are named from FOLDER; after `--`, options such as -I may stand among them.
Rounds take turns, and each contender's best time counts.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

POLLY = "-O3 -mllvm -polly -mllvm -polly-parallel -lgomp"


def shell(command: str, folder: Path, **variables: str) -> str:
    done = subprocess.run(
        command, shell=True, cwd=folder, env=os.environ | variables, capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(f"'{command}' failed in {folder.name}:\n{done.stdout[-999:]}{done.stderr[-999:]}")
    return done.stdout


def timed_run(folder: Path, threads: int, options: argparse.Namespace) -> float:
    started = time.perf_counter()
    output = shell(options.run, folder, OMP_NUM_THREADS=str(threads))
    seconds = time.perf_counter() - started
    if not re.search(options.expect, output):
        sys.exit(f"{folder.name} on {threads} threads did not print '{options.expect}':\n{output}")
    found = options.seconds and re.search(options.seconds, output)
    return float(found[1]) if found else seconds


def parallelize(folder: Path, options: argparse.Namespace) -> None:
    command = [sys.executable, "-m", "naraview", "parallelize", "--in-place", *options.sources]
    flags = ["--flags=-O2"] + ["--reorder-floats"] * options.reorder_floats
    flags += [f"--assume={fact}" for fact in options.assume]
    started = time.perf_counter()
    done = subprocess.run(command + flags, cwd=folder, capture_output=True, text=True, check=True)
    count = re.search(r"^\d+ of \d+ loops.*", done.stderr, re.MULTILINE)
    print(count and count[0], f"That took {time.perf_counter() - started:.1f} s.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("sources", nargs="+")
    parser.add_argument("--build", required=True)
    parser.add_argument("--run", required=True)
    parser.add_argument("--by-hand", type=Path, help="an OpenMP version that builds the same way")
    parser.add_argument("--polly", metavar="CLANG", help="also build C with this clang and Polly")
    parser.add_argument("--builds", type=Path, help="keep the builds here, and use them again")
    parser.add_argument("--reorder-floats", action="store_true")
    parser.add_argument("--assume", action="append", default=[])
    parser.add_argument("--expect", default="", help="a pattern that a right run prints")
    parser.add_argument("--seconds", help="a pattern whose group is the program's own timing")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--also-check", type=int, help="threads for one more, untimed, run")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    contenders = {
        "serial": (options.folder, ""),
        "naraview": (options.folder, "-fopenmp"),
        "gcc": (options.folder, f"-ftree-parallelize-loops={options.threads}"),
    } | ({"by hand": (options.by_hand, "-fopenmp")} if options.by_hand else {})
    contenders |= {"polly": (options.folder, POLLY)} if options.polly else {}
    with tempfile.TemporaryDirectory() as temporary:
        scratch = options.builds or temporary
        for name, (source, flags) in contenders.items():
            if Path(scratch, name).exists():
                continue
            folder = shutil.copytree(source, Path(scratch, name))
            if name == "naraview":
                parallelize(folder, options)
            shell(
                options.build, folder, OPENMP=flags, CC=options.polly if name == "polly" else "gcc"
            )
        if options.also_check:
            timed_run(Path(scratch, "naraview"), options.also_check, options)
        rounds = [
            {name: timed_run(Path(scratch, name), options.threads, options) for name in contenders}
            for _ in range(options.rounds)
        ]
    best = {name: min(times[name] for times in rounds) for name in contenders if rounds}
    for name, seconds in best.items():
        print(f"{name:10}{seconds:9.3g} s{best['serial'] / seconds:7.2f} times serial")


if __name__ == "__main__":
    main()
