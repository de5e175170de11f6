"""Keeps threads, and the main program, within their stacks."""

import resource
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from functools import cache, cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

from naraview.analysis.graphs import reachable
from naraview.analysis.htg import Node
from naraview.analysis.judging.given_sizes import GivenSizes
from naraview.analysis.variables import can_reshape
from naraview.frontends import ir
from naraview.frontends.project import Project
from naraview.transforms.choices import choices_of
from naraview.transforms.dialect import language_of
from naraview.transforms.edits import Edit, Refusal
from naraview.transforms.growing_arrays import check_savable, may_grow
from naraview.transforms.parallel.data_sharing import Unit, unit_of
from naraview.transforms.parallel.threaded_routines import Program
from naraview.transforms.subtrees import references_in
from naraview.transforms.variants import meets

BUDGET = 1792 * 1024
"""Of the 2 MiB that a thread gets on Linux when the stack has no limit; else it gets 8 MiB."""
_USUAL_STACK = 8 * 2**20
_SPARE = 2**20


class _Moved(NamedTuple):
    """What compiling for OpenMP moves from static storage to the stack."""

    saves: dict[ir.Routine, list[Edit]]
    """These keep the rest where it is."""
    size: int
    """Along the deepest chain of calls."""
    largest: str
    fault: str


_moves: WeakKeyDictionary[Project, _Moved] = WeakKeyDictionary()
"""Sought once, since a report asks for a directive on each of thousands of loops."""


class Stack:
    def __init__(self, program: Program) -> None:
        self.program = program
        self._depths: dict[ir.Routine, int] = {}
        self._sizes = GivenSizes(program.analysis.call_graph)
        self._locals = cache(self._sized_locals)
        self._unit_bytes = cache(self._largest_declaration)

    def room_in(self, loop: Node, threadprivate: Collection[Unit]) -> int:
        """The bytes that a thread has left, below the loop's deepest chain of calls."""
        program = self.program
        for routine in program.reached_from([loop]):
            for symbol in self._once_static(routine):
                if symbol in program.analysis.ordering.reads_unset(routine):
                    raise Refusal(_counting_on(routine, symbol))
        callees = (routine for node in loop.walk() for routine in program.called_at(node))
        statements = [node.statement for node in loop.walk() if node.statement]
        own = self._locals(loop.routine)
        declared = (s for each in statements if isinstance(each, ir.Declare) for s in each.symbols)
        used = sum(own.get(symbol, 0) for symbol in declared)
        used += self._temporaries(loop.routine, statements)[0]
        used += max((self._deepest(r, self._frame, self._depths) for r in callees), default=0)
        used += sum(map(self._unit_bytes, threadprivate))  # they are cut from the stack
        if used > BUDGET:
            raise Refusal(f"each thread would need {used >> 10} KiB of stack")
        if name := self._mirrored(loop):
            raise Refusal(
                f"at -O0, gfortran would reserve room for '{name}' on each thread's stack; "
                "if you compile with -O1 or more, say so with --flags=-O2"
            )
        return BUDGET - used

    def _mirrored(self, loop: Node) -> str | None:
        """At -O0, each thread's frame has room for the COMMON and EQUIVALENCE that a loop names."""
        dialect = self.program.dialect(loop.routine)
        optimizes = self.program.analysis.project.options_for(dialect.file).optimizes
        if optimizes or language_of(dialect.file).TOOLCHAIN.static_bytes is None:
            return None
        storage = ir.Storage.LOCAL, ir.Storage.SAVED, ir.Storage.COMMON
        named = (ref.symbol.root for ref in references_in([loop]))
        blocks = {s.placement.block for s in named if s.placement and s.storage in storage}
        sizes, ends = dict[ir.Symbol, int](), dict.fromkeys(blocks, 0)
        for symbol in loop.routine.symbols.values() if blocks else ():  # a block counts as a whole
            if (place := symbol.placement) and place.block in blocks and not symbol.parent:
                sizes[symbol] = dialect.bytes_of(symbol) or 0
                ends[place.block] = max(ends[place.block], (place.offset or 0) + sizes[symbol])
        is_too_much = sum(ends.values()) > _USUAL_STACK - BUDGET
        return max(sizes, key=sizes.__getitem__).name if is_too_much else None

    def check_main(self) -> None:
        """Refuse if the program would not survive being compiled for OpenMP."""
        moved, limit = self._moved, resource.getrlimit(resource.RLIMIT_STACK)[0]
        if moved.fault:
            raise Refusal(moved.fault)
        if limit != resource.RLIM_INFINITY and moved.size > limit - _SPARE:
            raise Refusal(f"{self._overflow}; run `ulimit -s unlimited` here and for the program")

    def warnings(self) -> list[str]:
        is_large = self._moved.size > _USUAL_STACK - _SPARE
        return [f"{self._overflow}; run `ulimit -s unlimited` before the program"] * is_large

    def kept_static(self, threaded: Collection[ir.Routine]) -> list[Edit]:
        saves = self._moved.saves
        return [edit for routine in saves if routine not in threaded for edit in saves[routine]]

    @property
    def _overflow(self) -> str:
        return (
            f"OpenMP moves {self._moved.size >> 10} KiB to the stack, mostly {self._moved.largest}"
        )

    @property
    def _moved(self) -> _Moved:
        if (project := self.program.project) not in _moves:
            _moves[project] = self._find_moved()
        return _moves[project]

    def _find_moved(self) -> _Moved:
        program, saves, fault = self.program, dict[ir.Routine, list[Edit]](), ""
        if program.regions and not program.is_whole:
            return _Moved({}, 0, "", "")  # it is built for threads, and unseen ones may call it
        parts: dict[ir.Routine, list[tuple[int, str]]] = {}
        for routine in program.project.routines:
            if language_of(routine.span.file).TOOLCHAIN.static_bytes is None or routine.recursive:
                continue
            size, line = self._temporaries(routine, ir.walk(routine.body))
            parts[routine] = [(size, f"a temporary at {routine.span.file.path}:{line}")]
            for symbol in self._once_static(routine):
                try:
                    saves.setdefault(routine, []).append(self._saved(routine, symbol))
                except Refusal as refusal:
                    what = f"'{symbol.name}' of {routine.name} ({refusal})"
                    parts[routine].append((self._locals(routine)[symbol], what))
                    is_kept = symbol.storage is ir.Storage.SAVED and routine.kind != "program"
                    fault = _counting_on(routine, symbol) if is_kept else fault
            for symbol in self._growing(routine):
                with suppress(Refusal):
                    saves.setdefault(routine, []).append(self._saved(routine, symbol))
        if program.regions or not parts:
            return _Moved(saves, 0, "", "")
        frames = {routine: sum(size for size, _ in own) for routine, own in parts.items()}
        depths: dict[ir.Routine, int] = {}
        size = max(self._deepest(each, lambda r: frames.get(r, 0), depths) for each in parts)
        return _Moved(saves, size, max(part for own in parts.values() for part in own)[1], fault)

    def _saved(self, routine: ir.Routine, symbol: ir.Symbol) -> Edit:
        if routine.span.file not in self.program.project.sources:
            raise Refusal("the routine is in an included file")
        if routine in self._threaded_elsewhere:
            raise Refusal("another build may call it in threads")
        check_savable(self.program.project, routine, symbol)
        return self.program.dialect(routine).keep_static(symbol)

    @cached_property
    def _threaded_elsewhere(self) -> set[ir.Routine]:
        """The routines that directives of other builds may call."""
        program, hidden = self.program, choices_of(self.program.project).directed
        called = (
            callee
            for routine in program.project.routines
            if any(meets(each.span, routine.span) for each in hidden.get(routine.span.file, ()))
            for callee in program.callees(routine)
        )
        return set(reachable(called, program.callees))

    def _once_static(self, routine: ir.Routine) -> Iterator[ir.Symbol]:
        limit = language_of(routine.span.file).TOOLCHAIN.static_bytes
        if limit is not None and not routine.recursive:
            sizes = (s for s, size in self._locals(routine).items() if size > limit)
            large = list(filter(self.program.dialect(routine).bytes_of, sizes))
            yield from large if large and not self._calls_itself(routine) else ()

    def _calls_itself(self, routine: ir.Routine) -> bool:
        """As `-frecursive` lets any routine do. Its locals are on the stack already."""
        return routine in set(reachable(self.program.callees(routine), self.program.callees))

    def _growing(self, routine: ir.Routine) -> list[ir.Symbol]:
        """The locals that are small now, and may be too large for a stack in another build."""
        project, large = self.program.project, set(self._once_static(routine))
        sized = (each for each, size in self._locals(routine).items() if size and each not in large)
        fixed = filter(self.program.dialect(routine).bytes_of, sized)
        growing = [each for each in fixed if may_grow(project, each)]
        return [] if growing and self._calls_itself(routine) else growing

    def _sized_locals(self, routine: ir.Routine) -> dict[ir.Symbol, int]:
        dialect = self.program.dialect(routine)
        return {
            symbol: dialect.bytes_of(symbol) or self._variable_bytes(symbol, routine)
            for symbol in routine.symbols.values()
            if symbol.owner == routine.key and dialect.is_on_stack(symbol)
            if not (symbol.parent or ir.Trait.CRAY_POINTEE in symbol.traits)
            if symbol.is_c or ir.Trait.SYNTHETIC not in symbol.traits  # as C's compound literals
        }

    def _variable_bytes(self, symbol: ir.Symbol, routine: ir.Routine) -> int:
        """C keeps an array of variable size on the stack; gfortran does so only when told to."""
        flags = self.program.project.options_for(routine.span.file).dialect
        is_kept = symbol.is_c or ("-fstack-arrays" in flags and not can_reshape(symbol))
        if not (is_kept and symbol.dimensions) or symbol.traits & ir.Trait.ASSUMED_SIZE:
            return 0
        return self._sizes.most_elements(symbol, routine) * (symbol.element_bytes or 0)

    def _temporaries(
        self, routine: ir.Routine, statements: Iterable[ir.Statement]
    ) -> tuple[int, int]:
        """The most bytes that one of the statements needs, and its line."""
        dialect = self.program.dialect(routine)
        size, start = max(
            ((dialect.temporary_bytes(each), each.span.start) for each in statements),
            default=(0, 0),
        )
        return size, dialect.file.line_of(start)

    def _largest_declaration(self, unit: Unit) -> int:
        largest = 0
        for routine in self.program.project.routines:
            members = (s for s in routine.symbols.values() if unit_of(s) == unit and not s.parent)
            size = sum(self.program.dialect(routine).bytes_of(each) or 0 for each in members)
            largest = max(largest, size)
        return largest

    def _frame(self, routine: ir.Routine) -> int:
        temporaries = self._temporaries(routine, ir.walk(routine.body))[0]
        return sum(self._locals(routine).values()) + temporaries

    def _deepest(
        self, routine: ir.Routine, frame: Callable[[ir.Routine], int], known: dict[ir.Routine, int]
    ) -> int:
        if routine not in known:
            known[routine] = frame(routine)
            callees = self.program.callees(routine)
            known[routine] += max((self._deepest(r, frame, known) for r in callees), default=0)
        return known[routine]


def _counting_on(routine: ir.Routine, symbol: ir.Symbol) -> str:
    return (
        f"{routine.name} may rely on '{symbol.name}' keeping its value between calls, "
        "but -fopenmp moves it to the stack"
    )
