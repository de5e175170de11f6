"""`expand` and `privatize`: each iteration gets its own copy of a temporary."""

from collections.abc import Iterator
from typing import NamedTuple

from naraview.analysis.callgraph.callees import bind
from naraview.analysis.htg import Node
from naraview.analysis.idioms.reallocation import reshapes
from naraview.analysis.variables import constant_value
from naraview.frontends import ir
from naraview.transforms.dialect import nested
from naraview.transforms.edits import Refusal
from naraview.transforms.obstacles import described
from naraview.transforms.subtrees import expressions_in
from naraview.transforms.target_loop import Change, TargetLoop
from naraview.transforms.terms import Range, Term
from naraview.transforms.whole_copies import check_whole

_UNCOPYABLE = {
    ir.Trait.POINTER | ir.Trait.CRAY_POINTEE: "is a pointer",
    ir.Trait.ASSUMED_SIZE: "has no known size",
    ir.Trait.VOLATILE: "is volatile",
    ir.Trait.UNSEEN: "may be declared in a file that is missing",
    ir.Trait.SYNTHETIC: "has no name in the source",
}
_ASKING_ABOUT_STORAGE = ("lbound", "ubound", "allocated", "present", "loc", "c_loc", "sizeof")


class Slots(NamedTuple):
    """One place for each iteration, and no more."""

    over: Range
    current: Term
    last: Term


def slots_of(loop: TargetLoop) -> Slots:
    over = loop.range
    if not over.unit:
        return Slots(Range(over.index, Term(1), loop.trip_count), over.number + 1, over.trips)
    ends = (over.start, over.stop) if over.step.value == 1 else (over.stop, over.start)
    return Slots(Range(over.index, *ends), over.index, over.stop)


def check_copyable(symbol: ir.Symbol) -> None:
    for traits, fault in _UNCOPYABLE.items():
        if symbol.traits & traits:
            raise Refusal(f"'{symbol.name}' {fault}")
    last = symbol.dimensions[-1].upper if symbol.dimensions else None
    shared = symbol.storage is ir.Storage.DUMMY or symbol.placement
    if shared and isinstance(last, ir.Constant) and last.value == 1:
        raise Refusal(
            f"'{symbol.name}' is declared with a last bound of 1, which may mean any size"
        )


def movable_references(loop: TargetLoop, symbol: ir.Symbol) -> list[ir.Ref]:
    """The references to a variable, if other storage can stand in for it."""
    check_copyable(symbol)
    refs = loop.references(symbol)
    for each in expressions_in(loop.node.children):
        asks = isinstance(each, ir.Intrinsic) and each.name in _ASKING_ABOUT_STORAGE
        if asks and each.span and any(operand in refs for operand in ir.operands_of(each)):
            raise Refusal(f"line {each.span.line} asks about the storage of '{symbol.name}'")
    for node in loop.node.walk():
        moves = isinstance(node.statement, ir.Rebind) and node.statement
        if moves and any(each in refs for each in (*moves.targets, *moves.reads[:1])):
            raise Refusal(f"line {node.line} allocates '{symbol.name}', or points at it")
        if any(each in refs for each in _taken_as_they_are(loop, node)):
            raise Refusal(f"line {node.line} needs the very bounds or storage of '{symbol.name}'")
    return refs


def _taken_as_they_are(loop: TargetLoop, node: Node) -> Iterator[ir.Expr]:
    """The arrays whose lower bounds an allocatable takes, and the targets of dummy pointers."""
    lenders = list[ir.Expr]()
    if isinstance(node.statement, ir.Assign) and reshapes(node.statement):
        lenders.append(node.statement.value)
    elif isinstance(node.statement, ir.Rebind):
        lenders += node.statement.reads
    for each in ir.subexpressions(*node.expressions):
        if isinstance(each, ir.Intrinsic) and each.type is ir.Type.DERIVED:
            lenders += each.arguments
    for each in (each for each in lenders if isinstance(each, ir.Ref) and each.whole):
        yield from [each] * any(constant_value(axis.lower) != 1 for axis in each.symbol.dimensions)
    for call in (e for e in ir.subexpressions(*node.expressions) if isinstance(e, ir.Call)):
        for callee in loop.analysis.callees(call, node.routine):
            yield from (e for d, e in bind(call, callee).items() if ir.Trait.POINTER in d.traits)


def expand(loop: TargetLoop, name: str) -> Change:
    symbol, dialect = loop.variable(name), loop.dialect
    copy_in, copy_out = _copies_needed(loop, symbol)
    refs = movable_references(loop, symbol)
    if symbol in _indices(loop):
        raise Refusal(f"'{symbol.name}' is a loop's index, which cannot be an array element")
    loop.check_no_exit(stop=False)
    slots, old = slots_of(loop), dialect.name_of(symbol)
    loop.check_visible(slots.current, slots.over.start)
    new = dialect.temporary(dialect.fresh_name(old, str(loop.range.index)), symbol, slots.over)
    own, last = (dialect.slot(new.name, symbol, at) for at in (slots.current, slots.last))
    first = dialect.if_present(symbol, dialect.assign(own, old)) if copy_in else []
    kept = dialect.if_present(symbol, dialect.assign(_kept(loop, symbol), last))
    if loop.range.trips.parts or loop.range.trips.constant < 1:  # a named size may shrink
        kept = nested(dialect.when(loop.runs), kept)
    after = kept if copy_out else []
    return Change(
        [
            *dialect.around(loop.node, new.allocate, after + new.release),
            *dialect.inside(loop.node, first, []),
            *(edit for ref in refs for edit in dialect.redirect(ref, new.name, slots.current)),
            *new.declare,
        ]
    )


def privatize(loop: TargetLoop, name: str) -> Change:
    symbol, dialect = loop.variable(name), loop.dialect
    copy_in, copy_out = _copies_needed(loop, symbol)
    refs, old = movable_references(loop, symbol), dialect.name_of(symbol)
    # A declaration that hides the old name cannot ask for its size, length or kind.
    plain = not symbol.dimensions and symbol.type is not ir.Type.CHARACTER
    if plain and symbol.owner == loop.node.routine.key and not (copy_in or copy_out):
        return Change(dialect.scope(loop.node, old, symbol, [], []))
    new = dialect.fresh_name(old, "own")
    own = dialect.slot(new, symbol)
    fill = dialect.assign(dialect.in_place(own, symbol), old) if copy_in else []
    first = dialect.if_present(symbol, fill) if copy_in else []
    last = []
    if copy_out:
        loop.check_runs_through()
        loop.check_visible(loop.range.index, loop.range.last, old)
        is_last = dialect.compare(loop.range.index, "==", loop.range.last)
        kept = dialect.if_present(symbol, dialect.assign(_kept(loop, symbol), own))
        last = nested(dialect.when(is_last), kept)
    redirected = [edit for ref in refs for edit in dialect.redirect(ref, new)]
    return Change(dialect.scope(loop.node, new, symbol, first, last) + redirected)


def _kept(loop: TargetLoop, symbol: ir.Symbol) -> str:
    name = loop.dialect.name_of(symbol)
    return loop.dialect.in_place(name, symbol) if ir.Trait.ALLOCATABLE in symbol.traits else name


def temporaries(loop: TargetLoop) -> list[str]:
    """The variables that each iteration could have to itself."""
    found = (s for s, kinds in loop.remedies.items() if any("private" in kind for kind in kinds))
    return [loop.name_of(symbol) for symbol in found if symbol not in _indices(loop)]


def _indices(loop: TargetLoop) -> set[ir.Symbol]:
    counters = [node.counter for node in loop.node.loops()]
    counters += [e.counter for e in expressions_in([loop.node]) if isinstance(e, ir.ImpliedDo)]
    return {counter.index.symbol for counter in counters if counter}


def _copies_needed(loop: TargetLoop, symbol: ir.Symbol) -> tuple[bool, bool]:
    """Whether an iteration needs the value from before the loop, and later code the last one's."""
    kinds = set(loop.remedies.get(symbol, ()))
    if kinds & {"private", "firstprivate", "lastprivate", "threadprivate"}:
        if (copy_out := "lastprivate" in kinds) or "firstprivate" in kinds:
            check_whole(loop, symbol, is_written=copy_out)
        return "firstprivate" in kinds or (copy_out and bool(symbol.dimensions)), copy_out
    carried = loop.dependences_on(symbol)
    if carried and carried[0].kind == "flow":
        raise Refusal(f"it would break {described(carried[0])}")
    if carried:
        raise Refusal(
            f"it would break {described(carried[0])}, and the value of '{symbol.name}' may be "
            "needed by another iteration or after the loop"
        )
    if loop.report.reasons and not loop.report.verdict.approved:
        raise Refusal(
            f"'{symbol.name}' is not known to be a temporary: {described(loop.report.reasons[0])}"
        )
    raise Refusal(f"the loop carries no dependence on '{symbol.name}'")
