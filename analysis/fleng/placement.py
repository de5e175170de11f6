"""Groups of goals and variables, written into a clause as annotations."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from naraview.analysis.fleng.flow import Item
from naraview.frontends.fleng.program import Clause
from naraview.frontends.fleng.terms import LOCAL, Place, Variable, substitute


class Group(NamedTuple):
    """Items that share an IU: that of the head variable `pin`, or else the least loaded."""

    items: frozenset[Item]
    pin: str | None = None


Placement = tuple[Group, ...]
"""Whatever is in no group stays on the IU that reduces the clause."""


def apart(goals: Iterable[int]) -> Placement:
    return tuple(Group(frozenset([goal])) for goal in goals)


def annotate(clause: Clause, groups: Sequence[Group]) -> Clause:
    """Ids follow the order of the groups. A variable is annotated where it first occurs."""
    clause = clause.unannotated()
    given = {variable.name for variable in clause.given_variables()}
    ids = {item: str(number) for number, group in enumerate(groups, 1) for item in group.items}
    pins = {group.pin: str(number) for number, group in enumerate(groups, 1) if group.pin}
    bound = set(pins.values())

    def place(item: Item) -> Place | None:
        if (unit := ids.pop(item, None)) is None:
            return None
        known = unit in bound
        bound.add(unit)
        return Place("to" if known else "any", unit)

    def pinned(variable: Variable) -> Variable:
        unit = pins.pop(variable.name, None)
        return replace(variable, place=Place("on", unit)) if unit else variable

    def placed(variable: Variable) -> Variable:
        where = None if variable.name in given else place(variable.name)
        return replace(variable, place=where) if where else variable

    head = replace(clause.head, arguments=substitute(clause.head.arguments, pinned))
    body = [
        replace(
            goal,
            arguments=substitute(goal.arguments, placed),
            place=None if goal.inline else place(index) or LOCAL,
        )
        for index, goal in enumerate(clause.body)
    ]
    return replace(clause, head=head, body=tuple(body))
