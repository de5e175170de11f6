"""Builds the dependence view, and answers a window's questions about what it drew."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from naraview.analysis.htg import Node
from naraview.analysis.program import Analysis
from naraview.analysis.trace.cubes import (
    BAR_KINDS,
    Cubes,
    bars_of,
    carried_by,
    cubes_of,
    distinct_bars,
)
from naraview.analysis.trace.free import checked_values, settable_names
from naraview.analysis.trace.model import Accesses, Trace
from naraview.analysis.trace.sample import Sampler
from naraview.analysis.trace.steps import shows_iterations, steps_of
from naraview.analysis.trace.threads import on_threads
from naraview.analysis.trace.tracer import Tracer
from naraview.analysis.verdict import Dependence, Verdict
from naraview.scenes.layers import Array, Layer
from naraview.scenes.model import Axes, Scene, Timeline
from naraview.scenes.views.blocker import blocker_of, runs_on_threads
from naraview.scenes.views.dependence import callout, caption, choices
from naraview.scenes.views.dependence.access_layers import Stage
from naraview.scenes.views.dependence.emphasis import Emphasis, emphasis_of
from naraview.scenes.views.dependence.floor import Floor
from naraview.scenes.views.dependence.grids import grid_of
from naraview.scenes.views.dependence.races import race_of
from naraview.scenes.views.dependence.spacing import Tower
from naraview.scenes.views.options import DEFAULTS, Place, ViewOptions
from naraview.scenes.views.wording import BAR_OF, node_table, title_of

MOST_BOXES = 3_000_000
_TIMED: tuple[str, ...] = (
    "footprints",
    "grids",
    "iterations",
    "stems",
    "rings",
    "bars",
    "cubes",
    "slabs",
)
_TIMED += ("may", "obstacles", "order", "joins", "totals", "total names", "through calls")
_WITNESS = 1.7
"""How much thicker than the other bars the witness's is."""
_NOTE_HEIGHT = 2.2  # font sizes
_HIDDEN_WITH = {
    "callees": ("callee leader",),
    "avd": ("floor", "names", "ticks"),
    "callout": ("leader",),
    "grids": ("iterations", "rings", "posts"),
    "cubes": ("stems", "footprints"),
    "bars": ("rings", "callout", "leader"),
    "stems": ("footprints",),
}


def dependence_scene(analysis: Analysis, loop: Node, options: ViewOptions = DEFAULTS) -> Scene:
    return DependenceView(analysis, loop, options).scene


def sample_values(analysis: Analysis, loop: Node, options: ViewOptions) -> dict[str, int]:
    """The values at which a view with these options is drawn."""
    tracer = Tracer(analysis, loop)
    return Sampler(tracer, checked_values(tracer, options.values), options.calls).choose().values


def values_for(analysis: Analysis, loop: Node, values: Mapping[str, int]) -> dict[str, int]:
    """Those of another view's values that this loop takes, as after a transformation."""
    names = settable_names(Tracer(analysis, loop))
    return {name: v for name, v in values.items() if name in names}


class DependenceView:
    """`scene` is the picture; `values`, `modes`, `variables` and `places` are what it used.

    A view that is to stand `beside` another copies that one's map where it can.
    """

    def __init__(
        self,
        analysis: Analysis,
        loop: Node,
        options: ViewOptions = DEFAULTS,
        beside: "DependenceView | None" = None,
    ) -> None:
        self.loop = loop
        self.options = options
        self.modes = choices.modes_of(analysis, loop, options)
        self._report = analysis.report(loop)
        self._trace, values, self._refusal = choices.traced(analysis, loop, options, self._load)
        self._blocker = blocker_of(analysis, loop) if options.verdicts else None
        self._is_plain = options.full or not options.verdicts
        if self._runs_on_threads():
            private = {one.variable for one in self._report.remedies if one.variable}
            self._trace = on_threads(self._trace, private)
        self.values = values | self._trace.sizes
        self.variables = [variable.name for variable in self._trace.variables]
        self.ranks = {variable.name: len(variable.axes) for variable in self._trace.variables}
        self._steps = steps_of(self._trace, self.modes)
        self.total_steps = self._steps.total
        self._window = choices.window_in(self._steps.total, options)
        self._stage: Stage
        self.usual_variables: list[str]
        """Those that are drawn unless others are chosen."""
        self.scene = self._build(beside._stage.floor if beside else None)

    @property
    def places(self) -> dict[str, Place]:
        """Where each variable lies, in the form that `ViewOptions.place` takes."""
        return {block.variable.name: block.place for block in self._stage.floor.blocks.values()}

    def running(self, step: int) -> list[Node]:
        """The statements that make the accesses of one step."""
        ticks = np.concatenate([self._trace.accesses.tick, self._trace.vague.tick])
        sites = np.unique(self._trace.site[ticks[self._steps.of_tick[ticks] == step]])
        return sorted({self._trace.sites[site].node for site in sites}, key=lambda node: node.id)

    def ends(self, bar: int) -> tuple[Node, Node]:
        """The statements at the bottom and the top of a row of the `bars` layer."""
        trace = self._trace
        ticks = trace.accesses.tick[[self._bars.source[bar], self._bars.sink[bar]]]
        source, sink = trace.site[ticks]
        return trace.sites[source].node, trace.sites[sink].node

    def bar_of(self, dependence: Dependence) -> int | None:
        """The row of the `bars` layer that shows a dependence best, if any does."""
        return self._bar_of(dependence, self.scene.layers["bars"])

    def _bar_of(self, dependence: Dependence, layer: Layer) -> int | None:
        trace = self._trace
        if not len(layer):
            return None
        named = np.array([name == dependence.variable for name in self.variables], dtype=bool)
        owners = np.array([site.node.id for site in trace.sites])
        likeness = 1 + 4 * layer.among("category", [BAR_OF[dependence.kind]])
        likeness += layer.htg == dependence.sink.htg
        likeness += (
            owners[trace.site[trace.accesses.tick[self._bars.source]]] == dependence.source.htg
        )
        likeness *= named[trace.elements.variable[trace.accesses.target[self._bars.sink]]]
        likeness *= layer["keep"]
        best = np.flatnonzero(likeness == likeness.max())
        # Of equals, the one in front, and then the highest: nothing hides it from its callout.
        x, y, z = layer.position[best].T
        return int(best[np.lexsort((-x, -z, y))[0]]) if likeness.any() else None

    def _runs_on_threads(self) -> bool:
        is_usual = not self._is_plain and self.options.grids is None
        return runs_on_threads(self._report) and is_usual and self.loop in self._trace.iterations

    def _build(self, model: Floor | None) -> Scene:
        trace, options, window = self._trace, self.options, self._window
        step = self._steps.of_tick[trace.accesses.tick]
        bars = bars_of(trace.accesses, step)
        carried = carried_by(self.loop, trace, bars)
        crossings = caption.crossings_of(trace, bars.take(carried))
        blocking = np.zeros(len(trace.elements.offset), dtype=bool)
        blocking[trace.accesses.target[bars.sink[carried]]] = True
        self._emphasis = emphasis = self._emphasised(crossings)
        self.usual_variables = emphasis.drawn
        shown = choices.variables_among(self.variables, options.variables or self.usual_variables)
        if options.carried_only and blocking.any():
            shown &= np.bincount(trace.elements.variable[blocking], minlength=len(shown)) > 0
        wanted = shown[trace.elements.variable] & (blocking if options.carried_only else True)

        tower = self._tower()
        floor = Floor(trace, shown, step, options, tower, emphasis, model)
        lit, quiet = (np.isin(self.variables, list(n)) for n in (emphasis.lit, emphasis.quiet))
        heights = tower.heights(*floor.size)
        headroom = _NOTE_HEIGHT * floor.font * bool(emphasis.through_call)
        self._stage = Stage(trace, self._steps, floor, window, *heights, lit, quiet, headroom)
        cells = floor.cells()
        cubes = self._within(cubes_of(trace.accesses, step, cells), trace.accesses, wanted)
        slabs = cubes_of(trace.vague, self._steps.of_tick[trace.vague.tick])
        rows = wanted[trace.accesses.target[bars.sink]] & (carried | (not options.carried_only))
        rows &= (step[bars.sink] >= window.start) & (step[bars.source] < window.stop)
        rows &= ~np.array([kind in options.hide for kind in BAR_KINDS])[bars.kind]
        if cells is not None:
            rows = distinct_bars(bars, np.flatnonzero(rows), trace.accesses, step, cells)
        self._bars = bars.take(rows)
        if len(cubes.kind) + len(self._bars.kind) > MOST_BOXES:
            raise self._refusal(f"it has more than {MOST_BOXES:,} cubes and bars")
        blamed = blocking & ~quiet[trace.elements.variable] & options.verdicts
        layers = floor.layers(blamed, self.loop.id)
        layers |= self._layers(cubes, self._within(slabs, trace.vague, shown), carried[rows])
        scene = self._scene(self._pointed_out(layers), crossings)
        audit, ends = self._report.audit, np.column_stack([bars.source, bars.sink])[carried]
        if options.verdicts and audit and (race := race_of(self._stage, audit, ends)):
            scene = replace(scene, layers=scene.layers | race[0], subtitle=race[1], tone="serial")
        return scene.without(options.hide)

    def _emphasised(self, crossings: list[caption.Crossing]) -> Emphasis:
        if self._is_plain:
            return Emphasis(choices.usual_variables(self.variables, self._ranked(crossings)))
        emphasis = emphasis_of(self._trace, self._report, self._blocker, crossings)
        options = self.options
        set_out = (name for name in (*options.place, *options.fold) if name != "*")
        asked = {choices.variable_named(name, self.variables) for name in set_out}
        drawn = [name for name in self.variables if name in emphasis.drawn or name in asked]
        if options.variables:  # those that were asked for are not played down
            return emphasis._replace(drawn=drawn, quiet=(), grouped=())
        return emphasis._replace(drawn=drawn)

    def _pointed_out(self, layers: dict[str, Layer]) -> dict[str, Layer]:
        """With the blocker's callout, which comes first so that other labels give way to it."""
        blocker, stage, bars = self._blocker, self._stage, layers["bars"]
        sums = {str(r.variable): r.operator for r in self._report.remedies if r.operator}
        if self._trace.threads is not None and sums:
            return layers | callout.join_layers(stage, sums)
        # Observed accesses stand in place of those that may happen.
        is_settled = self._trace.entry and self._report.verdict is Verdict.UNKNOWN
        if blocker is None or self._is_plain or is_settled:
            return layers
        layers |= callout.call_layers(stage, self._emphasis.through_call)
        dependence = blocker.dependence
        row = self._bar_of(dependence, bars) if dependence else None
        if (
            dependence
            and row is not None
            and (dependence.witness or bars.value("category", row) == BAR_OF[dependence.kind])
        ):
            size = bars.size.copy()
            size[row, :2] = np.maximum(size[row, :2] * _WITNESS, 0.3 * stage.floor.font)
            layers["bars"] = bars = bars.changed(size=size)
            rows = np.array([row])
            marks = callout.witness_layers(stage, blocker, bars.take(rows), self._bars.take(rows))
        elif (
            dependence and dependence.witness and (blocker.verdict.approved or self._is_narrowed())
        ):
            return layers
        else:
            marks = callout.stand_in_layers(stage, blocker)
        return {"callout": marks["callout"]} | layers | marks

    def _hidden_with_witness(self) -> dict[str, tuple[str, ...]]:
        dependence = self._blocker and self._blocker.dependence
        return {BAR_OF[dependence.kind]: ("callout", "leader")} if dependence else {}

    def _is_narrowed(self) -> bool:
        """Whether the user's own settings may be what keeps the witness out of sight."""
        options = self.options
        settings = (options.values, options.time, options.variables, options.iterations)
        return any((*settings, options.window, options.hide))

    def _ranked(self, crossings: list[caption.Crossing]) -> Iterator[str]:
        """Those of the heading and the verdict, those that cross, those written, then arrays."""
        crossing = [one.variable for one in crossings]
        blamed = [one.variable for one in self._report.dependences]
        yield from [name for name in (*blamed, *crossing) if name in crossing][:1]
        yield from (*blamed, *crossing)
        accesses = self._trace.accesses
        written = np.unique(self._trace.elements.variable[accesses.target[accesses.write]])
        yield from (self.variables[number] for number in written)
        yield from (name for name, rank in self.ranks.items() if rank)

    def _load(self, trace: Trace) -> float:
        options = self.options
        if options.window or options.variables or options.carried_only or options.fold:
            return 0.0
        step = steps_of(trace, self.modes).of_tick[trace.accesses.tick]
        cubes, bars = cubes_of(trace.accesses, step), bars_of(trace.accesses, step)
        return (len(cubes.kind) + len(bars.kind)) / MOST_BOXES

    def _tower(self) -> Tower:
        starts = self._steps.of_tick[self._trace.iterations.get(self.loop, ([],))[0]]
        inside = starts[(starts >= self._window.start) & (starts < self._window.stop)]
        planes = len(np.unique(inside if self._trace.threads is None else self._trace.threads))
        return Tower(planes, len(self._window))

    def _within(self, cubes: Cubes, accesses: Accesses, wanted: Array) -> Cubes:
        if wanted.all() and self.options.window is None:
            return cubes
        step = self._steps.of_tick[accesses.tick[cubes.access]]
        rows = (step >= self._window.start) & (step < self._window.stop)
        rows &= wanted[accesses.target[cubes.access]]
        return Cubes(*(column[rows] for column in cubes))

    def _layers(self, cubes: Cubes, slabs: Cubes, carried: Array) -> dict[str, Layer]:
        trace, stage, pierced = self._trace, self._stage, []
        for loop, at in choices.grids_of(self.loop, self.options).items():
            if loop in trace.iterations and shows_iterations(loop, self.modes):
                rows = carried if loop is self.loop else carried_by(loop, trace, self._bars)
                own = self._bars.take(rows)
                crossed = trace.iteration_at(loop, trace.accesses.tick[own.sink[:1000]])
                pierced.append((grid_of(loop, at, trace, self._steps, self._window, crossed), own))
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

    def _scene(self, layers: dict[str, Layer], crossings: list[caption.Crossing]) -> Scene:
        stage, window = self._stage, self._window
        report = self._report if self.options.verdicts else None
        drawn = self.variables if self.options.variables else self.usual_variables
        left_out = [name for name in self.variables if name not in drawn], self._emphasis.only_read
        scene = Scene(
            layers,
            node_table(self.loop.walk()),
            title=title_of(self.loop),
            notes=caption.notes(self._trace, self.values, self.options.values, report, *left_out),
            legend=caption.legend(layers, has_quiet=bool(self._emphasis.quiet)),
            axes=Axes("variables (x)", "y", "access time"),
            companions=_HIDDEN_WITH | self._hidden_with_witness(),
            timeline=Timeline(
                _TIMED, len(window), float(stage.height(np.asarray(0))), stage.pitch, window.start
            ),
        )
        if report and shows_iterations(self.loop, self.modes):
            finding = caption.finding(self._trace, report, self._blocker, crossings, self.places)
            scene = replace(scene, subtitle=finding, tone=str(report.verdict))
        return scene
