"""The one compiled function, and its cache."""

import hashlib
import logging
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from numba.core import event

from naraview.compiling import cached_jit
from naraview.simulator.core.collector import collect
from naraview.simulator.core.jit import OPTIONS, bare
from naraview.simulator.core.layout import Core
from naraview.simulator.core.loop import advance

ADVANCE, COLLECT, LOAD_ONLY = range(3)
Step = Callable[[int, tuple[Any, ...]], int]


def _sources_digest() -> str:
    folder = Path(__file__).parent
    files = [*sorted(folder.glob("*.py")), folder.parent / "events.py"]
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


def _stepper(digest: str) -> Step:
    def step(task: int, a: tuple[Any, ...]) -> int:
        # numba watches this file alone, but a closure's contents are part of its cache key.
        _ = digest
        m = Core(
            *(a[0][0], bare(a[1]), bare(a[2]), bare(a[3]), bare(a[4]), bare(a[5]), bare(a[6])),
            *(bare(a[7]), bare(a[8]), bare(a[9]), bare(a[10]), bare(a[11]), bare(a[12])),
            *(bare(a[13]), a[14]),
        )
        if task == COLLECT:
            collect(m)
        return advance(m) if task == ADVANCE else 0

    return step


interpreted = _stepper("")
"""The same steps in plain Python, where NumPy checks every index."""


@cache
def _compiled() -> Any:
    return cached_jit(**OPTIONS, nogil=True)(_stepper(_sources_digest()))


class _Notice(event.Listener):
    said = False

    def on_start(self, _: object) -> None:
        if not self.said:
            note = "This happens once; the result is cached."
            if _compiled().stats.cache_path is None:
                note = "To keep the result, set NUMBA_CACHE_DIR to a folder that you can write."
            logging.getLogger("naraview").warning(f"Compiling the simulator. {note}")
        self.said = True

    def on_end(self, _: object) -> None:
        pass


def compiled(arrays: tuple[Any, ...]) -> Step:
    step: Step = _compiled()
    with event.install_listener("numba:compile", _Notice()):
        step(LOAD_ONLY, arrays)
    return step
