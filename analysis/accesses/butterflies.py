"""Nests that sweep one run of elements in blocks whose size is a power of two.

Each pass of a fast transform has another number of blocks, but all sweep the same run.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from naraview.analysis.accesses.extents import inner_axes, overruns
from naraview.analysis.accesses.records import Access, LoopRun, by_order
from naraview.analysis.symbolic.arithmetic import at_least, at_most
from naraview.analysis.symbolic.atoms import Count
from naraview.analysis.symbolic.formulas import Condition
from naraview.analysis.symbolic.polynomials import ONE, Poly
from naraview.analysis.symbolic.powers import bits_of, exponent_of, plain_power


class _Nest(NamedTuple):
    """The subscript along the axis is `start + stride*block + element`."""

    axis: int
    block: Count
    element: Count
    stride: Poly
    rest: Condition
    """The access's condition, with what makes both loops run in place of their limits."""
    length: Poly
    """Of all the blocks together."""


def flattened(accesses: list[Access], loops: Mapping[Count, LoopRun]) -> list[Access]:
    """The same elements, with one access for the pieces that together leave no gap in a run."""
    groups: dict[tuple[_Nest, object], dict[Poly, list[Access]]] = {}
    for access in accesses:
        for nest in _nests(access):
            subscripts = list(access.subscripts)
            start = subscripts.pop(nest.axis) - nest.stride * nest.block.poly - nest.element.poly
            alike = (access.write, access.must, access.shown, access.by_callee, access.counts)
            key = nest, (access.symbol, *subscripts, alike)
            groups.setdefault(key, {}).setdefault(start, []).append(access)
    found = dict.fromkeys(accesses)
    for (nest, _), pieces in groups.items():
        width = _trips(nest.element)
        for first in pieces:
            starts = [first + width * n for n in range(nest.stride.divide(width)[0].offset)]
            if all(start in pieces for start in starts):
                if run := _as_run(pieces[first][0], nest, first, accesses, loops):
                    gone = {each for start in starts for each in pieces[start]}
                    found = {each: None for each in found if each not in gone} | {run: None}
    return sorted(found, key=by_order) if groups else accesses


def _nests(access: Access) -> Iterator[_Nest]:
    if access.spills or access.echo or access.position is not None:
        return
    for axis, subscript in enumerate(access.subscripts):
        if any(len(monomial) > 1 for monomial, _ in subscript) and not any(
            overruns(access, each) for each in (axis, *inner_axes(access))
        ):
            strides = {count: subscript.split(count)[0] for count in access.counts}
            elements = [count for count, stride in strides.items() if stride == ONE]
            for block, stride in strides.items():
                if stride.constant is None and exponent_of(stride) and len(elements) == 1:
                    yield from filter(None, [_nest(access, axis, block, elements[0], stride)])


def _nest(access: Access, axis: int, block: Count, element: Count, stride: Poly) -> _Nest | None:
    if block.last is None or element.last is None:
        return None
    blocks, width = exponent_of(_trips(block)), exponent_of(_trips(element))
    pieces, uneven = stride.divide(_trips(element))
    if not (blocks and width) or uneven or (bits := bits_of(pieces.constant)) is None:
        return None
    both = (block, element)
    limits = {f for c in both for f in (at_least(c.poly), at_most(c.poly, _trips(c) - 1))}
    rest = tuple(formula for formula in access.condition if formula not in limits)
    others = list(access.subscripts)
    others[axis] -= stride * block.poly + element.poly
    others += [block.last, element.last, *(poly for formula in rest for poly in formula.polys())]
    if not limits.issubset(access.condition) or any(p.depends_on({*both}) for p in others):
        return None
    length = plain_power(blocks.value + width.value + bits)
    return _Nest(axis, block, element, stride, rest + blocks.limits + width.limits, length)


def _trips(count: Count) -> Poly:
    assert count.last is not None
    return count.last + 1


def _as_run(
    piece: Access, nest: _Nest, start: Poly, accesses: list[Access], loops: Mapping[Count, LoopRun]
) -> Access | None:
    """It stands for the whole nest, so the nest must not both read and write the variable."""
    level, order = min(map(piece.counts.index, (nest.block, nest.element))), piece.order
    if level < piece.depth:
        loop = loops[piece.counts[level]]
        if any(a.write != piece.write and loop.first <= a.order < loop.last for a in accesses):
            return None
        order = loop.last - 1 if piece.write else loop.first
    count, subscripts = Count(nest.length - 1), list(piece.subscripts)
    subscripts[nest.axis] = start + count.poly
    limits = at_least(count.poly), at_most(count.poly, nest.length - 1)
    return replace(
        piece,
        subscripts=tuple(subscripts),
        condition=nest.rest + limits,
        counts=(*(each for each in piece.counts if each not in (nest.block, nest.element)), count),
        depth=min(level, piece.depth),
        order=order,
        update=None,
        view=None,
    )
