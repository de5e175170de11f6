"""What recording MPI costs, how true the model of threads is, and seeking among 1,024 units.

python -m benchmarks.replays [messages] [model] [seeking]
"""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import fmean, median

import numpy as np

import naraview
from benchmarks.fleng_replay import FRAMES, SIZE, drawer, each_ms
from naraview.data import example
from naraview.runs.model import Trace
from naraview.transforms.observe.building import Instrumented, Probe
from naraview.transforms.observe.parallel import ranks
from naraview.transforms.observe.parallel.threads import thread_trace
from naraview.transforms.verify import VerifyOptions

ROUNDS = 9
# One rank swaps edges with itself, so that no time goes on waiting for a core.
HALO = """#include <mpi.h>
#include <stdlib.h>
int main(int count, char **words) {
  int n = atoi(words[1]), steps = atoi(words[2]);
  double *a = calloc(n + 2, 8), *b = calloc(n + 2, 8), sum = 0;
  MPI_Request four[4];
  MPI_Init(&count, &words);
  for (int step = 0; step < steps; step++) {
    for (int side = 0; side < 2; side++) {
      MPI_Irecv(a + side * (n + 1), 1, MPI_DOUBLE, 0, side, MPI_COMM_WORLD, four + side);
      MPI_Isend(a + (side ? 1 : n), 1, MPI_DOUBLE, 0, side, MPI_COMM_WORLD, four + 2 + side);
    }
    MPI_Waitall(4, four, MPI_STATUSES_IGNORE);
    for (int i = 1; i <= n; i++) sum += b[i] = (a[i - 1] + a[i + 1] + 1) / 2;
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    double *old = a;
    a = b, b = old;
  }
  MPI_Finalize();
}
"""
SHAPES = {"even": "n / 2", "a triangle": "i", "a square law": "i * i / n"}
UNEVEN = """#include <omp.h>
#include <stdio.h>
#include <time.h>
enum { n = 4000 };
double a[n], sums[n], seconds[2];
int main(void) {
  struct timespec spent;
#pragma omp parallel private(spent)
  {
#pragma omp for nowait
    for (int i = 0; i < n; i++)
      for (int round = 0; round < 10; round++)
        for (int j = 0; j < %s; j++) sums[i] += a[j] * j;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &spent);
    seconds[omp_get_thread_num()] = spent.tv_sec + spent.tv_nsec * 1e-9;
  }
  printf("%%g %%g", seconds[0], seconds[1]);
}
"""
STENCIL = """_Alignas(64) double a[8194], b[8194];
int main(void) {
#pragma omp parallel
  for (int step = 0; step < 1000; step++) {
#pragma omp for
    for (int i = 1; i <= 8192; i++) b[i] = a[i - 1] + a[i + 1];
#pragma omp for
    for (int i = 1; i <= 8192; i++) a[i] = (b[i - 1] + b[i + 1]) / 4;
  }
}
"""


def _children(command: str, folder: Path, variables: dict[str, str]) -> float:
    before = sum(os.times()[2:4])
    subprocess.run(command, shell=True, cwd=folder, env=os.environ | variables, check=True)
    return sum(os.times()[2:4]) - before


def _written(folder: Path, text: str) -> naraview.Program:
    (folder / "a.c").write_text(text)
    return naraview.load(folder / "a.c")


def messages(folder: Path) -> None:
    print("\n| Work between exchanges | Calls a second | Plain, s | Recorded, as a ratio |")
    print("|---|---|---|---|")
    project = _written(folder, HALO).analysis.project
    build = Instrumented(folder / "build", project, VerifyOptions(), {}, Probe([], {}))
    assert build.build().status == 0
    ranks.preload(build)
    recording = build.scratch.variables | {"NARAVIEW_RECORDS": str(build.records)}
    for cells, steps in ((500_000, 2_000), (50_000, 20_000), (5_000, 200_000)):
        command = f"mpirun -n 1 ./program {cells} {steps}"
        rounds = []
        for _ in range(ROUNDS):
            rounds.append([_children(command, build.scratch.folder, v) for v in ({}, recording)])
            for file in build.records.iterdir():
                file.unlink()
        plain, ratio = median(r[0] for r in rounds), median(r[1] / r[0] for r in rounds)
        print(
            f"| {cells:,} cells | {6 * steps / plain:,.0f} | {plain:.2f} | {ratio:.2f} |",
            flush=True,
        )


def _modelled(program: naraview.Program, threads: int, folder: Path) -> Trace:
    own = Path(tempfile.mkdtemp(dir=folder)) / "build"
    return thread_trace(program.analysis, VerifyOptions(), threads, own, None, "a.c", "")


def model(folder: Path) -> None:
    print("\n| Iterations | The busier thread's share: real | Modelled | Cost of the model |")
    print("|---|---|---|---|")
    for name, length in SHAPES.items():
        program = _written(folder, UNEVEN % length)
        subprocess.run(shlex.split("gcc -O2 -fopenmp a.c"), cwd=folder, check=True)
        two = os.environ | {"OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "passive"}
        outputs = (subprocess.check_output(folder / "a.out", env=two) for _ in range(ROUNDS))
        real = np.median([list(map(float, output.split())) for output in outputs], axis=0)
        before = sum(os.times()[2:4])
        trace = _modelled(program, 2, folder)
        cost = (sum(os.times()[2:4]) - before) / real.sum()
        worked = naraview.Replay(trace).players[0].seeker.time_in(0, [0, trace.makespan])
        shares = f"{real.max() / real.sum():.3f} | {worked.max() / worked.sum():.3f}"
        print(f"| {name} | {shares} | {cost:.0f} times |", flush=True)


def seeking(folder: Path) -> None:
    print("\n| 1,024 units | Events | Opening, s | A frame, ms | A seek, in frames | At worst |")
    print("|---|---|---|---|---|---|")
    fib = naraview.load_fleng(example("fleng/fib.fleng"))
    run = fib.simulate("main(27,R)", record=True, units=1024, max_events=20_000_000)
    trace = _modelled(_written(folder, STENCIL), 1024, folder)
    sizes = len(run.recorded().events), len(trace.spans) + len(trace.messages)
    for name, each, events in zip(("Fleng", "Threads"), (run, trace), sizes, strict=True):
        for view in ("lattice", "timeline"):
            started = time.process_time()
            replay = naraview.Replay(each)
            first, opening = replay.figure(view=view), time.process_time() - started
            with naraview.Viewer(first, size=SIZE, off_screen=True) as viewer:
                draw = drawer(replay, viewer, view=view)
                frame = fmean(each_ms(draw, replay.makespan / 2 + np.arange(FRAMES)))
                seeks = each_ms(draw, np.random.default_rng(0).uniform(0, replay.makespan, FRAMES))
            ratios = f"{fmean(seeks) / frame:.2f} | {max(seeks) / frame:.2f}"
            print(f"| {name}, {view} | {events:,} | {opening:.1f} | {frame:.0f} | {ratios} |")


if __name__ == "__main__":
    for part in (messages, model, seeking):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            with tempfile.TemporaryDirectory() as scratch:
                part(Path(scratch))
