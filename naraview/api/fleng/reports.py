"""Runs and sweeps as files and as messages."""

import os
from collections.abc import Sequence
from pathlib import Path

from naraview.endings import ending_of
from naraview.files import write_bytes
from naraview.simulator.chrome_trace import save_chrome_trace
from naraview.simulator.recordings import save_recording
from naraview.simulator.results import Run
from naraview.simulator.sweeps import Row, as_csv

SWEEP_FORMATS = (".csv", ".png", ".svg", ".pdf")


def save_run(run: Run, path: str | os.PathLike[str]) -> tuple[Path, Path]:
    """Write a recorded run for replay, and beside it as a Chrome trace. Returns both paths.

    >>> recording, trace = naraview.save_run(fleng.simulate("fib(5,R)", record=True), "fib.pie64")
    """
    save_recording(run, path)
    trace = Path(path).with_suffix(".trace.json")
    save_chrome_trace(run, trace)
    return Path(path), trace


def save_sweep(rows: Sequence[Row], path: str | os.PathLike[str], title: str = "") -> None:
    """Write a sweep or a comparison as CSV, or as a plot.

    >>> naraview.save_sweep(fleng.sweep("fib(5,R)", {"seed": [0, 1]}), "seeds.csv")
    """
    kind = ending_of(path, SWEEP_FORMATS)[1:]
    if kind == "csv":
        write_bytes(path, as_csv(rows).encode())
    else:
        from naraview.scenes.views.fleng.sweep_plot import plot

        write_bytes(path, plot(rows, title, kind))


def fault_lines(run: Run) -> list[str]:
    """Why a run did not finish; nothing if it did."""
    heading = f"{run.status}: {run.message}" if run.message else f"{run.status}:"
    return [heading, *(f"  {problem}" for problem in run.problems)] * (run.status != "done")
