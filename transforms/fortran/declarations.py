"""Declarations of new Fortran variables, and references to them."""

import re
from abc import ABC
from functools import cached_property
from itertools import chain

from naraview.analysis.htg import Node
from naraview.analysis.variables import constant_value
from naraview.frontends import ir
from naraview.frontends.fortran.names.entities import Variable
from naraview.frontends.ir.directives import holds
from naraview.frontends.source import Span
from naraview.transforms.dialect import Code, Temporary, nested
from naraview.transforms.edits import Edit, Order, Refusal, insertion, lines_of
from naraview.transforms.fortran import sizes
from naraview.transforms.fortran.layout import laid_out
from naraview.transforms.fortran.printer import Printer
from naraview.transforms.macros import WORD, constants_in, macros_of
from naraview.transforms.subtrees import is_declared_in, references_in
from naraview.transforms.terms import Range, Term, element_count

_MOST_DIMENSIONS = 7
_LONG = 2**16
_ACTION = re.compile(
    r"(?im)^[ \t]*(?:(?:call|print|write|allocate)\b|[\w%]+ *(?:\(.*\))? *=[^&\n]*$)"
)
_FIRST_STATEMENT = re.compile(r"(?im)^[ \t]*(?:use|implicit)\b")
_INQUIRIES = {ir.Trait.ALLOCATABLE: "allocated", ir.Trait.OPTIONAL: "present"}


def too_long(string: ir.Symbol) -> str:
    """gfortran loses the length of one that threads allocate."""
    return f"a copy of '{string.name}' may not fit a stack; try expand({string.name})"


def components_in(variable: ir.Symbol) -> list[Variable]:
    """Those of its type, to any depth, that a copy of it copies: all but the pointers."""
    found: list[Variable] = []
    for part in chain([variable] if isinstance(variable, Variable) else [], found):
        fields = part.spec.record.fields.values() if part.spec.record else ()
        found += [f for f in fields if ir.Trait.POINTER not in f.traits and f not in found]
    return found


def _first_target(loop: Node) -> str:
    first = loop.children[0].statement if loop.children else None
    return first.target.span.text if isinstance(first, ir.Assign) else ""


class Storage(Printer, ABC):
    def scalar(self, name: str, like: ir.Symbol | None) -> Edit:
        self._check_unsaved()
        type = self._type_of(like) if like else self.keyword("integer(8)")
        return self.declaration(f"{type}{self._colons} {name}")

    def temporary(
        self, name: str, like: ir.Symbol, over: Range | None = None, shaped: bool = True
    ) -> Temporary:
        self._check_unsaved()
        bounds = self._bounds_of(like) if shaped else []
        if over:
            bounds.append(str(over.stop) if over.start == Term(1) else f"{over.start}:{over.stop}")
        declaration, allocation = self._allocatable(name, like, bounds)
        release = f"{self.keyword('deallocate')} ({name})"
        code = [
            self.if_present(like, [each]) if shaped else [each] for each in (allocation, release)
        ]
        return Temporary(name, [self.declaration(declaration)], *code)

    def spare(self, name: str, like: ir.Symbol) -> Temporary:
        """Static, as the heap may hand back its pages after each run of the loop."""
        shape = self.listed(self._bounds_of(like))
        if self._saves_all() or "(" in shape:  # an inquiry may name what only a BLOCK can see
            return self.temporary(name, like)
        declaration = f"{self._type_of(like)}, {self.keyword('save')} :: {name}({shape})"
        return Temporary(name, [self.declaration(declaration)], [], [])

    def in_place(self, name: str, like: ir.Symbol) -> str:
        """gfortran would lose an empty array, as it took over bounds such as 3:1."""
        colons = self.listed([":"] * len(like.dimensions))
        return f"{name}({colons})" if colons and element_count(like) is None else name

    def _saves_all(self) -> bool:
        own = self.listing.between(self.routine.span.start, self.routine.declarations_end)
        return any(line.code == "save" for line in own)

    def bytes_of(self, symbol: ir.Symbol) -> int | None:
        return sizes.bytes_of(symbol)

    def is_on_stack(self, symbol: ir.Symbol) -> bool:
        if symbol.storage is not ir.Storage.SAVED or not symbol.placement:
            return symbol.storage is ir.Storage.LOCAL
        # gfortran does not let a bare SAVE reach an EQUIVALENCE.
        return self._saves_all()

    def temporary_bytes(self, statement: ir.Statement) -> int:
        return sizes.temporary_bytes(statement, self._results)

    def _results(self, call: ir.Call) -> list[ir.Symbol]:
        callees = (r for key in call.targets for r in self.project.definitions(key, self.routine))
        return [each.result for each in callees if each.result]

    def is_allocated(self, symbol: ir.Symbol) -> str:
        return self.intrinsic("allocated", self.name_of(symbol))

    def if_present(self, symbol: ir.Symbol, code: Code) -> Code:
        for trait, inquiry in _INQUIRIES.items():
            if symbol.traits & trait and code:
                test = self.intrinsic(inquiry, self.name_of(symbol))
                single = [f"{self.keyword('if')} ({test}) {code[0]}"]
                short = len(code) == 1 and not code[0].lower().startswith("if (")
                code = single if short else nested(self.when(test), code)
        return code

    def redirect(self, ref: ir.Ref, name: str, subscript: Term | None = None) -> list[Edit]:
        line = self.listing.at(ref.span.start)
        first = line.places.index(ref.span.start)
        after = first + len(self.name_of(ref.symbol))
        word = Span(self.file, ref.span.start, line.places[after - 1] + 1)
        if ref.whole and ref.symbol.traits & sizes.MOVABLE:
            raise Refusal(f"line {word.line} may reallocate '{ref.symbol.name}'")
        if subscript is None and ref.whole and ref in self._targets:
            return [Edit(word, self.in_place(name, ref.symbol))]
        if subscript is None or ref.whole or not ref.subscripts:
            return [Edit(word, self.slot(name, ref.symbol, subscript))]
        inside = line.whole.cut(after - line.start).group()[0]
        comma = "," if "," in inside.text and ", " not in inside.text else self.listing.style.comma
        return [Edit(word, name), insertion(self.file, inside.span.end, f"{comma}{subscript}")]

    @cached_property
    def _targets(self) -> set[ir.Ref]:
        return {each.target for each in ir.walk(self.routine.body) if isinstance(each, ir.Assign)}

    def scope(self, loop: Node, name: str, like: ir.Symbol, first: Code, last: Code) -> list[Edit]:
        for line in (each for each in self.listing.touching(loop.span) if each.kind == "data"):
            raise Refusal(f"a BLOCK would change what the DATA at line {line.span.line} sets")
        opening = [f"{self._type_of(like)}{self._colons} {name}"]
        if like.type is ir.Type.CHARACTER and like.element_bytes is None:
            raise Refusal(too_long(like))
        if (
            like.dimensions or (like.element_bytes or 0) >= _LONG
        ):  # on the heap, which no size overflows
            declaration, allocation = self._allocatable(name, like, self._bounds_of(like))
            opening = [declaration, *self.if_present(like, [allocation])]
        elif not first and "(" in _first_target(loop):  # flang would see a statement function
            first = [self.keyword("continue")]
        closing = [*last, self.keyword("end block")]
        edits = self.inside(loop, [self.block()[0], *opening, *first], closing)
        return edits + self.declared_for_block(loop, {name.lower()})

    def declared_for_block(self, loop: Node, own: set[str]) -> list[Edit]:
        """gfortran takes an implicitly typed variable for the BLOCK's that first names it."""
        above = Span(self.file, self.routine.span.start, loop.span.start)
        return [
            self.declaration(f"{self.respelled(each.type_text)}{self._colons} {self.name_of(each)}")
            for each in dict.fromkeys(ref.symbol for ref in references_in([loop]))
            if each.declared is None and each.owner == self.routine.key and each.name not in own
            if each.storage in (ir.Storage.LOCAL, ir.Storage.SAVED) and not each.parent
            if not each.traits & (ir.Trait.SYNTHETIC | ir.Trait.UNSEEN)
            if not self.mentions(above, each)
        ]

    def declaration(self, statement: str, order: Order = Order.DECLARATION) -> Edit:
        offset = self._declarations_end
        following = self.listing.between(offset, self.routine.span.end)
        if not following or self.routine.header.start > offset:
            raise Refusal(f"{self.routine.name} has no line of its own for a declaration")
        text = laid_out(self.listing, [statement], self.listing.margin(following[0]))
        return insertion(self.file, offset, text, order)

    @cached_property
    def _declarations_end(self) -> int:
        """Ahead of an `#if` in which another build starts on its statements."""
        offset, header = self.routine.declarations_end, self.routine.header
        own = (c.span for c in macros_of(self.project).conditionals if c.span.file is self.file)
        for span in (each for each in own if header.end <= each.start < offset):
            if lines_of(span).end == offset and _ACTION.search(span.text):
                if _FIRST_STATEMENT.search(span.text):
                    raise Refusal(f"the #if at line {span.line} leaves no place for a declaration")
                return lines_of(span).start
        return offset

    def conditionals_around(self, span: Span) -> list[Span]:
        """Those inside the routine."""
        at, spans = (
            self.project.current(span),
            (c.span for c in macros_of(self.project).conditionals),
        )
        return [each for each in spans if holds(self.routine.span, each) and holds(each, at)]

    def in_block(self, symbol: ir.Symbol) -> bool:
        body = Span(self.file, self.routine.declarations_end, self.routine.span.end)
        return is_declared_in(body, symbol)

    @property
    def _colons(self) -> str:
        return "" if self.file.fixed_form else " ::"

    def _check_unsaved(self) -> None:
        threaded = any(d.tool == "omp" for each in self.project.routines for d in each.directives)
        if (self.routine.recursive or threaded) and self._saves_all():
            raise Refusal("a bare SAVE would make overlapping calls share the new variable")

    def _allocatable(self, name: str, like: ir.Symbol, bounds: list[str]) -> tuple[str, str]:
        if len(bounds) > _MOST_DIMENSIONS:
            raise Refusal(f"an array can have only {_MOST_DIMENSIONS} dimensions")
        shape = f"({self.listed([':'] * len(bounds))})" if bounds else ""
        extent = f"({self.listed(bounds)})" if bounds else ""
        return (
            f"{self._type_of(like)}, {self.keyword('allocatable')} :: {name}{shape}",
            f"{self.keyword('allocate')} ({name}{extent})",
        )

    def _bounds_of(self, symbol: ir.Symbol) -> list[str]:
        """Asked of the array unless constant: the variables in its bounds may have changed."""
        name, bounds = self.name_of(symbol), []

        def written(bound: ir.Expr | None) -> str | None:
            if isinstance(bound, ir.Constant) and (span := bound.span) and span.exact:
                if span.text.strip("-").isdecimal():
                    return str(bound.value)
                if span.line == span.end_line and symbol.owner == self.routine.key:
                    return span.text
            return None

        for number, (lower, upper) in enumerate(symbol.dimensions, 1):
            if isinstance(lower, ir.Constant) and lower.value == 1:
                bounds.append(written(upper) or self.intrinsic("size", name, str(number)))
            elif written(lower) and written(upper):
                bounds.append(f"{written(lower)}:{written(upper)}")
            else:  # both or neither, since an empty array answers 1 and 0
                ends = (self.intrinsic(end, name, str(number)) for end in ("lbound", "ubound"))
                bounds.append(":".join(ends))
        return bounds

    def _type_of(self, symbol: ir.Symbol) -> str:
        if symbol.type in (ir.Type.DERIVED, ir.Type.UNKNOWN):
            raise Refusal(f"'{symbol.name}' is not of an intrinsic type")
        if symbol.traits & sizes.MOVABLE and (
            symbol.type is ir.Type.CHARACTER or not symbol.dimensions
        ):
            raise Refusal(f"an assignment may reallocate '{symbol.name}'")
        if symbol.type is ir.Type.CHARACTER and "kind" in symbol.type_text:
            raise Refusal(f"'{symbol.name}' is not of the default kind of character")
        if self.in_block(symbol) or self.in_block(symbol.root):
            raise Refusal(f"'{symbol.name}' belongs to a BLOCK")
        name, text = self.name_of(symbol), symbol.type_text
        if symbol.type is ir.Type.CHARACTER and "(" in text:
            return f"{self.keyword('character')}({self.intrinsic('len', name)})"
        # Its kind's name may be out of sight.
        if "(" in text and (symbol.parent or symbol.owner != self.routine.key):
            name = self._one_element(symbol) if symbol.parent else name
            return f"{self.keyword(symbol.type.name.lower())}({self.intrinsic('kind', name)})"
        around = self.conditionals_around(symbol.declared) if symbol.declared else ()
        for kind, _ in (each for span in around for each in constants_in(span)):
            if kind in WORD.findall(text.lower()):
                raise Refusal(f"only some builds declare the kind of '{symbol.name}'")
        return self.respelled(text)

    def _one_element(self, symbol: ir.Symbol) -> str:
        parent, name = symbol.parent, symbol.name.rpartition("%")[2]
        rank = len(symbol.dimensions) - (len(parent.dimensions) if parent else 0)
        start = f"{self._one_element(parent)}%{name}" if parent else self.name_of(symbol)
        lowest = (constant_value(axis.lower) for axis in symbol.dimensions[-rank:])
        places = (str(1 if each is None else each) for each in lowest)
        return f"{start}({', '.join(places)})" if rank else start
