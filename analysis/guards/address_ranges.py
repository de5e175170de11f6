"""The addresses that a loop touches in an array, and the test that two Fortran dummies' differ."""

from collections.abc import Callable, Sequence

from naraview.analysis.accesses.extents import overruns, strides
from naraview.analysis.accesses.records import Access
from naraview.analysis.dependence.expressions import of_poly
from naraview.analysis.dependence.query import LoopQuery
from naraview.analysis.spelling import Expression, apply, literal, variable
from naraview.analysis.symbolic.arithmetic import at_least, at_most, maximum, minimum
from naraview.analysis.symbolic.atoms import Count
from naraview.analysis.symbolic.formulas import TRUE, Condition
from naraview.analysis.symbolic.polynomials import ZERO, Poly
from naraview.analysis.symbolic.ranges import greatest, least
from naraview.analysis.symexec.association import keeps_shape
from naraview.frontends.ir import Symbol, Trait, Type

MAX_ACCESSES = 200
_INTRINSICS = {"loc", "size", "is_contiguous"}


def keep_dummies_apart(query: LoopQuery, ours: Symbol, theirs: Symbol) -> bool:
    """Add the guard under which the loop touches no byte by both names, if there is one."""
    ranges = [_addresses(query, root) for root in sorted((ours, theirs), key=query.naming.name)]
    if ranges[0] is None or ranges[1] is None or _INTRINSICS & {*query.run.names.values()}:
        return False
    (start, end, needs, tests), (other_start, other_end, more, other_tests) = ranges[0], ranges[1]
    apart = apply("or", apply("<=", end, other_start), apply("<=", other_end, start))
    query.findings.apart |= dict.fromkeys([*tests, *other_tests, apart])
    query.findings.guards += needs + more
    return True


def _addresses(
    query: LoopQuery, root: Symbol
) -> tuple[Expression, Expression, Condition, list[Expression]] | None:
    """The first byte, the one after the last, and what must hold for these to be right."""
    name, size = variable(query.naming.name(root)), root.element_bytes
    is_plain = root.type not in (Type.DERIVED, Type.CHARACTER) and Trait.OPTIONAL not in root.traits
    if not (size and is_plain and root in query.run.names):
        return None
    start = apply("address", name)
    if not root.dimensions:
        return start, apply("+", start, literal(size)), (), []
    accesses = query.accesses(root)
    is_unsized = Trait.ASSUMED_SIZE in root.traits or any(
        bounds.lower == bounds.upper for access in accesses[:1] for bounds in access.bounds[-1:]
    )
    if is_unsized:
        if (touched := _offsets(query, accesses)) is None:
            return None
        step = apply("wide", literal(size))
        low, high = (apply("+", start, apply("*", step, of_poly(end))) for end in touched[:2])
        return low if touched[0] else start, high, touched[2], []
    if any(overruns(a, axis) for a in accesses for axis in range(len(a.subscripts))):
        return None
    tests = [apply("call", name, text="is_contiguous")] * keeps_shape(root)
    length = apply("*", literal(size), apply("call", name, text="size"))
    return start, apply("+", start, length), (), tests


def _offsets(query: LoopQuery, accesses: list[Access]) -> tuple[Poly, Poly, Condition] | None:
    """In elements: where the first column that is touched begins, and where the last ends."""
    rewriting, lows, highs = query.naming.rewriting, list[Poly](), list[Poly]()
    needs: Condition = ()
    for access in {(a.subscripts, a.condition): a for a in accesses}.values():
        is_element = len(access.subscripts) == len(access.symbol.dimensions)
        if not (is_element and query.columns.fit(access)) or len(lows) > MAX_ACCESSES:
            return None
        column = access.subscripts[-1] - access.bounds[-1].lower
        counts = access.counts[query.loop.entry.depth :]
        low, high = least(column, counts), greatest(column, counts)
        if low is None or high is None or rewriting.poly(high) is None:
            return None
        if (rising := needs_of(query, access, column, low, high)) is None:
            return None
        lows.append(low if rewriting.poly(low) is not None else ZERO)
        highs, needs = [*highs, high + 1], needs + rising
    *_, stride = strides(accesses[0].symbol, accesses[0].bounds).values()
    ends = (extreme(lows, minimum), extreme(highs, maximum))
    low, high = (rewriting.poly(end * stride) for end in ends)
    if low is None or high is None or not all(map(rewriting.formula, needs)):
        return None
    return low, high, needs


def needs_of(
    query: LoopQuery, access: Access, offset: Poly, low: Poly, high: Poly
) -> Condition | None:
    """What must hold for the estimates to be right: nothing, or that no stride is negative."""
    counts = access.counts[query.loop.entry.depth :]
    facts = access.condition + query.context
    (falling, is_low), (rising, is_high) = (_strides(each, counts) for each in (-offset, offset))
    strides = dict.fromkeys([*rising, *(-each for each in falling)])
    signs = [at_least(stride if stride[-1][1] > 0 else -stride) for stride in strides]
    needs = tuple(
        sign
        for sign in signs
        if sign is not TRUE and not query.solver.refutes(sign.negation.conjuncts, facts)
    )
    if is_low and is_high:
        return needs
    beyond = (at_most(offset, low - 1), at_least(offset, high + 1))
    is_within = all(query.solver.refutes(side.conjuncts, facts + needs) for side in beyond)
    return needs if is_within else None


def _strides(offset: Poly, counts: Sequence[Count]) -> tuple[list[Poly], bool]:
    """Those whose signs `greatest` guesses, and whether it rests on nothing else."""
    strides, moving, is_plain = [], frozenset(counts), True
    for count in reversed(counts):
        stride, offset = offset.split(count)
        is_plain &= not (stride.depends_on(moving) or offset.depends_on({count}))
        strides += [stride] if stride and not stride.depends_on(moving) else []
        if stride and stride[-1][1] > 0:
            is_plain &= count.last is not None
            offset += stride * (count.last or 0)
    return strides, is_plain and not offset.depends_on(moving)


def extreme(values: Sequence[Poly], pick: Callable[[Poly, Poly], Poly]) -> Poly:
    best: dict[Poly, Poly] = {}
    for value in values:
        best[value.varying] = pick(best.get(value.varying, value), value)
    result, *others = best.values()
    for other in others:
        result = pick(result, other)
    return result
