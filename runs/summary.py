"""What a trace comes to, as JSON and in sentences."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from naraview.runs.model import (
    CACHE_LINE,
    FALSE_SHARING,
    WAITING,
    Trace,
    amount,
    duration,
    matrix,
    taken,
)

_LISTED = 5


def as_json(trace: Trace) -> dict[str, Any]:
    waits = taken(trace.spans, trace.spans["state"] == WAITING)
    shared = taken(trace.messages, trace.messages["kind"] == FALSE_SHARING)
    lines = matrix(shared["source"], shared["target"], shared["bytes"] // CACHE_LINE, trace.units)
    waiting = np.bincount(waits["unit"], waits["end"] - waits["start"], trace.units)

    def place(site: int) -> dict[str, Any]:
        return dict(zip(("name", "file", "line"), trace.sites[site], strict=False))

    return {
        "kind": trace.kind,
        "variant": trace.variant,
        "units": trace.units,
        "traffic": trace.traffic.tolist(),
        "collectives": [
            place(c.site) | {"calls": c.calls, "bytes": c.bytes} for c in trace.collectives
        ],
        **({"false_sharing": (lines + lines.T).tolist()} if trace.kind == "threads" else {}),
        "makespan": trace.makespan,
        "waiting": waiting.astype(int).tolist(),
        "critical_path": [
            place(site) | {"time": time} for site, time in trace.time_by_site(trace.path)
        ],
        "remarks": list(trace.remarks),
    }


def sentences(trace: Trace) -> Iterator[str]:
    waits = taken(trace.spans, trace.spans["state"] == WAITING)
    whole = max(trace.makespan, 1)
    share = (waits["end"] - waits["start"]).sum() / whole / trace.units
    where = "in MPI calls" if trace.kind == "mpi" else "waiting"
    units = f"{trace.units:,} {trace.unit_name}{'s' * (trace.units > 1)}"
    yield (
        f"On {units}{f' ({trace.variant})' * bool(trace.variant)}: "
        f"{duration(trace.kind, trace.makespan)}, {share:.0%} of it {where}."
        + f" {amount(trace.traffic.sum())} went between them."
        * (trace.units > 1)
    )
    yield from (f"  {remark}." for remark in trace.remarks)
    shared = taken(trace.messages, trace.messages["kind"] == FALSE_SHARING)
    if len(shared):
        worst = int(np.bincount(shared["site"], shared["bytes"]).argmax())
        times = shared["bytes"].sum() // CACHE_LINE
        yield f"  False sharing: {times:,} cache lines, the most at {trace.sites[worst]}."
    yield "  The critical path spends its time in:"
    for site, time in trace.time_by_site(trace.path)[:_LISTED]:
        if time >= whole / 200:
            yield f"  {time / whole:6.0%}  {trace.sites[site]}"
