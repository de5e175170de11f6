"""A scalar stands in for an element or a component that a loop sums into: no clause names one."""

import re

from naraview.analysis.dependence.naming import part_text
from naraview.analysis.idioms.updates import updates_in
from naraview.analysis.privatization.reductions import is_fixed
from naraview.frontends import ir
from naraview.transforms.dialect import Code, nested
from naraview.transforms.edits import Edit, Refusal
from naraview.transforms.parallel.conditions import may_start_as_nan
from naraview.transforms.target_loop import TargetLoop
from naraview.transforms.terms import Term, is_harmless


class Accumulators:
    def __init__(self, loop: TargetLoop) -> None:
        self._loop = loop
        self.symbols: set[ir.Symbol] = set()
        """The variables whose remedies it has taken on."""
        self.scalars: list[tuple[str, ir.Symbol, str]] = []
        """The name of each new one, what it stands in for, and its operator."""
        self.edits: list[Edit] = []
        self._loads: Code = []
        self._stores: Code = []
        self._needs_a_trip = False
        for remedy, symbol in loop.each_remedy:
            if symbol and remedy.operator and (part := remedy.part or self._only_part(symbol)):
                self.symbols.add(symbol)
                self._stand_in(symbol, part, remedy.operator)

    def around(self) -> tuple[Code, Code]:
        if not self._needs_a_trip:
            return self._loads, self._stores
        start, end = self._loop.dialect.when(self._loop.runs)
        return [start, *self._loads], [*self._stores, end]

    def _refs(self, symbol: ir.Symbol) -> list[ir.Ref]:
        return [ref for ref in self._loop.all_references if ref.symbol.root is symbol]

    def _only_part(self, symbol: ir.Symbol) -> str | None:
        """Of memory that has no size for a clause to copy, if the loop uses one element."""
        if not symbol.traits & (ir.Trait.ASSUMED_SIZE | ir.Trait.POINTEE):
            return None
        loop, refs = self._loop, self._refs(symbol)
        picks = (operand for ref in refs for operand in ir.operands_of(ref))
        if any(loop.analysis.ordering.may_change(loop.node.children, pick) for pick in picks):
            return None
        texts = {part_text(ref) if is_fixed(ref, {loop.index}) else None for ref in refs}
        return texts.pop() if len(texts) == 1 else None

    def _stand_in(self, symbol: ir.Symbol, part: str, operator: str) -> None:
        loop, dialect = self._loop, self._loop.dialect
        refs = [ref for ref in self._refs(symbol) if part_text(ref) == part]
        if not refs or loop.is_hidden(symbol) or not all(ref.span.exact for ref in refs):
            raise Refusal(f"the loop may reach '{part}' through a call or another name")
        if operator in ("and", "or") and refs[0].type is ir.Type.INTEGER:
            raise Refusal(f"'{part}' may not start as 0 or 1; make it a _Bool")
        text = refs[0].span.text
        loop.check_visible(text)
        if not is_harmless(refs[0], ()):
            self._check_certain(refs, part)
            self._needs_a_trip = True
        name = dialect.fresh_name(re.findall(r"\w+", refs[0].symbol.name)[-1], "all")
        self.edits += [dialect.scalar(name, refs[0].symbol)]
        self.edits += [Edit(span, name) for span in dict.fromkeys(ref.span for ref in refs)]
        self._loads += dialect.assign(name, text)
        store = dialect.assign(text, name)
        if operator in ("max", "min") and may_start_as_nan(loop, refs[0].symbol):
            store = nested(dialect.when(dialect.compare(text, "==", Term.named(text))), store)
        self._stores += store
        self.scalars.append((name, refs[0].symbol, operator))

    def _check_certain(self, refs: list[ir.Ref], part: str) -> None:
        """The part is there if the first iteration uses it."""
        is_direct = any(
            ref in refs for each in self._loop.statement.body for ref in updates_in(each)
        )
        if not is_direct or self._loop.crossing_jump():
            raise Refusal(f"'{part}' may not exist in a run where no iteration updates it")
