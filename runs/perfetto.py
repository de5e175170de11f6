"""The Trace Event Format that Perfetto opens. A cycle or a step is shown as a microsecond."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from naraview.files import replacing
from naraview.runs.model import FALSE_SHARING, Array, Trace, taken

MAX_TRACED_EVENTS = 100_000
_THREADS_A_PROCESS = 2048


def write_events(
    path: str | os.PathLike[str], about: Mapping[str, str], events: Iterable[str]
) -> None:
    with replacing(path) as scratch, open(scratch, "w", encoding="ascii") as file:
        file.write(f'{{"otherData":{json.dumps(about)},"traceEvents":[\n')
        file.write(",\n".join(events))
        file.write("\n]}\n")


def processes(names: Sequence[str]) -> Iterator[str]:
    """Their ids count from 1."""
    for pid, name in enumerate(names, 1):
        for key, args in ("name", {"name": name}), ("sort_index", {"sort_index": pid}):
            yield json.dumps({"ph": "M", "pid": pid, "name": f"process_{key}", "args": args})


def thread(pid: int, lane: int = 0) -> str:
    return f'"pid":{pid},"tid":{pid * _THREADS_A_PROCESS + lane}'


def save_trace(trace: Trace, path: str | os.PathLike[str]) -> None:
    """The first events, with a process for the critical path and one for each unit."""
    starts = np.concatenate([trace.spans["start"], trace.messages["received"]])
    is_long = len(starts) > MAX_TRACED_EVENTS
    until = np.partition(starts, MAX_TRACED_EVENTS)[MAX_TRACED_EVENTS] if is_long else np.inf
    names = ["Critical path", *(f"{trace.unit_name} {n}" for n in range(trace.units))]
    path_steps, spans = (taken(each, each["start"] < until) for each in (trace.path, trace.spans))
    messages = taken(trace.messages, trace.messages["received"] < until)
    events = [
        *processes(names),
        *_slices(trace, path_steps, np.ones(len(path_steps), int)),
        *_slices(trace, spans, spans["unit"] + 2),
        *_flows(trace, messages),
    ]
    about = {"program": trace.name, "events": f"the first {MAX_TRACED_EVENTS:,} at most"}
    write_events(path, about | {"variant": trace.variant}, events)


def _micro(trace: Trace, ticks: int) -> str:
    return f"{ticks // 1000}.{ticks % 1000:03}" if trace.kind == "mpi" else str(ticks)


def _slices(trace: Trace, spans: Array, pids: Array) -> Iterator[str]:
    names = [json.dumps(str(site)) for site in trace.sites]
    for (start, end, _, state, site), pid in zip(spans.tolist(), pids.tolist(), strict=True):
        yield (
            f'{{"ph":"X",{thread(pid)},"ts":{_micro(trace, start)},'
            f'"dur":{_micro(trace, end - start)},"cat":"{("running", "waiting")[state]}",'
            f'"name":{names[site]}}}'
        )


def _flows(trace: Trace, messages: Array) -> Iterator[str]:
    """Each end binds to the slice around it, so it stands just within a span."""
    for number, (sent, received, size, source, target, *_, kind) in enumerate(messages.tolist()):
        name = "false sharing" if kind == FALSE_SHARING else "message"
        flow = f'"id":{number + 1},"cat":"message","name":"{name}","args":{{"bytes":{size}}}'
        yield f'{{"ph":"s",{thread(source + 2)},"ts":{_micro(trace, sent)},{flow}}}'
        arrival = _micro(trace, max(sent, received - 1))
        yield f'{{"ph":"f","bp":"e",{thread(target + 2)},"ts":{arrival},{flow}}}'
