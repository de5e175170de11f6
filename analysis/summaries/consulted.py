"""Which routines an answer has looked into, so that only an edit to one of them spoils it."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import TypeVar

from naraview.frontends.ir import Routine

Key = TypeVar("Key", bound=Hashable)
Answer = TypeVar("Answer")
Routines = int
"""A set, with a bit for each routine's number."""


class Consulted:
    """A routine's own callees need no mention: their changes travel up by their summaries."""

    def __init__(self, numbers: Mapping[Routine, int]) -> None:
        self._numbers = numbers
        self._so_far: Routines = 0

    def add(self, routines: Iterable[Routine]) -> None:
        self._so_far |= self.set_of(routines)

    def set_of(self, routines: Iterable[Routine]) -> Routines:
        return sum({1 << self._numbers[each] for each in routines if each in self._numbers})

    def by(self, ask: Callable[[], Answer]) -> tuple[Answer, Routines]:
        outer, self._so_far = self._so_far, 0
        try:
            return ask(), self._so_far
        finally:
            self._so_far |= outer

    def once(
        self, answers: dict[Key, tuple[Answer, Routines]], key: Key, ask: Callable[[], Answer]
    ) -> Answer:
        """Whoever uses a remembered answer rests on all that it did."""
        if key not in answers:
            answers[key] = self.by(ask)
        answer, routines = answers[key]
        self._so_far |= routines
        return answer
