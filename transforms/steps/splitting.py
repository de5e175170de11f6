"""`distribute` and `fuse`: one loop becomes several, and two become one."""

from itertools import accumulate, permutations

from naraview.analysis.verdict import Reason
from naraview.frontends import ir
from naraview.transforms.dialect import Code, Part, Verbatim, nested
from naraview.transforms.edits import Edit, Order, Refusal
from naraview.transforms.obstacles import Obstacle, described
from naraview.transforms.steps.legality import (
    check_same_kind,
    directed,
    inner_indices,
    last_index_at_stake,
    refusal,
    scratch,
    violation,
)
from naraview.transforms.target_loop import Change, TargetLoop

_MOST_PARTS = 64


def distribute(loop: TargetLoop) -> Change:
    """Each cycle of dependences gets a loop of its own."""
    loop.check_no_exit()
    loop.check_straight()
    dialect, over = loop.dialect, loop.range
    groups = _cycles(loop, dialect.parts(loop.node))
    moved: Code = []
    for group in groups[:-1]:
        moved += nested(dialect.repeat(over), [Verbatim(part.lines.text) for part in group])
    edits = [Edit(part.lines, "", Order.LINES) for group in groups[:-1] for part in group]
    sizes = [1 + sum(len(n.loops()) for part in group for n in part.nodes) for group in groups]
    return Change(dialect.around(loop.node, moved, []) + edits, [0, *accumulate(sizes[:-1])])


def fuse(first: TargetLoop) -> Change:
    """With the loop that follows."""
    node, dialect = first.node, first.dialect
    siblings = node.parent.children if node.parent else []
    later = [each for each in siblings if each.counter and each.span.start >= node.span.end]
    if not later or not dialect.adjacent(node, later[0]):
        raise Refusal("no counted loop follows directly")
    second = first.of(later[0])
    one, other = first.range, second.range
    if (one.start, one.stop, one.step) != (other.start, other.stop, other.step):
        raise Refusal(f"the loop at line {second.node.line} has another range")
    if any(
        first.analysis.ordering.may_change([node], bound) for bound in second.node.expressions[1:]
    ):
        raise Refusal(f"this loop may change the bounds at line {second.node.line}")
    for loop in (first, second):
        loop.check_no_exit()
        loop.check_runs_through()
    ignoring = scratch(first) & scratch(second) | {first.index, second.index}
    obstacle = first.analysis.ordering.fusion_violation(node, second.node, ignoring)
    if obstacle := obstacle or last_index_at_stake(second, node.children, second.node.children):
        raise refusal(obstacle)
    if first.index is second.index:
        return Change(dialect.join(node, second.node))
    for loop, index in ((first, second.index), (second, first.index)):
        if index in loop.touched or loop.is_hidden(index):
            raise _uses_other_index(loop, index)
    if first.index.name != second.index.name and dialect.mentions(second.node.span, first.index):
        raise _uses_other_index(second, first.index)
    check_same_kind(first, second)
    first.check_visible(one.index)
    renamed = second.replace(second.references(second.index), one.index)
    kept = dialect.around(second.node, [], second.final_index())
    return Change(dialect.join(node, second.node) + renamed + kept)


def _uses_other_index(loop: TargetLoop, index: ir.Symbol) -> Refusal:
    return Refusal(f"the loop at line {loop.node.line} uses '{index.name}', the other's index")


def _cycles(loop: TargetLoop, parts: list[Part]) -> list[list[Part]]:
    """In an order that every dependence follows, and otherwise in the source's."""
    import networkx  # slow to import

    if len(parts) < 2:
        raise Refusal("the body is a single statement")
    if len(parts) > _MOST_PARTS:
        raise Refusal(f"the body has more than {_MOST_PARTS} statements")
    ignoring = inner_indices(loop)
    graph: networkx.DiGraph[int] = networkx.empty_graph(len(parts), networkx.DiGraph)
    backward: list[Obstacle] = []
    for source, sink in permutations(range(len(parts)), 2):
        ends = (parts[source].nodes, parts[sink].nodes)
        ways = (directed(loop.node, way) for way in ("=<" if source < sink else "<"))
        obstacles = (violation(loop, *ends, directions, ignoring) for directions in ways)
        if found := next(filter(None, obstacles), None) or last_index_at_stake(loop, *ends):
            graph.add_edge(source, sink)
            backward += [found] if source > sink else []
    condensed = networkx.condensation(graph)
    if len(condensed) == 1:
        cause = min(backward, key=lambda obstacle: isinstance(obstacle, Reason))
        raise Refusal(f"all the statements form one cycle, because of {described(cause)}")
    members = {group: sorted(condensed.nodes[group]["members"]) for group in condensed}
    order = networkx.lexicographical_topological_sort(condensed, lambda group: members[group][0])
    return [[parts[number] for number in members[group]] for group in order]
