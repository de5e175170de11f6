"""Markers in Fortran. Each is a BLOCK on lines of its own, which needs no other declaration."""

import re
from collections.abc import Iterable, Iterator

from naraview.analysis.htg import Node
from naraview.analysis.variables import inherited_rank, lineage
from naraview.frontends import ir
from naraview.frontends.fortran.lowering.context import DO_LABEL
from naraview.frontends.fortran.source.lines import NAME, Line
from naraview.frontends.ir import Storage, Symbol, Trait
from naraview.frontends.ir.directives import holds
from naraview.frontends.project import Project
from naraview.frontends.source import SourceFile
from naraview.transforms.fortran.listing import listing_of
from naraview.transforms.observe.marking import Insertion, Mark
from naraview.transforms.subtrees import references_in

_UNNAMED = Trait.SYNTHETIC | Trait.UNSEEN | Trait.CONSTANT | Trait.CRAY_POINTEE
_GUARDS = {Trait.OPTIONAL: "present", Trait.ALLOCATABLE: "allocated", Trait.POINTER: "associated"}
_INQUIRIES = ("storage_size", "lbound", "ubound", "is_contiguous", *_GUARDS.values())
_WIDTH = 64


class FortranMarker:
    def __init__(self, project: Project, file: SourceFile) -> None:
        self._file, self._listing = file, listing_of(project, file)

    def _ends(self, loop: Node) -> tuple[Line, Line]:
        assert isinstance(loop.statement, ir.Loop)
        header, end = loop.statement.header, loop.statement.end
        return self._listing.at(header.start), self._listing.at(end.start)

    def can_mark(self, loop: Node, is_watched: bool) -> bool:
        statement = loop.statement
        if not isinstance(statement, ir.Loop) or statement.end.file is not self._file:
            return False
        header, end = self._ends(loop)
        if header.kind != "do" or header is end or not holds(header.span, statement.header):
            return False
        alike = [n for n in (loop.parent, *loop.children) if n and n.loop_name and n.statement]
        if any(getattr(node.statement, "header", None) == statement.header for node in alike):
            return False  # one DO CONCURRENT with several indices
        if any(line.conditional or line.debug for line in (header, end)):
            return False
        return is_watched or not _must_be_pure(loop) or bool(self._trips(loop))

    def _trips(self, loop: Node) -> str:
        """An expression for them, if no iteration can end the loop and the bounds call nothing."""
        counter, rest = loop.counter, self._ends(loop)[0].rest
        label = DO_LABEL.match(rest.code)
        bounds = rest.cut(label.end() if label else 0).partition("=")[1]
        if not (counter and bounds) or getattr(loop.statement, "concurrent", False):
            return ""
        has_calls = any(isinstance(e, ir.Call) for e in ir.subexpressions(*loop.expressions))
        if has_calls or len(loop.edges) > 1 or counter.index.type is not ir.Type.INTEGER:
            return ""
        jumps = (s for s in ir.walk(getattr(loop.statement, "body", ())) if isinstance(s, ir.Jump))
        if any(getattr(loop.statement, "exit_label", "") in jump.targets for jump in jumps):
            return ""
        start, stop, step = [*(f"({each.text})" for each in bounds.split()), "1"][:3]
        return f"(0_8+{stop}-{start}+{step})/{step}"

    def variables(self, loop: Node) -> Iterable[Symbol]:
        lines = self._listing.between(loop.span.start, loop.span.end)
        words = {word.lower() for line in lines for word in re.findall(NAME, line.written, re.I)}
        rebinds = (n.statement for n in loop.walk() if isinstance(n.statement, ir.Rebind))
        moved = {target.symbol.root for each in rebinds for target in each.targets}
        for symbol in dict.fromkeys(ref.symbol for ref in references_in([loop])):
            root, name = symbol.root, _name_of(symbol, loop.routine)
            is_outside = not (root.declared and holds(loop.span, root.declared))
            is_named = name.partition("%")[0] in words.difference(_INQUIRIES)
            if inherited_rank(symbol) or symbol.type is ir.Type.UNKNOWN or not is_named:
                continue
            if is_outside and not any(each.traits & _UNNAMED for each in lineage(symbol)):
                is_safe = symbol is root or root not in moved
                if is_safe and symbol.storage is not Storage.RESULT:
                    yield symbol

    def insertions(self, loop: Node, mark: Mark) -> Iterator[Insertion]:
        number, (header, end) = mark.number, self._ends(loop)
        if mark.is_watched:
            start = [f"call naraview_enter({number}_8)"]
            start[:0] = [f"intrinsic {', '.join(_INQUIRIES)}"] * bool(mark.variables)
            for place, symbol in enumerate(mark.variables):
                start += _declared(place, symbol, loop.routine)
            start.append("call naraview_declared()")
            index = loop.counter.index.symbol if loop.counter else None
            is_named = index and index.type is ir.Type.INTEGER and not index.traits & _UNNAMED
            value = f"{_name_of(index, loop.routine)}+" if index and is_named else ""
            step = [f"call naraview_iterate({number}_8,{value}0_8)"]
            yield self._after(end, (0, -loop.id), [f"call naraview_leave({number}_8)"])
        elif _must_be_pure(loop):
            start, step = [f"call naraview_count({2 * number}_8,{self._trips(loop)})"], []
        else:
            counts = (f"naraview_counts({2 * number + n})" for n in (0, 1))
            start, step = ([f"{count}={count}+1"] for count in counts)
        yield self._before(header, (2, loop.id), start)
        if step:
            yield self._after(header, (1, loop.id), step)

    def _before(self, line: Line, order: tuple[int, int], code: list[str]) -> Insertion:
        """A label stays above the marker, and the statement stays in its columns."""
        offset = line.places[0]
        lead = self._file.text[self._file.line_starts[line.span.line - 1] : offset]
        text = "continue" * bool(line.label) + "\n" + self._block(code)
        return Insertion(offset, order, text + re.sub(r"[^\t]", " ", lead))

    def _after(self, line: Line, order: tuple[int, int], code: list[str]) -> Insertion:
        starts, last = self._file.line_starts, line.span.end_line
        following = self._listing.between(line.span.end, len(self._file.text))[:1]
        if following and following[0].span.line == last:
            return self._before(following[0], order, code)
        return Insertion(starts[min(last, len(starts) - 1)], order, self._block(code))

    def _block(self, code: list[str]) -> str:
        joint = "\n     &" if self._file.fixed_form else "&\n&"
        lines = [re.findall(f".{{1,{_WIDTH}}}", statement) for statement in code]
        # A build's own scanner of dependencies must not see the USE, or it looks for our source.
        pieces = (["block"], ["us", "e naraview_marks"], *lines, ["end block"])
        return "".join(f"      {joint.join(each)}\n" for each in pieces)


def _must_be_pure(loop: Node) -> bool:
    is_concurrent = any(getattr(n.statement, "concurrent", False) for n in loop.enclosing_loops)
    return loop.routine.pure or is_concurrent


def _name_of(symbol: Symbol, routine: ir.Routine) -> str:
    root = symbol.root
    name = next((key for key, each in routine.symbols.items() if each is root), root.name)
    return name.partition("#")[0] + symbol.name[len(root.name) :]


def _declared(number: int, symbol: Symbol, routine: ir.Routine) -> list[str]:
    name, rank = _name_of(symbol, routine), len(symbol.dimensions)
    guards = [
        f"{inquiry}({_name_of(part, routine)})"
        for part in list(lineage(symbol))[::-1]
        for trait, inquiry in _GUARDS.items()
        if trait in part.traits and (trait is not Trait.OPTIONAL or part.parent is None)
    ]
    if rank and symbol.traits & (Trait.POINTER | Trait.ASSUMED_SHAPE):
        guards.append(f"is_contiguous({name})")
    size = f"storage_size({name})/8_8"
    code = [f"call naraview_variable({number}_8,{name},{size},{rank}_8)"]
    for axis in range(1, rank + 1):
        lower, upper = f"0_8+lbound({name},{axis})", f"0_8+ubound({name},{axis})"
        is_open = axis == rank and (Trait.ASSUMED_SIZE in symbol.traits or _is_placeholder(symbol))
        code.append(f"call naraview_axis({lower},{f'{lower}-1' if is_open else upper})")
    return [*(f"if ({guard}) then" for guard in guards), *code, *["end if"] * len(guards)]


def _is_placeholder(symbol: Symbol) -> bool:
    """Old code writes `a(1)` for `a(*)`."""
    upper = symbol.dimensions[-1].upper
    return symbol.storage is Storage.DUMMY and isinstance(upper, ir.Constant) and upper.value == 1
