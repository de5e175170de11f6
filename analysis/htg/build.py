"""Turns a routine's flow graph into levels without cycles."""

from collections import Counter

from naraview.analysis.graphs import strong_components
from naraview.analysis.htg.flow import Destination, Flow, NextOf
from naraview.analysis.htg.nodes import ROUTINE_ID_BITS, Edge, End, Kind, Node
from naraview.frontends import ir


def build_htg(routine: ir.Routine, number: int = 0) -> Node:
    """The root of a routine's graph; `number` keeps its ids apart from other routines'."""
    root = Node(Kind.ROOT, routine, routine.span, f"{routine.kind} {routine.name}")
    for node, arcs in Flow(root).arcs().items():
        for destination, label in arcs:
            _connect(node, destination, label)
    root.entries += [node for node in root.children if isinstance(node.statement, ir.Entry)]
    for level in [root, *root.loops()]:
        level.entries = list(dict.fromkeys(level.children[:1] + level.entries))
        _fold_cycles(level)
    _number(root, number << ROUTINE_ID_BITS)
    return root


def _connect(node: Node, destination: Destination, label: str) -> None:
    """Add an edge at each level that an arc leaves, and an entry at each one that it enters."""
    if isinstance(destination, End):
        _stop_from(node)
        return
    level = destination.level if isinstance(destination, NextOf) else destination.parent
    target: Node | End = End.NEXT if isinstance(destination, NextOf) else destination
    if level is not node.parent:
        around = node.enclosing_loops
        while level is not None and level.kind is Kind.LOOP and level not in around:
            level.entered_by_jump = True
            level.entries += [target] if isinstance(target, Node) else level.children[:1]
            target, level = level, level.parent
    _add_way_out(node, level, target, label)


def _add_way_out(node: Node, level: Node | None, target: Node | End, label: str) -> int:
    if node.parent is None or node.parent is level:
        return _add_edge(node, Edge(target, label))
    return _add_edge(node, Edge(End.OUT, label, _add_way_out(node.parent, level, target, "exit")))


def _stop_from(node: Node) -> None:
    label = ""
    while node.parent is not None:
        _add_edge(node, Edge(End.STOP, label))
        node, label = node.parent, "stop"


def _add_edge(node: Node, edge: Edge) -> int:
    if edge not in node.edges:
        node.edges.append(edge)
    return node.edges.index(edge)


def _fold_cycles(level: Node) -> None:
    """Make each cycle of jumps a loop node, and put the level in an order that edges follow."""
    rank = {child: position for position, child in enumerate(level.children)}
    arcs = {
        child: [edge.target for edge in child.edges if isinstance(edge.target, Node)]
        for child in level.children
    }
    if all(rank[source] < rank[target] for source in arcs for target in arcs[source]):
        return
    level.children = []
    for members in strong_components(arcs):
        cyclic = len(members) > 1 or members[0] in arcs[members[0]]
        level.children.append(_jump_loop(members, level) if cyclic else members[0])
    for loop in level.children:
        if loop not in rank:
            _fold_cycles(loop)


def _jump_loop(members: list[Node], level: Node) -> Node:
    """Wrap a cycle. Whatever can reach it is among the level's children already."""
    inside = set(members)
    span = members[0].span
    span = span._replace(end=max(m.span.end for m in members if m.span.file is span.file))
    loop = Node(Kind.LOOP, level.routine, span, "", parent=level, children=members)

    entered = inside.intersection(level.entries)
    level.entries = list(dict.fromkeys(loop if e in inside else e for e in level.entries))
    for earlier in level.children:
        entered |= inside.intersection(edge.target for edge in earlier.edges)
        earlier.edges = [
            e._replace(target=loop) if e.target in inside else e for e in earlier.edges
        ]
    loop.entries = [member for member in members if member in entered] or members[:1]

    head = loop.entries[0]
    loop.text = f"loop back to line {head.line}"
    for member in members:
        member.parent = loop
        for position, (target, label, onward) in enumerate(member.edges):
            if target is head:
                member.edges[position] = Edge(End.NEXT, label)
            elif target not in inside:
                way_on = _add_edge(loop, Edge(target, "", onward))
                if target is not End.STOP:
                    member.edges[position] = Edge(End.OUT, label, way_on)
    return loop


def _number(root: Node, first_id: int) -> None:
    nodes = list(root.walk())
    namesakes: Counter[str] = Counter()
    for node_id, node in enumerate(nodes, first_id):
        node.id = node_id
        if node.kind is Kind.LOOP and node.parent is not None:
            name = f"{node.parent.name}/{node.index or ('while' if node.statement else 'goto')}"
            namesakes[name] += 1
            node.loop_name = name if namesakes[name] == 1 else f"{name}.{namesakes[name]}"
    for node in reversed(nodes):
        node.last_id = node.children[-1].last_id if node.children else node.id
