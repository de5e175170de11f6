"""Access time: groups a trace's ticks into steps, as each loop's mode says."""

from collections.abc import Mapping
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from naraview.analysis.htg import Node
from naraview.analysis.program import Analysis
from naraview.analysis.trace.arithmetic import Column
from naraview.analysis.trace.model import Event, Site, Trace
from naraview.analysis.verdict import Verdict


class TimeMode(StrEnum):
    STATEMENT = "statement"
    ITERATION = "iteration"
    TOGETHER = "together"


Modes = Mapping[Node, TimeMode]


class Steps(NamedTuple):
    of_tick: Column
    total: int


def default_modes(analysis: Analysis, focus: Node) -> dict[Node, TimeMode]:
    modes = {focus: TimeMode.STATEMENT}
    for loop in focus.loops()[1:]:
        parallel = analysis.report(loop).verdict is Verdict.PARALLEL
        modes[loop] = TimeMode.TOGETHER if parallel else TimeMode.ITERATION
    return modes


def is_stepped(node: Node, modes: Modes) -> bool:
    """Whether a node begins a step, rather than lying inside one of a loop around it."""
    around = (modes.get(loop, TimeMode.STATEMENT) for loop in node.enclosing_loops)
    return all(mode is TimeMode.STATEMENT for mode in around)


def shows_iterations(loop: Node, modes: Modes) -> bool:
    return modes[loop] is not TimeMode.TOGETHER and is_stepped(loop, modes)


def steps_of(trace: Trace, modes: Modes) -> Steps:
    """A step without an access is left out, but each iteration of the focused loop keeps one."""
    opens = np.array([_opens(site, modes) for site in trace.sites], dtype=bool)
    raw = np.cumsum(opens[trace.site], dtype=np.int32)
    busy = np.zeros(len(raw), dtype=bool)
    busy[trace.accesses.tick] = busy[trace.vague.tick] = True
    if trace.loop in trace.iterations and shows_iterations(trace.loop, modes):
        starts = trace.iterations[trace.loop][0]
        busy[starts] |= ~np.logical_or.reduceat(busy, starts)
    used = np.zeros(len(raw) + 1, dtype=bool)
    used[raw[busy]] = True
    return Steps((np.cumsum(used, dtype=np.int32) - used)[raw], int(used.sum()))


def _opens(site: Site, modes: Modes) -> bool:
    if site.event is Event.ITERATION:
        return shows_iterations(site.node, modes)
    return site.event is Event.STATEMENT and is_stepped(site.node, modes)
