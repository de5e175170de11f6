"""The overview, iterations and statements views of whole applications, from a warm cache.

python -m benchmarks.warm_views FOLDER...
"""

import random
import statistics
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress

import naraview

LOOPS = 20


def cpu(work, *arguments) -> float:
    started = time.process_time()
    with suppress(naraview.NaraViewError):  # a refusal is an answer too
        work(*arguments)
    return time.process_time() - started


def measure(folder: str) -> list[float]:
    load, started = naraview.load, time.process_time()  # its modules load on first use
    program = load(folder)
    figures = [time.process_time() - started, cpu(program.overview_scene)]
    loops = random.Random(1).sample(program.loops, min(LOOPS, len(program.loops)))
    for view in ("iterations", "statements"):
        times = [cpu(loop.figure, view) for loop in loops]
        figures += [statistics.median(times), max(times)]
    program.analysis.store()
    return figures


def main() -> None:
    print("| Code | Load | Overview | Iterations | Worst | Statements | Worst |")
    print("|---|" + "---:|" * 6)
    for folder in sys.argv[1:]:
        with ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh:
            _, warm = fresh.map(measure, [folder, folder])
        print(f"| {folder} | {' | '.join(f'{one:.2f}' for one in warm)} |", flush=True)


if __name__ == "__main__":
    main()
