"""Warnings that are no race on data: full stacks, shared cache lines and error flags."""

from collections.abc import Iterator, Sequence

from naraview.analysis.accesses.extents import offset_of
from naraview.analysis.accesses.records import Access
from naraview.analysis.audit.callers import at_calls
from naraview.analysis.audit.region import Region, where
from naraview.analysis.audit.threads.blocks import ASSUMED
from naraview.analysis.audit.threads.records import Frame, Touch
from naraview.analysis.summaries.store import Summaries
from naraview.analysis.symbolic.arithmetic import free_atoms
from naraview.analysis.symbolic.atoms import Count, Input
from naraview.analysis.symbolic.polynomials import Poly, number
from naraview.analysis.variables import can_reshape, constant_shape
from naraview.frontends import ir
from naraview.frontends.ir import Storage, Symbol, Trait
from naraview.frontends.ir.directives import holds

STACK_BYTES = 4 << 20
"""A thread's stack is this large with Intel's library, and mostly twice that with GCC's."""
CACHE_LINE_BYTES = 64


def examine_stack(region: Region, summaries: Summaries, below: Sequence[ir.Routine]) -> None:
    """`below` holds the routines that the region calls, at any depth."""
    routine = region.run.scope.routine
    for team in (f for f in region.frames if f.thread and f.run and not f.block.is_device):
        if team.block.has(ASSUMED):
            continue
        sizes = dict(_copies(region, team))
        chains = at_calls(summaries, routine, list(sizes.values())) or []
        known = [
            {n: v.constant or 0 for n, v in zip(sizes, chain, strict=True)} for chain in chains
        ]
        largest = max(known, key=lambda each: sum(each.values()), default={})
        frames = [dict(_locals(callee)) for callee in below]
        largest |= max(frames, key=lambda each: sum(each.values()), default={})
        if (total := sum(largest.values())) > STACK_BYTES:
            name = max(largest, key=largest.__getitem__)
            message = (
                f"each thread needs {total / 2**20:.0f} MiB of stack, mostly for '{name}', which "
                f"is more than a default stack may have; allocate it, or set OMP_STACKSIZE"
            )
            region.note(
                "stack",
                team.block.header,
                message,
                (*team.outer, *(f for f in region.frames if team in f.path)),
            )


def _copies(region: Region, team: Frame) -> Iterator[tuple[str, Poly]]:
    for root in filter(_is_on_stack, region.roots):
        copies = (t for t in region.touches(root) if t.owner and team in t.owner.path)
        if touch := next((t for t in copies if t.access.bounds), None):
            size = number(root.element_bytes or 0)
            for bounds in touch.access.bounds[: len(root.dimensions)]:
                size *= bounds.extent or 0
            yield region.name(root), size


def _locals(routine: ir.Routine) -> Iterator[tuple[str, int]]:
    """With OpenMP, a Fortran compiler puts all of them on the stack."""
    for symbol in routine.symbols.values():
        is_own = symbol.storage is Storage.LOCAL and symbol.owner == routine.key
        if is_own and _is_on_stack(symbol) and (shape := constant_shape(symbol)):
            size = symbol.element_bytes or 0
            for lower, upper in shape:
                size *= upper - lower + 1
            yield f"{symbol.name} in {routine.name}", size


def _is_on_stack(root: Symbol) -> bool:
    is_elsewhere = can_reshape(root) or root.traits & (Trait.ASSUMED_SIZE | Trait.CONSTANT)
    return bool(root.dimensions) and not is_elsewhere


def examine_cache_lines(region: Region, root: Symbol) -> None:
    """Threads that write neighbouring elements again and again take the line from each other."""
    for touch in region.touches(root) if root.dimensions else ():
        access = touch.access
        if not access.write or touch.owner or Trait.THREADPRIVATE in root.traits:
            continue
        if len(access.subscripts) < len(access.symbol.dimensions) or not access.shown:
            continue
        for frame in touch.frames:
            count, chunk = _neighbour(frame)
            if not count or count not in access.counts:
                continue
            offset, inner = (
                offset_of(access),
                access.counts[access.counts.index(count) + 1 : access.depth],
            )
            step = abs(offset.split(count)[0].constant or 0) * chunk * (root.element_bytes or 0)
            is_repeated = any(not offset.depends_on({each}) for each in inner)
            if 0 < step < CACHE_LINE_BYTES and is_repeated and access.symbol is root:
                message = (
                    f"{where(access, region.run.scope.routine)} makes threads write "
                    f"'{region.name(root)}' {step} bytes apart, in one cache line, which is slow; "
                    "work in a private variable, and store it once"
                )
                region.note("cache", access.span, message, touch.frames)
                return


def _neighbour(frame: Frame) -> tuple[Count | None, int]:
    """What moves on from one thread to the next, and by how much."""
    for clause in frame.block.construct.named("schedule") if frame.iterations else ():
        kind, *chunk = clause.arguments or ("",)
        if kind == "dynamic" or (kind == "static" and chunk):
            return frame.iterations[-1], (clause.value if chunk else 1) or 0
    return frame.thread, 1


def is_error_flag(touches: Sequence[Touch], below: Sequence[ir.Routine]) -> bool:
    """Whether threads only set it where a test of their data fails, and only ever test it."""
    touches = [touch for touch in touches if touch.access.shown]
    writes = [touch for touch in touches if touch.access.write]
    if not writes or not all(not t.access.symbol.dimensions and _is_on_failure(t) for t in writes):
        return False
    values = {_code_given(touch.access, below) for touch in writes}
    reads = [touch.access for touch in touches if not touch.access.write]
    is_tested = all(isinstance(_statement_of(read, below), ir.If) for read in reads)
    is_choice = bool(reads) and len(values) > 1 and not any(t.access.origin for t in writes)
    return None not in values and is_tested and not is_choice


def _statement_of(access: Access, below: Sequence[ir.Routine]) -> ir.Statement | None:
    if (origin := access.origin) is None:
        return access.node.statement
    bodies = (routine.body for routine in below if holds(routine.span, origin))
    holders = [s for body in bodies for s in ir.walk(body) if holds(s.span, origin)]
    return holders[-1] if holders else None


def _code_given(write: Access, below: Sequence[ir.Routine]) -> str | None:
    """A constant, or what a routine that reports errors is handed."""
    statement = _statement_of(write, below)
    if not isinstance(statement, ir.Assign):
        return None
    refs = [e for e in ir.subexpressions(statement.value) if isinstance(e, ir.Ref | ir.Call)]
    variables = [ref for ref in refs if isinstance(ref, ir.Ref)]
    is_handed = (
        write.origin
        and variables
        and all(Trait.INTENT_IN in ref.symbol.traits and not ref.subscripts for ref in variables)
    )
    return statement.text if not refs or (is_handed and not write.update) else None


def _is_on_failure(touch: Touch) -> bool:
    access = touch.access
    tests = access.condition[len(touch.frames[0].condition) :]
    in_branch = access.origin or not any(
        access.node.statement in getattr(holder.statement, "body", ())
        for holder in access.node.enclosing_loops
    )
    return bool(in_branch) and any(
        not isinstance(atom, Count) and not (isinstance(atom, Input) and not atom.is_handle)
        for test in tests
        for atom in free_atoms(*test.polys())
    )


def set_up_once(write: Access, below: Sequence[ir.Routine]) -> ir.Routine | None:
    """The callee that makes a write only on its first call, as a saved variable tells it."""
    origin = write.origin
    for routine in (each for each in below if origin and holds(each.span, origin)):
        for test in (each for each in ir.walk(routine.body) if isinstance(each, ir.If)):
            arm = test.arms[0]
            if origin and any(holds(statement.span, origin) for statement in arm.body):
                refs = (e for e in ir.subexpressions(arm.condition) if isinstance(e, ir.Ref))
                saved = {ref.symbol for ref in refs if ref.symbol.storage is Storage.SAVED}
                assigns = (each for each in arm.body if isinstance(each, ir.Assign))
                marks = [each.target for each in assigns if isinstance(each.value, ir.Constant)]
                marks += (t for s in arm.body if isinstance(s, ir.Rebind) for t in s.targets)
                if len(saved) == 1 and any(ref.symbol in saved for ref in marks):
                    return routine
    return None
