"""What the user's facts say of one loop's variables."""

import ast
from collections.abc import Iterable, Sequence
from itertools import chain, pairwise

from naraview.analysis.dependence.naming import Naming
from naraview.analysis.dependence.separation import Separation
from naraview.analysis.knowledge.facts import EVERY_POINTER, Fact
from naraview.analysis.symbolic.arithmetic import relate, truth
from naraview.analysis.symbolic.formulas import Condition, Formula, Relation, all_of, any_of
from naraview.analysis.symbolic.polynomials import Atom, Poly, number
from naraview.analysis.symexec.runs import Run
from naraview.analysis.variables import family, is_global, lineage
from naraview.frontends.ir import Symbol, Trait, Type

_RELATIONS: dict[type, tuple[int, int, Relation]] = {
    ast.GtE: (1, 0, ">="),
    ast.Gt: (1, -1, ">="),
    ast.LtE: (-1, 0, ">="),
    ast.Lt: (-1, -1, ">="),
    ast.Eq: (1, 0, "=="),
    ast.NotEq: (1, 0, "!="),
}


class StatedFacts:
    def __init__(self, facts: Sequence[Fact], run: Run, naming: Naming) -> None:
        self._facts = facts
        self._run = run
        self._naming = naming
        self._apart = [fact.names for fact in facts if fact.kind == "noalias"]
        self.separation = Separation(
            run.scope.alias_classes.aliasing,
            {symbol.name for names in self._apart for symbol in self._named(names)},
            {names[0] for names in self._apart if len(names) == 1},
        )
        self.conditions: Condition = ()
        self.of_each: list[tuple[Atom, Atom, Formula]] = []
        """As the solver takes them: an array without subscripts stands for each element."""
        self._any_elements: dict[Atom, Atom] = {}
        for test in filter(None, (fact.test for fact in facts)):
            self._learn(test)

    def keeps_apart(self, ours: Symbol, theirs: Symbol) -> bool:
        for names in self._apart:
            if names == (EVERY_POINTER,):
                traits = [[part.traits for part in lineage(s) if s.is_c] for s in (ours, theirs)]
                hits = [any(Trait.POINTEE in each for each in own) for own in traits]
            elif ours.rules.has_free_pointers:  # a pointer, its rows and theirs share a name
                memories = [s.memory.name for s in self._run.names if s.memory and s.name in names]
                given = {_plain(name) for name in (*names, *memories)}
                hits = [bool(given & {_plain(s.name), _plain(s.root.name)}) for s in (ours, theirs)]
            else:
                named = self._named(names)
                hits = [s in named or s.root in named for s in (ours, theirs)]
            if all(hits) or (len(names) == 1 and any(hits)):
                return True
        return False

    def one_to_one(self) -> set[Atom]:
        """The contents of the arrays whose elements all differ."""
        names = [name for fact in self._facts if fact.kind == "unique" for name in fact.names]
        return {
            atom
            for array in self._named(names)
            if (atom := self._naming.value(_meant(array, [])).atom)
        }

    def _learn(self, test: ast.expr) -> None:
        try:
            formulas = self._formula(test).conjuncts
        except KeyError:
            return  # it speaks of another routine's variables
        for formula in formulas:
            match [pair for pair in self._any_elements.items() if pair[1] in formula.support]:
                case []:
                    self.conditions += (formula,)
                case [(array, element)]:
                    self.of_each.append((array, element, formula))

    def _named(self, names: Sequence[str]) -> list[Symbol]:
        """Global variables that only callees name count too."""
        if not names:
            return []
        roots = [*self._run.names, *filter(is_global, self._run.scope.alias_classes.roots)]
        return list(filter(None, (self._find(name, roots) for name in names)))

    def _find(self, name: str, roots: Iterable[Symbol]) -> Symbol | None:
        rules = self._naming.loop.node.span.file.rules

        def plain(text: str) -> str:
            return _plain(text.lower() if rules.ignores_case else text)

        parts = chain((part for root in roots for part in family(root)), self._naming.loop.modified)
        return next((part for part in parts if plain(self._naming.name(part)) == plain(name)), None)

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
        symbol = self._find(
            ".".join(part[1:] for part in ast.unparse(node).split(".")), self._run.names
        )
        if symbol is None or (symbol := _meant(symbol, subscripts)).type is not wanted:
            raise KeyError(node)
        if len(symbol.dimensions) == len(subscripts):
            positions = tuple(map(self._poly, subscripts))
            return self._run.scope.load(self._naming.loop.entry, symbol, positions)
        if subscripts or not (array := self._naming.value(symbol).atom):
            raise KeyError(node)
        return self._any_elements.setdefault(array, Atom()).poly


def _meant(symbol: Symbol, subscripts: list[ast.expr]) -> Symbol:
    """A C pointer shares its name with what it leads to, whose subscripts begin at its value."""
    return symbol.memory if symbol.memory and not subscripts else symbol


def _plain(name: str) -> str:
    return name.replace("%", ".").replace("->", ".").lstrip("*")
