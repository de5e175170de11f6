"""A recorded run in the Trace Event Format that Perfetto opens. A cycle is a microsecond."""

import json
import os
from collections.abc import Iterator

from naraview.files import replacing
from naraview.simulator.events import LOAD, SUSPENDED, Kind
from naraview.simulator.results import Run

MAX_TRACED_EVENTS = 100_000


def save_chrome_trace(run: Run, path: str | os.PathLike[str]) -> None:
    """The first events, with an IU to a process; and the machine's totals for the whole run."""
    log = run.recorded()
    about = {"file": run.file, "goal": run.goal, "strategy": run.strategy}
    about |= {"events": f"the first {MAX_TRACED_EVENTS:,} at most, of 1 in {log.stride}"}
    with replacing(path) as scratch, open(scratch, "w", encoding="ascii") as file:
        file.write(f'{{"otherData":{json.dumps(about)},"traceEvents":[\n')
        file.write(",\n".join([*map(json.dumps, _totals(run)), *_events(run)]))
        file.write("\n]}\n")


def _totals(run: Run) -> Iterator[dict[str, object]]:
    log = run.recorded()
    for pid, name in enumerate(["Machine", *(f"IU {n}" for n in range(run.machine.units))], 1):
        yield {"ph": "M", "pid": pid, "name": "process_name", "args": {"name": name}}
        yield {"ph": "M", "pid": pid, "name": "process_sort_index", "args": {"sort_index": pid}}
    for index, row in enumerate(log.samples.sum(axis=1).tolist()):
        totals = {"load": row[LOAD], "suspended": row[SUSPENDED]}
        yield {"ph": "C", "pid": 1, "name": "goals", "ts": index * log.interval, "args": totals}


def _events(run: Run) -> Iterator[str]:
    goals = [json.dumps(site.text) for site in run.sites]
    clauses = [json.dumps(f"{head.file}:{head.line}") for head in run.heads]
    kinds = [kind.name.lower().replace("_", " ") for kind in Kind]
    lanes: list[list[int]] = [[] for _ in range(run.machine.units)]
    rows = run.recorded().events[:MAX_TRACED_EVENTS].tolist()
    last_run, first_message = int(Kind.SUSPENSION), int(Kind.TRANSFER)
    for time, delay, duration, source, target, site, clause, kind in rows:
        if kind <= last_run:
            # Slices on one thread must not overlap, so each context is a thread.
            free = lanes[source]
            lane = next((index for index, end in enumerate(free) if end <= time), len(free))
            free[lane : lane + 1] = [time + duration]
            yield (
                f'{{"ph":"X","pid":{source + 2},"tid":{(source + 2) * 2048 + lane},"ts":{time},'
                f'"dur":{duration},"cat":"{kinds[kind]}","name":{goals[site]},'
                f'"args":{{"clause":{clauses[clause]}}}}}'
            )
        elif kind >= first_message:
            yield (
                f'{{"ph":"i","s":"p","pid":{source + 2},"ts":{time + delay},"name":"{kinds[kind]}",'
                f'"args":{{"to":{target},"cycles":{duration},"goal":{goals[site]}}}}}'
            )
