"""Edits to C's loops."""

import re

from naraview.analysis.htg import Node
from naraview.frontends import ir
from naraview.frontends.source import Span
from naraview.transforms.c.directives import PRAGMA, Directives
from naraview.transforms.dialect import Code, Part, Verbatim
from naraview.transforms.edits import Edit, Order, Refusal
from naraview.transforms.macros import code_in

_TAG_OR_PROTOTYPE = re.compile(
    r"[\w\s]*\b(?:struct|union)\s+\w+\s*[{;]|(?!return\b|else\b|do\b)(?:\w+[\s*]+)+\w+\s*\("
)


class C(Directives):
    def check_text(self, loop: Node) -> None:
        self.loop_text(loop).check()

    def inner_names(self, loop: Node) -> set[str]:
        return self.loop_text(loop).declared_in_body(throughout=True)

    def parts(self, loop: Node) -> list[Part]:
        text, listing = self.loop_text(loop), self.listing
        if len(text.statements) < 2:
            return []
        if self._declares_more_than_variables(loop):
            raise Refusal("splitting the body would separate a declaration from its uses")
        parts, start, nodes = [], text.opened(throughout=True).body.start, list[Node]()
        for first, last in text.statements:
            own, end = listing.span(first, last), listing.line_end(last)
            nodes += [node for node in loop.children if own.start <= node.span.start < own.end]
            # A declaration stays with all that name it.
            declared = text.declared_in_body(before=end)
            if nodes and declared.isdisjoint(self.words_behind(listing.span(last, text.last))):
                parts.append(Part(Span(self.file, start, end), nodes))
                start, nodes = end, []
        if sum(len(part.nodes) for part in parts) != len(loop.children):
            raise Refusal("part of the body comes from a macro")
        return parts

    def holds_only(self, outer: Node, inner: Node) -> bool:
        firsts = [self.listing.starts[first] for first, _ in self.loop_text(outer).statements]
        return firsts == [inner.span.start]

    def adjacent(self, first: Node, second: Node) -> bool:
        one, listing = self.loop_text(first), self.listing
        gap = listing.directive_in(listing.end(one.last), second.span.start)
        return one.is_in_block and not gap and listing.starts[one.last + 1] == second.span.start

    def body_copy(self, loop: Node) -> Code:
        text = self.loop_text(loop).opened(braced=False)
        words = self.words_behind(text.body)
        labels = (each.label for each in ir.walk(text.statement.body) if each.label)
        has_label = any(not label.startswith("$") for label in labels)
        if "static" in words or has_label or loop.index in text.declared_in_body():
            raise Refusal("the body has a label, or a variable, that cannot be duplicated")
        return [Verbatim(text.body.text)]

    def around(self, loop: Node, before: Code, after: Code) -> list[Edit]:
        if not (before or after):
            return []
        is_directive = not after and all(line.startswith(PRAGMA) for line in before)
        text = (
            self.loop_text(loop).at_line_start() if is_directive else self.loop_text(loop).alone()
        )
        edits = [text.lines_at(text.lines.start, before, text.margin, Order.BEFORE)]
        if after:
            edits.append(text.lines_at(text.lines.end, after, text.margin, Order.AFTER))
        return edits

    def inside(self, loop: Node, first: Code, last: Code) -> list[Edit]:
        if not (first or last):
            return []
        text = self.loop_text(loop).opened()
        return [
            text.lines_at(text.body.start, first, text.inner_margin, Order.AFTER),
            text.lines_at(text.body.end, last, text.inner_margin, Order.BEFORE),
        ]

    def remove(self, statement: Node) -> list[Edit]:
        assert statement.parent is not None
        text, listing, span = self.loop_text(statement.parent), self.listing, statement.span
        if span not in [listing.span(*ends) for ends in text.statements]:
            raise Refusal(f"the update at line {span.line} is not a statement of its own")
        text.opened(throughout=True)
        return [self._removal(listing.at(span.start), listing.at(span.end) - 1)]

    def join(self, first: Node, second: Node) -> list[Edit]:
        one, other = self.loop_text(first), self.loop_text(second)
        if hidden := one.declared_in_body() & self.words_behind(second.span):
            raise Refusal(f"this loop declares '{min(hidden)}', and the next has one too")
        if self._declares_more_than_variables(first):
            raise Refusal("a declaration in this loop could change the meaning of the next")
        one.alone().opened()
        other.alone().opened()
        return [self._removal(one.last, one.last), self._removal(other.first, other.bracket + 1)]

    def _declares_more_than_variables(self, loop: Node) -> bool:
        """A type, an enumerator, or something that is defined elsewhere."""
        statements = (self.listing.span(*ends) for ends in self.loop_text(loop).statements)
        is_declared = any(_TAG_OR_PROTOTYPE.match(code_in(each)) for each in statements)
        return is_declared or bool({"typedef", "enum", "extern"} & self.words_behind(loop.span))

    def _removal(self, first: int, last: int) -> Edit:
        """Of tokens that have their lines to themselves. A comment beside them stays."""
        listing, text = self.listing, self.file.text
        lines = Span(self.file, listing.line_start(first), listing.line_end(last))
        before, after = (
            text[lines.start : listing.starts[first]],
            text[listing.end(last) : lines.end],
        )
        left = before + after.lstrip(" \t")
        return Edit(lines, left if left.strip() else "", Order.LINES)
