"""What the views of one clause share: its items, their ids and their annotations."""

from dataclasses import dataclass
from functools import cached_property
from os.path import basename

from naraview.analysis.fleng.flow import Flow, Item
from naraview.frontends.fleng.printer import goal_text
from naraview.frontends.fleng.program import Clause
from naraview.frontends.fleng.terms import Located, Place
from naraview.scenes.model import Node


@dataclass(frozen=True)
class ShownClause:
    flow: Flow
    number: int
    first_goal: int
    first_variable: int

    @cached_property
    def items(self) -> dict[Item, tuple[int, str, Located]]:
        """The id, the text and the first occurrence of each goal and variable of the body."""
        clause = self.flow.clause
        found: dict[Item, tuple[int, str, Located]] = {
            index: (self.first_goal + index, goal_text(goal.unannotated()), goal)
            for index, goal in enumerate(clause.body)
        }
        for variable in clause.body_variables():
            number = self.first_variable + len(found) - len(clause.body)
            found.setdefault(variable.name, (number, variable.name, variable))
        return found

    @property
    def head(self) -> str:
        return goal_text(self.flow.clause.head.unannotated())

    @property
    def where(self) -> str:
        span = self.flow.clause.span
        return f"{basename(span.file.path)}, line {span.line}" if span else ""

    def nodes(self) -> list[Node]:
        members = (_node(*each, parent=self.number) for each in self.items.values())
        return [_node(self.number, self.head, self.flow.clause, parent=-1), *members]


def _node(number: int, text: str, written: Located, parent: int) -> Node:
    if (span := written.span) is None:
        return Node(number, parent, text, text)
    place = span.file.path, span.line, span.end_line, span.start, span.end
    return Node(number, parent, text, text, *place)


def places_in(placed: Clause) -> dict[Item, Place]:
    """The annotations that take effect."""
    given = {variable.name for variable in placed.given_variables()}
    new = [variable for variable in placed.body_variables() if variable.name not in given]
    marked = [*placed.given_variables(), *new][::-1]
    places: dict[Item, Place] = {each.name: each.place for each in marked if each.place}
    return places | {index: goal.place for index, goal in enumerate(placed.body) if goal.place}
