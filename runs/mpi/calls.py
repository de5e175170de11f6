"""From each rank's MPI calls to a trace: who sent what to whom, and who waited for whom."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from naraview.runs.critical_path import critical_path
from naraview.runs.model import (
    MESSAGE,
    RUNNING,
    SPAN,
    WAITING,
    Array,
    Collective,
    Site,
    Trace,
    matrix,
    rows,
    taken,
)

PART = np.dtype([(name, np.int64) for name in ("call", "peer", "tag", "group", "bytes", "link")])
"""Of a call. A receive's `link` is when it was posted, and a completion's the row of its send."""


class Calls(NamedTuple):
    calls: Array
    """Spans, by rank and time."""
    work: Array
    """Spans without ends: from each start, a rank's work between its calls is at that site."""
    sends: Array
    completions: Array
    receives: Array
    collectives: Array


def joined(ranks: Sequence[Calls]) -> Calls:
    """Those of each rank, in order, as one."""
    calls = sends = 0
    for own in ranks:
        for part in own[2:]:
            part["call"] += calls
        own.completions["link"] += sends
        calls, sends = calls + len(own.calls), sends + len(own.sends)
    return Calls(*map(np.concatenate, zip(*ranks, strict=True)))


def trace_of_calls(log: Calls, ranks: int, sites: Sequence[Site], **more: Any) -> Trace:
    calls, sends = log.calls, log.sends
    origin = calls["start"].min()
    calls["start"], calls["end"] = calls["start"] - origin, calls["end"] - origin
    log.work["start"] -= origin
    log.receives["link"] -= origin
    stride = int(calls["end"].max()) + 1
    spans, row_of = _spans(calls, log.work, stride)
    receive = _receive_of(log)
    is_matched, sender = receive >= 0, taken(calls, sends["call"])
    taking = np.where(is_matched, np.append(log.receives["call"], 0)[receive], sends["call"])
    messages = rows(
        MESSAGE,
        sent=sender["start"],
        received=np.maximum(calls["end"][taking], sender["start"]),  # clocks may differ
        bytes=sends["bytes"],
        source=sender["unit"],
        target=sends["peer"],
        site=sender["site"],
        other=calls["site"][taking],
    )
    pairs = [
        (taking[is_matched], sends["call"][is_matched]),
        _late_receivers(log, receive, stride),
        _late_members(log),
    ]
    waits, causes = (row_of[np.concatenate(each)] for each in zip(*pairs, strict=True))
    # What ends a wait is the work that led up to the other rank's call.
    causes = np.where(spans["unit"][causes - 1] == spans["unit"][causes], causes - 1, -1)
    more.setdefault("traffic", matrix(sender["unit"], sends["peer"], sends["bytes"], ranks))
    return Trace(
        kind="mpi",
        units=ranks,
        makespan=stride - 1,
        sites=tuple(sites),
        spans=taken(spans, spans["end"] > spans["start"]),
        messages=taken(messages, np.argsort(messages["sent"], kind="stable")),
        path=critical_path(spans, waits, causes),
        collectives=_collectives(log),
        **more,
    )


def _keys(spans: Array, column: str, stride: int) -> Array:
    return np.asarray(spans["unit"].astype(np.int64) * stride + spans[column].clip(0, stride - 1))


def _spans(calls: Array, work: Array, stride: int) -> tuple[Array, Array]:
    """Calls and the work between them, and the row of each call among these."""
    # The calls of a rank's threads may overlap.
    ends = np.maximum.accumulate(_keys(calls, "end", stride))
    starts = np.maximum(_keys(calls, "start", stride), np.append(0, ends[:-1]))
    work = taken(work, np.argsort(_keys(work, "start", stride), kind="stable"))
    changes = _keys(work, "start", stride)
    # Work begins at the end of each call but a rank's last, and where its site changes.
    has_gap = np.append(np.diff(calls["unit"].astype(int)) == 0, False)
    after = np.searchsorted(ends, changes, "right") - 1
    is_between = (after >= 0) & has_gap[after] & (changes < np.append(starts, 0)[after + 1])
    begins = np.concatenate([ends[has_gap], changes[is_between]])
    follows = np.concatenate([np.flatnonzero(has_gap), after[is_between]])
    latest = np.searchsorted(changes, begins, "right") - 1
    is_own = np.append(work["unit"], -1)[latest] == begins // stride
    sites = np.where(is_own, np.append(work["site"], 0)[latest], calls["site"][follows + 1])
    every = np.concatenate([starts, begins])
    order = np.lexsort((every, np.concatenate([2 * np.arange(len(calls)), 2 * follows + 1])))
    spans = rows(
        SPAN,
        unit=every[order] // stride,
        start=every[order] % stride,
        site=np.concatenate([calls["site"], sites])[order],
        state=np.where(order < len(calls), WAITING, RUNNING),
    )
    row_of = np.flatnonzero(order < len(calls))
    spans["end"][:-1] = spans["start"][1:]
    spans["end"][row_of] = ends % stride
    return spans, row_of


def _places(keys: Array) -> Array:
    """For each row, how many before it have its key."""
    order = np.argsort(keys, kind="stable")
    places = np.empty_like(order)
    places[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return places


def _numbered(*columns: Array) -> Array:
    """One number for each distinct row."""
    number = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        values, codes = np.unique(column, return_inverse=True)
        number = np.unique(number * len(values) + codes, return_inverse=True)[1]
    return number


def _receive_of(log: Calls) -> Array:
    """For each send its receive, or -1. On one channel they match in the order of posting."""
    sends, units = log.sends, log.calls["unit"].astype(np.int64)
    by_posting = np.argsort(log.receives["link"], kind="stable")
    receives = taken(log.receives, by_posting)
    channels = _numbered(
        np.concatenate(
            [
                units[sends["call"]] << 32 | sends["peer"],
                receives["peer"] << 32 | units[receives["call"]],
            ]
        ),
        np.concatenate([part["group"] << 32 ^ part["tag"] for part in (sends, receives)]),
    )
    own, theirs = (
        each * len(channels) + _places(each) for each in np.split(channels, [len(sends)])
    )
    found = np.full(len(sends), -1)
    _, sent, received = np.intersect1d(own, theirs, assume_unique=True, return_indices=True)
    found[sent] = by_posting[received]
    return found


def _late_receivers(log: Calls, receive: Array, stride: int) -> tuple[Array, Array]:
    """The calls that end sends, and those that posted their receives."""
    done = taken(log.completions, receive[log.completions["link"]] >= 0)
    receives = taken(log.receives, receive[done["link"]])
    posted = log.calls["unit"][receives["call"]].astype(np.int64) * stride + receives["link"]
    return done["call"], np.searchsorted(_keys(log.calls, "start", stride), posted, "right") - 1


def _late_members(log: Calls) -> tuple[Array, Array]:
    """Each collective call, and that of the last member to come before it ended."""
    numbers, groups = log.collectives["call"], log.collectives["group"]
    calls = taken(log.calls, numbers)
    meeting = _numbered(groups, _places(_numbered(groups, calls["unit"])))
    times, codes = np.unique(np.append(calls["start"], calls["end"]), return_inverse=True)
    came, left = meeting * len(times) + codes.reshape(2, -1)
    order = np.argsort(came, kind="stable")
    return numbers, numbers[order[np.searchsorted(came[order], left, "right") - 1]]


def _collectives(log: Calls) -> tuple[Collective, ...]:
    sites = log.calls["site"][log.collectives["call"]]
    counts, sizes = np.bincount(sites), np.bincount(sites, log.collectives["bytes"])
    return tuple(
        Collective(n, int(counts[n]), int(sizes[n])) for n in np.flatnonzero(counts).tolist()
    )
