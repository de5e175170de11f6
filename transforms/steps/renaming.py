"""`rename` and `copy`: more storage, so that a write need not wait for earlier uses."""

from itertools import pairwise

from naraview.analysis.htg import Node
from naraview.frontends import ir
from naraview.transforms.dialect import Code, nested
from naraview.transforms.edits import Edit, Refusal
from naraview.transforms.obstacles import Obstacle, described
from naraview.transforms.steps.legality import directed, violation
from naraview.transforms.steps.temporaries import movable_references, slots_of
from naraview.transforms.subtrees import arguments_in
from naraview.transforms.target_loop import Change, TargetLoop
from naraview.transforms.terms import is_exact, term_of
from naraview.transforms.whole_copies import check_whole


def rename(loop: TargetLoop, name: str) -> Change:
    """A value that the same iteration overwrites moves to a variable of its own."""
    symbol, dialect = loop.variable(name), loop.dialect
    refs = loop.references(symbol)
    pairs = _overwritten(loop, symbol)
    if not pairs:
        raise Refusal(f"the body does not assign the same '{symbol.name}' twice unconditionally")
    if symbol.traits & (ir.Trait.VOLATILE | ir.Trait.TARGET | ir.Trait.POINTER):
        raise Refusal(f"'{symbol.name}' is volatile, a pointer or a pointer's target")
    loop.check_straight()
    edits = []
    for number, (first, second) in enumerate(pairs, 1):
        between = [r for r in refs if first.span.end <= r.span.start < second.span.end]
        users = [first.target, *_same_element(loop, first, second, between)]
        new = dialect.fresh_name(dialect.name_of(symbol), str(number))
        if symbol.dimensions:
            edits += [Edit(ref.span, new) for ref in users]
        else:
            edits += [edit for ref in users for edit in dialect.redirect(ref, new)]
        edits.append(dialect.scalar(new, symbol))
    return Change(edits)


def reassigned(loop: TargetLoop) -> list[str]:
    targets = (each.target.symbol for each in loop.statement.body if isinstance(each, ir.Assign))
    return [loop.name_of(symbol) for symbol in dict.fromkeys(targets) if _overwritten(loop, symbol)]


def copy(loop: TargetLoop, name: str) -> Change:
    """Reads of values from before the loop go to a copy."""
    symbol, dialect = loop.variable(name), loop.dialect
    readers = _early_readers(loop, symbol)
    refs = [ref for node in readers for ref in _reads(loop, node, symbol)]
    loop.check_no_exit()
    old = dialect.name_of(symbol)
    if not all(_is_read_once(loop, node, symbol) for node in readers):
        movable_references(loop, symbol)
        check_whole(loop, symbol, is_written=False)
        new = dialect.temporary(dialect.fresh_name(old, "old"), symbol)
        own = dialect.in_place(dialect.slot(new.name, symbol), symbol)
        fill = dialect.if_present(symbol, dialect.assign(own, old))
        edits = [edit for ref in refs for edit in dialect.redirect(ref, new.name)]
        return Change(
            dialect.around(loop.node, new.allocate + fill, new.release) + edits + new.declare
        )

    loop.references(symbol)
    slots, edits = slots_of(loop), []
    loop.check_visible(slots.current, slots.over.start)
    before: Code = []
    after: Code = []
    filling: Code = []
    for text in dict.fromkeys(map(dialect.spell, refs)):
        new = dialect.temporary(dialect.fresh_name(old, "old"), symbol, slots.over, shaped=False)
        own = dialect.element(new.name, slots.current)
        edits += [Edit(ref.span, own) for ref in refs if dialect.spell(ref) == text] + new.declare
        before, after = before + new.allocate, after + new.release
        filling += dialect.assign(own, text)
    before += nested(dialect.repeat(loop.range), filling)
    return Change(dialect.around(loop.node, before, after) + edits, focus=[1])


def overwritten_inputs(loop: TargetLoop) -> list[str]:
    blocking = [each for each in loop.report.dependences if not each.removable]
    names = dict.fromkeys(each.variable for each in blocking if each.kind == "anti")
    arrays = {ref.symbol.name for ref in loop.all_references if ref.subscripts}
    return [name for name in names if name in arrays]


def _is_element(ref: ir.Ref) -> bool:
    """Whether it is one whole value, picked by plain arithmetic."""
    inside = list(ir.subexpressions(ref))
    subscripts = (s for each in inside if isinstance(each, ir.Ref) for s in each.subscripts)
    return (
        ref.part is None
        and is_exact(ref)
        and not any(isinstance(each, ir.Triplet) for each in subscripts)
        and not any(isinstance(each, ir.Call) for each in inside)
        and not any(isinstance(each, ir.Intrinsic) and each.name == "construct" for each in inside)
    )


def _overwritten(loop: TargetLoop, symbol: ir.Symbol) -> list[tuple[ir.Assign, ir.Assign]]:
    by_target: dict[str, list[ir.Assign]] = {}
    for each in loop.statement.body:
        if isinstance(each, ir.Assign) and each.target.symbol is symbol and _sets_anew(each):
            by_target.setdefault(loop.dialect.spell(each.target), []).append(each)
    return [pair for assignments in by_target.values() for pair in pairwise(assignments)]


def _sets_anew(assignment: ir.Assign) -> bool:
    """In `t += 1`, one piece of text stands for the old value and for the new."""
    target = assignment.target
    is_update = any(each.span == target.span for each in ir.subexpressions(assignment.value))
    return _is_element(target) and not (assignment.mask or assignment.over or is_update)


def _same_element(
    loop: TargetLoop, first: ir.Assign, second: ir.Assign, between: list[ir.Ref]
) -> list[ir.Ref]:
    """Of the references between two assignments, those that may see the first one's value."""
    target, spell = first.target, loop.dialect.spell
    between = [ref for ref in between if ref is not second.target]
    if not target.subscripts:
        return between
    children = loop.node.children
    nodes = [each for each in children if first.span.start <= each.span.start < second.span.start]
    if any(loop.analysis.ordering.may_change(nodes, each) for each in ir.operands_of(target)):
        raise Refusal(
            f"the subscripts of line {first.span.line} change before line {second.span.line}"
        )
    passed = arguments_in(children)
    for ref in between:
        pairs = zip(ir.operands_of(ref), ir.operands_of(target), strict=False)
        gaps = (term_of(one, spell) - term_of(other, spell) for one, other in pairs)
        clear = _is_element(ref) and (spell(ref) == spell(target) or any(g.value for g in gaps))
        if ref in passed or not clear:
            raise Refusal(
                f"line {ref.span.line} may use the value that line {first.span.line} assigns"
            )
    return [ref for ref in between if spell(ref) == spell(target)]


def _reads(loop: TargetLoop, node: Node, symbol: ir.Symbol) -> list[ir.Ref]:
    """Of an assignment or a test, but for an update's read of its own target."""
    assignment = node.statement if isinstance(node.statement, ir.Assign) else None
    value = assignment.value if assignment else node.condition
    if value is None or arguments_in([node]):
        return []
    own = assignment and is_exact(assignment.target) and loop.dialect.spell(assignment.target)
    refs = (e for e in ir.subexpressions(value) if isinstance(e, ir.Ref) and e.symbol is symbol)
    return [ref for ref in refs if is_exact(ref) and loop.dialect.spell(ref) != own]


def _early_readers(loop: TargetLoop, symbol: ir.Symbol) -> list[Node]:
    """The statements that read elements before, and never after, the loop writes them."""
    if not symbol.dimensions:
        raise Refusal(f"'{symbol.name}' is not an array; try expand({symbol.name})")
    body, readers, flows = loop.node.children, [], []
    for node in loop.node.walk():
        if not _reads(loop, node, symbol):
            continue
        if violation(loop, [node], body, directed(loop.node, "<"), only=symbol, kinds=("anti",)):
            flow = _flow_into(loop, node, symbol)
            flows += [flow] if flow else []
            readers += [] if flow else [node]
    if flows and not readers:
        raise Refusal(f"it would break {described(flows[0])}")
    if not readers:
        raise Refusal(f"no later iteration overwrites an element of '{symbol.name}' that is read")
    return readers


def _flow_into(loop: TargetLoop, reader: Node, symbol: ir.Symbol) -> Obstacle | None:
    """From an earlier iteration, or an earlier statement, at any level of the nest."""
    path = [each for each in (*reader.enclosing_loops, reader) if loop.node.holds(each)]
    for level, child in pairwise(path):
        earlier = level.children[: level.children.index(child)]
        for sources, way in ((level.children, "<"), (earlier, "=")):
            directions = directed(level, way)
            if flow := violation(loop, sources, [reader], directions, only=symbol, kinds=("flow",)):
                return flow
    return None


def _is_read_once(loop: TargetLoop, node: Node, symbol: ir.Symbol) -> bool:
    """Whether each iteration surely reads elements that its index alone picks."""
    statement, refs = node.statement, _reads(loop, node, symbol)
    plain = isinstance(statement, ir.Assign) and not (statement.mask or statement.over)
    subscripts = (each for ref in refs for each in ir.operands_of(ref))
    return (
        plain
        and statement in loop.statement.body
        and not loop.crossing_jump()
        and all(map(_is_element, refs))
        and not loop.hidden_names(*map(loop.dialect.spell, refs))
        and not any(
            loop.analysis.ordering.may_change(loop.node.children, each) for each in subscripts
        )
    )
