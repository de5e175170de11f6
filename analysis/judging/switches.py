"""Tests and trips in a loop that today's constants decide. The verdict covers no other outcome."""

import re
from collections.abc import Iterator

from naraview.analysis.accesses.records import LoopRun
from naraview.analysis.dependence.naming import Naming
from naraview.analysis.htg import Node
from naraview.analysis.spelling import SYNTAXES
from naraview.analysis.symbolic.formulas import FALSE, TRUE
from naraview.analysis.symexec.evaluator import Evaluator
from naraview.analysis.symexec.runs import Run
from naraview.frontends import ir

_OPPOSITES = {"==": "/=", "/=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
_ENDS = {"<": "<=", "<=": "<", ">": ">=", ">=": ">", "!=": "=="}
"""For each test of an index against a bound, that of the bound against the index which ends it."""
_NAME = re.compile(r"(?<![\w.])[A-Za-z_]")
_DECLARES_CONSTANTS = re.compile(r"^[^!/\n]*\b(?:parameter\b.*=|enum\b)", re.I | re.M)


class Switches:
    def __init__(self, run: Run, loop: LoopRun) -> None:
        self._loop = loop
        self._naming = Naming(run, loop)
        self._evaluator = Evaluator(run.scope, loop.entry)
        self._word = SYNTAXES[loop.node.span.file.language].word

    def conditions(self) -> list[str]:
        """Each holds now."""
        return list(self.tests())

    def tests(self) -> dict[str, list[Node]]:
        """The tests, and the loops, that each condition decides."""
        node, found = self._loop.node, dict[str, list[Node]]()
        for inner in node.walk():
            texts = self._in(inner.condition) if inner.condition else self._in_bounds(inner)
            for text in texts if inner.span.exact else ():
                found.setdefault(text, []).append(inner)
        return {} if found and _DECLARES_CONSTANTS.search(node.span.text) else found

    def _in(self, test: ir.Expr) -> Iterator[str]:
        if isinstance(test, ir.Operation) and test.operator in ("and", "or", "not", "paren"):
            for operand in test.operands:
                yield from self._in(operand)
        elif all(map(self._is_steady, ir.subexpressions(test))):
            outcome = self._evaluator.test(test)
            if outcome in (TRUE, FALSE) and (text := self._spelled(test, outcome is TRUE)):
                yield text

    def _in_bounds(self, node: Node) -> Iterator[str]:
        """A loop that runs once at most carries nothing, whatever its body does."""
        counter = node.counter
        parts = list(ir.subexpressions(*ir.counter_expressions(counter)[1:])) if counter else []
        if not (counter and all(p.type is ir.Type.INTEGER and self._is_steady(p) for p in parts)):
            return
        over = self._evaluator.range(counter)
        last, step = over.last.constant if over.last is not None else None, over.step.constant
        if last is None or last > 0 or not step or not (test := self._goes_on(node, step)):
            return
        start, (relation, bound) = self._text(counter.start), test
        refs = (part for part in parts if isinstance(part, ir.Ref))
        varying = {self._text(ref) for ref in refs if self._evaluator.integer(ref).constant is None}
        names = re.findall(r"(?<![\w.])[A-Za-z_][\w%]*", f"{start} {bound}")
        if start and bound and {name.lower() for name in names} - {v.lower() for v in varying}:
            further = step * (last == 0)
            if start.isdecimal():
                start = str(int(start) + further)
            else:
                start = start if start.isidentifier() else f"({start})"
                start += f" {'+' if step > 0 else '-'} {abs(step)}" * bool(further)
            yield f"{bound} {_ENDS[relation]} {start}"

    def _goes_on(self, node: Node, step: int) -> tuple[str, str] | None:
        """How the index must compare, and with what, as the source has it."""
        assert isinstance(node.statement, ir.Loop)
        assert node.counter is not None
        if node.span.file.language != "c":
            return "<=" if step > 0 else ">=", self._text(node.counter.stop)
        index, text = re.escape(node.index or ""), node.statement.text
        if test := re.search(rf";\s*{index}\s*([<>]=?|!=)([^;]+);", text):
            return test[1], test[2].strip()
        test = re.search(rf";([^;]+?)([<>]=?|!=)\s*{index}\s*;", text)
        return test and (test[2].translate(str.maketrans("<>", "><")), test[1].strip())

    def _is_steady(self, part: ir.Expr) -> bool:
        if not isinstance(part, ir.Ref):
            return not isinstance(part, ir.Call)
        symbol, loop = part.symbol, self._loop
        is_hidden = symbol.traits & ir.Trait.SYNTHETIC or symbol is loop.index
        is_variable = ir.Trait.CONSTANT not in symbol.traits
        return not ((part.subscripts and is_variable) or is_hidden or symbol in loop.modified)

    def _spelled(self, test: ir.Expr, holds: bool) -> str | None:
        is_comparison = isinstance(test, ir.Operation) and test.operator in _OPPOSITES
        sides = [self._text(side) for side in (ir.operands_of(test) if is_comparison else [test])]
        if not (all(sides) and _NAME.search(" ".join(sides))):
            return None
        if isinstance(test, ir.Operation) and is_comparison:
            operator = test.operator if holds else _OPPOSITES[test.operator]
            return f" {self._word('/=') if operator == '/=' else operator} ".join(sides)
        text = sides[0] if re.fullmatch(r"\w+|\([^()]*\)", sides[0]) else f"({sides[0]})"
        return text if holds else self._word("not") + text

    def _text(self, expression: ir.Expr) -> str:
        if isinstance(expression, ir.Ref) and not (
            expression.symbol.parent or expression.subscripts
        ):
            return self._naming.name(expression.symbol)
        if expression.span is None:  # a constant that the front end supplied
            return str(expression.value) if isinstance(expression, ir.Constant) else ""
        text = expression.span.text
        is_plain = expression.span.exact and not re.search(r"[\r\n:]", text)  # no `case A:`
        return text if is_plain or text.isidentifier() else ""
