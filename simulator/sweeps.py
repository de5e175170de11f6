"""Many runs of one program: strategies side by side, and sweeps over settings."""

import csv
import io
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, replace
from itertools import product
from statistics import fmean
from typing import Any

from naraview.errors import UsageError
from naraview.frontends.fleng.program import Program
from naraview.simulator.bounds import lower_bound, work_and_depth
from naraview.simulator.events import COUNTERS
from naraview.simulator.machine import Job, Machine
from naraview.simulator.results import Progress
from naraview.simulator.strategies import check_strategy, partition, run_placed

Row = dict[str, Any]
MAX_RUNS = 100_000
MEASURES = (*COUNTERS, "locality", "utilisation", "makespan", "speed_up", "lower_bound")
COMPARED = ("naive", "naive-local", "paper", "stream", "tuned")


def sweep(
    program: Program,
    strategies: Sequence[str],
    job: Job,
    machine: Machine,
    settings: Mapping[str, Sequence[int]],
    jobs: int = 1,
    progress: Progress | None = None,
) -> list[Row]:
    """A row for each strategy and each combination of settings.

    `speed_up` is against the same machine with one IU. `tuned` trains once, on `machine`.
    """
    from joblib import Parallel, delayed

    names = [each.name for each in fields(Machine)]
    if unknown := [name for name in settings if name not in names]:
        raise UsageError(f"cannot sweep over '{unknown[0]}': choose from {', '.join(names)}")
    if not 0 < len(strategies) * math.prod(map(len, settings.values())) <= MAX_RUNS:
        raise UsageError(f"a sweep must have from 1 to {MAX_RUNS:,} runs")
    for strategy in strategies:
        check_strategy(strategy)
    points: list[Row] = [dict(zip(settings, v, strict=True)) for v in product(*settings.values())]
    machines = [replace(machine, **point) for point in points]
    placed = {each: partition(program, each, job, machine, progress) for each in strategies}
    runs = [(strategy, each) for strategy in placed for each in machines]
    runs += [(strategies[0], alone) for alone in dict.fromkeys(map(_alone, machines))]
    # The core releases the GIL, so threads will do. A configured back end, such as Dask, wins.
    parallel = Parallel(n_jobs=jobs, prefer="threads")
    found = parallel(delayed(_measure)(placed[name], job, each) for name, each in runs)
    measured = dict(zip(runs, found, strict=True))
    bounds = {each: work_and_depth(program, job, each) for each in set(map(_costs, machines))}
    return [
        {"strategy": strategy, **point, **_with_speed_up(measured[strategy, each], alone)}
        | {"lower_bound": lower_bound(bounds[_costs(each)], each.units)}
        for strategy in placed
        for point, each in zip(points, machines, strict=True)
        for alone in [measured[strategies[0], _alone(each)]]
    ]


def _alone(machine: Machine) -> Machine:
    """On one IU, neither placement nor the network matters."""
    return replace(machine, units=1, latency=0, link_cycles=0, busy_load=1, seed=0)


def _costs(machine: Machine) -> Machine:
    return Machine(reduction_cycles=machine.reduction_cycles, builtin_cycles=machine.builtin_cycles)


def _measure(program: Program, job: Job, machine: Machine) -> Row:
    run = run_placed(program, "", job, machine)
    shares = {"locality": run.locality, "utilisation": run.utilisation}
    return {"status": run.status, **run.counters, **shares, "makespan": run.makespan}


def _with_speed_up(row: Row, alone: Row) -> Row:
    finished = row["status"] == alone["status"] == "done" and row["makespan"]
    return row | {"speed_up": alone["makespan"] / row["makespan"] if finished else None}


def over_seeds(rows: Iterable[Row]) -> list[Row]:
    """The mean of the rows that differ only in their seed."""
    groups: dict[tuple[Any, ...], list[Row]] = {}
    for row in rows:
        key = tuple(item for item in row.items() if item[0] not in (*MEASURES, "seed", "status"))
        groups.setdefault(key, []).append(row)
    return [dict(key) | _mean(group) for key, group in groups.items()]


def _mean(rows: list[Row]) -> Row:
    status = next((row["status"] for row in rows if row["status"] != "done"), "done")
    columns = {name: [row[name] for row in rows] for name in MEASURES}
    return {"status": status} | {k: None if None in v else fmean(v) for k, v in columns.items()}


def as_csv(rows: Sequence[Row]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()
