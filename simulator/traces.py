"""A recorded run in the event model that all kinds of run share."""

from pathlib import Path

import numpy as np

from naraview.runs.critical_path import chain
from naraview.runs.model import MESSAGE, RUNNING, SPAN, WAITING, Site, Trace, matrix, rows, taken
from naraview.simulator.events import KINDS, Array, Kind
from naraview.simulator.history import ARRIVALS, ends, starts
from naraview.simulator.results import Run

MOST_EVENTS = 30_000_000


def sites_of(run: Run) -> tuple[Site, ...]:
    """The clauses, by their numbers, and then the goals."""
    clauses = (Site(*head[:3]) for head in run.heads)
    return (*clauses, *(Site(*goal) for goal in run.sites))


def trace_of(run: Run) -> Trace:
    count = int(run.units[:, :KINDS].sum())
    if run.recorded().stride > 1 and run.again and count <= MOST_EVENTS:
        run = run.again(count + 1)  # the path needs every event
    log, machine = run.recorded(), run.machine
    events = log.events[:]
    goals = taken(events, events["kind"] <= Kind.SUSPENSION)
    cycles = np.array([machine.reduction_cycles, machine.builtin_cycles, machine.suspension_cycles])
    own = np.where(goals["kind"] == Kind.BUILTIN, _goal_sites(run, goals), goals["clause"])
    worked = np.minimum(goals["time"] + cycles[goals["kind"]], run.makespan)
    work = rows(SPAN, start=goals["time"], end=worked, unit=goals["source"], site=own)
    by_unit = np.argsort(goals["source"], kind="stable")
    sent = taken(events, events["kind"] >= Kind.TRANSFER)
    sent = taken(sent, np.argsort(starts(sent), kind="stable"))
    messages = rows(
        MESSAGE,
        sent=np.minimum(starts(sent), run.makespan),
        received=np.minimum(ends(sent), run.makespan),
        source=sent["source"],
        target=sent["target"],
        site=_goal_sites(run, sent),
        other=sent["clause"],
        kind=sent["kind"],
    )
    is_whole = log.stride == 1 and len(goals) > 0
    sampled = f"1 event in {log.stride} was kept; raise --max-events for all, and the critical path"
    return Trace(
        kind="fleng",
        name=f"{Path(run.file).name}: {run.goal}",
        variant=run.strategy,
        units=machine.units,
        makespan=run.makespan,
        sites=sites_of(run),
        spans=_spans(taken(work, by_unit), ends(goals)[by_unit], run.makespan),
        messages=messages,
        path=_path(events, goals, work, by_unit, run.makespan) if is_whole else work[:0],
        traffic=matrix(sent["source"], sent["target"], None, machine.units) * log.stride,
        remarks=(sampled,) * (log.stride > 1),
    )


def _goal_sites(run: Run, events: Array) -> Array:
    return np.asarray(events["site"].astype(np.intp) + len(run.heads))


def _spans(work: Array, finished: Array, makespan: int) -> Array:
    """An IU waits from the end of its work until it starts a goal, or has none under way."""
    origins = work["unit"].astype(np.int64) * (makespan + 1)
    under_way = np.maximum.accumulate(origins + np.minimum(finished, makespan))
    following = np.append((origins + work["start"])[1:], np.iinfo(np.int64).max)
    return _with_waits(work, np.minimum(under_way, following[: len(work)]) - origins)


def _with_waits(work: Array, until: Array) -> Array:
    both = taken(work, np.arange(2 * len(work)) // 2)
    both["state"][::2], both["state"][1::2] = RUNNING, WAITING
    both["end"][::2] = both["start"][1::2] = np.minimum(work["end"], until)
    both["end"][1::2] = until
    return taken(both, both["end"] > both["start"])


def _path(events: Array, goals: Array, work: Array, by_unit: Array, makespan: int) -> Array:
    """A goal that began as it arrived follows its sender. Any other follows the IU's last goal."""
    before = np.full(len(goals), -1)
    is_same = np.diff(goals["source"][by_unit]) == 0
    before[by_unit[1:][is_same]] = by_unit[:-1][is_same]
    senders, arrived = _arrivals(events, goals)
    at_once = (arrived >= goals["time"]) & (goals["time"][senders] < goals["time"])
    before[at_once] = senders[at_once]
    steps = taken(work, chain(before, int(ends(goals).argmax())))
    return _with_waits(steps, np.append(steps["start"][1:], makespan))


def _arrivals(events: Array, goals: Array) -> tuple[Array, Array]:
    """For each goal that ran, the one that made or woke it, and when it joined the queue.

    Queues are first in, first out, so the goals of one site start on an IU as they arrived.
    """
    is_arrival = np.isin(events["kind"], ARRIVALS)
    arrivals = taken(events, is_arrival)
    if not len(arrivals):
        return np.zeros(len(goals), int), np.full(len(goals), -1)
    # A goal's own row is logged after those of all that it did.
    senders = np.cumsum(events["kind"] <= Kind.SUSPENSION)[is_arrival].clip(max=len(goals) - 1)
    times, is_kept = ends(arrivals), arrivals["target"] == goals["source"][senders]
    times[is_kept] = np.maximum(times, ends(goals)[senders])[is_kept]
    queues = arrivals["target"].astype(np.int64) << 16 | arrivals["site"]
    order = np.lexsort((times, queues))
    own = goals["source"].astype(np.int64) << 16 | goals["site"]
    by_queue = np.argsort(own, kind="stable")
    place = np.arange(len(own)) - np.searchsorted(own[by_queue], own[by_queue])
    matched = np.empty(len(own), np.intp)
    matched[by_queue] = order.take(
        np.searchsorted(queues[order], own[by_queue]) + place, mode="clip"
    )
    return senders[matched], times[matched]
