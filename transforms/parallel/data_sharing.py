"""Turns a loop's remedies into clauses, and into code where no clause will do."""

from collections.abc import Collection
from dataclasses import replace
from itertools import filterfalse

from naraview.analysis.cost.trips import USUAL_TRIPS
from naraview.analysis.spelling import Expression
from naraview.analysis.variables import can_reshape, is_shape
from naraview.analysis.verdict import Remedy
from naraview.frontends import ir
from naraview.transforms.clauses import Clauses
from naraview.transforms.dialect import Temporary, nested
from naraview.transforms.edits import Edit, Refusal
from naraview.transforms.macros import WORD
from naraview.transforms.parallel.accumulators import Accumulators
from naraview.transforms.parallel.conditions import (
    conditions_of,
    may_end_as_nan,
    may_start_as_nan,
    may_stay_infinite,
    switched_variables,
)
from naraview.transforms.parallel.directive_code import DirectiveCode
from naraview.transforms.parallel.scatters import (
    atomic_flags,
    atomic_updates,
    atomic_writes,
    is_costly_to_copy,
    swept_section,
)
from naraview.transforms.parallel.searches import merge_extreme
from naraview.transforms.steps.induction import restart
from naraview.transforms.steps.legality import indices_in, inner_indices
from naraview.transforms.steps.temporaries import check_copyable, movable_references
from naraview.transforms.subtrees import is_declared_in
from naraview.transforms.target_loop import TargetLoop
from naraview.transforms.terms import Term, element_count, symbols_in
from naraview.transforms.whole_copies import check_whole, may_be_unallocated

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

    def __init__(
        self, loop: TargetLoop, threadprivate: Collection[Unit], unsure: Collection[ir.Symbol] = ()
    ) -> None:
        """The remedies of the `unsure` variables hold only under the guards."""
        self.loop, self.dialect = loop, loop.dialect
        self.clauses = Clauses()
        self.needs: dict[Unit, ir.Symbol] = {}
        """What must be threadprivate."""
        self.copied = 0
        """The elements that each thread copies or combines."""
        self._threadprivate = threadprivate
        self._remedies: dict[ir.Symbol, dict[str, Remedy]] = {}
        self.code = DirectiveCode(loop, self.clauses)
        self.atomics: list[ir.Statement] = []
        self._edits, self._before, self._after = self.code.edits, self.code.before, self.code.after
        nested_indices = indices_in(loop)
        for index in filterfalse(loop.declares, (loop.index, *nested_indices)):
            self._remedies[index] = {}
        sums = self.code.sums = Accumulators(loop)
        self._remedies |= {s: kinds for s, kinds in loop.remedies.items() if s not in sums.symbols}
        for name, like, operator in sums.scalars:
            if operator in ("max", "min") and may_stay_infinite(loop, like, is_part=True):
                merge_extreme(name, like, operator, self.code)
            else:
                self.clauses.reductions.setdefault(operator, []).append(name)
        # A loop that is switched off does not set its index, though it makes it private.
        used_outside = nested_indices.keys() - inner_indices(loop)
        unset = {s for s in used_outside if not loop.analysis.ordering.may_set(loop.node, s)}
        self._switched = {*switched_variables(loop), *unsure, *unset}
        self.code.needs_copy |= any(
            kinds.keys() & {"reduction", "induction"}
            for symbol, kinds in loop.remedies.items()
            if symbol in unsure
        )
        self.clauses.conditions += conditions_of(loop)
        for symbol in [each for each, kinds in self._remedies.items() if "atomic" in kinds]:
            self._share_atomically(symbol, atomic_writes(loop, symbol))
        self._settle_lasting_variables()
        for symbol in [each for each, kinds in self._remedies.items() if "reduction" in kinds]:
            self._scatter(symbol)
        for array in loop.findings.atomic:
            self._share_atomically(array, atomic_updates(loop, array))
        for block, length in loop.findings.own_blocks.items():
            self._allocate_in_threads(block, length)
        for symbol in self._remedies:
            self._check_clause_reaches(symbol)
        self._remedies.pop(loop.index, None)

    def settle(self, room: int) -> None:
        """Fill in the clauses, with no more than `room` bytes of copies on a thread's stack."""
        sizes = {symbol: self.dialect.bytes_of(symbol) for symbol in self._remedies}
        on_stack = set()
        for symbol in sorted(sizes, key=lambda symbol: sizes[symbol] or 0):
            size = sizes[symbol]
            is_small = not symbol.dimensions and symbol.type is not ir.Type.CHARACTER
            if is_small if size is None else size <= room:
                on_stack.add(symbol)
                room -= size or 0
        for symbol, remedies in self._remedies.items():
            self._add(symbol, remedies, on_heap=symbol not in on_stack)

    def make_countable(self) -> None:
        """Compilers work out the number of iterations in the index's type."""
        loop, dialect = self.loop, self.dialect
        is_size = ir.Trait.UNSIGNED in loop.index.traits and loop.index.element_bytes == 8
        has_room = loop.has_room() or (is_size and loop.stride == 1)  # it counts up to any size
        if has_room and dialect.can_count(loop.index):
            return
        over = loop.written_range
        if (loop.index.element_bytes or 0) >= 8:
            loop.check_room()
        name = dialect.fresh_name(str(over.index), "wide")
        self._edits += [
            dialect.scalar(name, None),
            *dialect.set_range(loop.node, replace(over, index=Term.named(name))),
            *dialect.inside(loop.node, dialect.assign(over.index, name), []),
        ]
        if not loop.declares(loop.index):
            self.clauses.private.append(dialect.name_of(loop.index))

    def _add(self, symbol: ir.Symbol, kinds: dict[str, Remedy], on_heap: bool) -> None:
        loop, clauses, name = self.loop, self.clauses, self.dialect.name_of(symbol)
        if "induction" in kinds:
            if not (step := kinds["induction"].expression):
                raise Refusal(f"the step of '{symbol.name}' cannot be worked out before the loop")
            self._edits += restart(loop, symbol, step)
        last = "lastprivate" in kinds or ("induction" in kinds and loop.is_live_after(symbol))
        last |= symbol in self._switched
        # With no iterations, gfortran may still copy out: so the copy must start right.
        # And flang leaves the components of a plain private copy unallocated.
        holds_allocations = self.dialect.holds_allocations(symbol)
        first = last or "firstprivate" in kinds or holds_allocations
        operator = kinds["reduction"].operator if "reduction" in kinds else None
        if symbol.dimensions and (first or operator):
            self.copied += element_count(symbol) or USUAL_TRIPS ** len(symbol.dimensions)
        if operator in ("max", "min") and may_stay_infinite(loop, symbol):
            check_whole(loop, symbol)
            merge_extreme(name, symbol, operator, self.code)
            return
        if operator in ("max", "min") and may_start_as_nan(loop, symbol):
            self._keep_nan(symbol)
        elif operator in ("max", "min") and may_end_as_nan(loop, symbol):
            if symbol.dimensions:
                raise Refusal(f"'{symbol.name}' may hold NaNs, which threads would make infinite")
            clauses.conditions.append(self.dialect.compare(name, "==", Term.named(name)))
            self.code.needs_copy = True
        if last and holds_allocations:  # all threads would free them at once
            clauses.conditions += [loop.runs] * (loop.runs not in clauses.conditions)
        if first or operator:
            check_whole(loop, symbol, is_written=bool(last or operator))
        if operator and not symbol.dimensions and ir.Trait.ALLOCATABLE in symbol.traits:
            if symbol.storage is ir.Storage.DUMMY:
                raise Refusal(
                    f"gfortran gets a reduction wrong on '{name}', an allocatable argument"
                )
        if (last or operator) and may_be_unallocated(loop, symbol):
            clauses.conditions.append(self.dialect.is_allocated(symbol))
            self.code.needs_copy = True
        self.code.keep_copyable(symbol)
        if on_heap:
            name = self._stand_in(
                symbol, copy_in=bool(first or operator), copy_out=bool(last or operator)
            )
        if operator:
            clauses.reductions.setdefault(operator, []).append(name)
        else:
            (clauses.firstprivate if first else clauses.private).append(name)
            clauses.lastprivate += [name] if last else []

    def _keep_nan(self, symbol: ir.Symbol) -> None:
        """No comparison replaces a NaN, but joining the threads' results may."""
        dialect, name = self.dialect, self.dialect.name_of(symbol)
        if symbol.dimensions:
            return
        first = dialect.fresh_name(name, "start")
        self._edits.append(dialect.scalar(first, symbol))
        self._before += dialect.assign(first, name)
        is_nan = dialect.compare(first, "/=", Term.named(first))
        self._after += nested(dialect.when(is_nan), dialect.assign(name, first))

    def _stand_in(self, symbol: ir.Symbol, copy_in: bool, copy_out: bool) -> str:
        """Private copies of an allocated array lie on the heap."""
        dialect, old = self.dialect, self.dialect.name_of(symbol)
        dialect.check_heap_copies(symbol)
        refs = movable_references(self.loop, symbol)
        new = dialect.temporary(dialect.fresh_name(old, "own"), symbol)
        own = dialect.slot(new.name, symbol)
        self._edits += [edit for ref in refs for edit in dialect.redirect(ref, new.name)]
        self._edits += new.declare
        self._before += new.allocate
        self._before += dialect.assign(dialect.in_place(own, symbol), old) if copy_in else []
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
        loop.check_steady()
        bounds = (
            symbols_in(*loop.node.expressions[1:])
            if loop.fixed_text
            else loop.written_range.symbols
        )
        in_bounds = [symbol for symbol in bounds if symbol not in touched]
        for symbol in dict.fromkeys([*touched, *self._remedies, *in_bounds]):
            unit, marked = unit_of(symbol), symbol.traits & ir.Trait.THREADPRIVATE
            if not (marked or unit in self._threadprivate or unit in self.needs):
                continue
            kinds = set(self._remedies.get(symbol, ()))
            written = symbol in self._remedies or (symbol in touched and touched[symbol].written)
            if kinds and kinds <= {"private", "threadprivate"}:
                del self._remedies[symbol]
                self.dialect.check_private(symbol)
                for part in _allocatable_parts(symbol):
                    if not loop.analysis.ordering.is_on_demand(part):
                        self.code.add_team_code(*self.dialect.allocation(part))
            elif "lastprivate" in kinds and self._is_copied_whole(symbol) and not marked:
                self._carry_through_threads(symbol)
            elif marked:
                raise Refusal(f"it shares '{symbol.name}', which is threadprivate")
            elif written or unit not in visible or _allocatable_parts(symbol):
                raise Clash(unit, symbol)
            else:
                self.code.keep_copyable(visible[unit])
                self.clauses.copyin += self.dialect.copied_in(visible[unit])
                self.copied += sum(
                    element_count(each) or 0
                    for each in loop.node.routine.symbols.values()
                    if unit_of(each) == unit
                )

    def _is_copied_whole(self, symbol: ir.Symbol) -> bool:
        is_named = symbol in self.loop.node.routine.symbols.values()
        return is_named and symbol in self._switched and element_count(symbol) is not None

    def _carry_through_threads(self, symbol: ir.Symbol) -> None:
        """What `firstprivate` and `lastprivate` do, for a variable that is threadprivate."""
        loop, dialect, name = self.loop, self.dialect, self.dialect.name_of(symbol)
        del self._remedies[symbol]
        loop.check_runs_through()
        fresh = dialect.fresh_name(name, "last")
        if symbol.dimensions:
            last = dialect.spare(fresh, symbol)
        else:
            last = Temporary(fresh, [dialect.scalar(fresh, symbol)], [], [])
        own = dialect.slot(last.name, symbol)
        self.code.keep_copyable(symbol)
        self.clauses.copyin += dialect.copied_in(symbol)
        self.copied += element_count(symbol) or 0
        self._edits += last.declare
        self._before += last.allocate
        self.code.in_last_iteration += dialect.assign(own, name)
        self.code.after_any_iteration += dialect.assign(name, own)
        self._after += last.release

    def _scatter(self, symbol: ir.Symbol) -> None:
        """For an array that has no size, or is too large: a part of it, or atomic updates."""
        if section := swept_section(self.loop, symbol):
            operator = str(self._remedies.pop(symbol)["reduction"].operator)
            self.clauses.reductions.setdefault(operator, []).append(section.text)
            self.clauses.conditions += section.conditions
            self.code.needs_copy |= bool(section.conditions)
        elif symbol.is_c and symbol.dimensions and symbol.type is ir.Type.LOGICAL:
            self._share_atomically(symbol, atomic_flags(self.loop, symbol))
        elif symbol.dimensions and is_costly_to_copy(self.loop, symbol):
            try:
                edits = atomic_updates(self.loop, symbol)
            except Refusal:
                if symbol.traits & (ir.Trait.ASSUMED_SIZE | ir.Trait.POINTEE):
                    raise
                return
            self._share_atomically(symbol, edits)

    def _share_atomically(self, symbol: ir.Symbol, edits: dict[ir.Statement, Edit]) -> None:
        self._remedies.pop(symbol, None)
        self._edits += edits.values()
        self.atomics += edits

    def _allocate_in_threads(self, block: ir.Symbol, length: Expression) -> None:
        """A lone thread would allocate too, so where a guard fails the loop as it was must run."""
        del self._remedies[block]
        text = self.dialect.syntax.text(length)
        is_unsure = self.dialect.before_reading(length, self.loop.node) or {"/", "%"} & set(text)
        if is_unsure or not _is_meant(self.loop, block, length):
            raise Refusal(f"the length of '{block.name}' cannot be worked out before the loop")
        declarations, start, end = self.dialect.own_block(block, text)
        self.code.add_team_code(declarations, [], start)
        self.code.team_end += end
        self.code.needs_copy = True

    def _check_clause_reaches(self, symbol: ir.Symbol) -> None:
        loop, name = self.loop, symbol.name
        if symbol.parent or symbol.traits & (ir.Trait.NAMELIST | ir.Trait.HOLDS_POINTERS):
            raise Refusal(f"no clause can make '{name}' private")
        if symbol.traits & ir.Trait.OPTIONAL:
            raise Refusal(f"'{name}' may be absent")
        if is_declared_in(loop.node.span, symbol) and not loop.declares(symbol):
            raise Refusal(
                f"the static '{name}' is declared inside the loop, so no clause can name it"
            )
        check_copyable(symbol)
        self.dialect.check_private(symbol)
        refs = (ref for ref in loop.all_references if ref.symbol.root is symbol)
        if loop.is_hidden(symbol) or not all(map(self.dialect.clause_reaches, refs)):
            raise Refusal(f"the loop reaches '{name}' in a way that no clause makes private")


def _is_meant(loop: TargetLoop, block: ir.Symbol, length: Expression) -> bool:
    """A bound in a branch that is never taken may be anything, unless it has sized the block."""
    inside = list(ir.walk(loop.statement.body))
    branches = (body for each in inside if isinstance(each, ir.If) for body in ir.bodies_of(each))
    unsure = {each for body in branches for each in ir.walk(body)}
    made = (s for s in ir.walk(loop.node.routine.body) if isinstance(s, ir.Declare))
    texts = [each.span.text for each in made if block in each.symbols]
    texts += [each.text for each in (loop.statement, *inside) if each not in unsure]
    used = WORD.findall(" ".join(each.text for each in length.leaves()))
    return not unsure or set(used) <= set(WORD.findall(" ".join(texts)))


def _allocatable_parts(symbol: ir.Symbol) -> list[ir.Symbol]:
    """Outermost first."""
    own = [symbol] if can_reshape(symbol) else []
    parts = (part for part in symbol.components.values() if not is_shape(part))
    return own + [each for part in parts for each in _allocatable_parts(part)]
