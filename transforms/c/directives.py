"""C's OpenMP directives, and what they demand of declarations."""

import re
from abc import ABC
from collections.abc import Callable, Sequence

from naraview.analysis.htg import Node
from naraview.frontends import ir
from naraview.frontends.c.values.variables import Variable
from naraview.frontends.ir.directives import directive_text
from naraview.transforms.c.declarations import Storage
from naraview.transforms.c.listing import listing_of
from naraview.transforms.dialect import Code
from naraview.transforms.edits import Edit, Order, Refusal, insertion, lines_of
from naraview.transforms.macros import code_in

PRAGMA = "#pragma omp"
_CANONICAL = r"for\s*\([\w\s]+=[^,;]+;\s*\w+\s*[<>]=?[^;&|]+;\s*"
_CANONICAL += r"(?:\+\+|--)?\w+\s*(?:\+\+|--|[-+]=[^,;]+)?\)"
"""A first line that OpenMP takes."""


class Directives(Storage, ABC):
    def all_of(self, tests: Sequence[str]) -> str:
        return " && ".join(
            f"({test})" if "||" in test and len(tests) > 1 else test for test in tests
        )

    def check_private(self, symbol: ir.Symbol) -> None:
        record = symbol.ctype.element.record if isinstance(symbol, Variable) else None
        self.check_sized(symbol)
        if record and record.has_constants:
            raise Refusal(f"'{symbol.name}' has a const member, so clang cannot copy it")
        cast = rf"(?:\w_t|long)\s*\)[\s(&]*{re.escape(symbol.name)}\b"
        if any(flow[:2] == (None, symbol) for flow in self.routine.flows):
            if re.search(cast, code_in(self.routine.span)):
                raise Refusal(
                    f"the address of '{symbol.name}' becomes a number, and a copy's differs"
                )

    def fit_for_threads(self, loop: Node, varies: Callable[[ir.Expr], bool]) -> list[Edit]:
        header = loop.statement.text if loop.statement else ""
        if re.search(rf"\bsizeof[\s(]*{re.escape(loop.index or '')}\b", header):
            raise Refusal(f"clang takes no bound that names the index '{loop.index}'")
        return []

    def can_count(self, index: ir.Symbol) -> bool:
        """An enumeration crashes gcc."""
        return not (isinstance(index, Variable) and index.ctype.is_enumeration)

    def any_of(self, tests: Sequence[str]) -> str:
        return " || ".join(f"({test})" if "&&" in test else test for test in tests)

    def construct(self, words: str, clauses: Sequence[ir.Clause] = ()) -> tuple[Code, Code]:
        line = directive_text("omp", re.sub(r"\bdo\b", "for", words).split(), clauses, "c")
        return ([line], []) if words.endswith(("do", "atomic", "write")) else ([line, "{"], ["}"])

    def above(self, statement: ir.Statement, code: Code) -> Edit:
        token, listing = self.listing.at(statement.span.start), self.listing
        is_whole = listing.words[listing.at(statement.span.end) - 1] == ";"
        if not (is_whole and listing.words[token - 1] in (";", "{", "}", ")", "else")):
            raise Refusal(f"the code at line {statement.span.line} is not a statement of its own")
        text = listing.laid_out(code, margin := listing.margin(token))
        if listing.starts_line(token):
            return insertion(self.file, listing.line_start(token), text, Order.LINES)
        return insertion(self.file, statement.span.start, listing.newline + text + margin)

    def below(self, statement: ir.Statement, code: Code) -> Edit:
        last = self.listing.at(statement.span.end) - 1
        if self.listing.words[last] != ";" or not statement.span.exact:
            raise Refusal(f"the code at line {statement.span.line} is not a statement of its own")
        return insertion(self.file, statement.span.end, " " + " ".join(code))

    def above_fixed(self, loop: Node, code: Code) -> Edit:
        token, listing = self.listing.at(loop.span.start), self.listing
        hints = self.loop_text(loop).lines_above if listing.words[token] == "for" else []
        is_plain = self.macros.always_starts(loop.span, _CANONICAL) or (
            hints and re.match(_CANONICAL, loop.span.text) and self.range_of(loop)
        )
        if not (is_plain and self.is_plain_range(loop) and listing.starts_line(token)):
            cause = "has a compiler's hint" if hints else "comes from a macro"
            raise Refusal(f"the loop {cause}, and its line does not start with a plain `for`")
        start = lines_of(hints[0]).start if hints else listing.line_start(token)
        text = listing.laid_out(code, listing.margin(token))
        return insertion(self.file, start, text, Order.BEFORE)

    def threadprivate(self, symbol: ir.Symbol) -> list[Edit]:
        at, name = symbol.declared, symbol.name
        if at is None or not at.exact:
            raise Refusal(f"a macro declares '{name}', which must be threadprivate")
        word = re.compile(rf"\b{re.escape(name)}\b")
        others = (file for file in self.project.files.values() if file is not at.file)
        if symbol.placement and any(word.search(listing_of(file).code) for file in others):
            raise Refusal(f"'{name}' must be threadprivate, but other files declare it too")
        listing = listing_of(at.file)
        token = first = listing.at(at.start)
        if name in listing.words[:token] or listing.words[token + 1 :].count(name) > sum(
            listing.words_in(each.span).count(name) for each in self._users(symbol, at.end)
        ):
            raise Refusal(f"'{name}' must be threadprivate, but it is declared more than once")
        while listing.words[first - 1] not in (";", "}", "{", ""):
            first -= 1
        while listing.words[token] not in (";", ""):
            token = listing.closing(token) + 1
        if "extern" in listing.words[first:token] or not listing.ends_line(token):
            raise Refusal(f"the declaration of '{name}' is extern, or shares its line")
        text = listing.laid_out([f"{PRAGMA} threadprivate({name})"], listing.margin(first))
        return [insertion(at.file, listing.line_end(token), text, Order.ATTRIBUTE)]

    def keep_static(self, symbol: ir.Symbol) -> Edit:
        raise Refusal("a local variable in C cannot be moved off the stack")

    def _users(self, symbol: ir.Symbol, after: int) -> list[ir.Routine]:
        """The later routines that may name a variable without declaring it again."""
        listing = listing_of(symbol.declared.file) if symbol.declared else self.listing
        own = (r for r in self.project.routines if r.span.file is listing.file)
        return [r for r in own if r.span.end > after and "extern" not in listing.words_in(r.span)]
