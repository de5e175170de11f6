"""C's expressions and simple statements, for new code."""

import re
from abc import ABC
from collections.abc import Sequence
from functools import cached_property
from itertools import count, takewhile
from typing import Literal

from naraview.analysis.htg import Node
from naraview.analysis.spelling import SYNTAXES, Expression
from naraview.frontends import ir
from naraview.frontends.c.source.unit import display
from naraview.frontends.c.values.addresses import is_scalar_parameter
from naraview.frontends.project import Project
from naraview.frontends.source import Span
from naraview.transforms.c.listing import listing_of
from naraview.transforms.c.loop_text import LoopText
from naraview.transforms.dialect import Code, Comparison, Dialect
from naraview.transforms.macros import Macros, macros_of
from naraview.transforms.subtrees import is_declared_in
from naraview.transforms.terms import Term

_STRAIGHT = (ir.Assign, ir.Declare)


class WholeArray(str):
    """All of an array, which `=` cannot copy."""


class Printer(Dialect, ABC):
    syntax = SYNTAXES["c"]

    def __init__(self, project: Project, routine: ir.Routine) -> None:
        super().__init__(project, routine)
        self.listing = listing_of(self.file)

    @property
    def macros(self) -> Macros:
        return macros_of(self.project)

    def words_behind(self, span: Span) -> set[str]:
        return self.macros.words_behind(self.listing.words_in(span))

    def loop_text(self, loop: Node) -> LoopText:
        return LoopText(self.listing, loop, self.words_behind)

    def spell(self, expression: ir.Expr) -> str:
        assert expression.span is not None
        return display(expression.span)

    def name_of(self, symbol: ir.Symbol) -> str:
        return symbol.name

    def mentions(self, span: Span, symbol: ir.Symbol) -> set[int]:
        listing = self.listing
        return {
            listing.starts[token]
            for token in range(listing.at(span.start), listing.at(span.end))
            if listing.words[token] == symbol.name and listing.words[token - 1] not in (".", "->")
        }

    def clause_reaches(self, ref: ir.Ref) -> bool:
        """Macros are expanded where the clause holds."""
        return True

    def needs_no_brackets(self, ref: ir.Ref, by_tree: bool) -> bool:
        """The tree lacks C's casts, and has its operators as functions."""
        token, words = self.listing.at(ref.span.start), self.listing.words
        before, after = words[token - 1], words[token + 1]
        return after in ("]", "+", "-") if before == "[" else (before, after) == ("=", ";")

    def fresh_name(self, stem: str, suffix: str) -> str:
        stem = re.sub(r"\W+", "_", f"{stem}_{suffix}").strip("_")
        names = (stem if number == 1 else f"{stem}{number}" for number in count(1))
        name = next(
            name for name in names if name not in self._taken and name.lower() not in self._given
        )
        self._given[name.lower()] = self._loop
        return name

    def call(self, function: Literal["max", "min"], arguments: Sequence[str]) -> str:
        result, sign = arguments[0], ">" if function == "max" else "<"
        for other in arguments[1:]:
            result = f"({result} {sign} {other} ? {result} : {other})"
        return result

    def compare(self, left: Term | str, comparison: Comparison, right: Term) -> str:
        return f"{left} {comparison.replace('/', '!')} {right}"

    def before_reading(self, expression: Expression, loop: Node) -> list[str]:
        """The pointers that it follows, which may be null if the loop never comes to them."""
        pointers = [pointer for leaf in expression.leaves() for pointer in leaf.follows]
        leading = takewhile(lambda each: isinstance(each, _STRAIGHT), self.routine.body)
        ahead = (e for each in (*leading, loop.statement) if each for e in ir.expressions_of(each))
        read = (each.symbol.root for each in ir.subexpressions(*ahead) if isinstance(each, ir.Ref))
        sure = {root.name.lstrip("*") for root in read if is_scalar_parameter(root)}
        return [pointer for pointer in dict.fromkeys(pointers) if pointer not in sure]

    def assign(self, target: Term | str, value: Term | str) -> Code:
        if isinstance(target, WholeArray) or isinstance(value, WholeArray):
            declared = value if isinstance(target, WholeArray) else target
            return [f"memcpy({target}, {value}, sizeof {declared});"]
        return [f"{self.with_type(target)} = {value};"]

    def when(self, condition: str) -> tuple[str, str]:
        return f"if ({condition}) {{", "}"

    def otherwise(self) -> str:
        return "} else {"

    def if_present(self, symbol: ir.Symbol, code: Code) -> Code:
        return code

    def with_type(self, index: Term | str) -> str:
        """An index that its loop declares must be declared again wherever it is set."""
        symbols = index.symbols if isinstance(index, Term) else ()
        own = next((symbol for symbol in symbols if symbol in self._declaring_loops), None)
        if own is None or own.declared is None:
            return str(index)
        first = self.listing.at(self._declaring_loops[own].span.start) + 2
        return self.listing.text(range(first, self.listing.at(own.declared.start) + 1))

    @cached_property
    def _declaring_loops(self) -> dict[ir.Symbol, ir.Loop]:
        loops = (each for each in ir.walk(self.routine.body) if isinstance(each, ir.Loop))
        indices = ((loop.counter.index.symbol, loop) for loop in loops if loop.counter)
        return {index: loop for index, loop in indices if is_declared_in(loop.header, index)}

    @cached_property
    def _taken(self) -> set[str]:
        files = (file for file in self.project.files.values() if file.language == "c")
        own = (f.text for f in files if f is self.file or f not in self.project.sources)
        return set(re.findall(r"[\w$]+", " ".join([*own, *self.project.options.defines])))
