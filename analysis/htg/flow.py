"""Statements to nodes under their DO loops, with edges that may still cross levels."""

from dataclasses import dataclass
from typing import NamedTuple

from naraview.analysis.htg.nodes import End, Kind, Node
from naraview.frontends import ir
from naraview.frontends.source import readable


class NextOf(NamedTuple):
    """The next iteration of a loop, or the return from the root."""

    level: Node


@dataclass(slots=True)
class Place:
    """A point of the program whose node may not be made yet."""

    target: "Node | NextOf | End | Place | None" = None


Destination = Node | NextOf | End


class Flow:
    def __init__(self, root: Node) -> None:
        self._root = root
        self._labels: dict[str, Place] = {}
        self._arcs: dict[Node, list[tuple[Place, str]]] = {}
        self._add_body(root.routine.body, root, Place(), Place(NextOf(root)))

    def arcs(self) -> dict[Node, list[tuple[Destination, str]]]:
        return {
            node: [(self._resolve(place), label) for place, label in arcs]
            for node, arcs in self._arcs.items()
        }

    def _resolve(self, place: Place) -> Destination:
        target = place.target
        while isinstance(target, Place):
            target = target.target
        # Front ends report a jump to a missing label; it is drawn as leaving the routine.
        return NextOf(self._root) if target is None else target

    def _label(self, label: str) -> Place:
        return self._labels.setdefault(label, Place())

    def _add_body(
        self, body: tuple[ir.Statement, ...], level: Node, start: Place, after: Place
    ) -> None:
        for statement in body:
            following = Place()
            if statement.label is not None:
                self._label(statement.label).target = start
            self._add_statement(statement, level, start, following)
            start = following
        start.target = after

    def _add_node(self, node: Node, level: Node, start: Place) -> list[tuple[Place, str]]:
        node.parent = level
        level.children.append(node)
        start.target = node
        return self._arcs.setdefault(node, [])

    def _add_statement(
        self, statement: ir.Statement, level: Node, start: Place, after: Place
    ) -> None:
        if isinstance(statement, ir.If):
            self._add_if(statement, level, start, after)
            return
        if isinstance(statement, ir.Nothing):
            start.target = after
            return
        text = readable(statement.text, statement.span.file.encoding)
        node = Node(_kind_of(statement), level.routine, statement.span, text, statement)
        self._add_node(node, level, start).extend(self._ways_on(statement, after))
        if isinstance(statement, ir.Loop):
            again = Place(NextOf(node))
            self._label(statement.exit_label).target = after
            self._label(statement.next_label).target = again
            self._add_body(statement.body, node, Place(), again)

    def _add_if(self, statement: ir.If, level: Node, start: Place, after: Place) -> None:
        for arm in statement.arms:
            taken, refused = Place(), Place()
            text = readable(arm.text, arm.span.file.encoding)
            test = Node(Kind.BRANCH, level.routine, arm.span, text, statement, arm.condition)
            self._add_node(test, level, start).extend([(taken, "yes"), (refused, "no")])
            self._add_body(arm.body, level, taken, after)
            start = refused
        self._add_body(statement.otherwise, level, start, after)

    def _ways_on(self, statement: ir.Statement, after: Place) -> list[tuple[Place, str]]:
        match statement:
            case ir.Assign():
                pass
            case ir.Jump(targets=(target,), selector=None):
                return [(self._label(target), "")]
            case (
                ir.Jump(targets=jumps)
                | ir.Invoke(jumps=jumps)
                | ir.Transfer(jumps=jumps)
                | ir.Opaque(jumps=jumps)
            ):
                return [(after, ""), *((self._label(jump), jump.lstrip("$")) for jump in jumps)]
            case ir.Return():
                return [(Place(NextOf(self._root)), "")]
            case ir.Stop():
                return [(Place(End.STOP), "")]
        return [(after, "")]


def _kind_of(statement: ir.Statement) -> Kind:
    if isinstance(statement, ir.Loop):
        return Kind.LOOP
    if isinstance(statement, ir.Invoke):
        return Kind.CALL
    if isinstance(statement, ir.Jump) and statement.selector is not None:
        return Kind.BRANCH
    return Kind.STATEMENT
