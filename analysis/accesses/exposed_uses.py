"""Whether earlier writes surely supply what an access touches."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import dropwhile

from naraview.analysis.accesses.extents import in_bounds, inner_axes, offset_of
from naraview.analysis.accesses.records import Access
from naraview.analysis.symbolic.arithmetic import at_most, equal, free_atoms, quotient
from naraview.analysis.symbolic.atoms import Count, Hidden, Term
from naraview.analysis.symbolic.formulas import (
    FALSE,
    TRUE,
    Condition,
    Formula,
    all_of,
    any_of,
    known_from,
)
from naraview.analysis.symbolic.memos import memo
from naraview.analysis.symbolic.polynomials import ZERO, Atom, Poly
from naraview.analysis.symbolic.solver import Solver
from naraview.analysis.symbolic.substitution import Substitution
from naraview.analysis.variables import are_nested, inherited_rank, is_part

MAX_WRITES = 40
"""Tried for one read, nearest first."""
MAX_SIZE = 300
_FEW_BRANCHES = 3

Pins = Mapping[Count, Poly]


@dataclass
class Exposure:
    """The part of a read that the writes are not known to cover."""

    read: Access
    floor: int
    """How many loops are in the same iteration for the read and the writes."""
    fixed: Pins
    given: int
    """How many conjuncts of each write's condition are known to hold."""
    condition: Condition = ()
    doubtful: bool = False
    """A write may cover it in a way that cannot be followed."""
    loose: dict[Access, None] = field(default_factory=dict)
    """Writes that might cover more of it, in other iterations than those that were tried."""

    def sharpen(self) -> bool:
        """Allow for all that the loose writes cover, in any iteration. False if there are none."""
        loose, self.loose = self.loose, {}
        for write in loose:
            twins = {count: count.twin.poly for count in self._open(write)}
            clause, own = self.clause(write, twins), {count.twin for count in twins}
            data = [a for a in free_atoms(*clause.polys()) if isinstance(a, Term)]
            if any(not atom.support.isdisjoint(own) for atom in data):
                self.doubtful |= any(
                    s.depends_on(twins.keys()) and _is_indirect(s) for s in write.subscripts
                )
                continue  # other data leave the gap open
            from naraview.analysis.symbolic.elimination import for_some  # slow to import

            covered = for_some(own, clause)
            self.doubtful |= covered is None
            self.condition += covered.negation.conjuncts if covered else ()
        return bool(loose)

    def pin_sets(self, write: Access, across: bool) -> Iterator[Pins]:
        """Where the write may supply the read: in this iteration of shared loops, or `across`."""
        counts = self._open(write)
        shared = [count for count in self.shared(write) if count in counts]
        same = {count: count.poly for count in shared}
        starts = [same] if write.order < self.read.order and not across else []
        if shared and across:
            outer = {count: count.poly for count in shared[:-1]}
            starts = [{}, outer | {shared[-1]: shared[-1].poly - 1}, outer | {shared[-1]: ZERO}]
        for start in starts:
            pins, guessed = self._solve(write, [c for c in counts if c not in start], start)
            for count in guessed:
                pins[count] = same[count] if count in same else self._guess(write, count)
            if not all(_is_idle(count, write) for count in guessed):
                self.loose[write] = None
                solved = [count for count in counts if count not in start and count not in guessed]
                pins = self._solve(write, solved, {c: pins[c] for c in pins if c not in solved})[0]
            yield pins

    def clause(self, write: Access, pins: Pins) -> Formula:
        read, pins = self.read, {**self.fixed, **pins}
        there = _moved(tuple([pin for pin in pins.items() if pin[1] != pin[0].poly]))
        pairs = _aligned(write, read)
        meets = all_of(equal(there.poly(ours), theirs) for ours, theirs in pairs)
        if meets is FALSE:
            return FALSE
        precedes = TRUE if write.order < read.order else FALSE
        for count in reversed(self.shared(write)):
            lead = pins.get(count, count.poly) - count.poly
            precedes = any_of([at_most(lead, -1), all_of([equal(lead), precedes])])
        return all_of([meets, precedes, *there.condition(write.condition[self.given :])])

    def _open(self, write: Access) -> list[Count]:
        return [count for count in write.counts[self.floor :] if count not in self.fixed]

    def shared(self, write: Access) -> list[Count]:
        depth = min(write.depth, self.read.depth)
        pairs = zip(write.counts[self.floor : depth], self.read.counts[self.floor :], strict=False)
        return [ours for ours, theirs in pairs if ours is theirs]

    def _guess(self, write: Access, count: Count) -> Poly:
        """A count that picks the element by way of data is likely to match the read's own."""
        place = write.counts.index(count)
        if place < len(self.read.counts) and any(count in s.support for s in write.subscripts):
            return self.read.counts[place].poly
        return ZERO

    def _solve(
        self, write: Access, counts: list[Count], start: Pins
    ) -> tuple[dict[Count, Poly], list[Count]]:
        """Values for the write's counts that may make it meet the read, and the counts left over.

        Any values are sound, since the clause then demands that the subscripts be equal.
        """
        pins = dict(start)
        if not counts:
            return pins, []
        # Twins keep the write's counts apart from the read's, which may be the same atoms.
        unknown: dict[Atom, Count] = {count.twin: count for count in counts}
        apart = _moved((*self.fixed.items(), *start.items(), *[(c, c.twin.poly) for c in counts]))
        pairs = [pair for pair in _aligned(write, self.read) if pair[0].depends_on(set(counts))]
        equations = [theirs - apart.poly(ours) for ours, theirs in pairs]
        while step := _solve_one(equations, unknown):
            twin, value, is_exact = step
            pins[count := unknown.pop(twin)] = value
            if not is_exact:
                self.loose[write] = None
            solved = Substitution({count.twin: value})
            equations = [solved.poly(equation) for equation in equations] if unknown else []
        return pins, list(unknown.values())


@memo(512)
def _moved(pins: tuple[tuple[Count, Poly], ...]) -> Substitution:
    """Neighbouring reads ask for the same pins, and a substitution remembers its results."""
    return Substitution(dict(pins))


def _aligned(write: Access, read: Access) -> list[tuple[Poly, Poly]]:
    """What must be equal. A callee that sees an array as one column goes by offsets."""
    pairs = list(zip(write.subscripts, read.subscripts, strict=False))
    if (
        (write.spills or read.spills)
        and write.symbol is read.symbol
        and inner_axes(write)
        and inner_axes(read)
    ):
        extents = [write.bounds[axis].extent for axis in inner_axes(write)]
        if all(extent and extent.constant for extent in extents):
            return [*pairs[: inherited_rank(write.symbol)], (offset_of(write), offset_of(read))]
    return pairs


def _is_idle(count: Count, write: Access) -> bool:
    """Whether the write is the same in each of a loop's iterations."""
    uses = sum([count in formula.support for formula in write.condition])
    return uses <= 2 and not any(count in subscript.support for subscript in write.subscripts)


def _is_indirect(subscript: Poly) -> bool:
    return any(isinstance(atom, Term) for atom in free_atoms(subscript))


def _solve_one(
    equations: list[Poly], unknown: Mapping[Atom, Count]
) -> tuple[Atom, Poly, bool] | None:
    """In the equation with the fewest unknowns, the one with the longest stride."""
    options = []
    for equation in equations:
        strides: dict[Atom, Poly] = {}
        rest = equation
        for twin in [atom for atom in equation.atoms() if atom in unknown]:
            factor, rest = rest.split(twin)
            strides |= {twin: -factor} if factor else {}
        if strides and not any(p.depends_on(unknown.keys()) for p in (rest, *strides.values())):
            options.append((strides, rest))
    if not options:
        return None
    strides, rest = min(options, key=lambda option: len(option[0]))
    twin = max(strides, key=lambda twin: max((len(m), abs(c)) for m, c in strides[twin]))
    stride = strides[twin]
    if stride.constant is None:
        value, remainder = rest.divide(stride)
        return twin, value, not remainder
    return twin, quotient(rest, stride), len(strides) == 1


def may_meet(first: Access, second: Access) -> bool:
    """False where components or constant subscripts keep two accesses apart."""
    ours, theirs = first.symbol, second.symbol
    if ours is not theirs and not are_nested(ours, theirs):
        return False
    if first.spills or second.spills:
        return True
    for a, b in zip(first.subscripts, second.subscripts, strict=False):
        if a != b and not (a and a[-1][0]) and not (b and b[-1][0]):
            return False
    return True


def _sets_its_place(write: Access, read: Access) -> bool:
    return (
        write.subscripts == read.subscripts[: len(write.subscripts)]
        and write.must
        and len(write.counts) == write.depth <= read.depth
        and is_part(read.symbol, write.symbol)
    )


def _dominates(write: Access, read: Access) -> bool:
    return write.condition == read.condition[: len(write.condition)] and _sets_its_place(
        write, read
    )


def _is_set_in_every_branch(read: Access, earlier: Iterable[Access]) -> bool:
    """Of nested IFs, whose conditions together are too large for the solver."""
    beside = (w for w in earlier if w.counts == read.counts[: w.depth] and _sets_its_place(w, read))
    return _are_exhaustive(
        [tuple(dropwhile(read.condition.__contains__, w.condition)) for w in beside]
    )


def _are_exhaustive(paths: list[Condition]) -> bool:
    def past(start: Condition) -> list[Condition]:
        return [path[len(start) :] for path in paths if path[: len(start)] == start]

    ways = {frozenset([path[:1], path[0].negation.conjuncts]): None for path in paths if path}
    return () in paths or any(all(_are_exhaustive(past(way)) for way in both) for both in ways)


def exposed_part(
    read: Access,
    writes: Sequence[Access],
    floor: int,
    solver: Solver,
    context: Condition = (),
    fixed: Pins | None = None,
    given: int = 0,
) -> Exposure | None:
    """None if the writes cover the read, within one iteration of the `floor` outermost loops."""
    if not fixed and any(w.order < read.order and _dominates(w, read) for w in reversed(writes)):
        return None
    gap = Exposure(read, floor, fixed or {}, given)
    inner = read.counts[floor] if read.depth > floor else None
    earlier = [write for write in reversed(writes) if write.order < read.order]
    later = [w for w in writes if inner and w.order > read.order and inner in w.counts[: w.depth]]
    candidates = [write for write in earlier + later if may_meet(write, read)]
    usable = [w for w in candidates[:MAX_WRITES] if w.must and is_part(read.symbol, w.symbol)]
    gap.doubtful = len(usable) < len(candidates)
    if not usable:
        return gap
    if len(usable) > _FEW_BRANCHES and not fixed and _is_set_in_every_branch(read, earlier):
        return None
    facts = read.condition + context
    known = known_from(facts)
    clauses: dict[Formula, Access] = {}

    def is_closed() -> bool:
        return bool(gap.condition) and (
            solver.refutes(gap.condition, facts)
            or (bool(read.subscripts) and solver.refutes(gap.condition, facts + in_bounds(read)))
        )

    for across in (False, True):
        before = len(clauses)
        for write, pins in ((w, pins) for w in usable for pins in gap.pin_sets(w, across)):
            clause = all_of([known.settle(part) for part in gap.clause(write, pins).conjuncts])
            if clause is TRUE:
                clauses = {clause: write}
                before = 0
                break
            if sum([formula.size for formula in (clause, *clauses)]) > MAX_SIZE:
                gap.doubtful = True
            elif clause is not FALSE:
                clauses.setdefault(clause, write)
        gap.condition = any_of(clauses).negation.conjuncts
        if len(clauses) > before and is_closed():
            return None
    if gap.sharpen() and is_closed():
        return None
    gap.doubtful = gap.doubtful or _may_follow_a_flag(read, usable, floor)
    return gap


def _may_follow_a_flag(read: Access, writes: list[Access], floor: int) -> bool:
    """Whether the read hangs on something that a write's loop sets, such as `found`."""
    inner = (write for write in writes if write.depth > floor)
    lines = {loop.line for write in inner for loop in write.node.enclosing_loops[floor:]}
    atoms = (atom for formula in read.condition for atom in formula.support)
    flags = (a for a in atoms if isinstance(a, Hidden) and a.origin != read.symbol.name)
    return bool(lines) and any(flag.line in lines for flag in flags)
