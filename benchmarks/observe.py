"""What `observe` costs beside a plain run and ThreadSanitizer, and its ranking beside perf's.

    python -m benchmarks.observe PATH... [-DNAME]... [--build CMD --run CMD]

Run it in the folder of a program. Times are the least CPU time of three runs.
"""

import argparse
import re
import resource
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path
from unittest.mock import patch

from naraview.analysis.program import Analysis
from naraview.frontends.options import ReadOptions
from naraview.frontends.project import load_project
from naraview.transforms.observe import ObserveOptions, observe
from naraview.transforms.observe.building import Instrumented, Probe
from naraview.transforms.verify import VerifyOptions
from naraview.transforms.verify.running import execute
from naraview.transforms.verify.scratch import PROGRAM, Scratch

REPEATS, COMPARED = 3, 10
RUN = Instrumented.run


def cpu_seconds(run):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    result = run()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return sum(after[:2]) - sum(before[:2]), result


def own_runs(analysis, commands):
    """Each of the observer's runs takes turns with a plain one, so that both meet the same load."""
    seconds = {"plain": []}

    def repeated(build, *arguments):
        for _ in range(REPEATS):
            seconds["plain"].append(cpu_seconds(lambda: plain.run(1))[0])
            shutil.rmtree(build.records)
            build.records.mkdir()
            own, finished = cpu_seconds(lambda: RUN(build, *arguments))
            seconds.setdefault(build.records.parent.name, []).append(own)
        return finished

    with tempfile.TemporaryDirectory() as folder, patch.object(Instrumented, "run", repeated):
        plain = Scratch(Path(folder, "copy"), analysis.project, commands)
        assert plain.build().status == 0
        analysis.use(observe(analysis, ObserveOptions(commands)))
    least = {name: min(times) for name, times in seconds.items()}
    if late := least.pop("watched-late", 0):
        least["watched"] = least.get("watched", 0) + late
    return least


def built(folder, analysis, commands, probe):
    build = Instrumented(Path(folder), analysis.project, commands, {}, probe)
    assert (done := build.build()).status == 0, done.failure
    return build


def sanitized_seconds(analysis, commands):
    parts = [f"-print-file-name={name}" for name in ("libtsan_preinit.o", "libtsan.so")]
    libraries = [subprocess.check_output(["gcc", part], text=True).strip() for part in parts]
    probe = Probe([], {}, libraries, dict.fromkeys(analysis.project.sources, "-fsanitize=thread"))
    with tempfile.TemporaryDirectory() as folder:
        build = built(folder, analysis, commands, probe)
        command = f"setarch -R sh -c {shlex.quote(commands.run or PROGRAM)}"
        variables = {"OMP_NUM_THREADS": "1", "UCX_MEM_EVENTS": "no"}
        seconds, done = cpu_seconds(lambda: execute(command, build.scratch.folder, variables, 900))
    assert done.status in (0, 66), done.failure
    return seconds


def perf_stacks(analysis, commands):
    """The lines of each sample's call stack, in a build without markers."""
    with tempfile.TemporaryDirectory() as folder:
        copy = built(folder, analysis, commands, Probe([], {})).scratch.folder
        run = shlex.quote(commands.run or PROGRAM)
        command = (
            f"perf record -q -e cpu-clock -F 500 --call-graph dwarf,32768 sh -c {run} >/dev/null; "
        )
        command += "perf script -F ip,sym,srcline"
        for _ in range(2 * REPEATS):  # in some runs, perf cannot unwind out of the C library
            done = execute(command, copy, {"OMP_NUM_THREADS": "1"}, 900)
            samples = done.output["standard output"].decode().strip().split("\n\n")
            whole = sum("__libc_start" in each for each in samples) / len(samples)
            if whole > 0.95:
                break
    print(f"perf unwound {whole:.0%} of its samples")
    return [{(file, int(n)) for file, n in re.findall(r"(\S+):(\d+)", each)} for each in samples]


def compare_ranking(analysis, stacks):
    """Callees included, for the costliest loops."""
    differences = []
    for loop in sorted(analysis.loops(), key=analysis.work_of, reverse=True)[:COMPARED]:
        file, lines = Path(loop.span.file.path).name, range(loop.line, loop.span.end_line + 1)
        own = {(file, line) for line in lines}
        ours = analysis.observed.share([loop])
        theirs = sum(not own.isdisjoint(stack) for stack in stacks) / len(stacks)
        differences.append(abs(ours - theirs))
        print(f"{file}:{loop.line}  {ours:.1%}  perf {theirs:.1%}")
    print(f"shares differ by {100 * max(differences):.1f} points at most")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("paths", nargs="+")
    parser.add_argument("-D", action="append", default=[])
    parser.add_argument("--build")
    parser.add_argument("--run")
    given = parser.parse_args()
    analysis = Analysis(load_project(given.paths, ReadOptions(defines=tuple(given.D))))
    commands = VerifyOptions(given.build, given.run)
    seconds = own_runs(analysis, commands)
    seconds["ThreadSanitizer"] = sanitized_seconds(analysis, commands)
    print(", ".join(f"{n} {s:.2f} s ({s / seconds['plain']:.2f}x)" for n, s in seconds.items()))
    print(sum(bool(analysis.observed.watch(loop)) for loop in analysis.loops()), "loops watched")
    compare_ranking(analysis, perf_stacks(analysis, commands))


if __name__ == "__main__":
    main()
