"""Variables, and fixed parts of variables, that a loop only accumulates into."""

from naraview.analysis.accesses.records import Access
from naraview.analysis.dependence.conflicts import Conflicts, distinct
from naraview.analysis.dependence.naming import part_text
from naraview.analysis.dependence.query import LoopQuery
from naraview.analysis.dependence.tester import DependenceTester, may_overlap
from naraview.analysis.idioms.ranks import may_be_array
from naraview.analysis.idioms.updates import nan_keeper, updates_in
from naraview.analysis.privatization.privatize import is_plain
from naraview.analysis.verdict import Remedy
from naraview.frontends import ir
from naraview.frontends.ir import Symbol, Type

MAX_PARTS = 24
"""Of one variable. Each is compared with all its other accesses."""


def reductions_of(query: LoopQuery, root: Symbol, accesses: list[Access]) -> list[Remedy]:
    """Empty unless they remove each dependence on the variable."""
    operators = {access.update for access in accesses}
    if len(operators) == 1 and None not in operators and is_plain(query, root, accesses):
        return [_remedy(query, accesses)]
    parts, others = _parts(query, accesses) if any(operators) and _has_parts(root) else ({}, [])
    if not 0 < len(parts) <= MAX_PARTS or any(
        len({a.update for a in g}) > 1 for g in parts.values()
    ):
        return []
    if others and Conflicts(query, others).first(query.tester, query.columns.fit):
        return []
    if not _are_left_alone(query, accesses, list(parts.values()), others):
        return []
    return [_remedy(query, group, text) for text, group in parts.items()]


def scatters_of(query: LoopQuery, accesses: list[Access]) -> dict[Symbol, Remedy]:
    """The parts that iterations share, if the loop's own statements only accumulate into them."""
    parts: dict[Symbol, list[Access]] = {}
    for access in accesses:
        parts.setdefault(access.symbol, []).append(access)
    found = {}
    for part, own in parts.items():
        is_apart = not any(other is not part and may_overlap(part, other) for other in parts)
        is_summed = all(a.update and a.update == own[0].update and not a.origin for a in own)
        if is_apart and is_summed and Conflicts(query, own).first(query.tester, query.columns.fit):
            found[part] = _remedy(query, own)
    rest = [access for access in accesses if access.symbol not in found]
    is_left = found and rest and Conflicts(query, rest).first(query.tester, query.columns.fit)
    return {} if is_left else found


def _remedy(query: LoopQuery, updates: list[Access], part: str | None = None) -> Remedy:
    update = updates[0]
    name, symbol = query.naming.name(update.symbol.root), update.symbol
    is_rounded = update.update in ("+", "*") and symbol.type in (Type.REAL, Type.COMPLEX)
    for statement in filter(None, (each.node.statement for each in updates)):
        kept = nan_keeper(statement)  # if it is not the accumulator, a NaN restarts the search
        is_rounded |= kept is not None and kept not in updates_in(statement)
    return Remedy("reduction", name, update.update, reorders_floats=is_rounded, part=part)


def _has_parts(root: Symbol) -> bool:
    return bool(root.dimensions) or root.type is Type.DERIVED


def _parts(
    query: LoopQuery, accesses: list[Access]
) -> tuple[dict[str, list[Access]], list[Access]]:
    """The updates of each part that can be named before the loop, and all other accesses."""
    refs = {ref.span: ref for ref in query.run.scope.updates}
    changed = {symbol.root for symbol in query.loop.modified} - {accesses[0].symbol.root}
    parts: dict[str, list[Access]] = {}
    others = []
    for access in accesses:
        ref = refs.get(access.span) if access.update and not access.origin else None
        if ref and is_fixed(ref, changed) and not _moves(query, access):
            parts.setdefault(part_text(ref), []).append(access)
        else:
            others.append(access)
    return parts, others


def is_fixed(ref: ir.Ref, changed: set[Symbol]) -> bool:
    _, *inside = ir.subexpressions(ref)
    is_steady = all(part.symbol.root not in changed for part in inside if isinstance(part, ir.Ref))
    is_written_out = ref.span.exact and "\n" not in ref.span.text
    return is_steady and is_written_out and not (ref.vague or may_be_array(ref))


def _moves(query: LoopQuery, access: Access) -> bool:
    counts = {*access.counts[query.loop.entry.depth :]}
    return any(subscript.depends_on(counts) for subscript in access.subscripts)


def _are_left_alone(
    query: LoopQuery, accesses: list[Access], parts: list[list[Access]], others: list[Access]
) -> bool:
    """Whether nothing else touches a part, be it in the same iteration."""
    entry, conflicts = query.loop.entry, Conflicts(query, accesses)
    at_any_time = DependenceTester(query.solver, query.context, len(entry.condition), entry.depth)
    at_any_time.separation = query.tester.separation
    for place, group in enumerate(parts):
        rest = distinct([*others, *(access for later in parts[place + 1 :] for access in later)])
        for update in distinct([access for access in group if access.write]):
            if any(conflicts.meet(update, other, at_any_time, query.columns.fit) for other in rest):
                return False
    return True
