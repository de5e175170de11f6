"""The partitioners beside naive placement, and the simulator beside SWI-Prolog.

python -m benchmarks.fleng [placement] [speed] [replay] [commands]
"""

import csv
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import fmean, geometric_mean, median

import naraview
from benchmarks import fleng_prolog
from naraview.data import example

PROGRAMS = Path(__file__).parent / "fleng_programs"
SETS = {"shipped": example("fleng")} | {n: PROGRAMS / n for n in ("unseen", "later", "design")}
STRATEGIES = ("naive", "naive-local", "paper", "stream", "tuned")
SEEDS = 10
TIMED = {"fib": (20, 25), "nrev": (400, 1300), "primes": (2000, 8000)}
REPEATS = 7


def cpu(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def placement() -> None:
    for name, folder in SETS.items():
        strategies = STRATEGIES[:-1] if name == "design" else STRATEGIES  # tuning them is slow
        print(f"\n| {name} | bound | {' | '.join(strategies)} |\n|{'---|' * (len(strategies) + 2)}")
        table = []
        with open(folder / "answers.tsv") as file:
            cases = list(csv.DictReader(file, delimiter="\t"))
        for case in cases:
            program = naraview.load_fleng(folder / case["program"])
            assert program.simulate(case["goal"]).bindings == {"R": case["R"]}
            naive, *_ = rows = program.compare(case["goal"], strategies, SEEDS)
            keys, bound = ("remote_operations", "makespan"), naive["lower_bound"]
            table.append([[*(r[k] / naive[k] for k in keys), r["makespan"] / bound] for r in rows])
            _print_row(f"{Path(case['program']).stem} | {bound:,.0f}", table[-1])
        columns = [list(zip(*column, strict=True)) for column in zip(*table, strict=True)]
        _print_row(
            "**mean** |", [[fmean(ops), *map(geometric_mean, more)] for ops, *more in columns]
        )


def _print_row(name: str, ratios: list[list[float]]) -> None:
    cells = [f"{ops:.2f} / {span:.2f} / {over:.1f}" for ops, span, over in ratios]
    print(f"| {name} | {ratios[0][2]:.1f} | {' | '.join(cells[1:])} |", flush=True)


def speed() -> None:
    print("\n| program | goals | M goals/s | SWI-Prolog | ratio | recording | with its files |")
    print("|---|---|---|---|---|---|---|")
    for name, sizes in TIMED.items():
        program = naraview.load_fleng(example(f"fleng/{name}.fleng"))
        for size in sizes:
            goal = f"main({size},R)"
            goals = program.simulate(goal).counters["goals"]
            rounds = [_round(program, goal) for _ in range(REPEATS)]
            peer, plain = (goals / median(each[k] for each in rounds) / 1e6 for k in (0, 1))
            ratios = [median(each[k] / each[1] for each in rounds) for k in (0, 2, 3)]
            cells = [f"{goals:,}", f"{plain:.1f}", f"{peer:.1f}", *(f"{x:.2f}" for x in ratios)]
            print(f"| {name}({size}) | {' | '.join(cells)} |", flush=True)


def _round(program: naraview.FlengProgram, goal: str) -> tuple[float, float, float, float]:
    """CPU seconds of the peer, a run, a recorded run, and a recorded run with its files."""
    answer, peer = fleng_prolog.run(program.core, goal)
    placed, runs = naraview.loads_fleng(program.partition("stream")), []
    plain = cpu(lambda: placed.simulate(goal))
    recorded = cpu(lambda: runs.append(placed.simulate(goal, record=True)))
    assert runs[0].bindings["R"] == answer
    with tempfile.TemporaryDirectory() as folder:
        saving = cpu(lambda: naraview.save_run(runs[0], Path(folder, "run.pie64")))
    return peer, plain, recorded, recorded + saving


def commands() -> None:
    """Whole processes. The larger case has ten times the clauses, or the goals."""
    lines = {
        "partition": "partition {chain}",
        "simulate": "simulate {job}",
        "simulate --record": "simulate {job} --record run.pie64",
        "replay of that, a still": "replay run.pie64 -o run.png",
        "simulate --compare": "simulate {job} --compare",
    }
    link = "p{0}(N, R) :- (N > 0 -> M is N + 1, p{1}(M, R) ; R = 0).\n"
    print("\n| command | small | ten times larger |\n|---|---|---|")
    seconds: dict[str, list[str]] = {name: [] for name in lines}
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(PROGRAMS / "unseen" / "inversions.fleng", folder)
        for clauses, size in ((100, 250), (1000, 790)):
            text = "".join(link.format(n, n + 1) for n in range(clauses))
            Path(folder, "chain.fleng").write_text(text)
            names = {"chain": "chain.fleng", "job": f"inversions.fleng --goal main({size},R)"}
            for name, line in lines.items():
                command = [sys.executable, "-m", "naraview", *line.format(**names).split()]
                before = sum(os.times()[2:4])
                subprocess.run(command, cwd=folder, check=True, capture_output=True)
                seconds[name].append(f"{sum(os.times()[2:4]) - before:.1f}")
    for name, cells in seconds.items():
        print(f"| {name} | {' | '.join(cells)} |")


def replay() -> None:
    from benchmarks import fleng_replay

    fleng_replay.main()


if __name__ == "__main__":
    for part in (placement, speed, replay, commands):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            part()
