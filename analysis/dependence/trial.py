"""All that the questions about one loop share."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

from naraview.analysis.dependence.columns import Columns
from naraview.analysis.dependence.naming import Naming
from naraview.analysis.dependence.pairing import Pairing
from naraview.analysis.dependence.pointers import Stretches
from naraview.analysis.dependence.spelling import SYNTAXES
from naraview.analysis.effects.records import Access, LoopRun
from naraview.analysis.effects.runs import Run
from naraview.analysis.effects.scope import DEAD
from naraview.analysis.effects.storage import family
from naraview.analysis.knowledge.facts import Fact
from naraview.analysis.symbolic.arithmetic import relate, truth
from naraview.analysis.symbolic.formulas import (
    FALSE,
    Condition,
    Formula,
    Known,
    Relation,
    all_of,
    any_of,
)
from naraview.analysis.symbolic.polynomials import Poly, number
from naraview.analysis.symbolic.solver import Solver
from naraview.analysis.verdict import Dependence, Reason, Remedy
from naraview.frontends.ir import Symbol, Type

MAX_STEPS = 3000
"""Of the solver, for one loop: a few seconds."""

_RELATIONS: dict[type, tuple[int, int, Relation]] = {
    ast.GtE: (1, 0, ">="),
    ast.Gt: (1, -1, ">="),
    ast.LtE: (-1, 0, ">="),
    ast.Lt: (-1, -1, ">="),
    ast.Eq: (1, 0, "=="),
    ast.NotEq: (1, 0, "!="),
}


@dataclass
class Findings:
    remedies: list[tuple[Remedy, Symbol | None]] = field(default_factory=list)
    guards: list[Formula] = field(default_factory=list)
    apart: dict[str, None] = field(default_factory=dict)
    """Guards, in C, that two pointers' elements do not overlap."""
    dependences: list[Dependence] = field(default_factory=list)
    obstacles: list[Reason] = field(default_factory=list)
    """Order that can be observed."""
    doubts: list[Reason] = field(default_factory=list)
    notes: list[Reason] = field(default_factory=list)
    """Why a remedy that comes to mind does not work."""
    assumptions: list[str] = field(default_factory=list)
    is_unreadable: bool = False
    written: dict[str, Symbol] = field(default_factory=dict)
    """By the names that dependences and remedies use."""
    doubted: dict[Reason, Symbol] = field(default_factory=dict)
    """The doubts that concern one variable alone."""

    @property
    def is_serial(self) -> bool:
        return bool(self.obstacles) or any(d.witness and not d.removable for d in self.dependences)


def _plain(name: str) -> str:
    return name.replace("%", ".").replace("->", ".").lstrip("*")


class Trial:
    def __init__(
        self, run: Run, loop: LoopRun, facts: Sequence[Fact] = (), given: Condition = ()
    ) -> None:
        self.run = run
        self.loop = loop
        self.facts = facts
        self.findings = Findings()
        self.naming = Naming(run, loop)
        self.syntax = SYNTAXES[loop.node.span.file.language]
        self.solver = Solver(MAX_STEPS)
        self.is_thorough = False
        """The remedies of every variable are wanted, whatever the verdict."""
        self.is_lost = False
        """It cannot be approved, and all that is wanted of its other variables is witnesses."""
        self.is_dead = bool(loop.entry.deaths)
        self.stated: Condition = (*given, *self._apply_facts(), *self.naming.ranges())
        self.context = loop.entry.condition + self.stated
        self.pairing = self.pairing_under(())
        self._accesses: dict[Symbol, list[Access]] = {}

    @cached_property
    def columns(self) -> Columns:
        return Columns(self.solver, self.context, self.loop.entry.depth)

    @cached_property
    def stretches(self) -> Stretches:
        return Stretches(self)

    def pairing_under(self, guard: Condition) -> Pairing:
        pairing = Pairing.carried_by(self.loop, self.solver, self.context + guard)
        pairing.apart = {s.name for f in self.facts for s in self._alone(f)}
        alone = (fact for fact in self.facts if fact.kind == "noalias" and len(fact.names) == 1)
        pairing.rows_apart = {fact.names[0] for fact in alone}
        return pairing

    def accesses(self, root: Symbol) -> list[Access]:
        if root not in self._accesses:
            found = self.run.touching(root, self.loop.first, self.loop.last)
            if self.run.has_dead_code and not self.is_dead:
                found = (access for access in found if DEAD not in access.condition)
            if self.stated:
                known = Known(self.stated)
                found = (a for a in found if FALSE not in map(known.settle, a.condition))
            floor = self.loop.entry.depth
            self._accesses[root] = [access for access in found if access.depth > floor]
        return self._accesses[root]

    def says_apart(self, ours: Symbol, theirs: Symbol) -> bool:
        for fact in self.facts:
            named = [self.find(name) for name in fact.names if fact.kind == "noalias"]
            hits = [any(n in (s, s.root) for n in named) for s in (ours, theirs)]
            if ours.is_c and fact.kind == "noalias":  # a pointer, its rows and theirs share a name
                given = set(fact.names)
                given |= {s.memory.name for s in self.run.names if s.memory and s.name in given}
                given = set(map(_plain, given))
                hits = [bool(given & {_plain(s.name), _plain(s.root.name)}) for s in (ours, theirs)]
            if all(hits) or (len(named) == 1 and any(hits)):
                return True
        return False

    def _alone(self, fact: Fact) -> Iterator[Symbol]:
        return filter(None, map(self.find, fact.names if fact.kind == "noalias" else ()))

    def find(self, name: str) -> Symbol | None:
        def plain(text: str) -> str:
            text = _plain(text)
            return text if self.loop.node.span.file.language == "c" else text.lower()

        roots = self.run.names
        parts = (part for root in roots for part in (family(root) if root.components else [root]))
        return next((part for part in parts if plain(self.naming.name(part)) == plain(name)), None)

    def _apply_facts(self) -> Iterator[Formula]:
        for fact in self.facts:
            if fact.kind == "unique":
                arrays = filter(None, map(self.find, fact.names))
                handles = (self.naming.value(array).atom for array in arrays)
                self.solver.one_to_one |= set(filter(None, handles))
            elif fact.test is not None:
                try:
                    yield from self._formula(fact.test).conjuncts
                except KeyError:
                    continue  # it speaks of another routine's variables

    def _formula(self, test: ast.expr) -> Formula:
        if isinstance(test, ast.BoolOp):
            parts = [self._formula(part) for part in test.values]
            return all_of(parts) if isinstance(test.op, ast.And) else any_of(parts)
        if isinstance(test, ast.UnaryOp):
            return self._formula(test.operand).negation
        if not isinstance(test, ast.Compare):
            return truth(self._value(test, Type.LOGICAL))
        sides = pairwise([self._poly(side) for side in (test.left, *test.comparators)])
        rules = [_RELATIONS[type(operator)] for operator in test.ops]
        return all_of(
            relate((left - right) * sign + shift, relation)
            for (left, right), (sign, shift, relation) in zip(sides, rules, strict=True)
        )

    def _poly(self, node: ast.expr) -> Poly:
        match node:
            case ast.Constant(value=int(value)):
                return number(value)
            case ast.UnaryOp():
                return -self._poly(node.operand)
            case ast.BinOp(op=operator):
                left, right = self._poly(node.left), self._poly(node.right)
                if isinstance(operator, ast.Mult):
                    return left * right
                return left + right if isinstance(operator, ast.Add) else left - right
        return self._value(node, Type.INTEGER)

    def _value(self, node: ast.expr, wanted: Type) -> Poly:
        subscripts: list[ast.expr] = []
        while isinstance(node, ast.Call | ast.Subscript):
            subscripts[:0] = node.args if isinstance(node, ast.Call) else [node.slice]
            node = node.func if isinstance(node, ast.Call) else node.value
        symbol = self.find(".".join(part[1:] for part in ast.unparse(node).split(".")))
        if symbol is None or len(symbol.dimensions) != len(subscripts) or symbol.type is not wanted:
            raise KeyError(node)
        return self.run.scope.load(self.loop.entry, symbol, tuple(map(self._poly, subscripts)))
