"""Keeps threads, and the main program, within their stacks."""

from collections.abc import Collection, Iterator
from functools import cache
from weakref import WeakKeyDictionary

from naraview.analysis.htg import Node
from naraview.frontends import ir
from naraview.frontends.project import Project
from naraview.transforms.dialect import language_of
from naraview.transforms.edits import Edit, Refusal
from naraview.transforms.parallel.data_sharing import Unit, unit_of
from naraview.transforms.parallel.threaded_routines import Program

BUDGET = 1792 * 1024
"""Of the 2 MiB that a thread gets on Linux when the stack has no limit; else it gets 8 MiB."""

_with_large_locals: WeakKeyDictionary[Project, list[ir.Routine]] = WeakKeyDictionary()
"""Sought once, since a report asks for a directive on each of thousands of loops."""


class Stack:
    def __init__(self, program: Program) -> None:
        self.program = program
        self._depths: dict[ir.Routine, int] = {}
        self._locals = cache(self._sized_locals)
        self._unit_bytes = cache(self._largest_declaration)

    def room_in(self, loop: Node, threadprivate: Collection[Unit]) -> int:
        """The bytes that a thread has left, below the loop's deepest chain of calls."""
        program = self.program
        for routine in program.reached_from([loop]):
            for symbol in self._once_static(routine):
                if symbol in program.analysis.ordering.reads_unset(routine):
                    raise Refusal(
                        f"{routine.name} may count on '{symbol.name}' to last between calls"
                    )
        callees = (routine for node in loop.walk() for routine in program.called_at(node))
        declarations = (n.statement for n in loop.walk() if isinstance(n.statement, ir.Declare))
        own = self._locals(loop.routine)
        used = sum(own.get(symbol, 0) for each in declarations for symbol in each.symbols)
        used += max(map(self._depth, callees), default=0)
        used += sum(map(self._unit_bytes, threadprivate))  # they are cut from the stack
        if used > BUDGET:
            raise Refusal(f"each thread would need {used >> 10} KiB of stack")
        return BUDGET - used

    def kept_static(self, threaded: Collection[ir.Routine]) -> tuple[list[Edit], list[str]]:
        """Edits that undo OpenMP's move of large locals to the stack, and what they cannot."""
        program, edits, warnings = self.program, [], []
        if program.regions and not program.is_whole:
            return [], []  # it is built for threads already, and unseen ones may call it
        if (project := program.project) not in _with_large_locals:
            _with_large_locals[project] = [r for r in project.routines if any(self._once_static(r))]
        for routine in _with_large_locals[project]:
            for symbol in () if routine in threaded else self._once_static(routine):
                try:
                    if routine.span.file not in program.project.sources:
                        raise Refusal("the routine is in an included file")
                    edits.append(program.dialect(routine).keep_static(symbol))
                except Refusal as refusal:
                    size = self._locals(routine)[symbol] >> 10
                    warnings.append(
                        f"OpenMP moves '{symbol.name}' of {routine.name} ({size} KiB) to the "
                        f"stack, and {refusal}; if the program crashes, run `ulimit -s unlimited`"
                    )
        return edits, warnings

    def _once_static(self, routine: ir.Routine) -> Iterator[ir.Symbol]:
        limit = language_of(routine.span.file).TOOLCHAIN.static_bytes
        if limit is not None and not routine.recursive:
            yield from (symbol for symbol, size in self._locals(routine).items() if size > limit)

    def _sized_locals(self, routine: ir.Routine) -> dict[ir.Symbol, int]:
        dialect = self.program.dialect(routine)
        return {
            symbol: dialect.bytes_of(symbol) or 0
            for symbol in routine.symbols.values()
            if symbol.storage is ir.Storage.LOCAL and symbol.owner == routine.key
            if not (symbol.parent or symbol.traits & (ir.Trait.SYNTHETIC | ir.Trait.CRAY_POINTEE))
        }

    def _largest_declaration(self, unit: Unit) -> int:
        largest = 0
        for routine in self.program.project.routines:
            members = (s for s in routine.symbols.values() if unit_of(s) == unit and not s.parent)
            size = sum(self.program.dialect(routine).bytes_of(each) or 0 for each in members)
            largest = max(largest, size)
        return largest

    def _depth(self, routine: ir.Routine) -> int:
        if routine not in self._depths:
            self._depths[routine] = own = sum(self._locals(routine).values())
            below = max(map(self._depth, self.program.callees(routine)), default=0)
            self._depths[routine] = own + below
        return self._depths[routine]
