"""The lattice view: a recorded run at one moment, with a tower for each IU."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from naraview.scenes.layers import Array, Coded, Layer, Values, boxes, labels, lines, planes
from naraview.scenes.model import Camera, LegendEntry, Scene
from naraview.scenes.views.fleng import traffic
from naraview.scenes.views.fleng.ids import FIRST_GOAL, nodes_of
from naraview.simulator.events import Kind, counters, locality
from naraview.simulator.history import History, Moment, chosen, ends, of_clauses

MOST_MESSAGES = 400
_TALLEST, _PLINTH, _TOWER = 1.25, 0.05, 0.42
_GLOW_CYCLES, _FLOW_CYCLES = 12, 100
_STATES = ["idle", "waiting", "running"]
_LEGEND = (
    LegendEntry("running", "IU running"),
    LegendEntry("waiting", "waiting on the network"),
    LegendEntry("idle", "idle"),
    LegendEntry("suspended", "suspended goals", "bar"),
    LegendEntry("glow", "local references", "plane"),
    *(LegendEntry(name, label, "line") for name, (label, _) in traffic.MESSAGE_KINDS.items()),
)


class Lattice:
    def __init__(self, history: History, peak: int) -> None:
        """`peak` is the number of goals that the tallest tower stands for."""
        self.history, self.run, self.peak = history, history.run, max(peak, 4)
        self.side = math.ceil(math.sqrt(history.units))
        self.rows = math.ceil(history.units / self.side)
        row, column = np.divmod(np.arange(history.units), self.side)
        self.feet = np.column_stack([column, row, 0 * row]).astype(np.float32)
        self.nodes = nodes_of(self.run)
        self.goal_names = ["", *(site.text for site in self.run.sites)]
        self.clause_names = ["", *(head.text for head in self.run.heads)]

    def scene(
        self, title: str, time: float, step: float, clauses: Sequence[int], most_messages: int
    ) -> Scene:
        """`step` is the time since the last frame. `clauses` leaves out all other traffic."""
        run, history = self.run, self.history
        moment, over = history.at(time), time >= run.makespan
        sampled = history.log.stride > 1
        span = max(step, _FLOW_CYCLES, history.log.interval * sampled)
        recent = history.under_way(time, time - span)[: 0 if over else None]
        towers, tops = self._towers(moment, recent)
        recent = of_clauses(recent, clauses)
        sent = chosen(recent, recent["kind"] >= Kind.TRANSFER)
        flying = chosen(sent, ends(sent) > time)
        # A message that would be gone by the next frame cannot be followed either.
        merged = sampled or len(flying) > most_messages or step > max(run.machine.latency, 1)
        blocking = run.machine.blocking_allocation
        single = traffic.messages(
            flying[: 0 if merged else None], time, tops, blocking, self._behind
        )
        flows, pairs = traffic.flows(
            sent[: None if merged else 0], span, history.log.stride, tops, self._behind
        )
        glow = self._glow(recent, time, span if merged else _GLOW_CYCLES)
        said = f"{len(flying):,} message{'s' * (len(flying) != 1)} in flight"
        if merged and not over:
            said = f"Messages of {span:,.0f} cycles merged into flows: width is traffic"
            if pairs > traffic.MOST_FLOWS:
                said += f" (top {traffic.MOST_FLOWS} of {pairs:,})"
            said += f", 1 in {history.log.stride} kept" * sampled
        if named := [head.text for head in run.heads if head.clause in clauses] if clauses else []:
            said += f"; only {named[0]}" + f" and {len(named) - 1} more" * (len(named) > 1)
        counted = counters(moment.counts)
        goals, remote = counted["goals"], counted["remote_operations"]
        return Scene(
            {**self._ground, "glow": glow, **towers, **single, **flows, **self._bar(goals)},
            self.nodes,
            title=title,
            subtitle=self._clock(time),
            tone="text" if not over else "parallel" if run.status == "done" else "serial",
            notes=(
                f"{goals:,} goals · {remote:,} remote operations, "
                f"{remote / max(goals, 1):.2f} a goal · {locality(counted):.0%} local references",
                said,
            ),
            legend=_LEGEND,
            camera=Camera(azimuth=-22, elevation=38),
            bounds=((-0.5, -1.1, 0), (self.side - 0.5, self.rows - 0.5, _TALLEST + 0.3)),
        )

    def _clock(self, time: float) -> str:
        run = self.run
        if time < run.makespan:
            return f"Cycle {int(time):,}"
        words = {"done": "Finished", "deadlock": "Deadlocked", "failed": "Failed"}
        return f"{words.get(run.status, 'Stopped at a limit')} in {run.makespan:,} cycles"

    def height(self, goals: Array) -> Array:
        """On a log scale, since a queue may hold one goal or thousands."""
        return np.asarray(_TALLEST * np.minimum(np.log1p(goals) / np.log1p(self.peak), 1.2))

    def _behind(self, events: Array) -> dict[str, Values]:
        return self._named(events["site"].astype(np.intp), events["clause"].astype(np.intp))

    def _named(self, sites: Array, clauses: Array) -> dict[str, Values]:
        return {
            "htg": np.where(sites < 0, -1, sites + FIRST_GOAL),
            "goal": Coded(sites + 1, self.goal_names),
            "clause": Coded(clauses + 1, self.clause_names),
        }

    def _towers(self, moment: Moment, recent: Array) -> tuple[dict[str, Layer], Array]:
        """An IU stands for the goal that it began last."""
        count = self.history.units
        began = chosen(recent, recent["kind"] <= Kind.SUSPENSION)
        sites, clauses = np.full((2, count), -1)
        sites[began["source"]], clauses[began["source"]] = began["site"], began["clause"]
        columns = {"IU": np.arange(count), "load": moment.load, "suspended": moment.suspended}
        details: dict[str, Any] = {**columns, **self._named(sites, clauses)}
        state = Coded(np.where(moment.running, 2, moment.waiting.astype(int)), _STATES)
        heights = _PLINTH + self.height(moment.load)
        asleep = _upright(np.add(self.feet, (0.31, -0.13, 0)), 0.15, self.height(moment.suspended))
        layers = {
            "towers": boxes(*_upright(self.feet, _TOWER, heights), state, keep=True, **details),
            "suspended": boxes(*asleep, "suspended", **details).take(moment.suspended > 0),
        }
        return layers, (self.feet + np.outer(heights, (0, 0, 1))).astype(np.float32)

    def _glow(self, recent: Array, time: float, cycles: float) -> Layer:
        local = (recent["kind"] == Kind.LOCAL_READ) | (recent["kind"] == Kind.LOCAL_WRITE)
        units = recent["source"][local & (ends(recent) > time - cycles)]
        counts = np.bincount(units, minlength=self.history.units) * self.history.log.stride
        opacity = np.minimum(counts / cycles * 2.2, 0.7)
        tiles = planes(
            np.add(self.feet, (0, 0, 0.004)), (0.9, 0.9), "glow", opacity=opacity, local=counts
        )
        return tiles.take(counts > 0)

    def _bar(self, goals: int) -> dict[str, Layer]:
        share = goals / max(self.run.counters["goals"], 1)
        length, middle = (self.side - 0.1) * share, (self.side - 1) / 2
        done = f"{math.floor(share * 100)}% of the goals done"
        return {
            "progress": boxes([(length / 2 - 0.45, -0.9, 0.04)], (length, 0.2, 0.08), "running"),
            "share": labels([(middle * 1.4, -1.6, 0)], done, side="below"),
        }

    @cached_property
    def _ground(self) -> dict[str, Layer]:
        middle = (self.side - 1) / 2
        marks = np.array([1, *(10**n for n in range(1, 12) if 10**n < self.peak / 3), self.peak])
        foot = np.array([-0.5, self.rows - 0.5, 0])
        ticks = foot + np.outer(_PLINTH + self.height(marks), (0, 0, 1))
        return {
            "floor": planes(self.feet, (0.9, 0.9), "unused", IU=np.arange(len(self.feet))),
            "track": planes([(middle, -0.9)], (self.side - 0.1, 0.2), "unused"),
            "ruler": lines([foot, *ticks], [ticks[-1], *np.add(ticks, (0.12, 0, 0))], "line"),
            "loads": labels(
                ticks, [f"{mark:,}" for mark in marks], "muted", side="left", scale=0.8
            ),
            "axis name": labels([ticks[-1] + (0, 0, 0.15)], "load", "muted", side="above"),
        }


def _upright(feet: Array, width: float, heights: Array) -> tuple[Array, Array]:
    """The centres and sizes of boxes that stand on the floor."""
    size = np.column_stack([np.full((len(heights), 2), width), heights])
    return feet + np.outer(heights / 2, (0, 0, 1)), size


def clause_behind(layer: Layer, row: int) -> int:
    """The number of the clause at work in a tower or a message."""
    return int(layer.coded("clause").codes[row]) - 1
