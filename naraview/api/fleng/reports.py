"""Runs and sweeps as files and as messages."""

import os
from collections.abc import Sequence
from pathlib import Path

from naraview.errors import UsageError
from naraview.files import write_bytes
from naraview.simulator.chrome_trace import save_chrome_trace
from naraview.simulator.recordings import save_recording
from naraview.simulator.results import Run
from naraview.simulator.sweeps import Row, as_csv

_SWEEP_FORMATS = (".csv", ".png", ".svg", ".pdf")


def save_run(run: Run, path: str | os.PathLike[str]) -> tuple[Path, Path]:
    """Write a recorded run for replay, and beside it as a Chrome trace. Returns both paths."""
    save_recording(run, path)
    trace = Path(path).with_suffix(".trace.json")
    save_chrome_trace(run, trace)
    return Path(path), trace


def check_sweep_output(path: str | os.PathLike[str]) -> None:
    if Path(path).suffix.lower() not in _SWEEP_FORMATS:
        endings = ", ".join(_SWEEP_FORMATS)
        raise UsageError(f"cannot tell what to write to {path}: end it with {endings}")


def save_sweep(rows: Sequence[Row], path: str | os.PathLike[str], title: str = "") -> None:
    """Write a sweep or a comparison as CSV, or as a plot."""
    check_sweep_output(path)
    kind = Path(path).suffix.lower()[1:]
    if kind == "csv":
        write_bytes(path, as_csv(rows).encode())
    else:
        from naraview.scenes.views.fleng.sweep_plot import plot

        write_bytes(path, plot(rows, title, kind))


def fault_lines(run: Run) -> list[str]:
    """Why a run did not finish; nothing if it did."""
    heading = f"{run.status}: {run.message}" if run.message else f"{run.status}:"
    return [heading, *(f"  {problem}" for problem in run.problems)] * (run.status != "done")
