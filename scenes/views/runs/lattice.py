"""The lattice: a tower for each unit of a run, and the messages between them at one moment."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from naraview.runs import model
from naraview.runs.model import RUNNING, amount, duration, of_sites, taken
from naraview.runs.seeking import IDLE, Seeker
from naraview.scenes.layers import Array, Coded, Layer, Values, boxes, labels, lines, planes
from naraview.scenes.model import Camera, LegendEntry, Scene
from naraview.scenes.views.runs import naming, traffic

MOST_MESSAGES = 400
TALLEST, PLINTH = 1.25, 0.05
_TOWER = 0.42
_STATES = ["running", "waiting", "idle"]
_MOST_NAMED = 16
_RECENT_SHARE = 0.02
_MOST_MERGED = 6_000  # messages; a shorter time is shown where there are more


class Lattice:
    """What every kind of run has: the floor, a ruler, towers and a bar of progress."""

    def __init__(
        self,
        kind: model.Kind,
        units: int,
        sites: Sequence[model.Site],
        ruler: tuple[str, dict[str, float]],
    ) -> None:
        """`ruler` is what height means, and some marks with their heights."""
        self.kind, self.unit_name = kind, model.UNIT_NAMES[kind]
        self.side = math.ceil(math.sqrt(units))
        self.rows = math.ceil(units / self.side)
        row, column = np.divmod(np.arange(units), self.side)
        self.feet = np.column_stack([column, row, 0 * row]).astype(np.float32)
        self.ids, self._nodes = naming.site_ids(sites), naming.site_nodes(sites)
        self._top = max(ruler[1].values())
        self._ground = self._floor() | self._ruler(*ruler)

    def towers(
        self, heights: Array, states: Array, **details: Any
    ) -> tuple[dict[str, Layer], Array]:
        """Their layers, and their tops."""
        units, heights = np.arange(len(self.feet)), PLINTH + heights
        columns = {"htg": naming.FIRST_UNIT + units, self.unit_name: units, **details}
        towers = boxes(
            *upright(self.feet, _TOWER, heights), Coded(states, _STATES), keep=True, **columns
        )
        tops = (self.feet + np.outer(heights, (0, 0, 1))).astype(np.float32)
        named = units[: len(units) * (len(units) <= _MOST_NAMED)]
        names = [f"{self.unit_name} {unit}" for unit in named.tolist()]
        places = np.add(tops[named], (0, -_TOWER / 2, 0))
        own = labels(places, names, side="below", scale=0.85, htg=naming.FIRST_UNIT + named)
        return {"towers": towers, "units": own}, tops

    def scene(
        self,
        layers: dict[str, Layer],
        sites: Array,
        progress: tuple[float, str],
        legend: Sequence[LegendEntry] = (),
        **heading: Any,
    ) -> Scene:
        """`sites` are those at which the units are, and `progress` a share and of what."""
        states = (
            LegendEntry("running", f"{self.unit_name} running"),
            LegendEntry("waiting", naming.WAITS[self.kind]),
            LegendEntry("idle", "idle"),
        )
        return Scene(
            {**self._ground, **layers, **self._bar(*progress)},
            self._nodes + naming.unit_nodes(self.unit_name, self.ids[sites]),
            legend=(*states, *legend, *naming.message_legend(self.kind)),
            camera=Camera(azimuth=-22, elevation=38),
            bounds=((-0.5, -1.1, 0), (self.side - 0.5, self.rows - 0.5, self._top + 0.3)),
            **heading,
        )

    def _bar(self, share: float, what: str) -> dict[str, Layer]:
        length, middle = (self.side - 0.1) * share, (self.side - 1) / 2
        thickness = min(1, self.side / 6)
        size = length, 0.2 * thickness, 0.08 * thickness
        done = f"{math.floor(share * 100)}% of the {what}"
        return {
            "progress": boxes([(length / 2 - 0.45, -0.9, size[2] / 2)], size, "running"),
            "share": labels([(middle * 1.4, -1 - 0.6 * thickness**2, 0)], done, side="below"),
        }

    def _floor(self) -> dict[str, Layer]:
        units, width = np.arange(len(self.feet)), 0.2 * min(1, self.side / 6)
        own: dict[str, Any] = {"htg": naming.FIRST_UNIT + units, self.unit_name: units}
        return {
            "floor": planes(self.feet, (0.9, 0.9), "unused", **own),
            "track": planes([((self.side - 1) / 2, -0.9)], (self.side - 0.1, width), "unused"),
        }

    def _ruler(self, name: str, marks: dict[str, float]) -> dict[str, Layer]:
        foot = np.array([-0.5, self.rows - 0.5, 0])
        ticks = foot + np.outer(PLINTH + np.array([*marks.values()]), (0, 0, 1))
        return {
            "ruler": lines([foot, *ticks], [ticks[-1], *np.add(ticks, (0.12, 0, 0))], "line"),
            "loads": labels(ticks, list(marks), "muted", side="left", scale=0.8),
            "axis name": labels([ticks[-1] + (0, 0, 0.15)], name, "muted", side="above"),
        }


class TraceLattice:
    """Of an MPI run or a model of threads. A tower's height is the share of time that it worked."""

    def __init__(self, seeker: Seeker) -> None:
        self._seeker, trace = seeker, seeker.trace
        self._tallest = min(TALLEST, 0.3 * math.sqrt(trace.units))
        ruler = "at work", {"50%": self._tallest / 2, "100%": self._tallest}
        self._lattice = Lattice(trace.kind, trace.units, trace.sites, ruler)
        # Long enough that a few messages of each unit fall in it.
        self.recent = trace.makespan * max(
            _RECENT_SHARE, min(0.25, 4 * trace.units / (len(trace.messages) + 1))
        )
        self._heaviest = int(trace.traffic.max())
        self._names = [*map(str, trace.sites), ""]

    def scene(
        self, title: str, time: float, step: float, sites: Sequence[int], most_messages: int
    ) -> Scene:
        """`step` is the time since the last frame. `sites` leaves out all other traffic."""
        seeker, trace = self._seeker, self._seeker.trace
        over, time = time >= trace.makespan, min(time, trace.makespan)
        # Once it is over, the picture sums up the whole run.
        span = time if over else min(time, max(step, self.recent))
        states, at = seeker.states(time)
        worked = seeker.time_in(RUNNING, [time - span, time])[:, 0] / max(span, 1)
        details = {"at work, %": (worked * 100).round().astype(int), "at": Coded(at, self._names)}
        towers, tops = self._lattice.towers(
            worked * self._tallest, np.where(over, IDLE, states), **details
        )
        flying = of_sites(seeker.in_flight(time), sites)
        flying = flying[: 0 if len(flying) > most_messages else None]
        share = (time - flying["sent"]) / np.maximum(flying["received"] - flying["sent"], 1)
        single = traffic.messages(self._traffic(flying, "bytes"), share, tops)
        flows, said = self._flows(time - span, time, sites, tops)
        clock = duration(trace.kind, time, trace.makespan / 1000)
        busy = f"{worked.mean():.0%} at work in {'all' if over else 'the last'}"
        return self._lattice.scene(
            towers | single | flows,
            at,
            (time / max(trace.makespan, 1), "run"),
            title=title,
            subtitle=f"Finished in {clock}" if over else f"At {clock}",
            tone="parallel" if over else "text",
            notes=(f"{busy} {duration(trace.kind, span)}", said, *trace.remarks),
        )

    def _flows(
        self, after: float, until: float, sites: Sequence[int], tops: Array
    ) -> tuple[dict[str, Layer], str]:
        trace, recent = self._seeker.trace, self._seeker.sent(after, until)
        is_cut = len(recent) > _MOST_MERGED
        recent = of_sites(recent[-_MOST_MERGED:], sites)
        after = recent["sent"][0] if is_cut and len(recent) else after
        usual = self._heaviest * (until - after) / max(trace.makespan, 1)
        is_data = recent["kind"] == model.DATA
        data, shared = taken(recent, is_data), taken(recent, ~is_data)
        flows, pairs = traffic.flows(
            self._traffic(data), data["bytes"], tops, partial(_width, usual), "bytes"
        )
        # False sharing runs lower, or it would hide the data between the same threads.
        lines_shared = shared["bytes"] // model.CACHE_LINE
        low, _ = traffic.flows(
            self._traffic(shared),
            lines_shared,
            tops * (1, 1, 0.3),
            partial(_width, 4),
            "cache lines",
        )
        flows["false sharing"] = low["flows"].changed(arrow=False)
        said = f"{amount(data['bytes'].sum())} in the last {duration(trace.kind, until - after)}"
        said += ": width is bytes" + f" (top {traffic.MOST_FLOWS} of {pairs:,})" * (
            pairs > traffic.MOST_FLOWS
        )
        return flows, said + (f"; only {trace.sites[sites[0]]}" if sites else "")

    def _traffic(self, messages: Array, *more: str) -> traffic.Traffic:
        def describe(rows: Array) -> dict[str, Values]:
            sites, others = (messages[end][rows].astype(np.intp) for end in ("site", "other"))
            ends = {"by": Coded(sites, self._names), "for": Coded(others, self._names)}
            return {"htg": sites, **ends, **{name: messages[name][rows] for name in more}}

        kinds = naming.categories(self._seeker.trace.kind, messages["kind"])
        return traffic.Traffic(messages["source"], messages["target"], kinds, describe)


def _width(usual: float, totals: Array) -> Array:
    """Against what is usual for the busiest pair, so that a trickle stays thin in a quiet time."""
    return np.asarray(5 * np.sqrt(totals / max(usual, totals.max(initial=1))))


def upright(feet: Array, width: float, heights: Array) -> tuple[Array, Array]:
    """The centres and sizes of boxes that stand on the floor."""
    size = np.column_stack([np.full((len(heights), 2), width), heights])
    return feet + np.outer(heights / 2, (0, 0, 1)), size
