"""C's OpenMP directives, and what they demand of declarations."""

import re
from abc import ABC

from naraview.analysis.htg import Node
from naraview.frontends import ir
from naraview.frontends.source import Span
from naraview.transforms.c.listing import listing_of
from naraview.transforms.c.loop_text import LoopText
from naraview.transforms.c.storage import Storage
from naraview.transforms.dialect import Clauses, Code
from naraview.transforms.edits import Edit, Order, Refusal, insertion

PRAGMA = "#pragma omp"
_CHUNK = 8
_OPERATORS = {"and": "&&", "or": "||", "iand": "&", "ior": "|", "ieor": "^"}
_DECLARATIVE = ("threadprivate", "declare", "requires")
_SELF_CONTAINED = ("parallel", "simd", "target", "teams")


class Directives(Storage, ABC):
    def regions(self) -> list[Span]:
        found = [
            (each.text, each.span._replace(end=max(each.span.end, (each.governs or each.span).end)))
            for each in self.routine.directives
            if each.tool == "omp" and not each.text.startswith(_DECLARATIVE)
        ]
        teams = [span for text, span in found if text.startswith(_SELF_CONTAINED)]
        orphaned = any(all(not t.start <= s.start < t.end for t in teams) for _, s in found)
        return [self.routine.span] if orphaned else teams

    def directive(self, loop: Node, clauses: Clauses) -> tuple[Code, Code]:
        words, named = [f"{PRAGMA} parallel for"], set(clauses.linear)
        for kind in ("private", "firstprivate", "lastprivate", "copyin"):
            if names := dict.fromkeys(getattr(clauses, kind)):
                words.append(f"{kind}({', '.join(names)})")
                named.update(names)
        for operator, summed in clauses.reductions.items():
            words.append(f"reduction({_OPERATORS.get(operator, operator)}:{', '.join(summed)})")
            named.update(summed)
        words += [f"linear({name}:{step})" for name, step in clauses.linear.items()]
        self._check_nameable(loop, named)
        if clauses.cyclic:
            words.append(f"schedule(static, {_CHUNK})")
        if tests := clauses.conditions:
            tests = [f"({test})" if "||" in test and len(tests) > 1 else test for test in tests]
            words.append(f"if({' && '.join(tests)})")
        return [" ".join(words)], []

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
        inner = LoopText(self.listing, loop).last
        for symbol in self.routine.symbols.values():
            at = symbol.declared
            is_inside = (
                at
                and at.file is self.file
                and loop.span.start <= at.start < self.listing.end(inner)
            )
            if is_inside and symbol.name in named and symbol.storage is not ir.Storage.LOCAL:
                if symbol.holder is None:
                    raise Refusal(
                        f"the loop declares the static '{symbol.name}', which no clause can name"
                    )
