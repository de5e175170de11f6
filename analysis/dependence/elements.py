"""The element that an access touches at a witness, as the source would write it."""

from collections.abc import Iterator

from naraview.analysis.accesses.records import Access
from naraview.analysis.accesses.rows import as_written, comes_from
from naraview.analysis.dependence.naming import Naming
from naraview.analysis.symbolic.polynomials import Monomial, Poly
from naraview.analysis.symbolic.substitution import Point
from naraview.analysis.variables import is_shape
from naraview.frontends.ir import Symbol, Trait


def subscripts_at(access: Access, point: Point) -> tuple[int, ...]:
    """Those of a C pointer count from where it points."""
    subscripts = as_written(access.symbol, access.subscripts) or access.subscripts
    holders = list(_holders(access.symbol))

    def is_address(monomial: Monomial) -> bool:
        return len(monomial) == 1 and any(comes_from(monomial[0], holder) for holder in holders)

    offsets = (Poly([term for term in each if not is_address(term[0])]) for each in subscripts)
    return tuple(map(point.value, offsets))


def spelled(symbol: Symbol, subscripts: tuple[int, ...], naming: Naming) -> str:
    """Each subscript stands after the part that it belongs to: `a(2)%b(5)`, `s->rows[1][3]`."""
    text, outer = naming.name(symbol), symbol.parent or symbol.holder
    if outer is not None and (outer.dimensions or outer.parent):
        rank = len(outer.dimensions)
        text, subscripts = spelled(outer, subscripts[:rank], naming), subscripts[rank:]
        if outer is symbol.parent and not is_shape(symbol):
            member = symbol.name[len(outer.name) :]
            member = member.replace("->", ".") if outer.dimensions else member
            is_pointed = Trait.POINTEE in outer.traits and text.endswith("[0]") and member[0] == "."
            text = f"{text.removesuffix('[0]')}->{member[1:]}" if is_pointed else text + member
    elif outer is not None and is_shape(symbol):
        text = naming.name(outer)
    if symbol.rules.is_row_major:
        return text + "".join(f"[{subscript}]" for subscript in subscripts)
    return f"{text}({', '.join(map(str, subscripts))})" if subscripts else text


def _holders(symbol: Symbol) -> Iterator[Symbol]:
    while holder := symbol.root.holder:
        yield (symbol := holder)
