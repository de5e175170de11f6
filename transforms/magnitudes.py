"""How large an integer may get, going by the constants that the sources feed into it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, lru_cache
from math import isfinite, prod

from naraview.analysis.graphs import strong_components
from naraview.frontends import ir
from naraview.frontends.project import Project

_Key = ir.Symbol | str
_INPUT, _CIRCLE = "(input)", "(circle)"
_DEEPEST = 4
_SHARED = ir.Trait.TARGET | ir.Trait.NAMELIST | ir.Trait.VOLATILE | ir.Trait.POINTER
_CAP = 2**130
_OF_THE_FIRST = ("wrap", "borrow", "limit", "large", "first", "int", "shiftr")
_OF_THE_LEAST = ("mod", "modulo", "iand")
_UNTRACED = ("not", "ibset", "maskr", "transfer", "irand")
_SMALL = ("size", "len", "lbound", "ubound", "kind", "count", "index", "maxloc", "minloc")


class Magnitudes:
    """The order of statements is ignored."""

    def __init__(self, project: Project) -> None:
        self._sources: dict[_Key, list[ir.Expr]] = defaultdict(list)
        self._results: dict[ir.Call, list[ir.Symbol]] = {}
        self._answers: dict[tuple[ir.Symbol, int], int] = {}
        self._is_whole = any(each.kind == "program" for each in project.routines)
        self._from_input: set[_Key] = set()
        for routine in project.routines:
            self._from_input.update(_key(ref.symbol) for ref in _given_away(project, routine))
            for symbol in routine.symbols.values():
                self._sources[_key(symbol)] += filter(None, [symbol.initial])
            for symbol, value in _assignments(routine):
                self._sources[_key(symbol)].append(value)
        assigned = {key for key, values in self._sources.items() if values} | self._from_input
        for routine in project.routines:
            for call in routine.calls:
                callees = [
                    each for key in call.targets for each in project.definitions(key, routine)
                ]
                self._results[call] = [each.result for each in callees if each.result]
                for dummy, actual in (pair for each in callees for pair in _passed(call, each)):
                    self._sources[dummy].append(actual)
                    if dummy in assigned and isinstance(actual, ir.Ref):
                        self._sources[_key(actual.symbol)].append(ir.Ref(dummy, (), call.span))

    def sources(self, symbol: ir.Symbol) -> list[ir.Expr]:
        """What is assigned or passed to it, anywhere."""
        return self._sources[_key(symbol)]

    def of(self, expression: ir.Expr, from_input: int = 1) -> int:
        """What the program reads, or gets in a way that is not traced, is `from_input`."""
        return self._of(expression, {_INPUT: from_input})

    def limit(self, expression: ir.Expr, path: frozenset[_Key] = frozenset()) -> int | None:
        """The same, but only for a value that constants alone decide."""
        for part in ir.subexpressions(expression):
            if isinstance(part, ir.Call) or getattr(part, "name", "max") not in ("max", "min"):
                return None
            if isinstance(part, ir.Ref):
                key, is_plain = (
                    _key(part.symbol),
                    not (part.subscripts or part.symbol.traits & _SHARED),
                )
                is_plain &= part.symbol.is_c or part.symbol.storage is not ir.Storage.COMMON
                is_plain &= self._is_whole and not part.symbol.parent
                if key in path or key in self._from_input or not is_plain or len(path) > _DEEPEST:
                    return None
                sources = self._sources[key]
                if not 0 < len(sources) <= _DEEPEST:
                    return None
                if any(self.limit(each, path | {key}) is None for each in sources):
                    return None
        return self.of(expression)

    def _of(self, expression: ir.Expr, known: dict[_Key, int]) -> int:
        if isinstance(expression, ir.Constant):
            value = expression.value
            return abs(int(value)) if not isinstance(value, str) and isfinite(value) else 1
        if isinstance(expression, ir.Ref):
            return self._held(expression.symbol, known)
        if isinstance(expression, ir.Call):
            results = self._results.get(expression, ())
            return max((self._held(each, known) for each in results), default=known[_INPUT])
        name = getattr(expression, "operator", None) or getattr(expression, "name", "")
        operands = ir.operands_of(expression)
        if name == "huge" and expression.type is ir.Type.INTEGER:
            size = operands[0].symbol.element_bytes if isinstance(operands[0], ir.Ref) else None
            return int(256 ** (size or 4) // 2 - 1)
        if name.startswith("c ato"):
            digits = re.search(r'"\W*(\d{1,40})', expression.span.text)
            return int(digits[1]) if digits else known[_INPUT]
        if name in _UNTRACED and expression.type is ir.Type.INTEGER:
            return known[_INPUT]
        if name in _SMALL or expression.type is ir.Type.LOGICAL:
            return 1
        sizes = [self._of(each, known) for each in operands[: 1 if name in _OF_THE_FIRST else None]]
        if name == "*" and prod(sizes) >= 2**31 and all(map(self._is_open_int, operands)):
            return max(sizes)  # the product would overflow, so both are never so large at once
        if name in ("+", "-", "*"):
            return min(_CAP, prod(sizes) if name == "*" else sum(sizes))
        if name == "/" and isinstance(operands[1], ir.Constant):
            return sizes[0] // max(1, sizes[1])
        if name in ("**", "ishft", "shiftl", "lshift"):
            count = min(sizes[1], 130)
            return min(_CAP, int(sizes[0] ** count) if name == "**" else sizes[0] << count)
        return min(sizes) if name in _OF_THE_LEAST else max(sizes, default=1)

    def _is_open_int(self, expression: ir.Expr) -> bool:
        """Whether it is made of signed integers of 32 bits, and constants do not decide it."""
        used = [each.symbol for each in ir.subexpressions(expression) if isinstance(each, ir.Ref)]
        is_int = all(s.element_bytes == 4 and ir.Trait.UNSIGNED not in s.traits for s in used)
        return is_int and self._is_whole and self.limit(expression) is None

    @cached_property
    def _circles(self) -> dict[_Key, int]:
        """One number for the variables that feed each other."""
        edges: dict[_Key, list[_Key]] = {}
        for key, values in self._sources.items():
            parts = list(ir.subexpressions(*values))
            fed = [each.symbol for each in parts if isinstance(each, ir.Ref)]
            fed += (s for e in parts if isinstance(e, ir.Call) for s in self._results.get(e, ()))
            edges[key] = [each for each in map(_key, fed) if each in self._sources]
        return {key: at for at, keys in enumerate(strong_components(edges)) for key in keys}

    def _held(self, symbol: ir.Symbol, known: dict[_Key, int]) -> int:
        """Each way into a circle is traced once, and by itself, so no order of questions counts."""
        circle = self._circles.get(_key(symbol), -1)
        if known.get(_CIRCLE) == circle:
            return self._traced(symbol, known)
        if (question := (symbol, known[_INPUT])) not in self._answers:
            self._answers[question] = self._traced(symbol, {_INPUT: known[_INPUT], _CIRCLE: circle})
        return self._answers[question]

    def _traced(self, symbol: ir.Symbol, known: dict[_Key, int]) -> int:
        if (key := _key(symbol)) not in known:
            sources, is_integer = self._sources[key], symbol.type is ir.Type.INTEGER
            is_given = symbol.storage is ir.Storage.DUMMY or not self._is_whole
            is_traced = is_integer and (sources or is_given) and key not in self._from_input
            known[key] = least = 1 if is_traced else known[_INPUT]
            if is_integer:
                known[key] = size = max([least, *(self._of(each, known) for each in sources)])
                if any(self._of(each, known) >= 2 * size for each in sources):
                    size = max(size, known[_INPUT])  # it may double any number of times
                known[key] = min(size, 256 ** (symbol.element_bytes or 8) - 1)
        return known[key]


magnitudes_of = lru_cache(maxsize=2)(Magnitudes)


def _key(symbol: ir.Symbol) -> _Key:
    """One for all the names of a place in COMMON, and for a component of any variable."""
    if symbol.parent:
        return symbol.name.removeprefix(symbol.parent.name).lstrip("%.->")
    return str(symbol.placement) if symbol.placement else symbol


def _given_away(project: Project, routine: ir.Routine) -> Iterator[ir.Ref]:
    """What input, or a routine that is not seen, may set."""
    reads = (each for each in ir.walk(routine.body) if isinstance(each, ir.Transfer))
    parts = [part for each in reads for part in each.writes]
    by_reference = routine.span.file.rules.passes_by_reference
    for call in routine.calls:
        if not any(project.definitions(key, routine) for key in call.targets):
            parts += (each for each in call.arguments if by_reference or _is_addressed(each))
    return (part for part in ir.subexpressions(*parts) if isinstance(part, ir.Ref))


def _is_addressed(argument: ir.Expr) -> bool:
    return isinstance(argument, ir.Ref) and ir.Trait.TARGET in argument.symbol.root.traits


def _assignments(routine: ir.Routine) -> Iterator[tuple[ir.Symbol, ir.Expr]]:
    for statement in ir.walk(routine.body):
        if isinstance(statement, ir.Assign) and statement.target.type is ir.Type.INTEGER:
            yield statement.target.symbol, statement.value
        elif isinstance(statement, ir.Loop) and (counter := statement.counter):
            yield from ((counter.index.symbol, end) for end in (counter.start, counter.stop))


def _passed(call: ir.Call, callee: ir.Routine) -> Iterator[tuple[ir.Symbol, ir.Expr]]:
    dummies = callee.parameters
    for place, actual in enumerate(call.arguments):
        keyword = call.keywords[place] if call.keywords else None
        chosen = (
            [d for d in dummies if d.name == keyword] if keyword else dummies[place : place + 1]
        )
        yield from ((dummy, actual) for dummy in chosen if dummy.type is ir.Type.INTEGER)
