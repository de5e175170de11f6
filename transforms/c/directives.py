"""C's OpenMP directives, and what they demand of declarations."""

import re
from abc import ABC
from collections.abc import Sequence

from naraview.analysis.htg import Node
from naraview.frontends import ir
from naraview.transforms.c.declarations import Storage
from naraview.transforms.c.listing import listing_of
from naraview.transforms.clauses import Clauses, Spelling
from naraview.transforms.dialect import Code
from naraview.transforms.edits import Edit, Order, Refusal, insertion
from naraview.transforms.subtrees import is_declared_in

PRAGMA = "#pragma omp"
_OPERATORS = {"and": "&&", "or": "||", "iand": "&", "ior": "|", "ieor": "^"}


class Directives(Storage, ABC):
    def directive(self, loop: Node, clauses: Clauses) -> tuple[Code, Code]:
        self._check_nameable(loop, clauses.names)
        spelling = Spelling(str, ", ".join, lambda name: _OPERATORS.get(name, name), _all_of)
        return [" ".join([f"{PRAGMA} parallel for", *clauses.spelled(spelling)])], []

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
        while listing.words[first - 1] not in (";", "}", "{", ""):
            first -= 1
        while listing.words[token] not in (";", ""):
            token = listing.closing(token) + 1
        if "extern" in listing.words[first:token] or not listing.ends_line(token):
            raise Refusal(f"the declaration of '{name}' is extern, or shares its line")
        text = listing.laid_out([f"{PRAGMA} threadprivate({name})"], listing.margin(first))
        return [insertion(at.file, listing.line_end(token), text, Order.ATTRIBUTE)]

    def keep_static(self, symbol: ir.Symbol) -> Edit:
        raise Refusal("C keeps a local on the stack in any build")

    def _check_nameable(self, loop: Node, named: set[str]) -> None:
        for symbol in self.routine.symbols.values():
            is_static = symbol.storage is not ir.Storage.LOCAL and symbol.holder is None
            if is_static and symbol.name in named and is_declared_in(loop.span, symbol):
                raise Refusal(
                    f"the loop declares the static '{symbol.name}', which no clause can name"
                )


def _all_of(tests: Sequence[str]) -> str:
    return " && ".join(f"({test})" if "||" in test and len(tests) > 1 else test for test in tests)
