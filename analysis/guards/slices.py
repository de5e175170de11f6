"""The stretch of an array that each iteration writes, where a table says where it starts or ends.

The rows of a sparse matrix are such slices. A pass over the table can test that they ascend.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from naraview.analysis.accesses.records import LoopRun
from naraview.analysis.dependence.expressions import of_poly, of_reference, of_variable, operand
from naraview.analysis.dependence.naming import Naming, Rewriting
from naraview.analysis.spelling import Expression
from naraview.analysis.symbolic.atoms import Term
from naraview.analysis.symbolic.polynomials import Poly
from naraview.analysis.symbolic.ranges import greatest, least
from naraview.analysis.symexec.evaluator import Evaluator
from naraview.analysis.symexec.runs import Run
from naraview.frontends import ir

MAX_SLICES = 2
MAX_WRITES = 100
_UNSTEADY = ir.Trait.VOLATILE | ir.Trait.SYNTHETIC | ir.Trait.UNSEEN | ir.Trait.UNSIGNED
_PLAIN_TEXT = re.compile(r"(?!.*(?:\+\+|--|/[/*]))[\w \t%.\[\]()+*,>-]+")


class Slice(NamedTuple):
    """Up to an offset that all iterations share."""

    array: ir.Symbol
    start: Poly
    end: Poly
    """The first place after it."""
    written: tuple[Expression, Expression]
    """Both, by the loop's index."""


def slices_of(run: Run, loop: LoopRun) -> list[Slice]:
    found: dict[tuple[Poly, Poly], Slice] = {}
    if loop.index is None or not (tables := dict(_tables(run, loop))):
        return []
    naming = Naming(run, loop)
    index = operand(loop.index, of_variable(loop.index, naming.name(loop.index)))
    rewriting = Rewriting([*naming.steady, (loop.head.values[loop.index], index), *tables.items()])
    for root in dict.fromkeys(symbol.root for symbol in loop.modified if symbol.dimensions):
        for start, end in _stretches(run, loop, root):
            atoms = (*start.atoms(), *end.atoms())
            is_listed = any(isinstance(each, Term) and each.poly in tables for each in atoms)
            first, last = rewriting.poly(start), rewriting.poly(end)
            if is_listed and first is not None and last is not None:
                found.setdefault(
                    (start, end), Slice(root, start, end, (of_poly(first), of_poly(last)))
                )
    return list(found.values()) if len(found) <= MAX_SLICES else []


def _stretches(run: Run, loop: LoopRun, root: ir.Symbol) -> Iterator[tuple[Poly, Poly]]:
    """For each part, along an axis on which its writes keep to one stretch that moves on."""
    parts: dict[tuple[ir.Symbol, int], list[tuple[Poly | None, Poly | None]]] = {}
    writes = [each for each in run.touching(root, loop.first, loop.last) if each.write]
    for write in writes if len(writes) <= MAX_WRITES else ():
        counts = write.counts[loop.head.depth :]
        for axis, at in enumerate(write.subscripts):
            parts.setdefault((write.symbol, axis), []).append(
                (least(at, counts), greatest(at, counts))
            )
    for ends in parts.values():
        lows = [low for low, _ in ends if low is not None]
        highs = [high for _, high in ends if high is not None]
        if all(len(s) == len(ends) and len({p.varying for p in s}) == 1 for s in (lows, highs)):
            low, high = min(lows, key=lambda p: p.offset), max(highs, key=lambda p: p.offset)
            moving = Poly([each for each in low if any(loop.count in a.support for a in each[0])])
            if moving and low != high:
                yield moving, high - (low - moving) + 1


def _tables(run: Run, loop: LoopRun) -> Iterator[tuple[Poly, Poly]]:
    """The integer elements that each iteration reads, and that none changes."""
    assert isinstance(loop.node.statement, ir.Loop)
    body, scope = loop.node.statement.body, run.scope
    if any(isinstance(each, ir.Jump | ir.Return) for each in ir.walk(body)):
        return
    leading: list[ir.Statement] = [each for each in body if isinstance(each, ir.Loop)]
    leading += [s for s in body if isinstance(s, ir.Assign) and not (s.mask or s.over)]
    for ref in _always_read([part for each in leading for part in ir.expressions_of(each)]):
        if ir.Trait.ADDRESS in ref.symbol.traits:
            continue
        parts = ir.subexpressions(ref)
        symbols = [p.symbol for p in parts if isinstance(p, ir.Ref) and p.symbol is not loop.index]
        is_steady = all(
            not each.traits & _UNSTEADY
            and each not in loop.modified
            and scope.value(loop.head, each) == scope.value(loop.entry, each)
            for each in symbols
        )
        is_plain = not any(isinstance(p, ir.Call | ir.Triplet) for p in parts)
        if is_steady and is_plain and ref.span.exact and _PLAIN_TEXT.fullmatch(ref.span.text):
            yield Evaluator(scope, loop.head).value(ref), operand(ref.symbol, of_reference(ref))


def _always_read(expressions: list[ir.Expr]) -> Iterator[ir.Ref]:
    for each in expressions:
        if isinstance(each, ir.Ref) and each.type is ir.Type.INTEGER and each.subscripts:
            yield each
        is_sum = isinstance(each, ir.Operation) and each.operator in ("+", "-", "*", "paren")
        if is_sum or isinstance(each, ir.Ref | ir.Triplet):
            yield from _always_read(list(ir.operands_of(each)))
