"""A trace as threads would run it: each takes a block of iterations, and its own copies."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from naraview.analysis.trace.memory import Axis
from naraview.analysis.trace.model import Accesses, Elements, Trace

THREADS = 3
"""Enough to show the pattern."""


def on_threads(trace: Trace, private: Collection[str]) -> Trace:
    """Each private variable gains a last dimension, which counts threads."""
    trips = len(trace.iterations[trace.loop][0])
    count = min(THREADS, trips)
    threads = np.arange(trips) * count // trips
    copied = np.array([variable.name in private for variable in trace.variables], dtype=bool)
    spans = np.array([variable.span for variable in trace.variables], dtype=np.int64)
    accesses = trace.accesses
    owner = trace.elements.variable[accesses.target]
    thread = threads[trace.iteration_at(trace.loop, accesses.tick).clip(0)]
    offset = trace.elements.offset[accesses.target] + copied[owner] * spans[owner] * thread
    elements, target = np.unique(np.column_stack([owner, offset]), axis=0, return_inverse=True)
    order = np.argsort(target.ravel(), kind="stable")
    variables = [
        replace(
            one, axes=(*one.axes, Axis(0, count, one.span)), span=one.span * count, copies=count
        )
        if is_copied
        else one
        for one, is_copied in zip(trace.variables, copied, strict=True)
    ]
    return replace(
        trace,
        variables=variables,
        elements=Elements(*elements.T),
        accesses=Accesses(*(column[order] for column in (target.ravel(), *accesses[1:]))),
        threads=threads,
    )
