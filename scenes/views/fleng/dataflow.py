"""The data-flow view of a clause: goals and variables, with a colour for each branch."""

from naraview.analysis.fleng.flow import Item
from naraview.frontends.fleng.program import Clause
from naraview.scenes.model import LegendEntry, Scene
from naraview.scenes.views.fleng.clauses import ShownClause, places_in
from naraview.scenes.views.fleng.diagram import Arrow, Box, diagram

_SERIES = 8


def dataflow_scene(shown: ShownClause, placed: Clause, strategy: str) -> Scene:
    flow, places = shown.flow, places_in(placed)
    units = {item: place.unit for item, place in places.items() if place.unit}
    by_branch = strategy.startswith("paper")
    for branch in flow.branches if by_branch else ():
        if unit := next((units[item] for item in branch if item in units), None):
            units |= dict.fromkeys(branch, unit)
    ids = sorted(set(units.values()), key=lambda unit: (len(unit), unit))
    colours = {item: f"series{ids.index(unit) % _SERIES}" for item, unit in units.items()}
    boxes: dict[Item, Box] = {}
    for item, (number, text, _) in shown.items.items():
        role = "input" * (item in flow.inputs) + "output" * (item in flow.outputs)
        note = " ".join(filter(None, [role, str(places.get(item, ""))]))
        boxes[item] = Box(text, note, colours.get(item, "neutral"), number, isinstance(item, str))
    arrows = [
        Arrow(a, b, colours[a] if units.get(a, 0) == units.get(b) else "line", _id(boxes, a, b))
        for a, b in flow.graph.edges
    ]
    arrows += [
        Arrow(index, name, "unknown", boxes[name].htg, directed=False)
        for index, goal in enumerate(flow.clause.body)
        for name in sorted(flow.unknown.intersection(each.name for each in goal.variables()))
    ]
    word = "branch" if by_branch else "IU"
    legend = [
        LegendEntry(f"series{index}", f"{word} {', '.join(ids[index::_SERIES])}", "plane")
        for index in range(min(len(ids), _SERIES))
    ]
    if len(colours) < len(boxes):
        legend.append(LegendEntry("neutral", "not moved", "plane"))
    legend.append(LegendEntry("line", "data, from its producer to a consumer", "line"))
    if flow.unknown:
        legend.append(LegendEntry("unknown", "mode unknown", "line"))
    return Scene(
        diagram(boxes, arrows),
        shown.nodes(),
        title=f"Data flow of {shown.head}",
        subtitle="Goals are square, variables round",
        notes=(f"{shown.where}; strategy: {strategy}",),
        legend=tuple(legend),
        flat=True,
    )


def _id(boxes: dict[Item, Box], source: Item, target: Item) -> int:
    """An arrow belongs to its variable."""
    return boxes[source if isinstance(source, str) else target].htg
