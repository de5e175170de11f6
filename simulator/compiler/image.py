"""A program and its goal, linked and laid out for the core."""

from dataclasses import dataclass, field

from naraview.frontends.fleng.program import Clause, Goal
from naraview.frontends.fleng.terms import Number, String, Structure
from naraview.simulator.core import layout as op
from naraview.simulator.core.tagged_words import float_bits, halves, pointer

_FIRST_FREE_REGISTER = op.FIRST_ARGUMENT + (2 << op.ARITY_BITS)


@dataclass
class Image:
    clauses: list[Clause]
    sites: list[tuple[int, Goal]]
    """Each goal as written, with its clause's number. The first starts the run."""
    code: list[int] = field(default_factory=list)
    registers: list[int] = field(default_factory=lambda: [0] * _FIRST_FREE_REGISTER)
    heap: list[int] = field(default_factory=lambda: [0, 0])
    atoms: dict[str, int] = field(
        default_factory=lambda: {name: index for index, name in enumerate(op.FIRST_ATOMS)}
    )
    strings: dict[str, int] = field(default_factory=dict)
    answers: dict[str, int] = field(default_factory=dict)
    """The named variables of the goal."""
    undefined_guards: list[Structure] = field(default_factory=list)
    longest_predicate: int = 0
    """In words of code, which bounds what one goal can allocate."""

    def register(self, word: int = 0, count: int = 1) -> int:
        self.registers += [word, word] * count
        return len(self.registers) - 2 * count

    def atom(self, name: str) -> int:
        return self.atoms.setdefault(name, len(self.atoms))

    def functor(self, term: Structure) -> int:
        return (self.atom(term.name) << op.ARITY_BITS | len(term.arguments)) << op.TAG_BITS

    def constant(self, term: Number | String | Structure) -> int:
        if isinstance(term, Structure):
            return self.atom(term.name) << op.TAG_BITS | op.ATOM
        if isinstance(term, String):
            return ~self.strings.setdefault(term.value, len(self.strings)) << op.TAG_BITS | op.ATOM
        if isinstance(term.value, float):
            return self.static(op.FLOAT, halves(float_bits(term.value)))
        if -op.SMALL <= term.value < op.SMALL:
            return term.value << op.TAG_BITS
        return self.static(op.LARGE, halves(term.value))

    def static(self, tag: int, cell: tuple[int, int]) -> int:
        """A cell on the first IU that is never collected."""
        self.heap += cell
        return pointer(tag, 0, len(self.heap) - 2)
