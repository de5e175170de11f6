"""Edits to Fortran's loops."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, partial

from naraview.analysis.htg import Node
from naraview.frontends import ir
from naraview.frontends.fortran.source.classify import SPECIFICATIONS
from naraview.frontends.fortran.source.lines import NAME, Fragment, Line
from naraview.frontends.source import Span
from naraview.transforms.dialect import Code, Part, Verbatim
from naraview.transforms.edits import Edit, Order, Refusal, insertion, lines_of
from naraview.transforms.fortran.directives import Directives
from naraview.transforms.fortran.layout import comments_in, laid_out
from naraview.transforms.fortran.loop_text import LoopText
from naraview.transforms.macros import macros_of
from naraview.transforms.subtrees import references_in
from naraview.transforms.terms import Piece, Range, Term, is_exact, symbols_in, term_of

_ASSOCIATIONS = ("associate", "selecttype", "selectrank")


class Fortran(Directives):
    def check_text(self, loop: Node) -> None:
        self._text(loop).check()

    def range_of(self, loop: Node) -> Range:
        counter = loop.counter
        assert counter is not None
        if self._text(loop).statement.concurrent and all(map(is_exact, loop.expressions[1:])):
            terms = (term_of(each, self.spell) for each in loop.expressions[1:])
            return Range(
                Term.named(self.name_of(counter.index.symbol), counter.index.symbol), *terms
            )
        index, rest = self._text(loop).counter.partition("=")
        texts = rest.split() if rest else []
        bounds = ir.counter_expressions(counter)[1:]
        name = self.name_of(counter.index.symbol)
        if len(texts) != len(bounds) or index.code != name.lower():
            raise Refusal("the loop's bounds come from a macro")
        return Range(Term.named(name, counter.index.symbol), *map(self._bound, bounds, texts))

    def inner_names(self, loop: Node) -> set[str]:
        text = self._text(loop)
        indices = (ref.symbol for ref in references_in(loop.children))
        names = {symbol.name for symbol in indices if symbol.traits & ir.Trait.SYNTHETIC}
        for statement in ir.walk(text.statement.body):
            if isinstance(statement, ir.Declare):
                names.update(symbol.name for symbol in statement.symbols)
            elif isinstance(statement, ir.Loop) and statement.concurrent and statement.counter:
                names.add(statement.counter.index.symbol.name)
        for line in self._between(text.header, text.end):
            if line.kind == "use" and ",only:" not in line.code:
                raise Refusal(f"the USE at line {line.span.line} may hide any name")
            if line.kind in SPECIFICATIONS or line.kind in _ASSOCIATIONS:
                names.update(_declared_by(line))
        return names

    def parts(self, loop: Node) -> list[Part]:
        assert isinstance(loop.statement, ir.Loop)
        body = self._text(loop).tidy(throughout=True).body
        spans = [lines_of(statement.span) for statement in loop.statement.body]
        for line in self.listing.between(body.start, body.end):
            covered = any(span.start <= line.places[0] < span.end for span in spans)
            if not covered and line.kind != "format":
                raise Refusal(f"the construct at line {line.span.line} cannot be taken apart")
        parts, start = [], body.start
        for end in sorted({span.end for span in spans if span.end <= body.end}):
            crossed = any(span.start < end < span.end for span in spans)
            nodes = [node for node in loop.children if start <= node.span.start < end]
            if nodes and not crossed:
                parts.append(Part(Span(self.file, start, end), nodes))
                start = end
        return parts

    def holds_only(self, outer: Node, inner: Node) -> bool:
        around, within = self._text(outer), self._text(inner)
        before = self._between(around.header, within.header)
        return (
            not before
            and not self._between(within.end, around.end)
            and (around.end is within.end or around.end.kind in ("enddo", "continue"))
        )

    def adjacent(self, first: Node, second: Node) -> bool:
        one, other = self._text(first), self._text(second)
        gap = Span(self.file, one.end.span.end, other.header.span.start)
        apart = other.header.label or self.listing.preprocessor_line(gap)
        return not apart and not self._between(one.end, other.header)

    def body_copy(self, loop: Node) -> Code:
        text = self._text(loop).tidy()
        names = (line.name for line in self.listing.between(text.body.start, text.body.end))
        return [Verbatim(text.copied_body({n: self.fresh_name(n, "copy") for n in names if n}))]

    def around(self, loop: Node, before: Code, after: Code) -> list[Edit]:
        if not (before or after):
            return []
        text = self._text(loop).tidy()
        return [
            self._lines(text.lines.start, before, text.margin, Order.BEFORE),
            self._lines(text.lines.end, after, text.margin, Order.AFTER),
        ]

    def inside(self, loop: Node, first: Code, last: Code) -> list[Edit]:
        if not (first or last):
            return []
        text = self._text(loop).tidy()
        return [
            self._lines(text.body.start, first, text.inner_margin, Order.AFTER),
            self._lines(text.body.end, last, text.inner_margin, Order.BEFORE),
        ]

    def set_range(self, loop: Node, over: Range) -> list[Edit]:
        counter, old = self._text(loop).counter, self.range_of(loop)
        index, rest = counter.partition("=")
        assert rest is not None
        texts = rest.split()
        if len(texts) == 3 and over.step == Term(1) != old.step:
            return [Edit(counter.span, self.counter_text(over))]
        changes = zip((index, *texts), old.terms, over.terms, strict=False)
        edits = [Edit(text.span, str(new)) for text, was, new in changes if was != new]
        if len(texts) == 2 and over.step != old.step:
            edits.append(insertion(self.file, counter.span.end, self.listed(["", str(over.step)])))
        return edits

    def remove(self, statement: Node) -> list[Edit]:
        assert statement.parent is not None
        self._text(statement.parent).tidy(throughout=True)
        line = self.listing.at(statement.span.start)
        if line.label or line.span != statement.span:
            return [Edit(statement.span, self.keyword("continue"))]
        return [self._removal(line)]

    def join(self, first: Node, second: Node) -> list[Edit]:
        one, other = self._text(first).tidy(), self._text(second).tidy()
        edits = [self._removal(other.header)]
        if one.end.code == other.end.code and not (one.end.label or other.end.label):
            return [*edits, self._removal(one.end)]
        ending, last = lines_of(one.end.span), self._removal(other.end)
        return [*edits, Edit(ending, "", Order.LINES), last._replace(text=last.text + ending.text)]

    def as_nest(self, loop: Node, order: Sequence[int]) -> list[Edit]:
        return self._text(loop, order).tidying()

    def _text(self, loop: Node, order: Sequence[int] = ()) -> LoopText:
        ordinary = partial(self._ordinary, loop, order)
        return LoopText(self.listing, loop, self._claimed_labels, ordinary)

    def _ordinary(self, loop: Node, order: Sequence[int]) -> list[Edit]:
        """Turn a DO CONCURRENT into a nest of DO loops."""
        text = self._text(loop)
        group, locality = text.header.rest.cut(len("concurrent")).group()
        if not text.header.rest.code.startswith("concurrent") or "local" in locality.code:
            raise Refusal("the DO CONCURRENT has a label or LOCAL variables; write it with DO")
        kind, ranges = group.partition("::")
        items, name = (ranges or kind).split(), text.header.name
        counters = [node.counter for node in loop.loops() if node.span == loop.span if node.counter]
        nest = [
            (f"{self.keyword('do')} {self._counter(items[at])}", self.end("do"))
            for at in order or range(len(counters))
        ]
        if name:  # for CYCLE
            nest[-1] = (f"{name}: {nest[-1][0]}", f"{nest[-1][1]} {name}")
        nest += [self.when(self.spell_span(mask.span)) for mask in items[len(counters) :]]
        opening, closing = [first for first, _ in nest], [last for _, last in reversed(nest)]
        indices, declarations = [each.index.symbol for each in counters], list[Edit]()
        if ranges or any(map(self._has_namesake, indices)):  # they belong to the construct
            type = self.spell_span(kind.span) if ranges else None
            own = (f"{type or self.respelled(s.type_text)} :: {self.name_of(s)}" for s in indices)
            opening, closing = (
                [self.block()[0], *own, *opening],
                [*closing, self.end("block")],
            )
            declarations = self.declared_for_block(loop, {each.name for each in indices})
        return declarations + [
            Edit(
                lines_of(line.span),
                "".join(comments_in(self.listing, lines_of(line.span)))
                + laid_out(self.listing, code, text.margin),
                Order.LINES,
            )
            for line, code in ((text.header, opening), (text.end, closing))
        ]

    def _counter(self, item: Fragment) -> str:
        index, ends = item.partition("=")
        bounds = [self.spell_span(end.span) for end in (ends.split(":") if ends else ())]
        return f"{self.spell_span(index.span)}{self.listing.style.equals}{self.listed(bounds)}"

    def _has_namesake(self, index: ir.Symbol) -> bool:
        """Whether a DO with this name for its index might change something that is in use."""
        outer = self.routine.symbols.get(index.name)
        if outer is None or outer.storage is not ir.Storage.LOCAL or outer.traits:
            return True
        if self.routine.host or any(s.name == index.name for s in self.project.module_variables):
            return True
        hosted = (each for each in self.project.routines if each.host == self.routine.key)
        parts = (ir.expressions_of(each) for each in ir.walk(self.routine.body))
        used = symbols_in(*(part for some in parts for part in some)) - {index}
        return outer.owner != self.routine.key or outer in used or any(hosted)

    @cached_property
    def _claimed_labels(self) -> dict[str, Line]:
        return {}

    def _bound(self, bound: ir.Expr, text: Fragment) -> Term:
        has_spans = all(each.span for each in ir.subexpressions(bound))
        is_plain = has_spans and macros_of(self.project).holds_only_numbers(text.span.text)
        if is_exact(bound) or is_plain:
            return term_of(bound, self.spell)
        # A macro's text may be a sum, whatever its name looks like.
        literal = isinstance(bound, ir.Constant) and isinstance(bound.value, int)
        value = int(bound.value) if isinstance(bound, ir.Constant) and literal else None
        return Term.of(Piece(f"({self.spell_span(text.span)})", symbols_in(bound), value))

    def _between(self, first: Line, second: Line) -> list[Line]:
        return self.listing.between(first.places[-1] + 1, second.places[0])

    def _lines(self, offset: int, code: Code, margin: str, order: Order) -> Edit:
        return insertion(self.file, offset, laid_out(self.listing, code, margin), order)

    def _removal(self, line: Line) -> Edit:
        lines = lines_of(line.span)
        return Edit(lines, "".join(comments_in(self.listing, lines)), Order.LINES)


def _declared_by(line: Line) -> Iterator[str]:
    """With a few words too many: those before a `=`, and those outside brackets."""
    text = line.written.lower()
    for word in re.finditer(NAME, text):
        is_outside = text.count("(", 0, word.start()) == text.count(")", 0, word.start())
        if is_outside or text[word.end() :].lstrip().startswith("="):
            yield word[0]
