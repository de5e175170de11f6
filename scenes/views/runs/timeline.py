"""The timeline: a row for each unit, messages between the rows, and the critical path."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from naraview.runs.model import DATA, RUNNING, WAITING, amount, duration, of_sites, taken
from naraview.runs.seeking import Seeker
from naraview.scenes.layers import Array, Coded, Layer, labels, lines, planes
from naraview.scenes.model import LegendEntry, Scene
from naraview.scenes.views.runs import naming

Window = tuple[float, float]

WIDTH = 100.0
MOST_ROWS = 128
_HEIGHT, _TALLEST_ROW, _STRIP = 40.0, 6.0, 5.0
_MOST_SPANS, _MOST_CELLS, _MOST_COLUMNS = 6000, 12_000, 300
_MOST_MESSAGES, _MOST_STEPS = 500, 1200
_MOST_LABELS = 16
_SERIES = ("series0", "series3", "series6", "series4", "series7")
_STATES = ("running", "waiting")


class Timeline:
    def __init__(self, seeker: Seeker) -> None:
        self._seeker, trace = seeker, seeker.trace
        self._trace, self._ids = trace, naming.site_ids(trace.sites)
        self._names = [*map(str, trace.sites), ""]
        self._group = math.ceil(trace.units / MOST_ROWS)
        self._rows = math.ceil(trace.units / self._group)
        self._pitch = min(_TALLEST_ROW, _HEIGHT / self._rows)
        units = naming.unit_nodes(trace.unit_name, np.full(trace.units, -1))
        self._nodes = naming.site_nodes(trace.sites) + units
        self._drawn: tuple[object, Scene] | None = None

    def scene(self, title: str, time: float | None, window: Window, sites: Sequence[int]) -> Scene:
        """`time` puts a cursor in it. `sites` leaves out all other traffic."""
        if self._drawn is None or self._drawn[0] != (window, tuple(sites)):
            self._drawn = (window, tuple(sites)), self._scene(window, sites)
        scene = self._drawn[1]
        places = [_x(time, window)] if time is not None and window[0] <= time <= window[1] else []
        top, foot = ([(x, y) for x in places] for y in (_STRIP * 1.4, -self._rows * self._pitch))
        cursor = lines(top, foot, "selection", width=2)
        return replace(scene, layers=scene.layers | {"cursor": cursor}, title=title)

    def _scene(self, window: Window, sites: Sequence[int]) -> Scene:
        trace, bottom = self._trace, -self._rows * self._pitch
        spans = self._seeker.spans_in(*window, _MOST_SPANS) if self._group == 1 else None
        low, high = np.searchsorted(trace.path["end"], int(window[0]), "right"), int(window[1])
        steps = _cut(trace.path[low : np.searchsorted(trace.path["start"], high)], window)
        total, times = max(_length(steps), 1), trace.time_by_site(steps)
        leading = [pair for pair in times[: len(_SERIES)] if pair[1] >= total / 100]
        messages, said = self._messages(window, sites)
        if spans is None:
            said += "; colours are shares of time"
            said += f", and a row is {self._group} {trace.unit_name}s" * (self._group > 1)
        layers = {
            **self._frame(window),
            "spans": self._shares(window) if spans is None else self._spans(spans, window),
            "messages": messages,
            **self._path(steps, [site for site, _ in leading], window),
        }
        whole = duration(trace.kind, trace.makespan)
        waiting = _length(taken(steps, steps["state"] == WAITING)) / total
        on_path = f"; the critical path is {waiting:.0%} {naming.WAITS[trace.kind]}"
        if trace.kind == "threads":  # their path never waits
            waiting = self._seeker.time_in(WAITING, window).mean() / total
            on_path = f", which spend {waiting:.0%} of this time {naming.WAITS[trace.kind]}"
        shares = (f"{time / total:.0%} {_short(self._names[site])}" for site, time in leading)
        return Scene(
            layers,
            self._nodes,
            subtitle=f"{whole} on {trace.units:,} {trace.unit_name}{'s' * (trace.units > 1)}"
            + on_path * bool(leading),
            tone="text",
            notes=(said, *trace.remarks),
            legend=(
                LegendEntry("running", "running"),
                LegendEntry("waiting", naming.WAITS[trace.kind]),
                *naming.message_legend(trace.kind),
                *[LegendEntry("text", "critical path", "line")] * bool(leading),
                *(LegendEntry(*entry, "bar") for entry in zip(_SERIES, shares, strict=False)),
                *[LegendEntry("neutral", "the rest of the path", "bar")]
                * (len(times) > len(leading)),
            ),
            flat=True,
            bounds=((0, bottom - 1, 0), (WIDTH, _STRIP * 1.4, 0)),
        )

    def _y(self, units: Array) -> Array:
        return np.asarray(-(units // self._group + 0.5) * self._pitch)

    def _frame(self, window: Window) -> dict[str, Layer]:
        trace, bottom = self._trace, -self._rows * self._pitch
        firsts = np.arange(self._rows) * self._group
        own: dict[str, Any] = {"htg": naming.FIRST_UNIT + firsts, trace.unit_name: firsts}
        middles = np.column_stack([np.full(self._rows, WIDTH / 2), self._y(firsts)])
        named = firsts[:: 1 << max(0, math.ceil(math.log2(self._rows / _MOST_LABELS)))]
        places = [*((0, y) for y in self._y(named)), (0, _STRIP * 0.9)]
        names = [*(f"{trace.unit_name} {unit}" for unit in named.tolist()), "path"]
        ticks, gap = _ticks(window)
        feet = np.column_stack([_x(ticks, window), np.full(len(ticks), bottom)])
        times = [duration(trace.kind, tick, gap) for tick in ticks.tolist()]
        ids = [*(naming.FIRST_UNIT + named), -1]
        return {
            "rows": planes(middles, (WIDTH, self._pitch * self._fill), "unused", **own),
            "units": labels(places, names, "muted", side="left", scale=0.85, htg=ids),
            "ticks": lines(feet, feet - (0, 0.8), "line"),
            "times": labels(feet - (0, 0.8), times, "muted", side="below", scale=0.85),
        }

    @property
    def _fill(self) -> float:
        """The share of a row's height that its spans take. Messages show in the rest."""
        return 0.55 if self._rows <= _MOST_LABELS else 0.8

    def _spans(self, spans: Array, window: Window) -> Layer:
        cut, sites = _cut(spans, window), spans["site"].astype(np.intp)
        left, right = _x(cut["start"], window), _x(cut["end"], window)
        lengths, codes = np.unique(spans["end"] - spans["start"], return_inverse=True)
        details: dict[str, Any] = {
            self._trace.unit_name: spans["unit"],
            "at": Coded(sites, self._names),
            "lasts": Coded(codes, [duration(self._trace.kind, each) for each in lengths.tolist()]),
        }
        return planes(
            np.column_stack([(left + right) / 2, self._y(spans["unit"])]),
            np.column_stack([right - left, np.full(len(left), self._pitch * self._fill)]),
            Coded(spans["state"], _STATES),
            htg=self._ids[sites],
            **details,
        )

    def _shares(self, window: Window) -> Layer:
        """Too many spans to tell apart: each cell shows its shares of the states."""
        seeker, firsts = self._seeker, np.arange(self._rows) * self._group
        edges = np.linspace(*window, min(_MOST_COLUMNS, _MOST_CELLS // self._rows) + 1)
        members = np.diff(firsts, append=self._trace.units)[:, None]
        shares = np.array(
            [np.add.reduceat(seeker.time_in(state, edges), firsts) for state in (RUNNING, WAITING)]
        ) / (members * np.maximum(np.diff(edges.astype(np.int64)), 1))
        sites = np.array(
            [seeker.states(time)[1][firsts] for time in (edges[1:] + edges[:-1]) / 2]
        ).T
        height, kinds, rows = self._pitch * self._fill, *np.indices(shares.shape)[:2]
        return _stacked(
            shares,
            (self._y(firsts) - height / 2)[:, None],
            height,
            Coded(kinds, _STATES),
            htg=self._ids[sites],
            at=Coded(sites, self._names),
            **{self._trace.unit_name: firsts[rows]},
        )

    def _messages(self, window: Window, sites: Sequence[int]) -> tuple[Layer, str]:
        trace, every = self._trace, of_sites(self._seeker.sent(*window), sites)
        said = f"{len(every):,} {'exchange' if trace.kind == 'threads' else 'message'}"
        said += "s" * (len(every) != 1) + (f" of {trace.sites[sites[0]]}" if sites else "")
        said += f", {amount(every['bytes'][every['kind'] == DATA].sum())}" * (trace.kind != "fleng")
        most = min(_MOST_MESSAGES, 60 * self._rows)
        if len(every) > most:
            said += f" ({most} drawn)"
            every = taken(every, np.sort(np.random.default_rng(0).choice(len(every), most, False)))
        start, end = (
            np.column_stack([_x(every[time], window), self._y(every[unit])])
            for time, unit in (("sent", "source"), ("received", "target"))
        )
        within = ((WIDTH - start[:, :1]) / np.maximum(end - start, 1e-9)[:, :1]).clip(max=1)
        own, other = (every[name].astype(np.intp) for name in ("site", "other"))
        details: dict[str, Any] = {"from": every["source"], "to": every["target"]}
        details |= {"by": Coded(own, self._names), "for": Coded(other, self._names)}
        details |= {} if trace.kind == "fleng" else {"bytes": every["bytes"]}
        is_few = len(every) <= most / 2
        look: dict[str, Any] = {"arrow": is_few, "ghost": not is_few, "htg": self._ids[own]}
        category = naming.categories(trace.kind, every["kind"])
        return lines(start, start + (end - start) * within, category, **look, **details), said

    def _path(self, steps: Array, leading: list[int], window: Window) -> dict[str, Layer]:
        """A line through the rows, and above them a strip of the sites that it is at."""
        wholes = self._trace.wholes()[steps["site"]]
        ranks = np.full(len(self._trace.sites), len(_SERIES))
        ranks[leading] = np.arange(len(leading))
        edges, lengths = np.linspace(*window, _MOST_COLUMNS + 1), steps["end"] - steps["start"]
        ends = np.append(steps["start"][0] if len(steps) else 0, steps["end"])
        parts = (lengths * (ranks[wholes] == rank) for rank in range(len(_SERIES) + 1))
        times = (np.append(0, part).cumsum() for part in parts)
        shares = np.diff([np.interp(edges, ends, time) for time in times]) / np.diff(edges)
        named = np.array([*leading, *[-1] * (len(_SERIES) + 1 - len(leading))])[:, None, None]
        strip = _stacked(
            shares[:, None],
            np.array(_STRIP * 0.4),
            _STRIP,
            Coded(np.arange(len(_SERIES) + 1)[:, None, None], (*_SERIES, "neutral")),
            htg=self._ids[named],
            at=Coded(named, self._names),
        )
        # A step for each stay on one unit, or for some of them.
        stays = np.flatnonzero(np.diff(steps["unit"].astype(int), prepend=-1))
        left = steps["start"][stays]
        right = np.append(left[1:], steps["end"][-1:])
        is_few = len(stays) <= min(_MOST_STEPS, 40 * self._rows) / 4
        longest = np.sort(np.argsort(left - right, kind="stable")[:_MOST_STEPS])
        y = self._y(steps["unit"][stays[longest]])
        start, end = (np.column_stack([_x(each[longest], window), y]) for each in (left, right))
        return {
            "strip": strip,
            "handovers": lines(end[:-1], start[1:], "text").take(slice(None if is_few else 0)),
            "path": lines(start, end, "text", width=3),
        }


def _stacked(
    shares: Array, bottoms: Array, height: float, category: Coded, **columns: Any
) -> Layer:
    """Planes on top of each other, from shares by kind, row and column."""
    width, shown = WIDTH / shares.shape[2], shares > 0.004

    def picked(values: Any) -> Any:
        if isinstance(values, Coded):
            return values._replace(codes=picked(values.codes))
        return np.broadcast_to(values, shares.shape)[shown]

    x, y = (
        (np.arange(shares.shape[2]) + 0.5) * width,
        bottoms + (shares.cumsum(0) - shares / 2) * height,
    )
    return planes(
        np.column_stack([picked(x), picked(y)]),
        np.column_stack([picked(width), picked(shares * height)]),
        picked(category),
        **{name: picked(values) for name, values in columns.items()},
    )


def _x(time: Any, window: Window) -> Any:
    return (time - window[0]) / (window[1] - window[0]) * WIDTH


def _cut(spans: Array, window: Window) -> Array:
    cut = spans.copy()
    for name in ("start", "end"):
        cut[name] = spans[name].clip(int(window[0]), int(window[1]))
    return cut


def _length(spans: Array) -> int:
    return int((spans["end"] - spans["start"]).sum())


def _ticks(window: Window) -> tuple[Array, float]:
    """Round times, and the gap between them."""
    least = max((window[1] - window[0]) / 6, 1)
    power = 10 ** math.floor(math.log10(least))
    gap = next(lead * power for lead in (1, 2, 5, 10) if lead * power >= least)
    return np.arange(math.ceil(window[0] / gap), window[1] // gap + 1) * gap, gap


def _short(name: str) -> str:
    return name if len(name) <= 60 else f"{name[:30]}…{name[-29:]}"
