"""`naraview observe`"""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from shlex import join, quote
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter, validators

from naraview.cli.sources import SourceOptions, read_analysis, warn_of_refutations
from naraview.cli.terminal import say, show
from naraview.errors import NaraViewError, UsageError

if TYPE_CHECKING:
    from naraview.analysis.program import Analysis
    from naraview.analysis.verdict import LoopReport

_ROWS = 20
_NOTABLE = 0.02
_MOST_LEADS = 3


def observe(
    *paths: str,
    output: Annotated[str, Parameter(name=["--output", "-o"])],
    build: str | None = None,
    run: str | None = None,
    root: str | None = None,
    time_limit: float = 600,
    loop: Annotated[tuple[str, ...], Parameter(show_default=False)] = (),
    watch: Literal["unknown", "approved", "all", "none"] = "unknown",
    threads: Annotated[int | None, Parameter(validator=validators.Number(gte=1))] = None,
    schedule: Annotated[tuple[str, ...], Parameter(show_default=False)] = (),
    apply: Annotated[tuple[str, ...], Parameter(show_default=False)] = (),
    format: Literal["table", "json"] = "table",
    reading: SourceOptions | None = None,
) -> int:
    """Build and run a copy of the program, and store where its time goes and what depends on what.

    Parameters
    ----------
    paths
        Source files and folders.
    output
        The file to store the run in, as NAME.run. Other commands take it as --observed.
    build
        The shell command that builds the program, with GCC. By default, gcc and gfortran -O2.
    run
        The shell command that runs it. Without --build, the program is ./program.
    root
        The folder that is copied for the build and the run. By default, the current one.
    time_limit
        Seconds for each build and each run.
    loop
        Watch this loop, as FILE:LINE or by its name, and no others. May be repeated.
    watch
        Which loops to watch for dependences. Unknown loops are watched only if they take time.
    threads
        Also model the program on this many OpenMP threads, for naraview replay.
    schedule
        Put this schedule on every loop directive, as in dynamic,4. Repeat it to compare several.
    apply
        Apply this step to the loop of --loop, and compare the threads before and after.
    format
        How to print what was seen.
    """
    from naraview.analysis.json_and_sarif import as_json
    from naraview.analysis.lookup import find_loop
    from naraview.analysis.observed.files import save
    from naraview.runs import summary
    from naraview.runs.stored import has_traces, traces_in
    from naraview.transforms.observe import ObserveOptions
    from naraview.transforms.observe import observe as run_twice
    from naraview.transforms.verify import VerifyOptions

    commands = VerifyOptions(build, run, root, time_limit=time_limit)
    if not output.endswith(".run"):
        raise UsageError(f"-o takes a name that ends in .run, not '{output}'")
    analysis = read_analysis(paths, reading)
    if not analysis.project.sources:
        return NaraViewError.exit_status
    loops = [find_loop(analysis, target) for target in loop]
    options = ObserveOptions(commands, watch, loops, _input(), threads or 0, schedule, apply)
    observation = run_twice(analysis, options, say)
    save(observation, output)
    analysis.use(observation)
    reports = _reports(analysis, every=format == "json")
    for note in observation.notes:
        say(f"naraview: {note}")
    warn_of_refutations(reports)
    traces = traces_in(observation.members, output) if has_traces(observation.members) else []
    if format == "json":
        facts = {"seconds": observation.seconds, "notes": observation.notes}
        first, *rivals = [*map(summary.as_json, traces)] or [{"units": 1, "traffic": [[0]]}]
        facts |= first | {"rivals": rivals}
        print(json.dumps(as_json(reports, analysis.problems) | facts))
    else:
        show("\n".join([*_table(reports), *_summary(analysis, reports)]))
        for trace in traces:
            show("\n".join(["", *summary.sentences(trace)]))
        given = join([*paths, *replace(reading or SourceOptions(), observed=output).words()])
        show(f"\nNext:\n  naraview loops {given}\n  naraview parallelize {given}")
        if traces:
            show(f"  naraview replay {quote(output)}")
    return 0


def _input() -> Path | None:
    """Our own, if it is a file: each of the two runs can read that from its start."""
    path = Path("/dev/stdin").resolve()
    return path if path.is_file() and path.stat().st_size else None


def _reports(analysis: "Analysis", every: bool) -> "list[LoopReport]":
    """The costliest loops, and all that were watched."""
    assert analysis.observed is not None
    ranked = sorted(analysis.loops(), key=lambda loop: -analysis.work_of(loop))
    costly = [loop for loop in ranked[:_ROWS] if analysis.work_of(loop)]
    shown = (loop for loop in ranked if every or loop in costly or analysis.observed.watch(loop))
    return list(map(analysis.report, shown))


def _table(reports: "list[LoopReport]") -> Iterator[str]:
    from naraview.analysis import sentences

    rows = [("PLACE", "LOOP", "VERDICT", "SHARE", "SECONDS", "ENTRIES", "TRIPS", "")]
    for report in reports:
        if seen := report.observed:
            counts = ["", ""]
            if seen.entries and seen.iterations is not None:
                counts = [f"{seen.entries:,}", f"{seen.iterations / seen.entries:,.0f}"]
            times = (f"{seen.share:.1%}", f"{seen.seconds:.3f}", counts[0], counts[1])
            what = (f"{report.file}:{report.line}", report.name, str(report.verdict))
            rows.append((*what, *times, sentences.observed_tag(seen)))
    widths = [max(len(row[column]) for row in rows) for column in range(7)]
    for row in rows if reports else ():
        cells = [*map(str.ljust, row, widths[:3]), *map(str.rjust, row[3:], widths[3:])]
        yield "  ".join([*cells, row[-1]]).rstrip()


def _summary(analysis: "Analysis", reports: "list[LoopReport]") -> Iterator[str]:
    from naraview.analysis import sentences
    from naraview.analysis.profile import Profile, speed_up_sentence
    from naraview.transforms import ways_of

    observed = analysis.observed
    assert observed is not None
    facts: dict[str, str] = {}
    for report in reports:
        place = f"{report.file}:{report.line}"
        if report.observed and report.observed.dependences:
            first = report.observed.dependences[0]
            yield f"{place}: {sentences.observed_dependence_sentence(first)}"
        elif report.observed and report.observed.outcome == "independent":
            for fact in sentences.facts_to_state(report)[:1]:
                facts.setdefault(fact, place)
    for fact, place in facts.items():
        yield f"{place}: no dependence was seen. If it is true, add --assume '{fact}'"
    yield f"The run took {observed.observation.seconds:.3g} s of CPU time."
    if observed.is_timed:
        profile = Profile(analysis, analysis.project.routines)
        yield f"Loops that can run in parallel take {profile.parallel:.0%} of that time."
        if profile.brief >= _NOTABLE:
            yield f"Another {profile.brief:.0%} is in loops that end too soon to repay threads."
        yield speed_up_sentence(profile.parallel) + " The facts above may raise that." * bool(facts)
        for loop, own in profile.blocked()[:_MOST_LEADS]:
            if own >= _NOTABLE and (ways := ways_of(analysis, loop)):
                yield (
                    f"{loop.span.file.path}:{loop.line} holds {own:.0%} more. "
                    f"`parallelize` can thread it too: it {' and '.join(ways)}."
                )
