"""C's `a[i][j]` through an array of pointers, whose one real subscript is `a[i] + j`."""

from naraview.analysis.symbolic.atoms import Hidden, Input, Term
from naraview.analysis.symbolic.polynomials import Atom, Poly
from naraview.frontends.ir import Symbol


def as_written(symbol: Symbol, subscripts: tuple[Poly, ...]) -> tuple[Poly, ...] | None:
    """The subscripts that pick the row, then those within it. None if the row cannot be told."""
    holder = symbol.root.holder
    if holder is None or not holder.dimensions:
        return subscripts
    axis = len(holder.dimensions)
    for monomial, scale in subscripts[axis] if len(subscripts) > axis else ():
        row = monomial[0] if len(monomial) == 1 and scale == 1 else None
        if isinstance(row, Term) and row.operator == "element" and comes_from(row, holder):
            outer = as_written(holder, row.arguments[1:])
            if outer is not None and len(outer) == axis:
                return (*outer, subscripts[axis] - row.poly, *subscripts[axis + 1 :])
    return None


def is_row(value: Atom | None, symbol: Symbol) -> bool:
    """Whether it is one of the pointers that lead to a symbol."""
    holder = symbol.root.holder
    return holder is not None and (comes_from(value, holder) or is_row(value, holder))


def comes_from(contents: Atom | None, holder: Symbol) -> bool:
    while isinstance(contents, Term) and contents.arguments:
        contents = contents.arguments[0].atom
    if isinstance(contents, Input):
        return contents.symbol is holder
    return isinstance(contents, Hidden) and contents.origin in (holder.name, holder.root.name)
