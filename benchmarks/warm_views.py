"""The overview, iterations and statements views of whole applications, from a warm cache.

python -m benchmarks.warm_views FOLDER...
"""

import random
import statistics
import sys
import time
from contextlib import suppress

import naraview

LOOPS = 20


def cpu(work, *arguments) -> float:
    started = time.process_time()
    with suppress(naraview.NaraViewError):  # a refusal is an answer too
        work(*arguments)
    return time.process_time() - started


def measure(folder: str) -> list[float]:
    started = time.process_time()
    program = naraview.load(folder)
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
        measure(folder)
        print(f"| {folder} | {' | '.join(f'{one:.2f}' for one in measure(folder))} |", flush=True)


if __name__ == "__main__":
    main()
