"""The references view of a clause: where its goals and variables are on an idle machine."""

from collections.abc import Iterator

from naraview.analysis.fleng.flow import Flow, Item
from naraview.frontends.fleng.program import Clause
from naraview.frontends.fleng.terms import Variable
from naraview.scenes.model import LegendEntry, Scene
from naraview.scenes.views.fleng.clauses import ShownClause, places_in
from naraview.scenes.views.fleng.diagram import Arrow, Box, diagram

_LEGEND = (
    LegendEntry("local", "local reference", "line"),
    LegendEntry("remote", "remote reference", "line"),
    LegendEntry("neutral", "goal", "plane"),
    LegendEntry("read", "variable", "plane"),
)


def references_scene(shown: ShownClause, placed: Clause, title: str) -> Scene:
    units = _units(shown, placed)
    boxes: dict[Item, Box] = {}
    for item, (number, text, _) in shown.items.items():
        frame = f"IU {units[item]}"
        is_variable = isinstance(item, str)
        boxes[item] = Box(
            text, "", "read" if is_variable else "neutral", number, is_variable, frame
        )
    arrows = []
    for goal, name in _references(shown.flow):
        reach = "local" if units[goal] == units[name] else "remote"
        binds = shown.flow.graph.has_edge(goal, name)
        ends: tuple[Item, Item] = (goal, name) if binds else (name, goal)
        arrows.append(Arrow(*ends, reach, boxes[name].htg, name not in shown.flow.unknown))
    remote = sum(arrow.category == "remote" for arrow in arrows)
    return Scene(
        diagram(boxes, arrows),
        shown.nodes(),
        title=title,
        subtitle=f"{len(arrows) - remote} local and {remote} remote references",
        notes=(f"{shown.head}: {shown.where}",),
        legend=_LEGEND,
        flat=True,
    )


def _units(shown: ShownClause, placed: Clause) -> dict[Item, int]:
    """The head's variables are taken to be on IU 0, which reduces the clause."""
    places = places_in(placed)
    numbers: dict[Item, int] = {place.unit: 0 for place in places.values() if place.kind == "on"}
    numbers[""] = 0
    units = {}
    for item in shown.items:
        sent = isinstance(item, int) and not placed.body[item].inline
        key = places[item].unit if item in places else item if sent else ""
        units[item] = numbers.setdefault(key, max(numbers.values()) + 1)
    return units


def _references(flow: Flow) -> Iterator[tuple[int, str]]:
    """One for each variable that a goal is given. `=` touches only its two sides."""
    for index, goal in enumerate(flow.clause.body):
        touched = goal.arguments if goal.inline else goal.variables()
        names = (term.name for term in touched if isinstance(term, Variable))
        yield from ((index, name) for name in dict.fromkeys(names))
