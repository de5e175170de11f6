"""Integers to which each iteration adds a steady step, or which it doubles or halves."""

from __future__ import annotations

from naraview.analysis.accesses.records import Induction, LoopRun, State
from naraview.analysis.htg import Node
from naraview.analysis.symbolic.arithmetic import at_least, triangle
from naraview.analysis.symbolic.atoms import Hidden, Input, Term
from naraview.analysis.symbolic.formulas import Known
from naraview.analysis.symbolic.polynomials import Atom, Poly
from naraview.analysis.symbolic.powers import bits_of, exponent_of, power
from naraview.analysis.symbolic.substitution import Substitution
from naraview.analysis.symexec.callee_summaries import CalleeSummaries
from naraview.analysis.symexec.scope import Scope
from naraview.frontends import ir
from naraview.frontends.ir import Symbol


def closed_form(start: Poly, induction: Induction, trips: Poly) -> Poly:
    value = start + induction.step * trips
    return value + induction.growth * triangle(trips) if induction.growth else value


def candidates(loop: LoopRun, summaries: CalleeSummaries) -> list[Symbol]:
    """The integers that the loop sets from their own value, perhaps by way of others."""
    integers = [
        symbol
        for symbol in loop.modified
        if symbol.type is ir.Type.INTEGER
        and not symbol.dimensions
        and symbol not in loop.head.values
    ]
    sources: dict[Symbol, set[Symbol]] = {symbol: set() for symbol in integers}
    for node in loop.node.walk() if integers else ():
        statement = node.statement
        if isinstance(statement, ir.Assign) and statement.target.symbol in sources:
            sources[statement.target.symbol] |= _symbols_in(statement.value) & sources.keys()
        elif isinstance(statement, ir.Invoke) and _sets_values(statement.call, node, summaries):
            for symbol in _symbols_in(*node.expressions) & sources.keys():
                sources[symbol].add(symbol)
    return [s for s in integers if s in sources[s] or any(s in sources[o] for o in sources[s])]


def _sets_values(call: ir.Call, node: Node, summaries: CalleeSummaries) -> bool:
    callees = summaries.callees.of(call, node.routine)
    is_followed = len(callees) == 1 and summaries.is_followed(node.routine, callees[0])
    return is_followed and bool(summaries.exit_values(callees[0]))


def _symbols_in(*expressions: ir.Expr) -> set[Symbol]:
    return {part.symbol for part in ir.subexpressions(*expressions) if isinstance(part, ir.Ref)}


def found(
    loop: LoopRun, scope: Scope, starts: dict[Symbol, Hidden], end: State
) -> dict[Symbol, Induction]:
    """Given the state after an iteration that began with these unknown values."""
    count = loop.count
    inductions: dict[Symbol, Induction] = {}
    forms: dict[Atom, Poly] = {count: count.poly}
    known = Known(loop.head.condition)
    while True:
        solved, before = Substitution(forms, known), len(inductions)
        for symbol, start in starts.items():
            if symbol in inductions:
                continue
            growth, step = solved.poly(scope.value(end, symbol) - start.poly).split(count)
            atoms = growth.support | step.support
            # Ranks follow the run, so what ranks below the count does not change in the loop.
            if all(atom < count or isinstance(atom, Input) for atom in atoms):
                inductions[symbol] = induction = Induction(step, growth)
                forms[start] = closed_form(scope.value(loop.entry, symbol), induction, count.poly)
        if len(inductions) in (before, len(starts)):
            return inductions


def scaled(
    loop: LoopRun, scope: Scope, starts: dict[Symbol, Hidden], end: State
) -> dict[Symbol, Poly]:
    """The values at the head of an iteration. What the last one does to them does not count."""
    count, values = loop.count, {}
    limits = loop.head.condition[len(loop.entry.condition) :]
    goes_on = Substitution({count: count.poly + 1}).condition(limits)
    settled = Substitution({count: count.poly}, Known(loop.head.condition + goes_on))
    for symbol, start in starts.items():
        first, value = scope.value(loop.entry, symbol), settled.poly(scope.value(end, symbol))
        factor, rest = value.split(start)
        if not rest and (bits := bits_of(factor.constant)):
            values[symbol] = first * power(count.poly * bits)
        elif (bits := _halvings(value, start)) and (exponent := exponent_of(first)):
            if all(map(Known(at_least(exponent.value).conjuncts).implies, exponent.limits)):
                values[symbol] = power(exponent.value - count.poly * bits)
    return values


def _halvings(value: Poly, start: Hidden) -> int | None:
    match value.atom:
        case Term(operator="quotient", arguments=(dividend, divisor)):
            earlier, bits = _halvings(dividend, start), bits_of(divisor.constant)
            return None if earlier is None or bits is None else earlier + bits
    return 0 if value == start.poly else None
