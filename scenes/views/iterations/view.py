"""Builds the iterations view."""

from collections import Counter

import numpy as np

from naraview.analysis.htg import Node
from naraview.analysis.program import Analysis
from naraview.analysis.trace.dependences import FLOW, KINDS
from naraview.analysis.trace.iteration_space import iteration_space
from naraview.analysis.trace.model import Trace
from naraview.errors import NaraViewError
from naraview.scenes.layers import Layer, labels
from naraview.scenes.model import Axes, Camera, LegendEntry, Scene
from naraview.scenes.views.blocker import blocker_of
from naraview.scenes.views.dependence import caption, choices
from naraview.scenes.views.iterations import marks
from naraview.scenes.views.iterations.nest import nest_of
from naraview.scenes.views.options import DEFAULTS, ViewOptions
from naraview.scenes.views.wording import (
    MEANINGS,
    counted,
    listed,
    node_table,
    title_of,
    verdict_word,
)

MOST_POINTS = 250_000
_MOST_NUMBERED = 99


class IterationsView:
    """`scene` is the picture, and `values` the sample values that it used."""

    def __init__(self, analysis: Analysis, loop: Node, options: ViewOptions = DEFAULTS) -> None:
        self._loop, self._options = loop, options
        self._report = analysis.report(loop) if options.verdicts else None
        self._blocker = blocker_of(analysis, loop) if options.verdicts else None

        def load(trace: Trace) -> float:
            nest = nest_of(analysis, loop, trace.iterations)
            return len(trace.iterations.get(nest.loops[-1], [[]])[0]) / MOST_POINTS

        trace, values, refusal = choices.traced(analysis, loop, options, load, as_points=True)
        self._trace = trace
        if loop not in trace.iterations:
            raise NaraViewError(
                f"{loop.name} makes no trip at these values: choose others with --set"
            )
        if load(trace) > 1:
            raise refusal(f"it has more than {MOST_POINTS:,} iterations")
        self.values = values | trace.sizes
        self._nest = nest_of(analysis, loop, trace.iterations)
        self._verdicts = {
            axis: f":  {verdict_word(analysis.report(axis).verdict)}"
            for axis in self._nest.axes
            if options.verdicts
        }
        self._renamed = [] if options.full else _temporaries(analysis, trace)
        self._space = iteration_space(trace, self._nest.loops, self._renamed)
        self._position = self._nest.positions(self._space)

    @property
    def scene(self) -> Scene:
        return self._scene([], self._callout())

    def scene_after(self, earlier: "IterationsView") -> Scene:
        """Each point bears its place in the order in which the earlier nest ran."""
        keys = earlier._space.key.tolist()
        places = {key: place for place, key in enumerate(keys, 1) if key >= 0}
        own = [places.get(key) for key in self._space.key.tolist()]
        is_legible = len(keys) <= _MOST_NUMBERED and len(self._nest.axes) < 3 and any(own)
        return self._scene([str(place or "") for place in own] if is_legible else [], {})

    def _scene(self, numbers: list[str], callout: dict[str, Layer]) -> Scene:
        nest, space, position = self._nest, self._space, self._position
        dot = marks.NUMBERED_DOT if numbers else marks.DOT
        names = [variable.name for variable in self._trace.variables]
        layers = {
            **callout,
            "pads": marks.pads(nest, space, position),
            "fronts": marks.fronts(space, position),
            "detours": marks.detours(space, position),
            "arrows": marks.arrows(nest, space, position, names, dot),
            "critical path": marks.critical_path(space, position, dot),
            "points": marks.points(nest, space, position, numbers),
            "ticks": marks.ticks(nest, space, position),
        }
        axes = [(loop.index or "iteration") + self._verdicts.get(loop, "") for loop in nest.axes]
        low, high = marks.margin(position)
        top = callout["callout"].position[0, 2] if callout else high[2]
        return Scene(
            layers,
            node_table(self._loop.walk()),
            title=f"Iterations of {title_of(self._loop)}",
            subtitle=self._finding(),
            tone=str(self._report.verdict) if self._report else "muted",
            notes=self._notes(),
            legend=_legend(layers, numbered=bool(numbers)),
            axes=Axes(axes[0], "earliest step") if len(axes) == 1 else Axes(*axes[-2:], *axes[:-2]),
            camera=Camera(azimuth=-24.0, elevation=24.0),
            flat=len(axes) < 3,
            bounds=((low[0], low[1], low[2]), (high[0], high[1], top)),
        ).without(self._options.hide)

    def _callout(self) -> dict[str, Layer]:
        if (blocker := self._blocker) is None:
            return {}
        low, high = marks.margin(self._position)
        anchor = ((low[0] + high[0]) / 2, high[1], high[2] + (len(self._nest.axes) > 2))
        text, htg = blocker.callout(), blocker.ends[-1].node.id
        return {
            "callout": labels(
                [anchor], [text], blocker.tone, side="above", face="bold", scale=0.95, htg=htg
            )
        }

    def _finding(self) -> str:
        space, blocker = self._space, self._blocker
        count, steps = len(space.step), int(space.step.max()) + 1
        is_whole = blocker is None or bool(blocker.dependence and blocker.dependence.witness)
        is_whole &= not self._trace.vague.write.any()
        least = "" if is_whole else "at least "
        words = f"{counted(count, 'iteration')} in {least}{counted(steps, 'step')}"
        flows = space.arrows.take(space.arrows.kind == FLOW)
        ends = flows if len(flows.kind) else space.arrows
        indices = self._nest.columns(space, self._nest.axes)
        gaps = Counter(map(tuple, (indices[ends.sink] - indices[ends.source])[:10_000].tolist()))
        texts = [
            f"({','.join(map(str, gap))})" if len(gap) > 1 else str(gap[0])
            for gap, _ in sorted(gaps.most_common(), key=lambda pair: (-pair[1], pair[0]))
        ]
        return f"{words}; distance{'s' * (len(texts) > 1)} {listed(texts, 5)}" if texts else words

    def _notes(self) -> tuple[str, ...]:
        trace, inner = self._trace, self._nest.loops[-1]
        notes = list(caption.notes(trace, self.values, self._options.values, self._report, (), ()))
        if deeper := [loop.index or str(loop.line) for loop in inner.loops()[1:]]:
            notes.append(f"A point holds all iterations of {listed(deeper)}")
        if self._renamed:
            notes.append(f"Drawn as if each iteration had its own {listed(self._renamed)}")
        if self._space.indirect:
            notes.append(f"Steps also wait for statements outside the loop at line {inner.line}")
        if unknown := [
            trace.variables[n].name for n in np.unique(trace.vague.target[trace.vague.write])
        ]:
            notes.append(f"Writes to unknown elements of {listed(unknown)} have no arrows")
        return tuple(note for note in notes if not note.startswith("Slabs"))


def _temporaries(analysis: Analysis, trace: Trace) -> list[str]:
    """The written variables whose reuse, unlike their flows, a copy would remove."""
    dependences = analysis.report(trace.loop).dependences
    removable = {one.variable for one in dependences if one.removable}
    standing = {one.variable for one in dependences if not one.removable}
    flowing = {one.variable for one in dependences if one.kind == "flow"}
    accesses = trace.accesses
    written = (
        trace.variables[n]
        for n in np.unique(trace.elements.variable[accesses.target[accesses.write]])
    )
    return [
        one.name
        for one in written
        if one.name not in standing | flowing and (one.name in removable or not one.axes)
    ]


def _legend(layers: dict[str, Layer], *, numbered: bool) -> tuple[LegendEntry, ...]:
    arrows, shades = layers["arrows"], np.unique(layers["points"].coded("category").codes)
    entries = [
        LegendEntry(marks.FRONTS[shades[0]], "first step" if len(shades) > 1 else "iteration")
    ]
    entries += [LegendEntry(marks.FRONTS[-1], "last step")] * (len(shades) > 1)
    entries += [
        LegendEntry(kind, f"{kind}: {MEANINGS[kind]}", "line")
        for kind in KINDS
        if arrows.among("category", [kind]).any()
    ]
    optional = {
        "fronts": LegendEntry("line", "front: can run together", "line"),
        "critical path": LegendEntry("text", "critical path", "ring"),
        "detours": LegendEntry("text", "waits through an outer statement", "line", ghost=True),
    }
    entries += [entry for name, entry in optional.items() if len(layers.get(name, ()))]
    if numbered:
        entries.append(LegendEntry("neutral", "1, 2, 3: the order as written", ghost=True))
    return tuple(entries)
