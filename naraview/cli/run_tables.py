"""Runs and sweeps as tables for a terminal."""

from collections.abc import Sequence
from typing import Any

from naraview.simulator.results import Run
from naraview.simulator.sweeps import Row

_SHARES = ("locality", "utilisation")
_LEFT_OUT = ("reductions", "local_references", "remote_references")


def _cell(name: str, value: Any) -> str:
    if value is None or isinstance(value, str):
        return "-" if value is None else value
    if name in _SHARES:
        return f"{value:.1%}"
    return f"{value:.2f}" if name == "speed_up" else f"{value:,.0f}"


def table(rows: Sequence[Row]) -> str:
    """Each heading takes two lines. Text is set left, and numbers right."""
    columns = []
    for name, first in rows[0].items():
        upper, _, lower = name.replace("speed_up", "speed-up").rpartition("_")
        cells = [upper.replace("_", " "), lower, *(_cell(name, row[name]) for row in rows)]
        align = str.ljust if isinstance(first, str) else str.rjust
        columns.append([align(cell, max(map(len, cells))) for cell in cells])
    return "\n".join("  ".join(line).rstrip() for line in zip(*columns, strict=True))


def sweep_table(rows: Sequence[Row]) -> str:
    left_out = (*_LEFT_OUT, *(["status"] * all(row["status"] == "done" for row in rows)))
    return table([{k: v for k, v in row.items() if k not in left_out} for row in rows])


def run_summary(run: Run) -> str:
    machine = run.machine
    facts: Row = {
        "status": run.status,
        "strategy": f"{run.strategy}, {machine.units} IU{'s' * (machine.units > 1)}",
        "makespan": f"{run.makespan:,} cycles",
        **run.counters,
        "locality": run.locality,
        "utilisation": run.utilisation,
        "host_seconds": f"{run.host_seconds:.3f}",
    }
    answer = [run.output.removesuffix("\n")] if run.output else []
    answer += [f"{name} = {value}" for name, value in run.bindings.items()]
    lines = [f"{name.replace('_', ' '):19}{_cell(name, value)}" for name, value in facts.items()]
    return "\n".join([*answer, *[""] * bool(answer), *lines])


def clause_table(run: Run) -> str:
    rows = [
        {"clause": f"{row.pop('file')}:{row.pop('line')} {row.pop('head')}", **row}
        for row in run.per_clause()
        if row["goals"] or row["suspensions"]
    ]
    return table(sorted(rows, key=lambda row: -row["remote_operations"])) if rows else ""
