"""Lays out COMMON blocks and EQUIVALENCE groups."""

from collections.abc import Sequence
from math import prod

from naraview.frontends.fortran.expressions.folding import integer_value
from naraview.frontends.fortran.expressions.parser import Parser
from naraview.frontends.fortran.names.entities import Variable
from naraview.frontends.fortran.names.scope import Scope
from naraview.frontends.fortran.source.lines import Fragment
from naraview.frontends.ir import Expr, Placement, Storage, Trait, Triplet, Type

_Offsets = dict[Variable, int | None]
_SPREADING = Trait.VOLATILE | Trait.THREADPRIVATE | Trait.TARGET | Trait.UNSEEN | Trait.NAMELIST


def lay_out_common(block: str, members: Sequence[Variable], complete: bool) -> None:
    """Without `complete`, a missing include may hold the block's first members."""
    offset: int | None = 0 if complete else None
    for member in members:
        # Compilers differ on whether they pad before a misaligned member.
        if offset is not None and offset % (member.spec.kind or 1):
            offset = None
        member.storage, member.placement = Storage.COMMON, Placement(block, offset)
        size = size_of(member)
        offset = None if offset is None or size is None else offset + size


def lay_out_equivalences(lists: Sequence[Sequence[Fragment]], scope: Scope) -> None:
    groups: dict[Variable, _Offsets] = {}
    for items in lists:
        anchor, anchor_offset = _place(items[0], scope)
        groups.setdefault(anchor, {anchor: 0})
        for variable, offset in (_place(item, scope) for item in items[1:]):
            group, other = groups[anchor], groups.setdefault(variable, {variable: 0})
            here, there = _sum(group[anchor], anchor_offset), _sum(other[variable], offset)
            if len(other) > len(group):  # moving the smaller keeps long chains quick
                group, other, here, there = other, group, there, here
            shift = None if here is None or there is None else here - there
            if other is not group:
                group |= {member: _sum(start, shift) for member, start in other.items()}
                groups |= dict.fromkeys(other, group)
    for group in {id(group): group for group in groups.values()}.values():
        _place_group(group, scope)


def _place_group(group: _Offsets, scope: Scope) -> None:
    starts = [start for start in group.values() if start is not None]
    known = len(starts) == len(group)
    first = next(iter(group))
    block, origin = (
        f"{scope.reading.path}:{scope.key}:{first.name}",
        -min(starts) if known else None,
    )
    storage = Storage.SAVED if any(each.storage is Storage.SAVED for each in group) else None
    traits = Trait.NONE
    for member, start in group.items():
        traits |= member.traits & _SPREADING
        if member.placement:
            block, storage = member.placement.block, Storage.COMMON
            origin = _sum(member.placement.offset, -start) if known and start is not None else None
    for member, start in group.items():
        member.traits |= traits
        member.storage = storage or member.storage
        member.placement = member.placement or Placement(block, _sum(origin, start))


def _place(item: Fragment, scope: Scope) -> tuple[Variable, int | None]:
    """The variable that an EQUIVALENCE names, and the offset in it."""
    name, rest = item.name()
    variable = scope.local(name)
    parser = Parser(rest, scope)
    offset: int | None = 0
    while parser.tokens[parser.position] == "(":
        given = parser.arguments()[0]
        if len(given) == 1 and isinstance(given[0], Triplet):
            start = integer_value(given[0].start) if given[0].start else 1
            offset = _sum(offset, _sum(start, -1)) if variable.spec.kind == 1 else None
        else:
            offset = _sum(offset, _element_offset(variable, given))
    parser.expect_end()
    return variable, offset


def _element_offset(variable: Variable, subscripts: Sequence[Expr | Triplet]) -> int | None:
    stride, offset, bounds = variable.element_bytes, 0, _bounds(variable)
    if bounds is None or stride is None or len(subscripts) != len(bounds):
        return None
    for subscript, (lower, upper) in zip(subscripts, bounds, strict=True):
        index = None if isinstance(subscript, Triplet) else integer_value(subscript)
        if index is None:
            return None
        offset += (index - lower) * stride
        stride *= upper - lower + 1
    return offset


def size_of(variable: Variable) -> int | None:
    bounds, element = _bounds(variable), variable.element_bytes
    if bounds is None or element is None or variable.traits & Trait.POINTER:
        return None
    if variable.type is Type.UNKNOWN:
        return None
    return element * prod(max(0, upper - lower + 1) for lower, upper in bounds)


def _bounds(variable: Variable) -> list[tuple[int, int]] | None:
    bounds = []
    for dimension in variable.dimensions:
        lower, upper = (integer_value(end) if end else None for end in dimension)
        if lower is None or upper is None:
            return None
        bounds.append((lower, upper))
    return bounds


def _sum(left: int | None, right: int | None) -> int | None:
    return None if left is None or right is None else left + right
