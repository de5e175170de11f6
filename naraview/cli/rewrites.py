"""What the commands that rewrite sources print."""

import shlex
import sys
from collections import Counter
from typing import TYPE_CHECKING

from naraview.cli.terminal import printable, say
from naraview.frontends.source import encode, readable

if TYPE_CHECKING:
    from naraview.transforms import Outcome, Plan
    from naraview.transforms.verify import Verification

_LISTED = 10
_FEW_FILES = 6
_FASTER = 1.05


def show_diff(diff: str, encoding: str | None) -> None:
    """Byte for byte, so that `patch` takes it, unless a person is reading."""
    if sys.stdout.isatty():
        sys.stdout.write(printable(readable(diff, encoding).replace("\r\n", "\n")))
    else:
        sys.stdout.flush()
        sys.stdout.buffer.write(encode(diff))


def say_summary(plan: "Plan", every_loop: bool) -> None:
    from naraview.analysis.profile import speed_up_sentence
    from naraview.transforms import Cause

    whole = "observed time" if plan.is_timed else "estimated work"
    share = f", and hold {plan.share:.0%} of the {whole}" if plan.share else ""
    say(f"{len(plan.chosen)} of {len(plan.outcomes)} loops get a directive{share}.")
    if plan.is_timed and plan.share:
        say(speed_up_sentence(plan.share))
    counts = Counter(outcome.cause for outcome in plan.outcomes)
    for cause in filter(counts.get, Cause):
        say(f"{counts[cause]:6} without one: {cause}")
    left = [each for each in plan.outcomes if each.cause and each.detail]
    for title, loops in (("With a directive", plan.chosen), ("Without a directive", left)):
        shown = sorted(loops if every_loop else _outermost(loops), key=lambda each: -each.work)
        shown = shown if every_loop else shown[:_LISTED]
        if shown:
            say(f"{title}, the most work first:")
        for each in shown:
            say(f"  {each.file}:{each.line} {each.name}{': ' * bool(each.detail)}{each.detail}")
        if len(shown) < len(loops):
            say(f"  and {len(loops) - len(shown)} more, which --verbose lists")
    for warning in plan.warnings:
        say(f"Warning: {warning}")


def _outermost(loops: "list[Outcome]") -> "list[Outcome]":
    """Without those that are left for the same cause as the loop around them."""
    causes = {(each.file, each.name): each.cause for each in loops}
    return [e for e in loops if causes.get((e.file, e.name.rpartition("/")[0]), "") != e.cause]


def say_how_to_build(plan: "Plan", places: dict[str, str]) -> None:
    from naraview.transforms.verify.building import OPENMP_FLAG, build_lines

    project = plan.original
    programs = sum(routine.kind == "program" for routine in project.routines)
    languages = {file.language for file in project.sources}
    if programs == len(languages) == 1 and len(project.files) == len(project.sources) <= _FEW_FILES:
        lines = ([places.get(w, w) for w in line] for line in build_lines(project, OPENMP_FLAG))
        say(f"Build the result with: {' && '.join(map(shlex.join, lines))}")
    else:
        say(f"Compile and link every file with {OPENMP_FLAG}.")
        given = project.options.dialect or project.options.compile_commands
        if "fortran" in languages and not given:
            say("If your build has -fno-automatic or the like, run this again with it in --flags.")


def say_verified(result: "Verification") -> None:
    from naraview.transforms.verify.settings import usable_cores

    how = f"within a relative {result.tolerance:g}" if result.tolerance else "exactly"
    if result.absolute_tolerance:
        how = f"within a relative {result.tolerance:g} or an absolute {result.absolute_tolerance:g}"
    lines, files, ignored = result.compared
    say(f"Verified: the output agrees {how}.")
    say(f"  Lines compared: {lines:,}. Lines ignored: {ignored:,}. Files compared: {files:,}.")
    if not (lines or files):
        say("Warning: there was no output to compare. Make the program print its results.")
    say(f"  The original, on 1 thread: {result.serial_seconds:.3f} s")
    cores = usable_cores()
    for threads, speed_up in result.speed_ups.items():
        label = "1 thread" if threads == 1 else f"{threads} threads"
        crowded = f" (on only {cores} core{'s' * (cores > 1)})" * (threads > cores)
        say(f"  {label}: {result.seconds[threads]:.3f} s, speed-up {speed_up:.2f}{crowded}")
    if result.unvectorised:
        say("Both were built without vectorisation or fast math, which rounded them differently.")
    if result.busy:
        say("Other programs were running on this machine, so these times are not reliable.")
    elif max(result.speed_ups.values()) < _FASTER:
        say("The result is no faster. If this input is small, time a larger one, or try --all.")
        say("`naraview observe` shows where the time goes.")
