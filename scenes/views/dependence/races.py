"""A race that the audit found, drawn as two threads on one cell."""

import numpy as np

from naraview.analysis.verdict import Audit
from naraview.scenes.layers import Array, Layer, labels, lines, rings
from naraview.scenes.views.dependence.access_layers import RING, Stage
from naraview.scenes.views.dependence.picks import iterations_at

_ARM = 2.2
"""How far from the cell each thread's arrow starts."""


def race_of(stage: Stage, audit: Audit, pairs: Array) -> tuple[dict[str, Layer], str] | None:
    """Its layers and its caption. `pairs` holds the accesses at the ends of each carried bar."""
    trace = stage.trace
    accesses, names = trace.accesses, [variable.name for variable in trace.variables]
    variables = trace.elements.variable[accesses.target]
    steps = stage.steps.of_tick[accesses.tick]
    is_drawn = np.isin(variables, list(stage.floor.blocks))
    is_drawn &= (steps >= stage.window.start) & (steps < stage.window.stop)
    for race in (each for each in audit.races if each.variable in names):
        own = is_drawn & (variables == names.index(race.variable))
        sites = (race.source, race.sink)
        outside = [s for s in sites if not trace.loop.id <= s.htg <= trace.loop.last_id]
        if len(outside) == 1 and own.any():  # the other thread has left this loop, or not come yet
            is_source = outside[0] is race.source
            writes = race.kind != ("anti" if is_source else "flow")
            first = int(np.argmax(own & (accesses.write | writes)))
            ends, elsewhere = [first, first], f"line {outside[0].line} {_verb(writes)}"
        elif len(shown := pairs[own[pairs[:, 0]] & own[pairs[:, 1]]]):
            ends, elsewhere = list(shown[0]), ""
        else:
            continue
        texts = [
            f"{iterations_at(trace, int(accesses.tick[end]))} {_verb(accesses.write[end])}"
            for end in ends
        ]
        element = int(accesses.target[ends[0]])
        cell = stage.floor.cell_text(int(variables[ends[0]]), element)
        texts = [f"one thread: {texts[0]}", f"another: {elsewhere or texts[1]}"]
        layers = _layers(stage, element, steps[ends], texts)
        return layers, f"Race: two threads touch {cell} at once, and one writes it"
    return None


def _verb(writes: object) -> str:
    return "writes" if writes else "reads"


def _layers(stage: Stage, element: int, steps: Array, texts: list[str]) -> dict[str, Layer]:
    side, loop = float(stage.floor.side[element]), stage.trace.loop.id
    tips = np.column_stack([[stage.floor.position[element]] * 2, stage.height(steps + 0.5)])
    away = np.array([(-0.8, -0.6, 0), (0.45, -0.9, 0)])  # from the front, past the neighbours
    tails = tips + away * _ARM
    return {
        "race": rings(tips, 1.4 * RING * side, "serial", htg=loop),
        "race arrows": lines(tails, tips + away * side * 0.4, "serial", width=2.5, arrow=True),
        "threads": labels(tails, texts, "serial", side=["left", "right"], htg=loop),
    }
