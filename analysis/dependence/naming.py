"""Expresses values by the variables that hold them where a loop starts."""

import re
from collections.abc import Iterable
from functools import cached_property

from naraview.analysis.accesses.records import LoopRun
from naraview.analysis.dependence.expressions import of_variable, operand
from naraview.analysis.symbolic.arithmetic import at_least, at_most, is_defined, relate
from naraview.analysis.symbolic.atoms import Hidden, Input, Term
from naraview.analysis.symbolic.formulas import Condition, Formula, all_of, any_of
from naraview.analysis.symbolic.polynomials import ZERO, Atom, Poly, number
from naraview.analysis.symbolic.substitution import rebuilt
from naraview.analysis.symexec.runs import Run
from naraview.analysis.variables import is_dummy_of, is_global
from naraview.frontends import ir
from naraview.frontends.ir import Symbol, Trait

MAX_WHOLES = 4


class Rewriting:
    """Given what some values are called, works out what others are."""

    def __init__(self, known: Iterable[tuple[Poly, Poly]]) -> None:
        self._atoms: dict[Atom, Poly] = {}
        self._wholes: list[tuple[Poly, Poly]] = []
        """Values that have a name, though their atoms have none, as a blocked loop's index."""
        pending = sorted(known, key=lambda pair: len(pair[0]))
        while pending:
            unsolved = [pair for pair in pending if not self._learn(*pair)]
            if len(unsolved) == len(pending):
                break
            pending = unsolved
        self._wholes = [pair for pair in pending if self._plain(pair[0]) is None][:MAX_WHOLES]

    def _learn(self, value: Poly, called: Poly) -> bool:
        unknown = [atom for atom in value.atoms() if self._atom(atom) is None]
        if len(unknown) != 1:
            return not unknown
        scale, rest = value.split(unknown[0])
        if scale.constant not in (1, -1) or (others := self.poly(rest)) is None:
            return False
        self._atoms[unknown[0]] = (called - others) * scale
        return True

    def _atom(self, atom: Atom) -> Poly | None:
        if atom in self._atoms or not (isinstance(atom, Term) and is_defined(atom)):
            return self._atoms.get(atom)
        arguments = [self.poly(argument) for argument in atom.arguments]
        if atom.operator == "floor" and (arguments[0] or ZERO).constant is None:
            return None  # neither language has it
        test = self.formula(atom.test)
        if test is None or None in arguments:
            return None
        return rebuilt(atom, [argument or ZERO for argument in arguments], test)

    def poly(self, poly: Poly, skipped: int = 0) -> Poly | None:
        if (plain := self._plain(poly)) is not None:
            return plain
        for place, (value, called) in enumerate(self._wholes[skipped:], skipped + 1):
            times, rest = poly.divide(value)
            if times and (factor := self._plain(times)) is not None:
                if (other := self.poly(rest, place)) is not None:
                    return factor * called + other
        return None

    def _plain(self, poly: Poly) -> Poly | None:
        total = ZERO
        for monomial, coefficient in poly:
            product = number(coefficient)
            for atom in monomial:
                if (factor := self._atom(atom)) is None:
                    return None
                product *= factor
            total += product
        return total

    def formula(self, formula: Formula) -> Formula | None:
        if formula.poly:
            poly = self.poly(formula.poly)
            return None if poly is None else relate(poly, formula.relation)
        parts = [self.formula(part) for part in formula.parts]
        if None in parts:
            return None
        return (all_of if formula.relation == "and" else any_of)(filter(None, parts))


class Naming:
    def __init__(self, run: Run, loop: LoopRun) -> None:
        self._run = run
        self.loop = loop
        self._names = run.names

    def name(self, symbol: Symbol) -> str:
        root = symbol.root
        return self._names.get(root, root.name) + symbol.name[len(root.name) :]

    def value(self, symbol: Symbol) -> Poly:
        return self._run.scope.value(self.loop.entry, symbol)

    @cached_property
    def mentioned(self) -> list[Symbol]:
        """The integers named in the loop, and in the first lines of those around it."""
        nodes = (*self.loop.node.walk(), *self.loop.node.enclosing_loops)
        return list(dict.fromkeys(s for node in nodes for s in self._run.integers_in(node)))

    @cached_property
    def visible(self) -> list[Symbol]:
        """Those, and the others that are surely in scope."""
        given = self._run.given_integers
        return list(dict.fromkeys([*self.mentioned, *self.loop.entry.values, *given]))

    @cached_property
    def inputs(self) -> dict[str, Poly]:
        """The values on entry of those that the loop goes by."""
        loop = self.loop
        own = {*loop.modified, *loop.entry.values} - loop.inductions.keys()
        unseen = Trait.SYNTHETIC | Trait.ADDRESS
        given = (s for s in self.mentioned if s not in own and not s.traits & unseen)
        return {self.name(symbol): self.value(symbol) for symbol in given}

    @cached_property
    def integers(self) -> dict[str, Poly]:
        symbols = [*filter(_counts, self._names), *self.visible]
        return {self.name(symbol): self.value(symbol) for symbol in symbols}

    @cached_property
    def rewriting(self) -> Rewriting:
        return Rewriting(self.steady)

    @cached_property
    def steady(self) -> list[tuple[Poly, Poly]]:
        """Values, with names that the loop leaves alone and that may be read just before it."""
        scope, loop = self._run.scope, self.loop
        unsafe = Trait.OPTIONAL | Trait.SYNTHETIC | Trait.POINTER | Trait.ALLOCATABLE
        unsafe |= Trait.ADDRESS | Trait.BEHIND_POINTER
        return [
            (self.value(symbol), operand(symbol, of_variable(symbol, self.name(symbol))))
            for symbol in self.visible
            if not symbol.rules.has_block_scope or self.is_in_scope(symbol)
            if not symbol.traits & unsafe and scope.value(loop.head, symbol) == self.value(symbol)
        ]

    def is_in_scope(self, symbol: Symbol) -> bool:
        """Whether a C variable can be named just before the loop, where others may hide it."""
        root, node = symbol.root, self.loop.node
        declared, span = root.declared, node.span
        if declared and declared.file is span.file and span.start <= declared.start < span.end:
            return False
        if root in self._spelled:
            return True
        is_around = is_dummy_of(node.routine, root) or is_global(root) or root in self.mentioned
        namesakes = [symbol for symbol in self._run.called(root.name) if not symbol.memory]
        return is_around and namesakes == [root]

    def ranges(self) -> Condition:
        """What the types of unsigned inputs say of them."""
        limits: Condition = ()
        for symbol in self.mentioned if self.loop.node.span.file.rules.has_block_scope else ():
            value = self.value(symbol)
            if Trait.UNSIGNED in symbol.traits and isinstance(value.atom, Input | Hidden):
                limits += at_most(value, 256 ** (symbol.element_bytes or 8) - 1).conjuncts
                limits += at_least(value).conjuncts
        return limits

    @cached_property
    def _spelled(self) -> set[Symbol]:
        expressions = (e for node in self.loop.node.walk() for e in node.expressions)
        refs = (part for part in ir.subexpressions(*expressions) if isinstance(part, ir.Ref))
        return {
            ref.symbol.root
            for ref in refs
            if Trait.POINTED_AT not in ref.symbol.root.traits
            or re.match(rf"\W*{re.escape(ref.symbol.root.name)}\b", ref.span.text)
        }


def part_text(ref: ir.Ref) -> str:
    """What a remedy or `--set` calls an element or a component."""
    if "'" in ref.span.text or '"' in ref.span.text:  # where case and blanks matter
        return ref.span.text
    text = "".join(ref.span.text.split())
    return text.lower() if ref.symbol.rules.ignores_case else text


def _counts(symbol: Symbol) -> bool:
    return symbol.type is ir.Type.INTEGER and not symbol.dimensions
