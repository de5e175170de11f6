"""Which occurrence of each variable produces it: Ueda and Morita's mode analysis."""

from collections.abc import Iterator
from typing import NamedTuple

from naraview.analysis.fleng.mode_graph import IN, OUT, UNKNOWN, ModeGraph, Path
from naraview.frontends.fleng.builtins import BUILTIN_INPUTS
from naraview.frontends.fleng.printer import goal_text
from naraview.frontends.fleng.program import Clause, Goal, Program, Signature
from naraview.frontends.fleng.terms import (
    List,
    Structure,
    Term,
    Variable,
    problem_at,
    variables,
)
from naraview.frontends.source import Problem

HEAD = -1


class Occurrence(NamedTuple):
    goal: int
    """An index into the body, or HEAD."""
    path: Path
    """As the body sees it, so that OUT is the producer: an input of the head is OUT."""


class Modes:
    def __init__(self, program: Program) -> None:
        self.program, self.graph = program, ModeGraph()
        self._predicates: dict[Signature, Path] = {}
        self._conflicts: dict[Problem, None] = {}
        self.occurrences = [self._constrain(clause) for clause in program.clauses]
        """For each clause, those of each variable, in written order."""
        self._connect_variables()

    @property
    def conflicts(self) -> list[Problem]:
        return sorted(self._conflicts, key=lambda problem: (problem.file, problem.line))

    def arguments(self, signature: Signature) -> list[int]:
        """IN, OUT or UNKNOWN for each argument of a predicate."""
        root = self._predicates[signature]
        return [self.graph.mode(self.graph.child(root, index)) for index in range(signature[1])]

    def _check(self, agrees: bool, clause: Clause, what: Goal | str) -> None:
        if not agrees:
            shown = what if isinstance(what, str) else f"an argument of {goal_text(what)[:60]}"
            message = f"mode conflict: {shown} is both an input and an output; it is left unknown"
            self._conflicts[problem_at(clause.span, message)] = None

    def _constrain(self, clause: Clause) -> dict[str, list[Occurrence]]:
        found: dict[str, list[Occurrence]] = {}
        tested = {variable.name for variable in variables(clause.guard)}
        for index, goal in enumerate((clause.head, *clause.body), HEAD):
            for term, path in self._places(goal):
                if isinstance(term, Variable):
                    seen = path.inverted() if index == HEAD else path
                    found.setdefault(term.name, []).append(Occurrence(index, seen))
                    tested.update([term.name] * term.awaited)
                else:
                    self._check(self.graph.require(path, IN), clause, goal)
        for name, each in found.items():
            given = [occurrence for occurrence in each if occurrence.goal == HEAD]
            if name in tested and not given:  # the guard computes it
                each.insert(0, Occurrence(HEAD, self.graph.new()))
                given = each[:1]
            if name in tested or len(given) > 1:
                for occurrence in given:
                    self._check(self.graph.require(occurrence.path, OUT), clause, name)
                each[: len(given)] = given[:1]
        return found

    def _argument_paths(self, goal: Goal) -> list[Path]:
        graph = self.graph
        if goal.inline:
            side = graph.new()
            return [side, side.inverted()]
        if not goal.builtin:
            root = self._predicates.get(goal.signature) or graph.new()
            self._predicates[goal.signature] = root
            return [graph.child(root, index) for index in range(len(goal.arguments))]
        paths = [graph.new() for _ in goal.arguments]
        for index, path in enumerate(paths):
            graph.require(path, IN if index < BUILTIN_INPUTS[goal.signature] else OUT)
        return paths

    def _places(self, goal: Goal) -> Iterator[tuple[Term, Path]]:
        """Each subterm with its path, left to right."""
        child = self.graph.child
        pending = list(zip(goal.arguments, self._argument_paths(goal), strict=True))[::-1]
        while pending:
            term, path = pending.pop()
            yield term, path
            parts = []
            if isinstance(term, List):
                for item in term.items:
                    parts.append((item, child(path, "head")))
                    path = child(path, "tail")
                parts.append((term.tail, path))
            elif isinstance(term, Structure):
                steps = enumerate(term.arguments)
                parts = [(part, child(path, (term.signature, step))) for step, part in steps]
            pending += reversed(parts)

    def _connect_variables(self) -> None:
        """A variable has one producer. With two occurrences, it does not matter which."""
        waiting, single = [], []
        for clause, found in zip(self.program.clauses, self.occurrences, strict=True):
            for name, each in found.items():
                if len(each) == 2:
                    self._connect(clause, name, each, each[0])
                elif len(each) > 2:
                    waiting.append((clause, name, each))
                else:
                    single.append(each[0].path)
        waiting = self._settle(waiting)
        # Real programs leave outputs unused and inputs unbound, so these are only defaults.
        for clause, name, each in waiting:
            if producer := self._producer(each) or (each[0] if each[0].goal == HEAD else None):
                self._connect(clause, name, each, producer)
        for path in single:
            if self.graph.mode(path) == UNKNOWN:
                self.graph.require(path, OUT)
        self._settle(waiting)

    def _settle(
        self, waiting: list[tuple[Clause, str, list[Occurrence]]]
    ) -> list[tuple[Clause, str, list[Occurrence]]]:
        while True:
            undecided = []
            for clause, name, each in waiting:
                if producer := self._producer(each):
                    self._connect(clause, name, each, producer)
                else:
                    undecided.append((clause, name, each))
            if len(undecided) == len(waiting):
                return undecided
            waiting = undecided[::-1]  # modes flow both up and down a file

    def _producer(self, each: list[Occurrence]) -> Occurrence | None:
        candidates = [one for one in each if self.graph.mode(one.path) != IN] or each[:1]
        known = [one for one in candidates if self.graph.mode(one.path) == OUT]
        return known[0] if known else candidates[0] if len(candidates) == 1 else None

    def _connect(
        self, clause: Clause, name: str, each: list[Occurrence], producer: Occurrence
    ) -> None:
        agrees = len(each) == 2 or self.graph.require(producer.path, OUT)
        for other in each:
            if other is not producer:
                agrees &= self.graph.unite(other.path, producer.path.inverted())
        self._check(agrees, clause, name)
