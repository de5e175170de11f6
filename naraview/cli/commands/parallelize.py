"""`naraview parallelize`"""

from dataclasses import asdict, dataclass, field
from typing import Annotated

from cyclopts import Parameter

from naraview.cli import rewrites
from naraview.cli.sources import SourceOptions, progress_meter, read_analysis
from naraview.cli.terminal import say
from naraview.errors import NaraViewError, UsageError


@Parameter(name="*", group="With --verify", show_default=False)
@dataclass(frozen=True)
class VerifyFlags:
    build: str | None = None
    """The shell command that builds the program, such as make. The result gets -fopenmp too."""
    run: str | None = None
    """The shell command that runs it. Without --build, the program is ./program."""
    root: str | None = None
    """The folder that is copied for the build and the run. By default, the current one."""
    against: str | None = None
    """A copy of that folder from before your own edits, to count as the original."""
    threads: list[int] = field(default_factory=list)
    """A number of threads to try. May be repeated. By default 1, 2, 5 and all cores."""
    time_limit: float | None = None
    """Seconds for each build and each run. By default 600."""
    tolerance: float | None = None
    """The relative difference allowed in numbers. By default none, or 1e-5 for reordered sums."""
    absolute_tolerance: float | None = None
    """A difference that is allowed however small the numbers are, as residuals need."""
    binary_reals: int | None = None
    """4 or 8: compare binary files as reals of so many bytes, within the tolerances."""
    ignore: list[str] = field(default_factory=list)
    """A regular expression for lines that may differ, such as timings. May be repeated."""
    ignore_file: list[str] = field(default_factory=list)
    """A pattern for written files that may differ, such as '*.log'. May be repeated."""


def parallelize(
    *paths: str,
    output: Annotated[str | None, Parameter(name=["--output", "-o"])] = None,
    in_place: bool = False,
    reorder_floats: bool = False,
    reorder_errors: bool = False,
    every_size: Annotated[bool, Parameter(name="--all")] = False,
    verify: bool = False,
    verbose: bool = False,
    checking: VerifyFlags | None = None,
    reading: SourceOptions | None = None,
) -> int:
    """Give the outermost loops that gain from threads an OpenMP directive, as a unified diff.

    Parameters
    ----------
    paths
        Files and folders. Give the whole program where you can.
    output
        Write every source, changed or not, into this folder.
    in_place
        Change the sources themselves.
    reorder_floats
        Allow floating-point sums and products, whose rounding then depends on the threads.
    reorder_errors
        Allow loops that may stop the program. Threads may then meet another error first.
    every_size
        Include the loops that are too small to gain.
    verify
        Build and run the program before and after, and write nothing unless they agree.
    verbose
        List every loop, with the reason why it gets no directive.
    """
    from naraview.transforms import plan_directives, unified_diff
    from naraview.transforms.saving import destinations, save
    from naraview.transforms.verify import VerifyOptions
    from naraview.transforms.verify import verify as run_both

    given = {k: v for k, v in asdict(checking or VerifyFlags()).items() if v not in (None, [])}
    if given and not verify:
        raise UsageError(f"--{next(iter(given)).replace('_', '-')} needs --verify")
    if output is not None and in_place:
        raise UsageError("give -o or --in-place, not both")
    options, analysis = VerifyOptions(**given), read_analysis(paths, reading)
    project = analysis.project
    if not project.sources:
        return NaraViewError.exit_status
    places = destinations(project, paths, output) if output is not None else {}
    plan = plan_directives(
        analysis,
        reorder_floats=reorder_floats,
        reorder_errors=reorder_errors,
        every_size=every_size,
        progress=progress_meter("Choosing loops in routines"),
    )
    result = plan.result
    rewrites.say_summary(plan, verbose)
    if verify:
        rewrites.say_verified(run_both(plan, options, say))
    if output is not None:
        save(project, {place: result.files[path].text for path, place in places.items()})
    elif in_place:
        save(project, plan.texts)
    else:
        rewrites.show_diff(unified_diff(project, result), project.options.encoding)
    if plan.chosen:
        rewrites.say_how_to_build(plan, places)
    for fault in analysis.results.faults.values():
        say(str(fault))
    # What is missing costs some loops their directives, which the summary has counted.
    has_failed = not all(each.is_gap for each in analysis.problems)
    return NaraViewError.exit_status if has_failed else 0
