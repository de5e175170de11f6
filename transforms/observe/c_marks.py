"""Markers in C. They add no line, and may stand wherever the loop may."""

from collections.abc import Iterable, Iterator

from naraview.analysis.htg import Node
from naraview.frontends import ir
from naraview.frontends.ir import Storage, Symbol, Trait
from naraview.frontends.ir.directives import holds
from naraview.frontends.source import SourceFile
from naraview.transforms.c.listing import listing_of
from naraview.transforms.observe.marking import Insertion, Mark

_COUNTS = "extern unsigned long long naraview_counts[];"
_CALLS = (
    "extern void naraview_enter(long), naraview_iterate(long, long), naraview_leave(long), "
    "naraview_variable(long, long, long, long), naraview_axis(long, long), "
    "naraview_declared(void);"
)
_UNSIZED = Trait.POINTEE | Trait.ASSUMED_SIZE


class CMarker:
    def __init__(self, file: SourceFile) -> None:
        self._listing = listing_of(file)

    def can_mark(self, loop: Node, is_watched: bool) -> bool:
        statement, listing = loop.statement, self._listing
        if not (isinstance(statement, ir.Loop) and loop.span.exact and statement.header.exact):
            return False
        first, body, end = map(listing.at, (loop.span.start, statement.header.end, loop.span.end))
        word, before = listing.words[first], listing.words[max(0, first - 4) : first]
        is_header = word == "do" or (word in ("for", "while") and listing.words[body - 1] == ")")
        return is_header and listing.words[end - 1] in (";", "}") and "_Pragma" not in before

    def variables(self, loop: Node) -> Iterable[Symbol]:
        words, found = set(self._listing.words_in(loop.span)), dict[tuple[str, bool], Symbol]()
        for symbol in loop.routine.symbols.values():
            is_own = symbol.storage is Storage.LOCAL and not symbol.traits & _UNSIZED
            is_lent = is_own and (symbol.dimensions or Trait.POINTED_AT in symbol.traits)
            key = (symbol.name, bool(symbol.dimensions))  # a pointer and its elements share a name
            if symbol.parent or Trait.SYNTHETIC in symbol.traits or not symbol.name.isidentifier():
                continue
            if (symbol.name in words or is_lent) and (key[1] or not symbol.traits & _UNSIZED):
                other = found.get(key)
                is_nearer = not other or _place(symbol, loop) > _place(other, loop)
                if is_nearer and self._is_visible(symbol, loop):
                    found[key] = symbol
        return found.values()

    def _is_visible(self, symbol: Symbol, loop: Node) -> bool:
        at, routine, listing = symbol.declared, loop.routine, self._listing
        if at is None or not holds(routine.span, at) or holds(routine.header, at):
            return at is not None and symbol.name in listing.words_in(loop.span)
        loops = (each.span for each in ir.walk(routine.body) if isinstance(each, ir.Loop))
        has_ended = any(holds(span, at) and not holds(span, loop.span) for span in loops)
        is_written = at.exact or symbol.name in listing.words_in(at)
        if not is_written or at.start >= loop.span.start or has_ended:
            return False
        depth = 0
        for word in listing.words[listing.at(at.start) : listing.at(loop.span.start)]:
            if (depth := depth + (word == "{") - (word == "}")) < 0:
                return False
        return True

    def insertions(self, loop: Node, mark: Mark) -> Iterator[Insertion]:
        assert isinstance(loop.statement, ir.Loop)
        number, header = mark.number, loop.statement.header
        if mark.is_watched:
            declared = "".join(_declared(*each) for each in enumerate(mark.variables))
            index = loop.counter.index.symbol if loop.counter else None
            is_named = index and index.name in self._listing.words_in(header)
            value = f"(long){index.name}" if index and is_named else "0"
            start = f"{_CALLS} naraview_enter({number}); {declared}naraview_declared();"
            step, end = f"naraview_iterate({number}, {value})", f"naraview_leave({number});"
        else:
            start = f"{_COUNTS} naraview_counts[{2 * number}]++;"
            step, end = f"naraview_counts[{2 * number + 1}]++", ""
        yield Insertion(loop.span.start, (1, loop.id), f"{{{start} ")
        yield Insertion(header.end, (1, loop.id), f" if ({step}, 0) ; else ")
        yield Insertion(loop.span.end, (0, -loop.id), f" {end}}}")


def _place(symbol: Symbol, loop: Node) -> int:
    at = symbol.declared
    return at.start if at and holds(loop.routine.span, at) else -1


def _declared(number: int, symbol: Symbol) -> str:
    name, rank = symbol.name, len(symbol.dimensions)
    if not rank:
        return f"naraview_variable({number}, (long)&{name}, sizeof {name}, 0); "
    sizes = [f"sizeof {name}{'[0]' * depth}" for depth in range(rank + 1)]
    if symbol.traits & _UNSIZED:  # a pointer to rows is not told from one to pointers
        sizes = ["0", str(symbol.element_bytes or 1)]
        if rank > 1 and symbol.storage is Storage.DUMMY:
            sizes = ["0", *(f"sizeof {name}{'[0]' * depth}" for depth in range(1, rank + 1))]
    axes = (
        f"naraview_axis(0, (long)({whole} / ({part} + !{part})) - 1); "
        for whole, part in zip(sizes[-2::-1], sizes[:0:-1], strict=True)
    )
    start = f"naraview_variable({number}, (long){name}, {sizes[-1]}, {len(sizes) - 1}); "
    return start + "".join(axes)
