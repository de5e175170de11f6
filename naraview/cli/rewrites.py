"""What the commands that rewrite sources print."""

import shlex
import sys
from collections import Counter
from typing import TYPE_CHECKING

from naraview.cli.terminal import printable, say
from naraview.frontends.source import encode

if TYPE_CHECKING:
    from naraview.transforms import Plan
    from naraview.transforms.verify import Verification

_LISTED = 15
_FEW_FILES = 6


def show_diff(diff: str) -> None:
    """Byte for byte, so that `patch` takes it, unless a person is reading."""
    if sys.stdout.isatty():
        sys.stdout.write(printable(diff.replace("\r\n", "\n")))
    else:
        sys.stdout.flush()
        sys.stdout.buffer.write(encode(diff))


def say_summary(plan: "Plan", every_loop: bool) -> None:
    from naraview.transforms import Cause

    say(f"{len(plan.chosen)} of {len(plan.outcomes)} loops get a directive.")
    counts = Counter(outcome.cause for outcome in plan.outcomes)
    for cause in filter(counts.get, Cause):
        say(f"{counts[cause]:6} left: {cause}")
    left = sorted((each for each in plan.outcomes if each.detail), key=lambda each: -each.work)
    shown = left if every_loop else left[:_LISTED]
    if shown:
        say("Left, with the most work first:")
    for each in shown:
        say(f"  {each.file}:{each.line} {each.name}: {each.detail}")
    if len(shown) < len(left):
        say(f"  and {len(left) - len(shown)} more, which --verbose lists")
    for warning in plan.warnings:
        say(f"Warning: {warning}")


def say_how_to_build(plan: "Plan", places: dict[str, str]) -> None:
    from naraview.transforms.verify.scratch import OPENMP_FLAG, build_line

    project = plan.original
    programs = sum(routine.kind == "program" for routine in project.routines)
    languages = {file.language for file in project.sources}
    if programs == len(languages) == 1 and len(project.files) == len(project.sources) <= _FEW_FILES:
        words = [places.get(word, word) for word in build_line(project, OPENMP_FLAG)]
        say(f"Build the result with: {shlex.join(words)}")
    else:
        without = ", and without -fno-automatic" * ("fortran" in languages)
        say(f"Compile and link every file with {OPENMP_FLAG}{without}.")


def say_verified(result: "Verification") -> None:
    how = f"within a relative {result.tolerance:g}" if result.tolerance else "exactly"
    say(f"Verified: the output agrees {how}. The original took {result.serial_seconds:.3f} s.")
    for threads, speed_up in result.speed_ups.items():
        label = "1 thread" if threads == 1 else f"{threads} threads"
        say(f"  {label}: {result.seconds[threads]:.3f} s, speed-up {speed_up:.2f}")
