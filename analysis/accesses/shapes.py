"""The bounds of an allocatable or a pointer, read and written as a variable of their own."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from naraview.analysis.accesses.places import Place
from naraview.analysis.accesses.records import Access
from naraview.analysis.variables import Parts, inherited_rank, is_shape, lineage
from naraview.frontends.ir import Trait


def every_element(place: Place) -> Place:
    """Without subscripts of its own, it stands for every element whatever the bounds."""
    return place._replace(subscripts=place.subscripts[: inherited_rank(place.symbol)])


def shape_at(place: Place, parts: Parts) -> Place:
    return Place(
        parts.shape_of(place.symbol), every_element(place).subscripts, place.bounds, place.span
    )


def with_shape_reads(accesses: Iterable[Access], parts: Parts) -> Iterator[Access]:
    """Each use of an allocatable needs it allocated, and may go by its bounds."""
    for access in accesses:
        for holder in () if is_shape(access.symbol) else lineage(access.symbol):
            if Trait.ALLOCATABLE in holder.traits:
                picked = access.subscripts[: inherited_rank(holder)]
                yield replace(
                    access,
                    symbol=parts.shape_of(holder),
                    subscripts=picked,
                    write=False,
                    update=None,
                    position=None,
                    within=None,
                    view=None,
                )
        yield access
