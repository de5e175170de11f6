"""Words on the heap, back to terms and text."""

from typing import cast

from naraview.frontends.fleng.printer import term_text
from naraview.frontends.fleng.terms import List, Number, String, Structure, Term, Variable
from naraview.simulator.compiler.image import Image
from naraview.simulator.core import layout as op
from naraview.simulator.core.tagged_words import (
    address_of,
    arity_of,
    boxed_bits,
    boxed_float,
    tag_of,
)
from naraview.simulator.events import Array

MAX_TEXT = 20_000_000
CUT = Structure("...")
"""Stands for the rest of a term that is cyclic, or too long to show."""


class Readback:
    def __init__(self, image: Image, heap: Array) -> None:
        self.heap = cast(op.Words, heap.data)
        self.atoms = [Structure(name) for name in image.atoms]
        self.strings = [String(text) for text in image.strings]
        self.names: dict[int, str] = {}
        for name, word in image.answers.items():
            self.names.setdefault(self.value(word), name)

    def value(self, word: int) -> int:
        """What a term is bound to; an unbound variable is its own value."""
        while tag_of(word) == op.VARIABLE and tag_of(self.heap[address_of(word)]) != op.HOOKS:
            word = self.heap[address_of(word)]
        return word

    def parts(self, word: int) -> list[int]:
        """The values in a list cell or a structure."""
        cell = address_of(word)
        if tag_of(word) == op.LIST:
            return [self.value(self.heap[cell]), self.value(self.heap[cell + 1])]
        count = arity_of(self.heap[cell]) if tag_of(word) == op.STRUCTURE else 0
        return [self.value(self.heap[cell + 1 + index]) for index in range(count)]

    def text(self, word: int, limit: int = MAX_TEXT) -> str:
        return term_text(self.term(word, limit), limit=limit)

    def term(self, word: int, budget: int = MAX_TEXT) -> Term:
        """At most `budget` cells of a term, of any depth. Shared parts are read once."""
        done: dict[int, Term] = {}
        opened: dict[int, list[int]] = {}
        root = self.value(word)
        pending = [(root, False)]
        while pending:
            word, closing = pending.pop()
            if closing:
                done[word] = self._compound(word, [done.get(part, CUT) for part in opened[word]])
            elif word in done or word in opened:
                continue
            elif tag_of(word) not in (op.LIST, op.STRUCTURE):
                done[word] = self._simple(word)
            elif budget > 0:
                parts = self._items(word, budget) if tag_of(word) == op.LIST else self.parts(word)
                opened[word] = parts
                budget -= len(parts)
                pending += [(word, True), *((part, False) for part in reversed(parts))]
        return done[root]

    def _items(self, word: int, budget: int) -> list[int]:
        """A list's items and then its tail. A tail that is cut off is no term."""
        items: list[int] = []
        cells = set()
        while tag_of(word) == op.LIST:
            if word in cells or len(items) >= budget:
                return [*items, op.UNKNOWN]
            cells.add(word)
            item, word = self.parts(word)
            items.append(item)
        return [*items, word]

    def _compound(self, word: int, parts: list[Term]) -> Term:
        if tag_of(word) == op.LIST:
            return List(tuple(parts[:-1]), parts[-1])
        name = self.atoms[self.heap[address_of(word)] >> op.TAG_BITS + op.ARITY_BITS].name
        return Structure(name, tuple(parts))

    def _simple(self, word: int) -> Term:
        tag, value = tag_of(word), word >> op.TAG_BITS
        if tag == op.INTEGER:
            return Number(value)
        if tag == op.ATOM:
            return self.atoms[value] if value >= 0 else self.strings[~value]
        if tag == op.VARIABLE:
            return Variable(self.names.setdefault(word, f"_G{len(self.names)}"))
        if tag == op.HOOKS:
            return CUT
        return Number((boxed_float if tag == op.FLOAT else boxed_bits)(self.heap, word))
