"""The questions that reordering steps put to the dependence analysis."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import product

from naraview.analysis.htg import Node
from naraview.analysis.verdict import DependenceKind, Reason
from naraview.frontends import ir
from naraview.transforms.edits import Refusal
from naraview.transforms.obstacles import Obstacle, described
from naraview.transforms.subtrees import expressions_in, references_in
from naraview.transforms.target_loop import TargetLoop
from naraview.transforms.terms import integer_kind


def directed(loop: Node, direction: str) -> dict[Node, str]:
    """For two accesses in one run of a loop."""
    return dict.fromkeys(loop.enclosing_loops, "=") | {loop: direction}


def violation(
    loop: TargetLoop,
    first: Sequence[Node],
    second: Sequence[Node],
    directions: Mapping[Node, str],
    ignoring: Iterable[ir.Symbol] = (),
    only: ir.Symbol | None = None,
    kinds: tuple[DependenceKind, ...] = ("flow", "anti", "output"),
) -> Obstacle | None:
    return loop.analysis.ordering.order_violation(
        first, second, directions, set(ignoring), only, kinds
    )


def last_index_at_stake(
    loop: TargetLoop, first: Sequence[Node], second: Sequence[Node]
) -> Reason | None:
    """Inner loops with one index do not depend on each other, but the last leaves its value."""
    indices = [
        {each.counter.index.symbol: each for node in nodes for each in node.loops() if each.counter}
        for nodes in (first, second)
    ]
    for index, node in indices[0].items():
        if index in indices[1] and loop.is_live_after(index):
            return Reason(node.line, f"the last value of '{index.name}' is read afterwards")
    return None


def refusal(obstacle: Obstacle) -> Refusal:
    if isinstance(obstacle, Reason):
        return Refusal(f"the order may matter at {described(obstacle)}")
    return Refusal(f"it would reverse {described(obstacle)}")


def indices_in(loop: TargetLoop) -> dict[ir.Symbol, set[ir.Ref]]:
    """Of the inner loops and the implied DOs of I/O, each with the references that those hold."""
    found = defaultdict[ir.Symbol, set[ir.Ref]](set)
    for node in loop.node.loops()[1:]:
        if node.counter:
            found[node.counter.index.symbol] |= {node.counter.index, *references_in(node.children)}
    for each in expressions_in(loop.node.children):
        if (
            isinstance(each, ir.ImpliedDo)
            and not each.counter.index.symbol.traits & ir.Trait.SYNTHETIC
        ):
            parts = ir.subexpressions(each)
            found[each.counter.index.symbol] |= {part for part in parts if isinstance(part, ir.Ref)}
    return found


def inner_indices(loop: TargetLoop) -> set[ir.Symbol]:
    """Those that mean nothing outside their own loops."""
    return {
        symbol
        for symbol, bound in indices_in(loop).items()
        if all(ref in bound for ref in loop.all_references if ref.symbol is symbol)
        and not loop.is_hidden(symbol)
        and not loop.is_live_after(symbol)
    }


def scratch(loop: TargetLoop) -> set[ir.Symbol]:
    """The variables whose values never leave the iteration that made them."""
    own = {s for s, kinds in loop.remedies.items() if kinds.keys() <= {"private", "threadprivate"}}
    return own | inner_indices(loop)


def check_any_order(band: Sequence[TargetLoop], is_broken: Callable[[Sequence[str]], bool]) -> None:
    """Refuse if a perfect nest has a dependence with directions that a new order breaks."""
    outer, inner = band[0], band[-1]
    for loop in band:
        loop.check_no_exit()
    body = inner.node.children
    # What keeps its order whatever it touches is quick to find, and the remedies are not.
    if event := violation(outer, body, body, directed(outer.node, "<"), kinds=()):
        raise refusal(event)
    exact = {
        symbol
        for symbol, kinds in outer.remedies.items()
        if (remedy := kinds.get("reduction")) and not (remedy.reorders_floats or remedy.part)
    }
    ignoring = scratch(inner) | exact
    if reason := last_index_at_stake(outer, body, body):
        raise refusal(reason)
    for vector in product("=<>", repeat=len(band)):
        if leading(vector) == "<" and is_broken(vector):
            directions = directed(outer.node, "=") | {
                loop.node: way for loop, way in zip(band, vector, strict=True)
            }
            if obstacle := violation(outer, body, body, directions, ignoring):
                raise refusal(obstacle)


def check_same_kind(one: TargetLoop, other: TargetLoop) -> None:
    """One index is to stand in the other's arithmetic."""
    if integer_kind(one.index) != integer_kind(other.index):
        raise Refusal("the two indices are integers of different kinds")


def leading(vector: Iterable[str]) -> str:
    return next((direction for direction in vector if direction != "="), "=")
