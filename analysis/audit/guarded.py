"""Findings that a directive's `if` clause rules out."""

import re
from collections.abc import Callable
from functools import cache
from itertools import accumulate

from naraview.analysis.audit.region import Note
from naraview.analysis.dependence.findings import Findings
from naraview.analysis.htg import Node
from naraview.frontends import ir
from naraview.frontends.ir.directives import holds

_DOTTED = {".ge.": ">=", ".le.": "<=", ".eq.": "==", ".ne.": "/=", ".and.": "&&", ".or.": "||"}


def without_guarded(notes: list[Note], root: Node, judge: Callable[[Node], Findings]) -> list[Note]:
    @cache
    def needing_clauses(construct: ir.Construct) -> set[str] | None:
        """The variables that still need a remedy; None unless the clause tests each guard."""
        tests = [_plain(each.arguments[-1]) for each in construct.clauses if each.name == "if"]
        loop = next((each for each in root.loops() if holds(construct.extent, each.span)), None)
        is_loop = construct.words in (("parallel", "do"), ("parallel", "for"))
        if not (is_loop and loop and len(tests) == 1) or "?" in tests[0]:
            return None
        if any(each.name == "collapse" for each in construct.clauses) or "eqv." in tests[0]:
            return None
        if not (found := judge(loop)).verdict.approved:
            return None
        conditions = (each.condition for each, _ in found.remedies if each.condition)
        guards = {part for each in conditions for part in _conjuncts(_plain(each))}
        indices = {each.index or "" for each in loop.loops()}
        needed = indices | {each.variable or "" for each, _ in found.remedies}
        return needed if guards and guards <= _conjuncts(tests[0]) else None

    def is_ruled_out(note: Note) -> bool:
        is_order = note.kind == "doubt" and note.message.endswith("threads get here in any order")
        is_overlap = note.kind == "doubt" and note.fact.startswith("noalias(")
        if not (is_order or is_overlap or note.race) or len(note.constructs) != 1:
            return False
        needed = needing_clauses(note.constructs[0])
        name = note.race and re.split(r"[%.]|->", note.race.variable)[0]
        return needed is not None and name not in needed

    return [note for note in notes if not is_ruled_out(note)]


def _conjuncts(test: str) -> set[str]:
    """Its parts that must all hold, without the brackets around each."""
    depths = list(accumulate((each == "(") - (each == ")") for each in test))
    outside = "".join(each if not depth else " " for each, depth in zip(test, depths, strict=True))
    if outside.strip() == ")" and test[0] == "(":
        return _conjuncts(test[1:-1])
    if "||" in outside or (cut := outside.find("&&")) < 0:
        return {test}
    return _conjuncts(test[:cut]) | _conjuncts(test[cut + 2 :])


def _plain(test: str) -> str:
    return re.sub(
        r"\.[a-z]+\.", lambda it: _DOTTED.get(it[0], it[0]), "".join(test.lower().split())
    )
