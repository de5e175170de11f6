"""A recorded run in the Trace Event Format that Perfetto opens. A cycle is a microsecond."""

import json
import os
from collections.abc import Iterator

from naraview.runs.perfetto import MAX_TRACED_EVENTS, processes, thread, write_events
from naraview.simulator.events import LOAD, SUSPENDED, Kind
from naraview.simulator.results import Run


def save_chrome_trace(run: Run, path: str | os.PathLike[str]) -> None:
    """The first events, with an IU to a process; and the machine's totals for the whole run."""
    log = run.recorded()
    about = {"file": run.file, "goal": run.goal, "strategy": run.strategy}
    about |= {"events": f"the first {MAX_TRACED_EVENTS:,} at most, of 1 in {log.stride}"}
    names = ["Machine", *(f"IU {n}" for n in range(run.machine.units))]
    write_events(path, about, [*processes(names), *map(json.dumps, _totals(run)), *_events(run)])


def _totals(run: Run) -> Iterator[dict[str, object]]:
    log = run.recorded()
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
                f'{{"ph":"X",{thread(source + 2, lane)},"ts":{time},'
                f'"dur":{duration},"cat":"{kinds[kind]}","name":{goals[site]},'
                f'"args":{{"clause":{clauses[clause]}}}}}'
            )
        elif kind >= first_message:
            yield (
                f'{{"ph":"i","s":"p","pid":{source + 2},"ts":{time + delay},"name":"{kinds[kind]}",'
                f'"args":{{"to":{target},"cycles":{duration},"goal":{goals[site]}}}}}'
            )
