"""Where the parts of a `for` stand, and what clears the lines around them."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from naraview.analysis.htg import Node
from naraview.frontends import ir
from naraview.frontends.c.lowering.counters import MIRRORED
from naraview.frontends.source import Span
from naraview.transforms.c.listing import Listing
from naraview.transforms.edits import Edit, FixedText, Order, Refusal, Untidy, insertion
from naraview.transforms.subtrees import is_declared_in

_LOOP_PRAGMA = re.compile(r"\s*#\s*pragma\s+(GCC|clang|acc|ivdep|(no)?unroll|(no)?vector|simd|omp)")
_HINT = re.compile(r"\s*#\s*pragma\s+(ivdep|(no)?vector|loop|_CRI|_NEC)\b")
"""It may stand between a directive and its loop."""


class Header(NamedTuple):
    """Each but the relation is a run of tokens."""

    type: range
    """Empty unless the loop declares its index."""
    start: range
    relation: str
    bound: range
    sign: int
    amount: range | None


class LoopText:
    def __init__(
        self, listing: Listing, loop: Node, words_behind: Callable[[Span], set[str]]
    ) -> None:
        assert isinstance(loop.statement, ir.Loop)
        self.listing, self.file = listing, loop.span.file
        self.loop, self.statement = loop, loop.statement
        self._words_behind = words_behind
        self.first = listing.at(loop.span.start)
        if listing.words[self.first : self.first + 2] != ["for", "("]:
            raise FixedText
        self.bracket = listing.closing(self.first + 1)
        self.last = listing.at(loop.span.end) - 1
        self.is_braced = listing.words[self.bracket + 1] == "{"

    @property
    def lines(self) -> Span:
        return Span(
            self.file, self.listing.line_start(self.first), self.listing.line_end(self.last)
        )

    @property
    def body(self) -> Span:
        """Whole lines, once the body is tidy."""
        listing = self.listing
        if self.is_braced:
            return Span(
                self.file, listing.line_end(self.bracket + 1), listing.line_start(self.last)
            )
        return Span(self.file, listing.line_end(self.bracket), listing.line_end(self.last))

    @property
    def margin(self) -> str:
        return self.listing.margin(self.first)

    @property
    def inner_margin(self) -> str:
        first = next(iter(self.statements), None)
        is_own = first and self.listing.starts_line(first[0])
        return (
            self.listing.margin(first[0]) if first and is_own else self.margin + self.listing.step
        )

    @property
    def statements(self) -> list[tuple[int, int]]:
        """The first and last token of each that stands directly in the body."""
        listing, found, ends = self.listing, [], {span.end for span in self.statement.written}
        first = token = self.bracket + 1 + self.is_braced
        while token <= self.last - self.is_braced:
            token = listing.closing(token) + 1
            if listing.end(token - 1) in ends and listing.words[token - 1] in (";", "}"):
                found.append((first, token - 1))
                first = token
        return found + [(first, token - 1)] * (first < token)

    @property
    def is_in_block(self) -> bool:
        """Whether another statement, or a declaration, may stand beside it."""
        return self.listing.words[self.first - 1] in (";", "{", "}")

    @property
    def lines_above(self) -> list[Span]:
        """The preprocessor's, since the token before the loop."""
        start, end = self.listing.end(self.first - 1), self.loop.span.start
        return [line for line in self.listing.preprocessor_lines if start <= line.start < end]

    def _follows_a_pragma(self) -> bool:
        """Of `_Pragma("...")`, or a macro for one, which no semicolon ends."""
        words, token, depth = self.listing.words, self.first - 1, 0
        while token > 0 and (depth or words[token] == ")"):
            depth += (words[token] == ")") - (words[token] == "(")
            token -= 1
        return "_Pragma" in self._words_behind(self.listing.span(token, token))

    def check(self) -> None:
        listing, span = self.listing, self.loop.span
        if any(node.span.file is not self.file for node in self.loop.walk()):
            raise Refusal("part of the loop is in an included file")
        own_lines = [line for line in self.lines_above if _LOOP_PRAGMA.match(line.text)]
        why = own_lines and f"the directive at line {own_lines[0].line} belongs to the loop"
        if why and not all(_HINT.match(line.text) for line in self.lines_above):
            raise Refusal(why)
        if self._follows_a_pragma():
            raise Refusal(f"the _Pragma above line {span.line} may belong to the loop")
        own, header = set(ir.walk((self.statement,))), self.statement.header
        is_shared = any(
            other.span.start < span.end and header.end < other.span.end and not other.span.exact
            for other in ir.walk(self.loop.routine.body)
            if other not in own and other.span.file is self.file and not ir.bodies_of(other)
            if not isinstance(other, ir.Nothing)
        )
        if is_shared or not span.exact or not self._is_balanced:
            raise Refusal("the loop comes from a macro")
        if "\\" in listing.words[self.first - 1 : self.last + 2]:
            raise Refusal("a backslash joins the loop's lines")
        if why:
            raise FixedText(why)

    def header(self) -> Header:
        listing, words, index = self.listing, self.listing.words, self.loop.index
        clauses = listing.split(range(self.first + 2, self.bracket), ";")
        if len(clauses) != 3:
            raise Refusal("the loop's bounds come from a macro")
        starts, steps = (listing.split(clauses[place], ",") for place in (0, 2))
        start = next((each for each in starts if self._set_at(each) is not None), None)
        step = next((each for each in steps if index in words[each.start : each.stop][:2]), None)
        if start is None or step is None or not self._starts_there:
            raise Refusal(
                f"the first line of the loop at line {self.loop.line} does not set {index}"
            )
        if len(starts) + len(steps) > 2:
            self._move_out(
                [e for e in starts if e != start], [e for e in steps if e != step], start, step
            )
        name = self._set_at(start) or 0
        return Header(
            range(start.start, name),
            range(name + 2, start.stop),
            *self._test(clauses[1]),
            *self._step(step),
        )

    def alone(self) -> "LoopText":
        """Demand a place where whole lines of statements can go before and after the loop."""
        listing = self.listing
        if edits := list(self._breaks(self.first, self.last, self.margin)):
            raise Untidy(edits)
        if not self.is_in_block:
            before, outer = self.first - 1, self._margin_around
            is_near = not listing.directive_in(listing.end(before), listing.starts[self.first])
            opening = insertion(self.file, listing.end(before), " {")
            if not is_near:
                opening = self.lines_at(self.lines.start, ["{"], outer, Order.BEFORE)
            raise Untidy([opening, self.lines_at(self.lines.end, ["}"], outer, Order.AFTER)])
        return self

    def at_line_start(self) -> "LoopText":
        if not self.listing.starts_line(self.first):
            raise Untidy([self._break_before(self.first, self.margin + self.listing.step)])
        return self

    def opened(self, braced: bool = True, throughout: bool = False) -> "LoopText":
        """Demand a body of whole lines."""
        listing, statements = self.listing, self.statements
        chosen = statements if throughout else statements[:1]
        edits = [
            self._break_before(first, self.inner_margin)
            for first, _ in chosen
            if not listing.starts_line(first)
        ]
        if self.is_braced and not listing.starts_line(self.last):
            edits.append(self._break_before(self.last, self.margin))
        elif not self.is_braced and not listing.ends_line(self.last):
            edits.append(self._break_after(self.last, self.margin))
        opener = self.bracket + self.is_braced
        ends = [opener, *(last for _, last in statements if throughout)]
        edits = edits or [
            self._break_after(t, self.inner_margin) for t in ends if not listing.ends_line(t)
        ]
        if not edits and braced and not self.is_braced:
            edits = [
                insertion(self.file, listing.end(self.bracket), " {"),
                self.lines_at(self.lines.end, ["}"], self.margin, Order.AFTER),
            ]
        if edits:
            raise Untidy(edits)
        return self

    def lines_at(self, offset: int, code: list[str], margin: str, order: Order) -> Edit:
        return insertion(self.file, offset, self.listing.laid_out(code, margin), order)

    @property
    def _is_balanced(self) -> bool:
        """It is not, where a macro holds a bracket or ends the loop."""
        if self.is_braced:
            return self.listing.closing(self.bracket + 1) == self.last
        return [last for _, last in self.statements] == [self.last]

    @property
    def _margin_around(self) -> str:
        token = self.first - 1
        if self.listing.words[token] == ")":
            depth = 1
            while depth and token:
                token -= 1
                depth += (self.listing.words[token] == ")") - (self.listing.words[token] == "(")
        return self.listing.margin(token)

    @property
    def _starts_there(self) -> bool:
        counter = self.statement.counter
        start = counter and counter.start
        return not (counter and isinstance(start, ir.Ref) and start.symbol is counter.index.symbol)

    def _set_at(self, tokens: range) -> int | None:
        words = self.listing.words
        sign = next((token for token in tokens if words[token] == "="), None)
        return sign - 1 if sign and words[sign - 1] == self.loop.index else None

    def _test(self, tokens: range) -> tuple[str, range]:
        words, index = self.listing.words, self.loop.index
        if len(tokens) > 2 and words[tokens[0]] == index and words[tokens[1]] in MIRRORED:
            return words[tokens[1]], tokens[2:]
        if len(tokens) > 2 and words[tokens[-1]] == index and words[tokens[-2]] in MIRRORED:
            return MIRRORED[words[tokens[-2]]], tokens[:-2]
        raise Refusal(
            f"the test at line {self.loop.line} does not simply compare '{index}' with a bound"
        )

    def _step(self, tokens: range) -> tuple[int, range | None]:
        words, index = self.listing.words[tokens.start : tokens.stop], self.loop.index
        if len(words) == 2 and {"++", "--"} & set(words):
            return 1 if "++" in words else -1, None
        if words[:2] in ([index, "+="], [index, "-="]):
            return 1 if words[1] == "+=" else -1, tokens[2:]
        if words[:4] in ([index, "=", index, "+"], [index, "=", index, "-"]):
            return 1 if words[3] == "+" else -1, tokens[4:]
        if words[:2] == [index, "="] and words[-2:] == ["+", index]:
            return 1, tokens[2:-2]
        raise Refusal(f"the step at line {self.loop.line} is not simply added to '{index}'")

    def _move_out(self, starts: list[range], steps: list[range], start: range, step: range) -> None:
        """Leave the first line to the index alone."""
        listing = self.listing
        type, declarators = self._declared([*starts, start]) if starts else ("", {})

        def spelled(clause: range) -> str:
            return (
                type + listing.text(declarators[clause])
                if clause in declarators
                else listing.text(clause)
            )

        later = {listing.words[own[0]] for each, own in declarators.items() if each[0] > start[0]}
        if hidden := later & self._words_behind(listing.span(start[0], start[-1])):
            raise Refusal(f"the loop at line {self.loop.line} declares another '{min(hidden)}'")
        if steps and "continue" in self._words_behind(listing.span(self.bracket, self.last)):
            raise Refusal(f"the loop at line {self.loop.line} has a second step, and a continue")
        declared = self.declared_in_body()
        if any(declared & self._words_behind(listing.span(each[0], each[-1])) for each in steps):
            raise Refusal(f"the body at line {self.loop.line} hides a variable of its step")
        edits = []
        for others, own in ((starts, start), (steps, step)):
            if others:
                ends = [token for each in (*others, own) for token in (each[0], each[-1])]
                edits.append(Edit(listing.span(min(ends), max(ends)), spelled(own)))
        if starts:
            lines, code = self.alone().lines, [f"{spelled(each)};" for each in starts]
            edits.append(
                self.lines_at(lines.start, ["{"] * bool(type) + code, self.margin, Order.BEFORE)
            )
            if type:  # the variables must end with the loop
                edits.append(self.lines_at(lines.end, ["}"], self.margin, Order.AFTER))
        if steps:
            code = [f"{listing.text(each)};" for each in steps]
            edits.append(
                self.lines_at(self.opened().body.end, code, self.inner_margin, Order.BEFORE)
            )
        raise Untidy(edits)

    def _declared(self, clauses: list[range]) -> tuple[str, dict[range, range]]:
        """The type, if the first clauses are a declaration, and each of them without it."""
        words, first = self.listing.words, self.first + 2
        if words[first + 1] in ("=", "[", ".", "->") or words[first] == "*":
            return "", {}
        name = first
        while words[name + 1].isidentifier():
            name += 1
        own = {each: range(max(each.start, name), each.stop) for each in clauses}
        if name == first or any(words[each.start + 1] != "=" for each in own.values()):
            raise Refusal(f"the loop at line {self.loop.line} declares more than plain counters")
        return f"{self.listing.text(range(first, name))} ", own

    def declared_in_body(self, before: int | None = None, throughout: bool = False) -> set[str]:
        """Those of the loops inside end with their loops, and count only `throughout`."""
        inner = [] if throughout else [node.span for node in self.loop.loops()[1:]]
        body = Span(self.file, self.listing.end(self.bracket), before or self.loop.span.end)
        return {
            symbol.name
            for symbol in self.loop.routine.symbols.values()
            if is_declared_in(body, symbol)
            if not any(is_declared_in(span, symbol) for span in inner)
        }

    def _breaks(self, first: int, last: int, margin: str) -> Iterator[Edit]:
        if not self.listing.starts_line(first):
            yield self._break_before(first, margin + self.listing.step)
        if not self.listing.ends_line(last):
            yield self._break_after(last, margin)

    def _break_before(self, token: int, margin: str) -> Edit:
        end = self.listing.starts[token]
        start = len(self.file.text[:end].rstrip(" \t"))
        return Edit(Span(self.file, start, end), self.listing.newline + margin)

    def _break_after(self, token: int, margin: str) -> Edit:
        start = self.listing.end(token)
        blank = re.compile(r"[ \t]*").match(self.file.text, start)
        return Edit(
            Span(self.file, start, blank.end() if blank else start), self.listing.newline + margin
        )
