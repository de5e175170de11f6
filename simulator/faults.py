"""What went wrong in the user's program, in the words of its source."""

from collections.abc import Iterator
from itertools import islice
from typing import cast

import numpy as np

from naraview.frontends.fleng.printer import goal_text, term_text
from naraview.frontends.fleng.program import Goal
from naraview.frontends.fleng.reader import undefined, undefined_guard
from naraview.frontends.fleng.terms import Variable, problem_at
from naraview.frontends.source import Problem
from naraview.simulator.compiler.image import Image
from naraview.simulator.core import layout as op
from naraview.simulator.core.scheduling import is_hooked
from naraview.simulator.core.tagged_words import address_of, tag_of
from naraview.simulator.memory import Memory
from naraview.simulator.readback import Readback

SHOWN_GOALS = 20
_TERM_LENGTH = 60
_SEARCHED_CELLS = 100_000
_ARITHMETIC = {
    op.NOT_A_NUMBER: "arithmetic on something that is not a number",
    op.OVERFLOW: "overflow: the result does not fit in 64 bits",
    op.ZERO_DIVISOR: "division by zero",
    op.NO_RESULT: "the operation is not defined for these numbers",
}


class Faults:
    def __init__(self, image: Image, memory: Memory) -> None:
        self.image, self.memory = image, memory
        self.goals = cast(op.Words, memory.goals.data)
        self.terms = Readback(image, memory.heap)

    def failure(self) -> Problem:
        s = self.memory.state
        record, culprit = int(s.goal), int(s.culprit)
        written, goal = self._written(record), self._text(record)
        if s.fault == op.NO_UNIFIER:
            left, right = (self.terms.text(int(side), _TERM_LENGTH) for side in (s.left, s.right))
            message = f"unification failed: {left} = {right}, in {goal}"
            return problem_at(self.image.sites[culprit][1].span, message)
        if s.fault == op.NO_SUCH_GUARD:
            test = self.image.undefined_guards[culprit]
            return problem_at(test.span, f"{undefined_guard(test)}, reached by {goal}")
        if s.fault == op.BAD_ARITHMETIC:
            message = f"{_ARITHMETIC[culprit]}, in {'' if written.builtin else 'a guard of '}{goal}"
        elif s.fault == op.TANGLED:
            message = f"the terms that {goal} compares are cyclic, or too large"
        elif any(clause.head.signature == written.signature for clause in self.image.clauses):
            message = f"no clause matches {goal}"
        else:
            message = f"{undefined('predicate', written.signature)}, reached as {goal}"
        return problem_at(written.span, message)

    def deadlock(self) -> list[Problem]:
        """Some suspended goals: the oldest of each site first, so that each line gets a say."""
        s = self.memory.state
        records = self.memory.goals[: s.goals_top].reshape(-1, s.record_words)
        waiting = np.flatnonzero(records[:, op.INFO] & op.TAG_MASK == op.WAITING)
        waiting = waiting[np.argsort(records[waiting, op.TIME], kind="stable")]
        _, firsts = np.unique(records[waiting, op.INFO] >> op.ADDRESS_SHIFT, return_index=True)
        chosen = dict.fromkeys([*waiting[np.sort(firsts)], *waiting[:SHOWN_GOALS]])
        return [self._waiting(int(row * s.record_words)) for row in islice(chosen, SHOWN_GOALS)]

    def _waiting(self, record: int) -> Problem:
        written = self._written(record)
        goal = self._text(record)
        awaited = [term_text(self.terms.term(variable)) for variable in self._awaited(record)]
        return problem_at(written.span, f"{goal} waits for {', '.join(awaited) or 'a variable'}")

    def _awaited(self, record: int) -> Iterator[int]:
        heap, cells = self.terms.heap, list(dict.fromkeys(self._arguments(record)))
        known = set(cells)
        for word in islice(cells, _SEARCHED_CELLS):
            hook = address_of(heap[address_of(word)]) if tag_of(word) == op.VARIABLE else 0
            while hook and not (
                heap[hook] >> op.TAG_BITS == record and is_hooked(self.goals, heap, hook)
            ):
                hook = address_of(heap[hook + 2])
            if hook:
                yield word
            new = [part for part in dict.fromkeys(self.terms.parts(word)) if part not in known]
            cells += new
            known.update(new)

    def _written(self, record: int) -> Goal:
        return self.image.sites[address_of(self.goals[record + op.INFO])][1]

    def _arguments(self, record: int) -> list[int]:
        first, count = record + op.ARGUMENTS, len(self._written(record).arguments)
        return [self.terms.value(self.goals[first + index]) for index in range(count)]

    def _text(self, record: int) -> str:
        """The goal with its values. An unbound variable goes by its name in the source."""
        written, words, names = self._written(record), self._arguments(record), self.terms.names
        if written.name == "?-":
            return "the goal"
        for argument, word in zip(written.arguments, words, strict=True):
            if isinstance(argument, Variable) and tag_of(word) == op.VARIABLE:
                taken = argument.name in names.values()
                names.setdefault(word, f"{argument.name}_{len(names)}" if taken else argument.name)
        shown = (Variable(self.terms.text(word, _TERM_LENGTH)) for word in words)
        return goal_text(Goal(written.name, tuple(shown)))
