"""Turns a loop's remedies into clauses, and into code where no clause will do."""

from collections.abc import Collection

from naraview.analysis.cost.estimate import USUAL_TRIPS
from naraview.analysis.verdict import Remedy
from naraview.frontends import ir
from naraview.transforms.clauses import Clauses
from naraview.transforms.dialect import Code, nested
from naraview.transforms.edits import Edit, Refusal
from naraview.transforms.parallel.accumulators import Accumulators
from naraview.transforms.parallel.conditions import conditions_of, switched_variables
from naraview.transforms.parallel.cost import SizeTest
from naraview.transforms.steps.induction import is_steady, restart
from naraview.transforms.steps.temporaries import check_copyable, movable_references
from naraview.transforms.subtrees import is_declared_in
from naraview.transforms.target_loop import TargetLoop
from naraview.transforms.terms import element_count

Unit = ir.Symbol | str
"""What becomes threadprivate as one: a variable, or a block of them."""


class Clash(Refusal):
    """The loop shares storage that other loops want to be threadprivate."""

    def __init__(self, unit: Unit, symbol: ir.Symbol) -> None:
        super().__init__(f"it shares '{symbol.name}', which is threadprivate for another loop")
        self.unit = unit


def unit_of(symbol: ir.Symbol) -> Unit:
    root = symbol.root
    return root.placement.block if root.placement else root


class Sharing:
    """What each variable of an approved loop is to the threads."""

    def __init__(self, loop: TargetLoop, threadprivate: Collection[Unit]) -> None:
        self.loop, self.dialect = loop, loop.dialect
        self.clauses = Clauses()
        self.needs: dict[Unit, ir.Symbol] = {}
        """What must be threadprivate."""
        self.copied = 0
        """The elements that each thread copies or combines."""
        self._threadprivate = threadprivate
        self._remedies: dict[ir.Symbol, dict[str, Remedy]] = {}
        self._edits: list[Edit] = []
        self._before: Code = []
        self._after: Code = []
        for node in loop.node.loops():
            if node.counter and not self._is_declared_inside(node.counter.index.symbol):
                self._remedies[node.counter.index.symbol] = {}
        self._sums = sums = Accumulators(loop)
        self._remedies |= {s: kinds for s, kinds in loop.remedies.items() if s not in sums.symbols}
        self.clauses.reductions |= {operator: list(names) for operator, names in sums.names.items()}
        self._switched = switched_variables(loop)
        self.clauses.conditions += conditions_of(loop)
        self._settle_lasting_variables()
        for symbol in self._remedies:
            self._check_clause_reaches(symbol)
        self._remedies.pop(loop.index, None)

    def settle(self, room: int) -> None:
        """Fill in the clauses, with no more than `room` bytes of copies on a thread's stack."""
        sizes = {symbol: self.dialect.bytes_of(symbol) for symbol in self._remedies}
        on_stack = set()
        for symbol in sorted(sizes, key=lambda symbol: sizes[symbol] or 0):
            size = sizes[symbol]
            if (size is None and not symbol.dimensions) or (size is not None and size <= room):
                on_stack.add(symbol)
                room -= size or 0
        for symbol, remedies in self._remedies.items():
            self._add(symbol, remedies, on_heap=symbol not in on_stack)

    def edits(self, test: SizeTest | None) -> list[Edit]:
        loop, dialect = self.loop, self.dialect
        if test and not test.needs_copy:
            self.clauses.conditions.append(test.condition)
        opening, closing = dialect.directive(loop.node, self.clauses)
        loads, stores = self._sums.around()
        before = self._before + loads + opening
        after = closing + stores + loop.final_index() + self._after
        if test and test.needs_copy:
            loop.check_runs_through()
            serial = nested(dialect.repeat(loop.range), dialect.body_copy(loop.node))
            start, end = dialect.when(test.condition)
            before, after = [start, *before], [*after, dialect.otherwise(), *serial, end]
        return self._edits + self._sums.edits + dialect.around(loop.node, before, after)

    def _add(self, symbol: ir.Symbol, kinds: dict[str, Remedy], on_heap: bool) -> None:
        loop, clauses, name = self.loop, self.clauses, self.dialect.name_of(symbol)
        if "induction" in kinds:
            if not (step := kinds["induction"].step):
                raise Refusal(f"the step of '{symbol.name}' cannot be worked out before the loop")
            if is_steady(loop, step):
                clauses.linear[name] = self.dialect.safely(step, loop.node)
                return
            self._edits += restart(loop, symbol, step)
        last = "lastprivate" in kinds or ("induction" in kinds and loop.is_live_after(symbol))
        last |= symbol in self._switched
        # With no iterations, gfortran may still copy out: so the copy must start right.
        first = last or "firstprivate" in kinds
        operator = kinds["reduction"].operator if "reduction" in kinds else None
        if symbol.dimensions and (first or operator):
            self.copied += element_count(symbol) or USUAL_TRIPS ** len(symbol.dimensions)
        if on_heap:
            name = self._stand_in(
                symbol, copy_in=bool(first or operator), copy_out=bool(last or operator)
            )
        if operator:
            clauses.reductions.setdefault(operator, []).append(name)
        else:
            (clauses.firstprivate if first else clauses.private).append(name)
            clauses.lastprivate += [name] if last else []

    def _stand_in(self, symbol: ir.Symbol, copy_in: bool, copy_out: bool) -> str:
        """Private copies of an allocated array lie on the heap."""
        dialect, old = self.dialect, self.dialect.name_of(symbol)
        dialect.check_heap_copies(symbol)
        refs = movable_references(self.loop, symbol)
        new = dialect.temporary(dialect.fresh_name(old, "own"), symbol)
        own = dialect.slot(new.name, symbol)
        self._edits += [edit for ref in refs for edit in dialect.redirect(ref, new.name)]
        self._edits += new.declare
        self._before += new.allocate + (dialect.assign(own, old) if copy_in else [])
        self._after += (dialect.assign(old, own) if copy_out else []) + new.release
        return new.name

    def _settle_lasting_variables(self) -> None:
        """A threadprivate variable takes no clause, and holds nothing that other threads wrote."""
        loop, touched = self.loop, self.loop.touched
        for symbol, remedies in self._remedies.items():
            marked = symbol.traits & ir.Trait.THREADPRIVATE
            if "threadprivate" in remedies and not marked:
                self.needs[unit_of(symbol)] = symbol
        visible = {unit_of(symbol): symbol for symbol in loop.node.routine.symbols.values()}
        in_bounds = [symbol for symbol in loop.range.symbols if symbol not in touched]
        for symbol in dict.fromkeys([*touched, *self._remedies, *in_bounds]):
            unit, marked = unit_of(symbol), symbol.traits & ir.Trait.THREADPRIVATE
            if not (marked or unit in self._threadprivate or unit in self.needs):
                continue
            kinds = set(self._remedies.get(symbol, ()))
            written = symbol in self._remedies or (symbol in touched and touched[symbol].written)
            if kinds and kinds <= {"private", "threadprivate"}:
                del self._remedies[symbol]
            elif marked:
                raise Refusal(f"it shares '{symbol.name}', which is threadprivate")
            elif written or unit not in visible:
                raise Clash(unit, symbol)
            else:
                name = unit if isinstance(unit, str) else self.dialect.name_of(visible[unit])
                self.clauses.copyin += [] if name in self.clauses.copyin else [name]
                self.copied += sum(
                    element_count(each) or 0
                    for each in loop.node.routine.symbols.values()
                    if unit_of(each) == unit
                )

    def _check_clause_reaches(self, symbol: ir.Symbol) -> None:
        loop, name = self.loop, symbol.name
        if symbol.parent or symbol.traits & (ir.Trait.NAMELIST | ir.Trait.HOLDS_POINTERS):
            raise Refusal(f"no clause can make '{name}' private")
        if symbol.traits & ir.Trait.OPTIONAL:
            raise Refusal(f"'{name}' may be absent")
        check_copyable(symbol)
        refs = (ref for ref in loop.all_references if ref.symbol.root is symbol)
        if loop.is_hidden(symbol) or not all(map(self.dialect.clause_reaches, refs)):
            raise Refusal(f"the loop reaches '{name}' in a way that no clause makes private")

    def _is_declared_inside(self, symbol: ir.Symbol) -> bool:
        return symbol.storage is ir.Storage.LOCAL and is_declared_in(self.loop.node.span, symbol)
