"""`naraview simulate`"""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from naraview.cli.cluster import on_cluster
from naraview.cli.fleng_options import (
    LinkedFile,
    ProgramFile,
    RunOptions,
    Strategies,
    goal_meter,
    read_fleng,
)
from naraview.cli.terminal import say, show
from naraview.endings import ending_of
from naraview.errors import NaraViewError, UsageError

if TYPE_CHECKING:
    from naraview.simulator.results import Run
    from naraview.simulator.sweeps import Row

Format = Literal["table", "json", "csv"]
_COMPARED_SEEDS = 5


def simulate(
    file: ProgramFile,
    /,
    *linked: LinkedFile,
    strategy: Strategies = (),
    format: Format = "table",
    by: Annotated[tuple[Literal["unit", "clause"], ...], Parameter(show_default=False)] = (),
    record: Path | None = None,
    compare: bool = False,
    seeds: int | None = None,
    sweep: Annotated[tuple[str, ...], Parameter(show_default=False)] = (),
    output: Annotated[
        tuple[Path, ...], Parameter(name=["--output", "-o"], show_default=False)
    ] = (),
    jobs: Annotated[int, Parameter(name=["--jobs", "-j"])] = 1,
    scheduler: str | None = None,
    run: RunOptions | None = None,
) -> int:
    """Run a Fleng program on a simulated PIE64.

    Parameters
    ----------
    format
        How to print the result.
    by
        Add a table of counters for each unit, or for each clause.
    record
        Write a recording for replay to this file, and NAME.trace.json for Perfetto beside it.
    compare
        Show the strategies side by side.
    seeds
        Average over this many seeds; 5 in a comparison.
    sweep
        A setting and its values, as units=1,4,16,64 or seed=0:9. May be repeated.
    output
        Write a comparison or a sweep as .csv, or plot it as .png, .svg or .pdf. May be repeated.
    jobs
        How many runs of a sweep to make at once; 0 for one a core.
    scheduler
        The address of a Dask scheduler, for a sweep.
    """
    run, program = run or RunOptions(), read_fleng(file, *linked)
    if not (compare or sweep or seeds or output or strategy[1:] or format == "csv"):
        if record and record.exists() and any(map(record.samefile, (file, *linked))):
            raise UsageError(f"{record} is a source: name another file for the recording")
        with goal_meter() as progress:
            done = program.simulate(
                run.goal, *strategy, record=bool(record), progress=progress, **run.settings()
            )
        return _report(done, format, by, record)
    from naraview.api.fleng.reports import SWEEP_FORMATS, save_sweep
    from naraview.simulator.sweeps import over_seeds

    if record or by:
        raise UsageError("--record and --by are for a single run, not a comparison or a sweep")
    for path in output:
        ending_of(path, SWEEP_FORMATS)
    over = dict(map(_swept, sweep))
    seeds = _COMPARED_SEEDS if seeds is None and (compare or strategy[1:]) else seeds
    if averaged := seeds is not None and "seed" not in over:
        over["seed"] = range(run.machine.seed, run.machine.seed + (seeds or 0))
    chosen = strategy or (program.compared_strategies if compare else ())
    workers = -1 if scheduler or not jobs else jobs
    with on_cluster(scheduler), goal_meter() as progress:
        rows = program.sweep(
            run.goal, over, chosen, jobs=workers, progress=progress, **run.settings()
        )
    rows = over_seeds(rows) if averaged else rows
    for path in output:
        save_sweep(rows, path, title=f"{file.name}: {run.goal}")
    return _report_sweep(rows, format)


def _swept(text: str) -> tuple[str, Sequence[int]]:
    name, _, values = "".join(text.split()).partition("=")
    name = {"seeds": "seed"}.get(name, name.replace("-", "_"))
    if ends := re.fullmatch(r"(\d{1,18}):(\d{1,18})", values):
        return name, range(int(ends[1]), int(ends[2]) + 1)
    if not re.fullmatch(r"\d{1,18}(,\d{1,18})*", values):
        raise UsageError(f"cannot read --sweep {text}: write it as units=1,4,16 or seed=0:9")
    return name, list(dict.fromkeys(map(int, values.split(","))))


def _report(run: "Run", format: Format, by: Sequence[str], record: Path | None) -> int:
    from naraview.api.fleng.reports import fault_lines, save_run
    from naraview.cli import run_tables

    if format == "json":
        print(json.dumps(run.as_json()))
    else:
        show(run_tables.run_summary(run))
        for each in by:
            show("")
            show(
                run_tables.table(run.per_unit()) if each == "unit" else run_tables.clause_table(run)
            )
    for line in fault_lines(run):
        say(line)
    if record:
        thinned = f", with 1 event in {run.recorded().stride}" * (run.recorded().stride > 1)
        say(f"Wrote {' and '.join(map(str, save_run(run, record)))}{thinned}")
    return 0 if run.status == "done" else NaraViewError.exit_status


def _report_sweep(rows: "list[Row]", format: Format) -> int:
    from naraview.cli.run_tables import sweep_table
    from naraview.simulator.sweeps import as_csv

    if format == "json":
        print(json.dumps({"version": 1, "runs": rows}))
    else:
        show(as_csv(rows).rstrip() if format == "csv" else sweep_table(rows))
    if all(row["status"] == "done" for row in rows):
        return 0
    say("naraview: not every run finished; simulate one alone to see why")
    return NaraViewError.exit_status
