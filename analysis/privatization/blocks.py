"""Work arrays that a C function allocates before a loop, and that each thread could allocate."""

from naraview.analysis.alias.fresh_blocks import is_block
from naraview.analysis.dependence.conflicts import Conflicts
from naraview.analysis.dependence.expressions import of_poly
from naraview.analysis.dependence.query import LoopQuery
from naraview.analysis.guards.address_ranges import extreme, needs_of
from naraview.analysis.privatization.liveness import Liveness, is_upward_exposed
from naraview.analysis.spelling import Expression
from naraview.analysis.symbolic.arithmetic import maximum
from naraview.analysis.symbolic.polynomials import number
from naraview.analysis.symbolic.ranges import greatest, least
from naraview.frontends import ir
from naraview.frontends.ir import Symbol, Trait, Type


def own_length(
    query: LoopQuery, liveness: Liveness, root: Symbol, conflicts: Conflicts
) -> Expression | None:
    """The elements that a thread's copy needs. None unless a new pointer of that name will do."""
    run, loop = query.run, query.loop
    if not _is_only_named(query, liveness, root) or any(a.by_callee for a in conflicts.accesses):
        return None
    if is_upward_exposed(run, loop, root) or liveness.after_loop(run, loop, root):
        return None
    lengths = [number(1)]
    for access in conflicts.writes:  # all that is read has been written
        offset, counts = access.subscripts[0], access.counts[loop.entry.depth :]
        low, high = least(offset, counts), greatest(offset, counts)
        if low is None or high is None or needs_of(query, access, offset, low, high) != ():
            return None
        lengths.append(high + 1)
    length = query.naming.rewriting.poly(extreme(lengths, maximum))
    return None if length is None else of_poly(length)


def _is_only_named(query: LoopQuery, liveness: Liveness, root: Symbol) -> bool:
    """Whether it holds numbers, and the one pointer to it stays at its start."""
    routine, aliasing = query.loop.node.routine, liveness.aliasing
    is_flat = len(root.dimensions) == 1 and root.type in (Type.INTEGER, Type.REAL, Type.COMPLEX)
    if not (root.is_c and is_block(root) and is_flat and query.naming.is_in_scope(root)):
        return False
    if root.holder or root.traits & (Trait.POINTED_AT | Trait.ADDRESS | Trait.VOLATILE):
        return False
    if aliasing.is_stored(root) or aliasing.is_exposed(root, routine):
        return False
    made = [s for s in ir.walk(routine.body) if isinstance(s, ir.Declare) and root in s.symbols]
    return (
        len(made) == 1
        and not any(each.memory is root for each in query.run.names)
        and all(a.symbol is root and len(a.subscripts) == 1 for a in query.accesses(root))
    )
