"""Between the first line of a `for` and the range that it runs through."""

import re
from abc import ABC
from functools import cached_property

from naraview.analysis.htg import Node
from naraview.frontends import ir
from naraview.transforms.c.printer import Printer
from naraview.transforms.edits import Edit, Refusal
from naraview.transforms.terms import (
    Piece,
    Range,
    Term,
    integer_kind,
    is_exact,
    symbols_in,
    term_of,
    whole,
)

_CONVERSIONS = ("wrap", "limit", "int", "large")
_CAST = re.compile(r"\(\s*[A-Za-z_][\w\s]*\)\s*[\w(]|sizeof")


class Ranges(Printer, ABC):
    @cached_property
    def _written(self) -> dict[Range, str]:
        """The text between the brackets, for each range that has been read."""
        return {}

    @cached_property
    def _rising(self) -> set[Term]:
        """Steps that are not constant, and are known to be positive."""
        return set()

    def range_of(self, loop: Node) -> Range:
        counter, text = loop.counter, self.loop_text(loop)
        assert counter is not None
        header, index = text.header(), counter.index.symbol
        step = Term(header.sign)
        if header.amount:
            value = counter.step.value if isinstance(counter.step, ir.Constant) else None
            value = 1 if counter.step is None else value
            size = int(value) * header.sign if isinstance(value, int) else None
            step *= self._piece(
                self.listing.text(header.amount), counter.step or counter.start, size
            )
        is_rising = header.relation[0] == "<" or (header.relation == "!=" and step.value == 1)
        self._rising.add(step if is_rising else step * -1)
        beyond = 0 if header.relation in ("<=", ">=") else 1 if is_rising else -1
        limit = counter.stop
        if beyond and isinstance(limit, ir.Constant):
            limit = ir.Constant(int(limit.value) + beyond, limit.type)
        elif beyond:
            limit = ir.operands_of(limit)[0]
        is_pointer = ir.Trait.ADDRESS in index.traits
        start, stop = (
            Term.of(whole(self.listing.text(tokens), symbols_in(end)))
            if is_pointer
            else self._term(self.listing.text(tokens), end)
            for tokens, end in ((header.start, counter.start), (header.bound, limit))
        )
        over = Range(Term.named(index.name, index), start, stop - beyond, step)
        self._written.setdefault(over, self.listing.text(range(text.first + 2, text.bracket)))
        return over

    def is_plain_range(self, loop: Node) -> bool:
        """Whether the bounds are compared as they are, in the index's own type."""
        ends = (part for each in loop.expressions for part in (each, *ir.operands_of(each)[:1]))
        return not any(getattr(end, "name", "") in (*_CONVERSIONS, "unknown") for end in ends)

    def entry_test(self, loop: Node) -> str | None:
        """Against an unsigned bound, a negative index compares as a huge one."""
        counter = loop.counter
        assert counter is not None
        ends = (counter.stop, *ir.operands_of(counter.stop)[:1])
        if ir.Trait.ADDRESS in counter.index.symbol.traits:
            return None
        if integer_kind(counter.index.symbol) == (4, True):  # gcc would convert the bound
            if (8, False) in map(integer_kind, symbols_in(counter.stop)):
                return f"{self.range_of(loop).stop} >= 0"
        if not any(isinstance(end, ir.Intrinsic) and end.name == "unknown" for end in ends):
            return None
        return f"{self.range_of(loop).start} >= 0"

    def repeat(self, over: Range) -> tuple[str, str]:
        return f"for ({self._header(over)}) {{", "}"

    def set_range(self, loop: Node, over: Range) -> list[Edit]:
        text, old = self.loop_text(loop), self.range_of(loop)
        clauses = self.listing.split(range(text.first + 2, text.bracket), ";")
        # A new start may lie past the bound, which `!=` would never meet.
        is_retested = old.stop != over.stop or text.header().relation == "!="
        changed = (old.start != over.start, is_retested, old.step != over.step)
        if old.index != over.index or changed[2]:
            return [Edit(self.listing.span(text.first + 2, text.bracket - 1), self._header(over))]
        return [
            Edit(self.listing.span(tokens[0], tokens[-1]), new)
            for tokens, new, differs in zip(clauses, self._clauses(over), changed, strict=True)
            if differs
        ]

    def _header(self, over: Range) -> str:
        known = next(
            (r for r in self._written if r == over and r.index.symbols == over.index.symbols), None
        )
        return self._written[known] if known else "; ".join(self._clauses(over))

    def _clauses(self, over: Range) -> tuple[str, str, str]:
        index, step = over.index, over.step
        is_rising = step.value > 0 if step.value else step in self._rising
        traits = ir.Trait(sum({symbol.traits for symbol in index.symbols}))
        if ir.Trait.ADDRESS in traits:
            raise Refusal(f"the index '{index}' is a pointer, whose range must stay as it is")
        if any((symbol.element_bytes or 0) < 4 for symbol in index.symbols):
            raise Refusal(f"the index '{index}' is too narrow for another range")
        if not (is_rising or step.value or step * -1 in self._rising):
            raise Refusal(f"it is not known which way the step '{step}' goes")
        is_unsigned = ir.Trait.UNSIGNED in traits or any(
            ir.Trait.UNSIGNED in symbol.traits for symbol in self._corners.get(str(index), ())
        )
        if is_unsigned and not is_rising:
            raise Refusal(f"the index '{index}' is unsigned, so it cannot count down to zero")
        if is_unsigned:
            test = f"< {self.extreme('max', [over.stop + 1, Term(0)])}"
        elif is_rising:
            test = (
                f"< {over.stop + 1}"
                if over.stop.constant < 0 or not over.stop.parts
                else f"<= {over.stop}"
            )
        else:
            test = (
                f"> {over.stop - 1}"
                if over.stop.parts and over.stop.constant > 0
                else f">= {over.stop}"
            )
        size = step if is_rising else step * -1
        sign = "+" if is_rising else "-"
        change = sign * 2 if size == Term(1) else f" {sign}= {size}"
        return f"{self.with_type(index)} = {over.start}", f"{index} {test}", f"{index}{change}"

    @cached_property
    def _corners(self) -> dict[str, list[ir.Symbol]]:
        return {}

    def _term(self, text: str, expression: ir.Expr) -> Term:
        if isinstance(expression, ir.Constant):
            return self._piece(text, expression, int(expression.value))
        parts = list(ir.subexpressions(expression))
        if isinstance(expression, ir.Intrinsic) and expression.name in _CONVERSIONS:
            if not (_CAST.match(text) and expression.name == "int"):
                raise Refusal(f"the bound '{text}' is converted to the type of the index")
        is_written = is_exact(expression) or self.macros.holds_only_numbers(text)
        is_plain = (
            is_written
            and all(each.span for each in parts)
            and all(
                each.type is ir.Type.INTEGER and getattr(each, "name", "max") in ("max", "min")
                for each in parts
            )
        )
        if is_plain and not _CAST.search(text) and not self._is_unsigned(text, expression):
            return term_of(expression, self._spell_part)
        return self._piece(text, expression, None)

    def _spell_part(self, expression: ir.Expr) -> str:
        text = self.spell(expression)
        is_bare = isinstance(expression, ir.Constant) or re.fullmatch(r"[\w.]+(->\w+)*", text)
        return text if is_bare else f"({text})"

    def _piece(self, text: str, expression: ir.Expr, value: int | None) -> Term:
        """A macro's text may be a sum, whatever its name looks like."""
        if value is not None and re.fullmatch(r"-? ?\d+[uUlL]*", text):
            return Term(value)
        symbols = symbols_in(expression)
        named = {symbol.name for symbol in symbols}
        is_bare = text in named or self.macros.is_number(text) or _is_bracketed(text)
        text = text if is_bare else f"({text})"
        if self._is_unsigned(text, expression):
            return Term.of(Piece(f"(long){text}", symbols, value))
        return Term.of(Piece(text, symbols, value))

    def _is_unsigned(self, text: str, expression: ir.Expr) -> bool:
        """A constant has lost its type, so its text is asked."""
        return self.macros.may_be_unsigned(text) or any(
            ir.Trait.UNSIGNED in each.symbol.traits
            if isinstance(each, ir.Ref)
            else getattr(each, "name", "") in ("borrow", "c strlen")
            for each in ir.subexpressions(expression)
        )


def _is_bracketed(text: str) -> bool:
    depth = 0
    for place, character in enumerate(text):
        depth += (character == "(") - (character == ")")
        if not depth:
            return bool(place) and place == len(text) - 1
    return False
