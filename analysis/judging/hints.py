"""Notes on a serial loop: what would free it, where no remedy does."""

from collections.abc import Iterator
from dataclasses import replace

from naraview.analysis.dependence.conflicts import Conflicts
from naraview.analysis.dependence.query import LoopQuery
from naraview.analysis.dependence.tester import Meeting
from naraview.analysis.idioms.updates import same_value
from naraview.analysis.symbolic.arithmetic import free_atoms
from naraview.analysis.symbolic.atoms import Input, Term
from naraview.analysis.verdict import Reason
from naraview.frontends import ir

PLAIN_VALUE = 3
"""A witness needs no more of an element, unless it must overrun something."""


def hints_on(query: LoopQuery, conflicts: Conflicts, shown: Meeting, name: str) -> Iterator[Reason]:
    span = shown.source.span
    if operator := _one_element_summed(conflicts, shown):
        message = (
            f"the only dependence on '{name}' comes from updating one element with '{operator}'; "
            "keep that element in a scalar, and it becomes a reduction"
        )
        yield Reason.at(span, message)
    if call := _accumulator(conflicts):
        message = (
            f"'{name}' is only accumulated into, by '{call.name}'; "
            "if the order of its terms does not matter, "
            "use OpenMP's `declare reduction`, or a scalar for each part"
        )
        yield Reason.at(call.span, message)
    for array, value in _large_elements(query, shown):
        fact = f"{array} <= {value - 1}"
        message = f"this happens if an element of '{array}' is {value}; if none is that large"
        yield Reason.at(span, f"{message}, --assume '{fact}'", fact)
    if operator := _scatter(conflicts):
        message = (
            f"the loop only scatters into '{name}', with '{operator}'; make those lines `atomic`, "
            "give each thread a copy, or let each iteration gather into its own elements"
        )
        yield Reason.at(span, message)
    if _counts_a_list(query, conflicts):
        message = (
            f"'{name}' counts the entries of a list as they are added; "
            "count each iteration's entries in a first loop, "
            "add up the counts to get where each starts, and then fill the list"
        )
        yield Reason.at(span, message)
    if _is_extreme_with_place(query, conflicts):
        message = (
            f"'{name}' is a running maximum or minimum, and other values are stored with it; "
            "find it with a reduction, and find the others in a second loop"
        )
        yield Reason.at(span, message)


def rare_path(query: LoopQuery) -> Iterator[Reason]:
    """For a loop that was examined thoroughly."""
    run, loop, findings = query.run, query.loop, query.findings
    if findings.is_blocked or findings.doubts or not (findings.obstacles and loop.index):
        return
    limits = {
        f for one in run.loops.values() for f in one.head.condition[len(one.entry.condition) :]
    }
    given = len(loop.head.condition)
    events = (event for event in run.happenings(loop.first, loop.last) if event.kind == "order")
    if not any(limits.issuperset(event.condition[given:]) for event in events):
        message = (
            "nothing else blocks the loop. If this path only reports an error and stops, "
            "give `parallelize` the option --reorder-errors. "
            "Otherwise set a flag here, and test it after the loop"
        )
        yield replace(findings.obstacles[-1], message=message)


def _one_element_summed(conflicts: Conflicts, flow: Meeting) -> str | None:
    """This is no remedy as it stands: a clause would hide the rest of the array."""
    write, operator = flow.source, flow.source.update
    is_fixed = not any(s.depends_on({*write.counts[conflicts.floor :]}) for s in write.subscripts)
    if not (operator and write.subscripts and is_fixed and not write.by_callee):
        return None
    others = [access for access in conflicts.accesses if access.update != operator]
    return operator if others and not conflicts.touches_other_iterations(others) else None


def _scatter(conflicts: Conflicts) -> str | None:
    operators = {access.update for access in conflicts.accesses}
    is_array = all(access.subscripts for access in conflicts.accesses)
    return operators.pop() if is_array and len(operators) == 1 else None


def _counts_a_list(query: LoopQuery, conflicts: Conflicts) -> bool:
    """As in `if (...) { n = n + 1; list[n] = i; }`."""
    counter = conflicts.accesses[0].symbol
    if counter.dimensions or not all(write.update == "+" for write in conflicts.all_writes):
        return False
    statements = (node.statement for node in query.loop.node.walk())
    places = (s for one in statements if isinstance(one, ir.Assign) for s in one.target.subscripts)
    return any(isinstance(place, ir.Ref) and place.symbol is counter for place in places)


def _is_extreme_with_place(query: LoopQuery, conflicts: Conflicts) -> bool:
    """As in `if (e > x) { x = e; at = i; }`."""
    writes = {access.node.statement for access in conflicts.all_writes}
    for node in query.loop.node.walk():
        for arm in node.statement.arms if isinstance(node.statement, ir.If) else ():
            match arm.condition, list(writes.intersection(arm.body)):
                case ir.Operation(operator="<" | "<=" | ">" | ">=") as test, [ir.Assign() as write]:
                    sides = (write.target, write.value)
                    if any(all(map(same_value, test.operands, s)) for s in (sides, sides[::-1])):
                        return len(writes) == 1 and len(arm.body) > 1
    return False


def _accumulator(conflicts: Conflicts) -> ir.Call | None:
    """The call, if each use of a structure is `x = f(x, y)` with one `f`."""
    calls: dict[str, ir.Call] = {}
    for statement in {access.node.statement: None for access in conflicts.accesses}:
        match statement:
            case ir.Assign(
                target=ir.Ref(subscripts=(), type=ir.Type.DERIVED) as target,
                value=ir.Call(arguments=(first, second)) as call,
            ) if first.type is second.type:
                parts = ir.subexpressions(call)
                uses = [p for p in parts if isinstance(p, ir.Ref) and p.symbol is target.symbol]
                if uses in ([first], [second]):
                    calls.setdefault(call.name, call)
                    continue
        return None
    return next(iter(calls.values())) if len(calls) == 1 else None


def _large_elements(query: LoopQuery, shown: Meeting) -> Iterator[tuple[str, int]]:
    """The arrays that count the trips of an inner loop, where the witness needs many."""
    assert shown.point is not None
    counts = (*shown.source.counts, *shown.sink.counts)
    lasts = [count.last for count in counts if count.last is not None]
    values: dict[str, int] = {}
    for atom in sorted(free_atoms(*lasts, *map(query.tester.later.poly, lasts))):
        if isinstance(atom, Term) and atom.operator == "element":
            if isinstance(array := atom.arguments[0].atom, Input):
                name = query.naming.name(array.symbol)
                values[name] = max(values.get(name, 0), shown.point.value(atom.poly))
    return ((name, value) for name, value in values.items() if value > PLAIN_VALUE)
