"""How quickly the window answers. It needs a display of 1600x1000 pixels.

Give a folder to open that in place of the generated one.
"""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from resource import RUSAGE_CHILDREN, RUSAGE_SELF, getrusage
from statistics import median
from typing import NamedTuple
from unittest.mock import patch

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication

from benchmarks.verdicts import edits
from naraview.api.document.location import Spot
from naraview.data import example
from naraview.workbench.application import start_qt
from naraview.workbench.loops.workspace import LoopWorkspace
from naraview.workbench.shell import Shell

FILES = 2000
REPEATS = 15


class Cost(NamedTuple):
    cpu: float
    wall: float

    def __str__(self) -> str:
        return f"{self.cpu * 1000:8.0f} ms CPU {self.wall * 1000:8.0f} ms wall"


def now() -> Cost:
    return Cost(time.process_time(), time.perf_counter())


def since(start: Cost) -> Cost:
    return Cost(*(end - begin for end, begin in zip(now(), start, strict=True)))


def until(condition: Callable[[], object]) -> None:
    """Run the event loop until something holds and has been painted."""
    if not condition():
        loop, timer = QEventLoop(), QTimer(interval=3)
        timer.timeout.connect(lambda: loop.quit() if condition() else None)
        timer.start()
        loop.exec()
    QApplication.processEvents()


def opened(shell: Shell, path: Path | str) -> LoopWorkspace:
    shell.open([str(path)])
    assert isinstance(shell.workspace, LoopWorkspace)
    return shell.workspace


def typical(bench: LoopWorkspace, *actions: Callable[[], object]) -> Cost:
    """The median cost, from an action until every view shows its result."""
    worker, costs = bench.document.worker, []
    for repeat in range(REPEATS):
        until(lambda: worker.idle)
        start = now()
        actions[repeat % len(actions)]()
        until(lambda: not any(map(worker.is_running, ("look", *bench.views))))
        costs.append(since(start))
    return Cost(*map(median, zip(*costs, strict=True)))


def selection(shell: Shell, folder: Path) -> None:
    (path := folder / "gauss.f").write_bytes(example("gauss.f").read_bytes())
    bench = opened(shell, f"{path}:54")
    document = bench.document
    until(lambda: document.worker.idle)
    assert document.location is not None
    on = document.location.node_on

    def redraw(*names: str) -> None:
        for name in names:
            bench.views[name].canvas.update()

    def open_afresh(line: int) -> None:
        document.views._kept.clear()
        document.open(on(line))

    window = typical(bench, partial(redraw, *bench.views))
    single = typical(bench, partial(redraw, "dependence"))
    rows = {
        "plain frame of the window": window,
        "plain frame of the dependence view alone": single,
        "select a statement": typical(bench, *(partial(document.select, on(n)) for n in (55, 57))),
        "open a loop": typical(bench, *(partial(document.open, on(n)) for n in (45, 66, 54))),
    }
    with patch("naraview.api.document.views._MOST_FORESEEN", 0):
        fresh = (partial(open_afresh, n) for n in (45, 66, 54))
        rows["open a loop that was not drawn ahead"] = typical(bench, *fresh)
    for name, cost in rows.items():
        ratios = (
            f"{cost.cpu / window.cpu:5.2f} window frames {cost.cpu / single.cpu:5.2f} view frames"
        )
        print(f"{name:42}{cost} {ratios}")


def generate(folder: Path) -> Path:
    """Each file holds the elimination routine, and each tenth calls the nine before it."""
    text = example("elim.f").read_text()
    (folder := folder / "many").mkdir()
    for number in range(FILES):
        calls = [f"      CALL E{number - back}(A, N, I)\n" for back in range(1, 10)]
        own = text.replace("ELIM(", f"E{number}(")
        end = "".join(calls) * (number % 10 == 9) + "      END\n"
        (folder / f"e{number:04}.f").write_text(own.replace("      END\n", end))
    return folder


def large_folder(shell: Shell, folder: Path) -> None:
    pauses, last = [0.0], [time.perf_counter()]

    def beat() -> None:
        pauses.append(time.perf_counter() - last[0])
        last[0] = time.perf_counter()

    pulse = QTimer(interval=10)
    pulse.timeout.connect(beat)
    start = now()
    bench = opened(shell, folder)
    document = bench.document
    pulse.start()
    stages: dict[str, Callable[[], object]] = {
        "files listed": lambda: bench.loop_list.model.rows,
        "first file shown and drawn": lambda: bench.views["structure"].has_figure,
        "first verdicts": lambda: document.analysis and document.listing.tally,
        "all verdicts": lambda: document.worker.idle,
    }
    for name, reached in stages.items():
        until(reached)
        print(f"{name:42}{since(start)}")
    pulse.stop()
    pauses.sort()
    print(f"{len(document.listing.files)} files, {document.listing.tally.total()} loops")
    own, other = (getrusage(who).ru_maxrss // 1024 for who in (RUSAGE_SELF, RUSAGE_CHILDREN))
    print(f"peak memory: {own} MB in the window, {other} MB in another process")
    print(
        f"pauses of the window: 99% under {pauses[len(pauses) * 99 // 100] * 1000:.0f} ms,", end=" "
    )
    print(f"longest {pauses[-1] * 1000:.0f} ms")
    edit(bench)


def edit(bench: LoopWorkspace) -> None:
    """Of the edits of `benchmarks.verdicts`, the median and the worst."""
    document, views, lists = bench.document, [], []
    whole = {"overview"}  # it waits for the verdicts of other routines, as the list does
    assert document.analysis is not None
    for path, line, text in edits(document.analysis.project):
        document.go(Spot(path, line=line))
        until(lambda: document.worker.idle)
        buffer, start = document.buffers.open(path), now()
        document.buffers.edit({buffer.path: text})
        document.refresh()
        until(lambda: not any(map(document.worker.is_running, {"look", *bench.views} - whole)))
        views.append(since(start))
        until(lambda: document.worker.idle)
        lists.append(since(start))
        document.undo()
        document.refresh()
        until(lambda: document.worker.idle)
    for name, costs in (
        ("the loop's views follow", sorted(views)),
        ("list and overview follow", sorted(lists)),
    ):
        print(f"{'edit: ' + name:42}{costs[len(costs) // 2]}, at worst {costs[-1]}")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CONFIG_HOME"] = scratch
        start_qt()
        shell = Shell()
        shell.show()
        large_folder(shell, Path(sys.argv[1]) if sys.argv[1:] else generate(Path(scratch)))
        selection(shell, Path(scratch))
        shell.close()


if __name__ == "__main__":
    main()
