"""A test, just before a loop, that an array of indices holds no value twice."""

import re
from dataclasses import replace

from naraview.analysis.htg import Node
from naraview.frontends import ir
from naraview.transforms.dialect import nested
from naraview.transforms.edits import Refusal
from naraview.transforms.magnitudes import magnitudes_of
from naraview.transforms.parallel.cost import has_constant_range
from naraview.transforms.parallel.directive_code import DirectiveCode
from naraview.transforms.subtrees import arguments_in
from naraview.transforms.target_loop import TargetLoop
from naraview.transforms.terms import Range, Term

_LARGEST_INDEX = 2**28


def tested_element(loop: TargetLoop, name: str) -> ir.Ref:
    """`idx(i)`, if the loop uses no other element of the array, and each iteration reads it."""
    refs = [r for r in loop.all_references if loop.name_of(r.symbol.root) == name and r.subscripts]
    roots = {ref.symbol for ref in refs}
    is_plain = len(roots) == 1 and all(
        ref.span.exact
        and not ref.symbol.parent
        and [getattr(each, "symbol", None) for each in ref.subscripts] == [loop.index]
        for ref in refs
    )
    leading = list(loop.statement.body)
    for each in leading:
        if (
            isinstance(each, ir.Loop)
            and has_constant_range(each)
            and loop.analysis.work.trips(each)
        ):
            leading += each.body
    leading = [each for each in leading if isinstance(each, ir.Assign | ir.Invoke)]
    sure = ir.subexpressions(*(part for each in leading for part in ir.expressions_of(each)))
    ref = next((each for each in refs if each in sure), None)
    if not (is_plain and ref) or _has_jump(loop) or loop.touched[ref.symbol].written:
        raise Refusal(f"it cannot be tested beforehand whether '{name}' repeats a value")
    if loop.touched[ref.symbol].by_callee or ref in arguments_in([loop.node]):
        raise Refusal(f"a routine that the loop calls may read other elements of '{name}'")
    if magnitudes_of(loop.analysis.project).of(ref) > _LARGEST_INDEX:
        raise Refusal(f"the values of '{name}' may be too large to test for repeats")
    if loop.analysis.ordering.may_change(loop.node.children, replace(ref, subscripts=())):
        raise Refusal(f"the loop may change '{name}' under another name")
    return ref


def is_such_a_test(loop: Node) -> bool:
    """Whether an earlier run wrote it."""
    assigned = (node.statement for node in loop.walk() if isinstance(node.statement, ir.Assign))
    names = [each.target.symbol.name for each in assigned]
    return bool(names) and all(re.search(r"_(low|high|repeats|owner)\d*$", n) for n in names)


def _has_jump(loop: TargetLoop) -> bool:
    return any(isinstance(each, ir.Jump) for each in ir.walk(loop.statement.body))


def guard_against_repeats(ref: ir.Ref, code: DirectiveCode) -> None:
    """Each iteration signs the place that it names, and then looks for its signature."""
    loop, dialect, over = code.loop, code.loop.dialect, code.loop.range
    low, high, count, signed = (
        dialect.fresh_name(ref.symbol.name, end) for end in ("low", "high", "repeats", "owner")
    )
    value, each = Term.named(dialect.spell(ref)), dialect.repeat(over)
    span = Range(over.index, Term.named(low), Term.named(high))
    owners = dialect.temporary(signed, loop.index, span, shaped=False)
    place = dialect.element(signed, value)
    ends = [
        *dialect.assign(low, dialect.call("min", [low, str(value)])),
        *dialect.assign(high, dialect.call("max", [high, str(value)])),
    ]
    is_lost = dialect.when(dialect.compare(place, "/=", over.index))
    code.edits += [
        *(dialect.scalar(name, ref.symbol) for name in (low, high, count)),
        *owners.declare,
    ]
    code.first += [
        *(line for name in (low, high, count) for line in dialect.assign(name, "0")),
        *nested(each, ends),
        *owners.allocate,
        *nested(each, dialect.assign(place, over.index)),
        *nested(each, nested(is_lost, dialect.assign(count, "1"))),
        *owners.release,
    ]
    code.clauses.conditions.append(dialect.compare(count, "==", Term(0)))
