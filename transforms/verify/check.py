"""Compares a plan's program with the original, and finds the loop at fault."""

import os
import re
import shutil
import tempfile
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
from naraview.transforms.verify.outputs import Output, Tolerance, differences
from naraview.transforms.verify.scratch import Scratch, root_of
from naraview.transforms.verify.settings import REORDERED_TOLERANCE, VerifyOptions

_NO_INPUT = (
    "\nIt had no input. With --run './program', or --run './program < FILE', "
    "it runs in a copy of the current folder"
)
_CLOCK = re.compile(r"(?i)time|elapsed|wall|cpu|\bsec|flop|\bdate")
_LISTED = 8
_PLAIN = ("-fno-tree-vectorize", "-ffp-contract=off")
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
    absolute_tolerance: float = 0.0
    unvectorised: bool = False
    """The compiler rounded the two builds differently, so both were built without vector code."""
    busy: bool = False
    """Other work held the machine's cores, so the times say little."""

    @property
    def speed_ups(self) -> dict[int, float]:
        return {threads: self.serial_seconds / time for threads, time in self.seconds.items()}


def verify(
    plan: Plan, options: VerifyOptions | None = None, say: Callable[[str], None] = lambda _: None
) -> Verification:
    """Raises `Mismatch` if the directives change what the program does."""
    options = options or VerifyOptions()
    tolerance = options.tolerance
    if tolerance is None:
        tolerance = REORDERED_TOLERANCE if plan.reorders_floats else 0.0
    allowed = Tolerance(tolerance, options.absolute_tolerance, options.binary_reals)
    busy = os.getloadavg()[0] > (os.cpu_count() or 1) / 2 + 1  # one is our own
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
                    say("The compiler may round the builds differently; trying without vector code")
                    trial, fault = plain, plain.fault_in(plan.result)
        seconds, several = dict(trial.seconds), [n for n in options.thread_counts if n > 1]
        if at_any_size := fault is None and plan.tests_sizes and bool(several):
            say("Building and running it without its size tests, which a small input may not pass")
            trial.thread_counts = several[:1]
            fault = trial.fault_in(plan.with_first(len(plan.chosen), at_any_size))
            if trial.ran_out_of_time:
                say("Warning: that ran past the time limit, so small loops are unchecked")
                fault = None
        if fault is None:
            return Verification(
                tolerance,
                trial.expected.seconds,
                seconds,
                allowed.absolute,
                bool(trial.flags),
                busy,
            )
        trial.check_repeatable()
        enough = trial.tolerance_needed() if plan.reorders_floats else None
        say("The runs differ; looking for the loop")
        count = bisect_left(
            range(len(plan.chosen)),
            True,
            key=lambda n: bool(trial.fault_in(plan.with_first(n, at_any_size))),
        )
    loop = plan.chosen[count - 1] if count else None
    cause = "building with OpenMP, even with no loop in threads,"
    if options.against is not None:
        cause = f"an edit since {options.against}, or building with OpenMP,"
    if loop:
        cause = f"the directive on {loop.name} ({loop.file}:{loop.line})"
    hint = "" if loop else "\nIf that line only tells how it was built, skip it with --ignore"
    if loop and loop.reordered and enough:
        hint = (
            f"\nThat loop's threads round {', '.join(loop.reordered)} differently, as "
            f"--reorder-floats allows. If you accept that, give --tolerance {enough:g}"
        )
    raise Mismatch(f"{cause} changes the program: {fault}{hint}", loop)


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
        if options.against is not None:
            original = _earlier(original, root_of(original, options), Path(options.against))
            options = replace(options, root=options.against)
        self.original = Scratch(folder / "original", original, options)
        where = f"in a copy of {self.original.root} " if options.run else ""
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
            raise NaraViewError("the build ignored the directives; put $OPENMP among its flags")
        for threads in self.thread_counts:
            finished = scratch.run(threads)
            self.seconds[threads] = finished.seconds
            self.ran_out_of_time = finished.status is None
            if finished.status != 0:
                return f"on {threads} threads it {finished.failure}"
            for difference in self._differences(finished.output, self.tolerance):
                self.differing = finished.output
                return f"on {threads} threads, with a tolerance of {self.tolerance}, {difference}"
        return None

    def differs_from(self, other: "_Trial") -> bool:
        return any(self._differences(other.expected.output, self.tolerance))

    def tolerance_needed(self) -> float | None:
        """One that the last differing run would have passed."""
        looser = (self.tolerance._replace(relative=each) for each in _LOOSER)
        passed = (each for each in looser if not any(self._differences(self.differing, each)))
        return next((each.relative for each in passed), None)

    def check_repeatable(self) -> None:
        again = self.original.run(1).output
        if found := list(islice(self._differences(again, self.tolerance), 100)):
            advice = "skip such lines with --ignore, and such files with --ignore-file"
            clocks = [_CLOCK.search(each) for each in found]
            if all(clocks):
                words = "|".join(sorted({word[0].lower() for word in clocks if word}))
                advice = f"if these lines are timings, add --ignore '(?i){words}'"
            lines = [f"two runs of the original differ; {advice}:", *found[:_LISTED]]
            raise NaraViewError("\n".join(lines))

    def _differences(self, output: Output, tolerance: Tolerance) -> Iterator[str]:
        return differences(self.expected.output, output, tolerance, self.options.ignore)
