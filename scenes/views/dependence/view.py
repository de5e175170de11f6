"""Builds the dependence view, and answers a window's questions about what it drew."""

from dataclasses import replace

import numpy as np

from naraview.analysis.htg import Node
from naraview.analysis.program import Analysis
from naraview.analysis.trace.free import checked_values
from naraview.analysis.trace.limits import Forecast
from naraview.analysis.trace.marks import BAR_KINDS, Bars, Cubes, bars_of, carried_by, cubes_of
from naraview.analysis.trace.model import Accesses, Trace
from naraview.analysis.trace.sample import Sampler
from naraview.analysis.trace.steps import shows_iterations, steps_of
from naraview.analysis.trace.tracer import Tracer
from naraview.analysis.verdict import Dependence
from naraview.errors import UsageError
from naraview.scenes.layers import Array, Layer
from naraview.scenes.model import Axes, Scene, Timeline
from naraview.scenes.views.dependence import caption, choices
from naraview.scenes.views.dependence.floor import Floor
from naraview.scenes.views.dependence.grids import grid_of
from naraview.scenes.views.dependence.marks import Stage
from naraview.scenes.views.options import DEFAULTS, Place, ViewOptions
from naraview.scenes.views.wording import node_table, title_of

MOST_BOXES = 3_000_000
_TIMED = ("footprints", "grids", "iterations", "stems", "rings", "bars", "cubes", "slabs")
_COMPANIONS = {"avd": ("floor", "names"), "grids": ("iterations", "rings", "posts")}
_COMPANIONS |= {"cubes": ("stems", "footprints"), "bars": ("rings",), "stems": ("footprints",)}


def dependence_scene(analysis: Analysis, loop: Node, options: ViewOptions = DEFAULTS) -> Scene:
    return DependenceView(analysis, loop, options).scene


class DependenceView:
    """`scene` is the picture; `values`, `modes`, `variables` and `places` are what it used."""

    def __init__(self, analysis: Analysis, loop: Node, options: ViewOptions = DEFAULTS) -> None:
        self.loop = loop
        self.options = options
        self.modes = choices.modes_of(analysis, loop, options)
        self._report = analysis.report(loop)
        tracer = Tracer(analysis, loop)
        sampler = Sampler(tracer, checked_values(tracer, options.values))
        sample, windows = sampler.choose(), choices.windows_of(loop, options)
        run = replace(
            sample.run, window=windows, cut=(sample.run.cut or frozenset()) - windows.keys()
        )
        forecast = Forecast(tracer, sampler, replace(sample, run=run), self._load)
        self._trace = trace = forecast.trace()
        self.values = sample.values | trace.sizes
        self.variables = [variable.name for variable in trace.variables]

        steps = steps_of(trace, self.modes)
        self._step = steps.of_tick[trace.accesses.tick]
        self._window = self._window_in(steps.total)
        bars = bars_of(trace.accesses, self._step)
        carried = carried_by(loop, trace, bars)
        self._crossings = self._crossings_of(bars.take(carried))
        blocking = np.zeros(len(trace.elements.offset), dtype=bool)
        blocking[trace.accesses.target[bars.sink[carried]]] = True
        shown = self._shown_variables()
        floor = Floor(trace, shown, self._step, options)
        self._stage = Stage(trace, steps, floor, self._window, *self._heights(floor, steps.of_tick))

        wanted = shown[trace.elements.variable] & (blocking if options.carried_only else True)
        cubes = self._within(
            cubes_of(trace.accesses, self._step, floor.cells()), trace.accesses, wanted
        )
        slabs = cubes_of(trace.vague, steps.of_tick[trace.vague.tick])
        rows = wanted[trace.accesses.target[bars.sink]] & (
            carried if options.carried_only else True
        )
        rows &= self._step[bars.sink] >= self._window.start
        rows &= self._step[bars.source] < self._window.stop
        self._bars = bars.take(rows)
        if len(cubes.kind) + len(self._bars.kind) > MOST_BOXES:
            raise forecast.refusal(f"it has more than {MOST_BOXES:,} cubes and bars")
        layers = floor.layers(blocking & options.verdicts, loop.id)
        layers |= self._layers(cubes, self._within(slabs, trace.vague, shown), carried[rows])
        self.scene = self._scene(layers)

    @property
    def places(self) -> dict[str, Place]:
        """Where each variable lies, in the form that `ViewOptions.place` takes."""
        return {
            block.variable.name: Place(
                block.x, block.y, block.turned, tuple(d + 1 for d in block.order[:2])
            )
            for block in self._stage.floor.blocks.values()
        }

    def running(self, step: int) -> list[Node]:
        """The statements that make the accesses of one step."""
        ticks = np.concatenate([self._trace.accesses.tick, self._trace.vague.tick])
        sites = np.unique(self._trace.site[ticks[self._stage.steps.of_tick[ticks] == step]])
        return sorted({self._trace.sites[site].node for site in sites}, key=lambda node: node.id)

    def ends(self, bar: int) -> tuple[Node, Node]:
        """The statements at the bottom and the top of a row of the `bars` layer."""
        trace = self._trace
        source, sink = trace.site[
            trace.accesses.tick[[self._bars.source[bar], self._bars.sink[bar]]]
        ]
        return trace.sites[source].node, trace.sites[sink].node

    def bar_of(self, dependence: Dependence) -> int | None:
        """The row of the `bars` layer that shows a dependence best, if any does."""
        trace, layer = self._trace, self.scene.layers["bars"]
        names = np.array([*self.variables, ""])[
            trace.elements.variable[trace.accesses.target[self._bars.sink]]
        ]
        kind = "lifetime" if dependence.kind == "flow" else dependence.kind
        likeness = 1 + 2 * layer.among("category", [kind]) + (layer.htg == dependence.sink.htg)
        likeness *= layer["keep"] & (names == dependence.variable)
        return int(likeness.argmax()) if likeness.any() else None

    def _load(self, trace: Trace) -> float:
        if (
            self.options.window
            or self.options.variables
            or self.options.carried_only
            or self.options.fold
        ):
            return 0.0
        step = steps_of(trace, self.modes).of_tick[trace.accesses.tick]
        return (
            len(cubes_of(trace.accesses, step).kind) + len(bars_of(trace.accesses, step).kind)
        ) / MOST_BOXES

    def _window_in(self, total: int) -> range:
        if self.options.window is None:
            return range(total)
        first, last = self.options.window
        if first > last or first >= total or last < 0:
            raise UsageError(f"the window {first}:{last} holds none of the steps 0:{total - 1}")
        return range(max(first, 0), min(last + 1, total))

    def _shown_variables(self) -> Array:
        names = [choices.variable_named(name, self.variables) for name in self.options.variables]
        return np.array([name in names or not names for name in self.variables], dtype=bool)

    def _within(self, cubes: Cubes, accesses: Accesses, wanted: Array) -> Cubes:
        if wanted.all() and self.options.window is None:
            return cubes
        step = self._stage.steps.of_tick[accesses.tick[cubes.access]]
        rows = (
            wanted[accesses.target[cubes.access]]
            & (step >= self._window.start)
            & (step < self._window.stop)
        )
        return Cubes(*(column[rows] for column in cubes))

    def _heights(self, floor: Floor, step_of_tick: Array) -> tuple[float, float]:
        """The height of the first plane and of a step: planes should not hide each other."""
        width, depth = floor.high - floor.low
        clear = 0.29 * depth + 0.07 * width
        starts = step_of_tick[self._trace.iterations.get(self.loop, ([],))[0]]
        trips = len(
            np.unique(starts[(starts >= self._window.start) & (starts < self._window.stop)])
        )
        steps = max(len(self._window), 1)
        pitch = max(clear * trips / steps, 1.2 if steps <= 16 else 0.85)
        tallest = max(1.5 * (width + depth), 20)
        if steps * pitch > tallest:
            pitch = max(tallest / steps, 0.62) if steps <= 120 else tallest / steps
        return float(max(clear * 1.05, 1.2)), float(pitch)

    def _crossings_of(self, bars: Bars) -> list[caption.Crossing]:
        trace, accesses = self._trace, self._trace.accesses
        group = trace.elements.variable[accesses.target[bars.sink]] * len(BAR_KINDS) + bars.kind
        crossings = []
        for code in np.flatnonzero(np.bincount(group)):
            own, variable = bars.take(group == code), trace.variables[code // len(BAR_KINDS)]
            trips = len(trace.iterations[self.loop][0])
            opened, closed = (
                np.bincount(trace.iteration_at(self.loop, accesses.tick[end]), minlength=trips)
                for end in (own.source, own.sink)
            )
            everywhere = bool(np.cumsum(opened - closed)[:-1].all())
            sure = not (accesses.may[own.source] | accesses.may[own.sink]).all()
            kind = BAR_KINDS[code % len(BAR_KINDS)]
            crossings.append(
                caption.Crossing(variable.name, not variable.axes, kind, sure, everywhere)
            )
        return crossings

    def _layers(self, cubes: Cubes, slabs: Cubes, carried: Array) -> dict[str, Layer]:
        trace, stage, pierced = self._trace, self._stage, []
        for loop, at in choices.grids_of(self.loop, self.options).items():
            if loop in trace.iterations and shows_iterations(loop, self.modes):
                own = self._bars.take(
                    carried if loop is self.loop else carried_by(loop, trace, self._bars)
                )
                crossed = trace.iteration_at(loop, trace.accesses.tick[own.sink[:1000]])
                pierced.append((grid_of(loop, at, trace, stage.steps, self._window, crossed), own))
        grids, cube_layer = stage.grids([grid for grid, _ in pierced]), stage.cubes(cubes)
        levels = grids["grids"].position[:, 2]
        return {
            "posts": stage.posts(levels.max(initial=0)),
            **grids,
            **stage.stems(cube_layer, levels[:0] if "grids" in self.options.hide else levels),
            "rings": stage.rings(pierced),
            "bars": stage.bars(self._bars, carried),
            "cubes": cube_layer,
            "slabs": stage.slabs(slabs),
        }

    def _scene(self, layers: dict[str, Layer]) -> Scene:
        stage, window, judged = self._stage, self._window, self.options.verdicts
        subtitle, tone = "", "muted"
        if judged and shows_iterations(self.loop, self.modes):
            subtitle, tone = caption.finding(
                self.loop, self._report, self._crossings, len(layers["slabs"]) > 0
            )
        hidden = [
            *self.options.hide,
            *(n for name in self.options.hide for n in _COMPANIONS.get(name, ())),
        ]
        return Scene(
            layers,
            node_table(self.loop.walk()),
            title=title_of(self.loop),
            subtitle=subtitle,
            tone=tone,
            notes=caption.notes(self._trace, self.values, self._report if judged else None),
            legend=caption.legend(layers),
            axes=Axes("x", "y", "access time"),
            timeline=Timeline(
                _TIMED, len(window), float(stage.height(np.asarray(0))), stage.pitch, window.start
            ),
        ).without(hidden)
