"""Compares a plan's program with the original, and finds the loop at fault."""

import os
import shutil
import tempfile
import time
from bisect import bisect_left
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from naraview.errors import NaraViewError, UsageError
from naraview.frontends.project import Project, load_project
from naraview.transforms.parallel.plan import Outcome, Plan
from naraview.transforms.verify.building import OPENMP_FLAG
from naraview.transforms.verify.outputs import (
    IF_REALS,
    Compared,
    Output,
    Tolerance,
    compared,
    differences,
    is_in_last_digits,
    timing_patterns,
)
from naraview.transforms.verify.scratch import Scratch, root_of, start_of
from naraview.transforms.verify.settings import REORDERED_TOLERANCE, VerifyOptions

_NO_INPUT = (
    "\nIt ran in an empty folder, with no input. If it reads files, give --run './program'. "
    "If it reads standard input, give --run './program < FILE'"
)
_UNSET = (
    "\nOne thread cannot race. The program may be reading a variable that it never set, "
    "which valgrind or gfortran's -finit-real=nan can show. To check the directives all the same, "
    "add -finit-real=zero to the flags of your build"
)
_STAMPED = (
    "A binary file may hold the time of its run. To compare its data all the same, print it at the "
    "end of --run, as `ncdump` or `h5dump` does. Then skip the file, and the line with the time"
)
_LAST_DIGITS = (
    "Some numbers differ only in their last digits, as they do if FFTW times its plans. "
    "To allow that, give --tolerance 1e-9, and --binary-reals 8 for binary files"
)
_SEEDS = ("random_seed", "srand", "srand48", "srandom", "gsl_rng_set")
_LISTED = 8
_BUSY, _TICKS = 0.15, 0.1
"""The share of the machine that others may use, and the seconds by which its clocks may err."""
_PLAIN = ("-fno-tree-vectorize", "-ffp-contract=off", "-fno-unsafe-math-optimizations")
_LOOSER = (1e-4, 1e-3, 1e-2)


class Mismatch(NaraViewError):
    def __init__(self, message: str, loop: Outcome | None) -> None:
        super().__init__(message)
        self.loop = loop


@dataclass(frozen=True, slots=True)
class Verification:
    tolerance: float
    serial_seconds: float
    seconds: dict[int, float]
    """By the number of threads."""
    compared: Compared
    """How many lines and files were compared, and how many lines `ignore` left out."""
    absolute_tolerance: float = 0.0
    unvectorised: bool = False
    """The compiler rounded the two builds differently, so both got strict arithmetic."""
    busy: bool = False
    """Other work held the machine's cores, so the times say little."""

    @property
    def speed_ups(self) -> dict[int, float]:
        return {threads: self.serial_seconds / own for threads, own in self.seconds.items()}


def verify(
    plan: Plan, options: VerifyOptions | None = None, say: Callable[[str], None] = lambda _: None
) -> Verification:
    """Raises `Mismatch` if the directives change what the program does."""
    options = options or VerifyOptions()
    tolerance = options.tolerance
    if tolerance is None:
        tolerance = REORDERED_TOLERANCE if plan.reorders_floats else 0.0
    allowed = Tolerance(tolerance, options.absolute_tolerance, options.binary_reals)
    started, others = time.perf_counter(), _seconds_of_others()
    with tempfile.TemporaryDirectory(prefix="naraview-", ignore_cleanup_errors=True) as folder:
        say("Building and running the original")
        trial = _Trial(Path(folder), plan.original, options, allowed)
        say("Building and running the result")
        fault = trial.fault_in(plan.result, needs_threads=bool(plan.chosen))
        if fault and trial.differing:
            trial.check_repeatable()
            with suppress(NaraViewError):  # another compiler may not know the flags
                plain = _Trial(Path(folder, "plain"), plan.original, options, allowed, _PLAIN)
                # Only then is a race, which may not show twice, an unlikely cause.
                if trial.thread_counts[0] == 1 == len(trial.seconds) or plain.differs_from(trial):
                    say("The results differ. Building again without vectorisation or fast math")
                    trial, fault = plain, plain.fault_in(plan.result)
        seconds, several = dict(trial.seconds), [n for n in options.thread_counts if n > 1]
        if at_any_size := fault is None and plan.tests_sizes and bool(several):
            say("Running the result again, with its small loops in threads too")
            trial.thread_counts = several[:1]
            fault = trial.fault_in(plan.with_first(len(plan.chosen), at_any_size))
            if trial.ran_out_of_time:
                say("Warning: that run passed the time limit, so the small loops were not checked")
                fault = None
        if fault is None:
            capacity = (time.perf_counter() - started) * (os.cpu_count() or 1)
            return Verification(
                tolerance,
                trial.expected.seconds,
                seconds,
                compared(trial.expected.output, options.ignore),
                allowed.absolute,
                bool(trial.flags),
                busy=_seconds_of_others() - others > _BUSY * capacity + _TICKS,
            )
        trial.check_repeatable()
        enough = trial.tolerance_needed() if plan.reorders_floats else None
        advice = _timing_advice(trial.differences_in(trial.differing) if trial.differing else [])
        say("The results differ. Looking for the directive that causes it")
        count = bisect_left(
            range(len(plan.chosen)),
            True,
            key=lambda n: bool(trial.fault_in(plan.with_first(n, at_any_size))),
        )
    loop = plan.chosen[count - 1] if count else None
    cause = "building with OpenMP, even without the new directives,"
    if options.against is not None:
        cause = f"an edit since {options.against}, or building with OpenMP,"
    if loop:
        cause = f"the directive on {loop.name} ({loop.file}:{loop.line})"
    hint = "" if loop else "\nIf that line only says how it was built, skip it with --ignore"
    hint = f"\n{advice}" if advice else hint
    if loop and not loop.reordered and fault.startswith("on 1 thread,"):
        hint += _UNSET
    if loop and loop.reordered:
        accept = "a larger --tolerance, and --absolute-tolerance for numbers near zero"
        accept = f"--tolerance {enough:g}" if enough else accept
        hint = (
            f"\nThreads add up {', '.join(loop.reordered)} in another order, which changes the "
            f"rounding. If you accept this difference, give {accept}"
        )
    raise Mismatch(f"{cause} changes the program: {fault}{hint}", loop)


def _seconds_of_others() -> float:
    """The CPU time that the machine has given to other programs."""
    user, nice, system = map(int, Path("/proc/stat").read_text().split()[1:4])
    return (user + nice + system) / os.sysconf("SC_CLK_TCK") - sum(os.times()[:4])


def _timing_advice(found: list[str]) -> str:
    options = " ".join(f"--ignore '{pattern}'" for pattern in timing_patterns(found))
    return options and f"If those are timings, add {options}"


def _seed_advice(project: Project) -> list[str]:
    calls = {call.name.lower(): call for each in project.routines for call in each.calls}
    if "random_number" in calls and calls.keys().isdisjoint(("random_init", "random_seed")):
        call = calls["random_number"]
        advice = "gives other numbers in each run. To fix them, start the main program with "
        advice += "`call random_init(.true., .true.)`"
    elif seeds := [calls[name] for name in _SEEDS if name in calls]:
        call, advice = seeds[0], "sets a seed. If that changes with each run, give it a constant"
    else:
        return []
    return [f"{call.span.file.path}:{call.span.line}: '{call.name}' {advice}"]


def _earlier(project: Project, root: Path, copy: Path) -> Project:
    """The same files and folders of includes, as a copy of their root has them."""

    def moved(name: str) -> str:
        path = Path(os.path.abspath(name))
        return str(copy / path.relative_to(root)) if path.is_relative_to(root) else name

    paths = list(filter(os.path.isfile, (moved(file.path) for file in project.sources)))
    if not paths:
        raise UsageError(f"--against must be a copy of {root}, but {copy} has none of its sources")
    folders = tuple(map(moved, project.options.include_dirs))
    return load_project(paths, replace(project.options, include_dirs=folders))


class _Trial:
    def __init__(
        self,
        folder: Path,
        original: Project,
        options: VerifyOptions,
        tolerance: Tolerance,
        flags: tuple[str, ...] = (),
    ) -> None:
        self.flags = flags
        self.folder, self.options, self.tolerance = folder, options, tolerance
        self.seconds: dict[int, float] = {}
        self.thread_counts = options.thread_counts
        self.ran_out_of_time = False
        self.differing: Output = {}
        start = start_of(original, options)
        if options.against is not None:
            original = _earlier(original, root_of(original, options), Path(options.against))
            options = replace(options, root=options.against)
        self.original = Scratch(folder / "original", original, options)
        self.original.start = self.original.folder / start
        where = f"in a copy of {self.original.root}, " if options.run else ""
        if (built := self.original.build(*flags)).status != 0:
            raise NaraViewError(f"{where}the build of the original {built.failure}")
        self.expected = self.original.run(1)
        if self.expected.status != 0:
            hint = "" if options.run else _NO_INPUT
            raise NaraViewError(f"{where}the original {self.expected.failure}{hint}")

    def fault_in(self, project: Project, needs_threads: bool = False) -> str | None:
        folder = self.folder / "result"
        shutil.rmtree(folder, ignore_errors=True)
        scratch = Scratch(folder, project, self.options)
        if (built := scratch.build(OPENMP_FLAG, *self.flags)).status != 0:
            return f"its build {built.failure}"
        if needs_threads and not scratch.uses_threads(since=self.folder.stat().st_mtime):
            raise NaraViewError(
                "the result was built without OpenMP. Put $OPENMP among the compiler's and "
                """the linker's flags, as in --build 'make FFLAGS="-O2 $OPENMP"'"""
            )
        for threads in self.thread_counts:
            where = f"on {threads} thread{'s' * (threads > 1)}"
            finished = scratch.run(threads)
            self.seconds[threads] = finished.seconds
            self.ran_out_of_time = finished.status is None
            if finished.status != 0:
                return f"{where} it {finished.failure}"
            for difference in self._differences(finished.output, self.tolerance):
                self.differing = finished.output
                return f"{where}, with a tolerance of {self.tolerance}, {difference}"
        return None

    def differs_from(self, other: "_Trial") -> bool:
        return any(self._differences(other.expected.output, self.tolerance))

    def tolerance_needed(self) -> float | None:
        """One that the last differing run would have passed."""
        looser = (self.tolerance._replace(relative=each) for each in _LOOSER)
        passed = (each for each in looser if not any(self._differences(self.differing, each)))
        return next((each.relative for each in passed), None)

    def differences_in(self, output: Output) -> list[str]:
        return list(islice(self._differences(output, self.tolerance), 100))

    def check_repeatable(self) -> None:
        if found := self.differences_in(self.original.run(1).output):
            advice = "Skip such lines with --ignore, and such files with --ignore-file"
            start = "two runs of the original differ, so the result cannot be checked yet."
            lines = [start, *(each.removesuffix(IF_REALS) for each in found[:_LISTED])]
            unexplained = any(not timing_patterns([each]) for each in found)
            seeds = _seed_advice(self.original.project) if unexplained else []
            if not seeds and any(map(is_in_last_digits, found)):
                seeds = [_LAST_DIGITS]
            lines += [*seeds, _timing_advice(found) or advice]
            lines += [_STAMPED] * any(each.endswith(IF_REALS) for each in found)
            raise NaraViewError("\n".join(lines))

    def _differences(self, output: Output, tolerance: Tolerance) -> Iterator[str]:
        return differences(self.expected.output, output, tolerance, self.options.ignore)
