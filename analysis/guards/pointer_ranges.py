"""Run-time tests that what two C pointers touch in a loop lies apart."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

from naraview.analysis.accesses.records import Access
from naraview.analysis.dependence.expressions import of_formula, of_poly, of_reference, of_variable
from naraview.analysis.dependence.query import LoopQuery
from naraview.analysis.guards.address_ranges import extreme, keep_dummies_apart, needs_of
from naraview.analysis.spelling import SYNTAXES, Expression, apply, variable
from naraview.analysis.symbolic.arithmetic import at_most, maximum, minimum
from naraview.analysis.symbolic.formulas import FALSE, Condition
from naraview.analysis.symbolic.polynomials import ZERO, Poly
from naraview.analysis.symbolic.ranges import greatest, least
from naraview.analysis.symexec.evaluator import Evaluator
from naraview.frontends import ir
from naraview.frontends.ir import Symbol, Trait

MAX_ACCESSES = 200


class Anchor(NamedTuple):
    """A pointer that can be written just before the loop, and the subscript that it leads to."""

    pointer: Expression
    value: Poly
    is_loaded: bool = False
    """It is read through another pointer, which may lead nowhere if the loop does not run."""


class PointerRange(NamedTuple):
    anchor: Anchor
    start: Expression
    end: Expression
    kind: object
    """Pointers of one kind compare without a cast."""
    needs: Condition


class PointerRanges:
    def __init__(self, query: LoopQuery) -> None:
        self._query = query
        self._known: dict[tuple[Access, ...], PointerRange | None] = {}

    def keep_apart(self, ours: Symbol, theirs: Symbol) -> bool:
        """Add the guards under which the loop keeps two variables apart, if there are any."""
        if not (ours.rules.has_free_pointers or theirs.rules.has_free_pointers):
            return keep_dummies_apart(self._query, ours, theirs)
        groups = [self._by_anchor(self._query.accesses(root)) for root in (ours, theirs)]
        pairs = [(a, b) for a in groups[0] for b in groups[1]]
        return bool(pairs) and self._guard(pairs)

    def split(self, root: Symbol) -> list[list[Access]]:
        """The accesses by way of each of several pointers, such as rows, that guards keep apart."""
        accesses = self._query.accesses(root)
        groups = (
            [] if self._query.facts.separation.has_own_rows(root) else self._by_anchor(accesses)
        )
        pairs = [pair for pair in combinations(groups, 2) if any(a.write for g in pair for a in g)]
        return groups if pairs and self._guard(pairs) else [accesses]

    def _guard(self, pairs: list[tuple[list[Access], list[Access]]]) -> bool:
        found = [(self._range(ours), self._range(theirs)) for ours, theirs in pairs]
        findings, tests = self._query.findings, []
        for ours, theirs in found:
            if ours is None or theirs is None:
                return False
            first, second = sorted((ours, theirs), key=lambda each: SYNTAXES["c"].text(each.start))
            ends = [first.end, second.start, second.end, first.start]
            if first.kind != second.kind:
                ends = [apply("bytes", end) for end in ends]
            cases = [apply("<=", *ends[:2]), apply("<=", *ends[2:])]
            if first.anchor.is_loaded or second.anchor.is_loaded:
                if self._never_runs is None:
                    return False
                cases[:0] = self._never_runs
            tests.append(apply("or", *cases))
        findings.apart |= dict.fromkeys(tests)
        findings.guards += [f for pair in found for each in pair if each for f in each.needs]
        return True

    @cached_property
    def _never_runs(self) -> list[Expression] | None:
        query, last = self._query, self._query.loop.count.last
        test = None if last is None else query.naming.rewriting.formula(at_most(last, -1))
        if test is None:
            return None
        return [] if test is FALSE else [of_formula(test)]

    def _by_anchor(self, accesses: Sequence[Access]) -> list[list[Access]]:
        """Nothing if some access has none."""
        groups: dict[Anchor | None, list[Access]] = {}
        for access in accesses[:MAX_ACCESSES]:
            groups.setdefault(self._anchor_of(access), []).append(access)
        return [] if None in groups or len(accesses) > MAX_ACCESSES else list(groups.values())

    def _anchor_of(self, access: Access) -> Anchor | None:
        rewriting = self._query.naming.rewriting
        for anchor in self._anchors(access.symbol.root):
            ends = self._ends(access, anchor)
            if all(end is not None and rewriting.poly(end) is not None for end in ends):
                return anchor
        return None

    def _ends(self, access: Access, anchor: Anchor) -> tuple[Poly | None, Poly | None]:
        offset, counts = _offset(access, anchor), access.counts[self._query.loop.entry.depth :]
        return (None, None) if offset is None else (least(offset, counts), greatest(offset, counts))

    def _anchors(self, root: Symbol) -> Iterator[Anchor]:
        run, loop, naming = self._query.run, self._query.loop, self._query.naming
        holders = [each for each in run.names if each.memory is root and each.parent is None]
        if (
            root.rules.has_free_pointers
            and root.holder is None
            and not any(h.name == root.name for h in holders)
        ):
            if naming.is_in_scope(root):
                is_pointer = root.dimensions or Trait.POINTEE in root.traits
                name = variable(root.name.lstrip("*"))
                yield Anchor(name if is_pointer else apply("address", name), ZERO)
        indices = {node.counter.index.symbol for node in loop.node.loops() if node.counter}
        for holder in holders:
            if not holder.dimensions and holder not in indices and naming.is_in_scope(holder):
                yield Anchor(of_variable(holder, holder.name), naming.value(holder))
        for ref in self._loaded_pointers:
            if ref.symbol.memory is root:
                value = Evaluator(run.scope, loop.entry).value(ref)
                yield Anchor(of_reference(ref), value, is_loaded=True)

    @cached_property
    def _loaded_pointers(self) -> list[ir.Ref]:
        """The members and elements that each iteration reads, and that the loop leaves alone."""
        loop, found = self._query.loop, []
        pending = list(loop.node.statement.body if isinstance(loop.node.statement, ir.Loop) else ())
        if any(isinstance(each, ir.Jump | ir.Return | ir.Stop) for each in ir.walk(tuple(pending))):
            return []
        changed = set(loop.modified)
        for statement in pending:
            pending += statement.body if isinstance(statement, ir.Loop) else ()
            own = ir.expressions_of(statement)[: 1 if isinstance(statement, ir.If) else None]
            for ref in ir.subexpressions(*own):
                is_loaded = isinstance(ref, ir.Ref) and (ref.subscripts or ref.symbol.parent)
                if isinstance(ref, ir.Ref) and is_loaded and ref.symbol.memory and ref.span.exact:
                    parts = list(ir.subexpressions(ref))
                    symbols = {each.symbol for each in parts if isinstance(each, ir.Ref)}
                    is_plain = not re.search(r"\+\+|--|=|/[/*]|\w\s*\(", ref.span.text)
                    if is_plain and changed.isdisjoint(symbols | {s.root for s in symbols}):
                        found.append(ref)
        return found

    def _range(self, accesses: list[Access]) -> PointerRange | None:
        key = tuple(accesses)
        if key not in self._known:
            self._known[key] = self._work_out(accesses)
        return self._known[key]

    def _work_out(self, accesses: list[Access]) -> PointerRange | None:
        query, root, anchor = self._query, accesses[0].symbol.root, self._anchor_of(accesses[0])
        assert anchor is not None
        needs: Condition = ()
        ends = []
        for access in {(a.subscripts, a.condition): a for a in accesses}.values():
            low, high = self._ends(access, anchor)
            offset, fitting = _offset(access, anchor), query.columns.guard(access)
            if low is None or high is None or offset is None or fitting is None:
                return None
            rising = needs_of(query, access, offset, low, high)
            if rising is None:
                return None
            needs += fitting + rising
            ends.append((low, high + 1))
        if not all(map(query.naming.rewriting.formula, needs)):
            return None
        limits = []
        for values, pick in zip(zip(*ends, strict=True), (minimum, maximum), strict=True):
            named = query.naming.rewriting.poly(extreme(values, pick))
            if named is None:
                return None
            limits.append(of_poly(named, anchor.pointer))
        rows = [
            bounds.upper for bounds in accesses[0].bounds[_axis(root) + 1 : len(root.dimensions)]
        ]
        return PointerRange(anchor, limits[0], limits[1], (root.type_text or root, *rows), needs)


def _axis(root: Symbol) -> int:
    return len(root.holder.dimensions) if root.holder else 0


def _offset(access: Access, anchor: Anchor) -> Poly | None:
    """In steps of the pointer: elements, or whole rows."""
    root = access.symbol.root
    if not root.dimensions:
        return (
            ZERO
            if Trait.ASSUMED_SIZE not in access.symbol.traits or not access.subscripts
            else None
        )
    return access.subscripts[_axis(root)] - anchor.value if access.subscripts else None
