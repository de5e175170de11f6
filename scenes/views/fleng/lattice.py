"""A PIE64 on the lattice: a tower is an IU's load, with its suspended goals beside it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from naraview.runs.model import RUNNING, WAITING, taken
from naraview.runs.seeking import IDLE
from naraview.scenes.layers import Array, Coded, Layer, Values, planes
from naraview.scenes.model import LegendEntry, Scene
from naraview.scenes.views.fleng.ids import FIRST_GOAL
from naraview.scenes.views.runs import naming, traffic
from naraview.scenes.views.runs.lattice import TALLEST, Lattice, upright
from naraview.simulator.events import Kind, counters, locality
from naraview.simulator.history import History, Moment, ends, of_clauses, starts
from naraview.simulator.traces import sites_of

_GLOW_CYCLES, _FLOW_CYCLES = 12, 100
_PIXELS_A_MESSAGE_A_CYCLE = 70
_ROUND_TRIPS = [Kind.REMOTE_READ, Kind.REMOTE_WRITE, Kind.FAILED_READ]
_LEGEND = (
    LegendEntry("suspended", "suspended goals", "bar"),
    LegendEntry("glow", "local references", "plane"),
)


class MachineLattice:
    def __init__(self, history: History, peak: int) -> None:
        """`peak` is the number of goals that the tallest tower stands for."""
        self.history, self.run, self.peak = history, history.run, max(peak, 4)
        marks = [1, *(10**n for n in range(1, 12) if 10**n < self.peak / 3), self.peak]
        ruler = "load", {f"{mark:,}": float(self.height(np.array(mark))) for mark in marks}
        self._lattice = Lattice("fleng", history.units, sites_of(self.run), ruler)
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
        towers, tops, sites = self._towers(moment, recent)
        recent = of_clauses(recent, clauses)
        sent = taken(recent, recent["kind"] >= Kind.TRANSFER)
        flying = taken(sent, ends(sent) > time)
        # A message that would be gone by the next frame cannot be followed either.
        merged = sampled or len(flying) > most_messages or step > max(run.machine.latency, 1)
        single = self._messages(flying[: 0 if merged else None], time, tops)
        sent = sent[: None if merged else 0]
        flows, pairs = traffic.flows(
            self._traffic(sent),
            np.full(len(sent), history.log.stride),
            tops,
            lambda totals: totals / span * _PIXELS_A_MESSAGE_A_CYCLE,
            "messages",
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
        return self._lattice.scene(
            {"glow": glow, **towers, **single, **flows},
            np.where(sites < 0, -1, sites + len(run.heads)),
            (goals / max(run.counters["goals"], 1), "goals done"),
            _LEGEND,
            title=title,
            subtitle=self._clock(time),
            tone="text" if not over else "parallel" if run.status == "done" else "serial",
            notes=(
                f"{goals:,} goals · {remote:,} remote operations, "
                f"{remote / max(goals, 1):.2f} a goal · {locality(counted):.0%} local references",
                said,
            ),
        )

    def _clock(self, time: float) -> str:
        run = self.run
        if time < run.makespan:
            return f"Cycle {int(time):,}"
        words = {"done": "Finished", "deadlock": "Deadlocked", "failed": "Failed"}
        return f"{words.get(run.status, 'Stopped at a limit')} in {run.makespan:,} cycles"

    def height(self, goals: Array) -> Array:
        """On a log scale, since a queue may hold one goal or thousands."""
        return np.asarray(TALLEST * np.minimum(np.log1p(goals) / np.log1p(self.peak), 1.2))

    def _messages(self, events: Array, time: float, tops: Array) -> dict[str, Layer]:
        """A message that is answered flies there and back."""
        share = (time - starts(events)) / np.maximum(events["duration"], 1)
        answered = _ROUND_TRIPS + [Kind.ALLOCATION] * self.run.machine.blocking_allocation
        share = np.where(np.isin(events["kind"], answered), 1 - np.abs(2 * share - 1), share)
        return traffic.messages(self._traffic(events), share, tops)

    def _traffic(self, events: Array) -> traffic.Traffic:
        def describe(rows: Array) -> dict[str, Values]:
            sites, clauses = (events[name][rows].astype(np.intp) for name in ("site", "clause"))
            return {"htg": sites + FIRST_GOAL, **self._named(sites, clauses)}

        kinds = naming.categories("fleng", events["kind"])
        return traffic.Traffic(events["source"], events["target"], kinds, describe)

    def _named(self, sites: Array, clauses: Array) -> dict[str, Values]:
        return {
            "goal": Coded(sites + 1, self.goal_names),
            "clause": Coded(clauses + 1, self.clause_names),
        }

    def _towers(self, moment: Moment, recent: Array) -> tuple[dict[str, Layer], Array, Array]:
        """Their layers, their tops, and the site of the goal that each IU began last."""
        began = taken(recent, recent["kind"] <= Kind.SUSPENSION)
        sites, clauses = np.full((2, self.history.units), -1)
        sites[began["source"]], clauses[began["source"]] = began["site"], began["clause"]
        details: dict[str, Any] = {"load": moment.load, "suspended": moment.suspended}
        details |= self._named(sites, clauses)
        states = np.where(moment.running, RUNNING, np.where(moment.waiting, WAITING, IDLE))
        layers, tops = self._lattice.towers(self.height(moment.load), states, **details)
        beside = np.add(self._lattice.feet, (0.31, -0.13, 0))
        position, size = upright(beside, 0.15, self.height(moment.suspended))
        asleep = layers["towers"].changed(
            position=position, size=size, category="suspended", keep=False
        )
        return layers | {"suspended": asleep.take(moment.suspended > 0)}, tops, sites

    def _glow(self, recent: Array, time: float, cycles: float) -> Layer:
        local = (recent["kind"] == Kind.LOCAL_READ) | (recent["kind"] == Kind.LOCAL_WRITE)
        units = recent["source"][local & (ends(recent) > time - cycles)]
        counts = np.bincount(units, minlength=self.history.units) * self.history.log.stride
        opacity = np.minimum(counts / cycles * 2.2, 0.7)
        places = np.add(self._lattice.feet, (0, 0, 0.004))
        return planes(places, (0.9, 0.9), "glow", opacity=opacity, local=counts).take(counts > 0)


def clause_behind(layer: Layer, row: int) -> int:
    """The number of the clause at work in a tower or a message; -1 for any other thing."""
    return int(layer.coded("clause").codes[row]) - 1 if "clause" in layer.columns else -1
