"""Tells which variable and element a watched address was."""

from collections.abc import Iterator, Sequence
from math import prod
from typing import NamedTuple

from naraview.analysis.htg import Node
from naraview.frontends import ir
from naraview.frontends.ir import Storage, Symbol, Trait
from naraview.transforms.observe.lines import Place


class Declared(NamedTuple):
    """Where a variable lay at one entry of its loop."""

    symbol: Symbol
    start: int
    size: int
    """Of an element."""
    axes: tuple[tuple[int, int], ...]
    """Each one's lower bound and extent, the fastest first. The last extent is 0 if it is open."""
    value: int
    """Of an integer scalar."""

    @property
    def end(self) -> int:
        """The start, if it is not known."""
        return self.start + self.size * prod(extent for _, extent in self.axes)

    def subscripts(self, address: int) -> tuple[int, ...]:
        """In the order of the source."""
        rest, found = (address - self.start) // self.size, []
        for lower, extent in self.axes[:-1]:
            rest, steps = divmod(rest, extent or 1)
            found.append(lower + steps)
        found += (lower + rest for lower, _ in self.axes[-1:])
        return tuple(found[::-1] if self.symbol.is_c else found)


class Frame(NamedTuple):
    """The variables of a loop at one entry, and the stack that its routine had."""

    entry: int
    stack: range
    variables: list[Declared]


def frame_of(words: Sequence[int], symbols: Sequence[Symbol]) -> Frame:
    variables, at = [], 3
    while at < len(words):
        number, start, size, rank, value = words[at : at + 5]
        ends = words[at + 5 : (at := at + 5 + 2 * rank)]
        pairs = zip(ends[::2], ends[1::2], strict=True)
        axes = tuple((lower, max(0, upper - lower + 1)) for lower, upper in pairs)
        variables += [Declared(symbols[number], start, size, axes, value)] * (size > 0)
    return Frame(words[2], range(words[0], words[1]), variables)


class Site(NamedTuple):
    """An access, and the statement of the loop that makes it or leads to it."""

    own: Place | None
    top: Place | None


class Named(NamedTuple):
    symbol: Symbol
    declared: Declared | None = None


def named(loop: Node, frame: Frame, address: int, site: Site, is_write: bool) -> Named | None:
    """None where the source shows no variable that outlasts an iteration."""
    own, top = site
    is_direct = own is not None and own is top
    symbols = list(symbols_on(own, is_write)) if own else []
    if not is_direct:
        lasting = [s for s in symbols if s.root.storage not in _PASSING and not _is_reached(s)]
        symbols = lasting * (len(lasting) == len(symbols)) or list(symbols_on(top, False))
    holders = [each for each in frame.variables if each.start <= address < each.end]
    if holders:
        best = min(holders, key=lambda each: (each.symbol not in symbols, each.end - each.start))
        return Named(best.symbol, best)
    if address in frame.stack:
        return None
    placed = {each.symbol: each for each in frame.variables}
    open_ended = [placed[s] for s in symbols if s in placed and placed[s].end == placed[s].start]
    others = [s for s in symbols if s not in placed and _may_be_far(s, loop)]
    below = [each for each in open_ended if each.start <= address]
    nearest = max(below or open_ended, key=lambda each: each.start, default=None)
    if nearest and (not others or 0 <= address - nearest.start < _NEAR):
        return Named(nearest.symbol, nearest)
    arrays = [symbol for symbol in others if symbol.dimensions]
    return (
        Named((arrays or others)[0])
        if others and (is_write or len(arrays or others) == 1)
        else None
    )


_PASSING = (Storage.LOCAL, Storage.DUMMY, Storage.RESULT)
_ELSEWHERE = Trait.ASSUMED_SIZE | Trait.POINTEE | Trait.POINTER | Trait.ALLOCATABLE
_NEAR = 1 << 12
"""Bytes. An address so close behind a pointer is taken for one of its elements."""


def _is_reached(symbol: Symbol) -> bool:
    return bool(symbol.root.traits & (Trait.POINTEE | Trait.POINTER)) and not symbol.dimensions


def _may_be_far(symbol: Symbol, loop: Node) -> bool:
    """Whether it may lie outside the frame of the loop's routine."""
    root = symbol.root
    is_plain = not (symbol.dimensions or symbol.parent or root.traits & Trait.POINTER)
    is_near = is_plain or not (symbol.parent or root.traits & _ELSEWHERE)
    is_own = root.storage is Storage.LOCAL and root.owner == loop.routine.key
    is_own |= Trait.BY_VALUE in root.traits
    return Trait.SYNTHETIC not in root.traits and not (is_own and is_near)


def symbols_on(place: Place | None, is_write: bool) -> Iterator[Symbol]:
    """Those that a line assigns; or, if it assigns none or is asked for reads, all on it."""
    nodes = place.nodes if place else ()
    targets = [n.statement.target for n in nodes if isinstance(n.statement, ir.Assign)]
    rebound = (n.statement.targets for n in nodes if isinstance(n.statement, ir.Rebind))
    targets += (ref for some in rebound for ref in some)
    lasting = [ref for ref in targets if Trait.SYNTHETIC not in ref.symbol.root.traits]
    parts = ir.subexpressions(*(each for node in nodes for each in node.expressions))
    refs = lasting if is_write and lasting else [e for e in parts if isinstance(e, ir.Ref)]
    return iter(dict.fromkeys(ref.symbol for ref in refs))


def element_text(name: Named, address: int) -> tuple[tuple[int, ...], str]:
    symbol = name.symbol
    subscripts = name.declared.subscripts(address) if name.declared else ()
    if not subscripts:
        return (), f"an element of {symbol.name}" if symbol.dimensions else symbol.name
    if symbol.is_c:
        return subscripts, symbol.name + "".join(f"[{each}]" for each in subscripts)
    return subscripts, f"{symbol.name}({', '.join(map(str, subscripts))})"
