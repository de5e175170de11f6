"""The free integers of a loop: those that need a sample value, since nothing else gives one."""

from collections.abc import Mapping
from numbers import Integral

from naraview.analysis.dependence.naming import part_text
from naraview.analysis.htg import Node
from naraview.analysis.trace.def_use import refs_in
from naraview.analysis.trace.interpreter.expressions import TRACKED
from naraview.analysis.trace.memory import size_name
from naraview.analysis.trace.model import LONG_LOOP
from naraview.analysis.trace.roles import Role, Roles
from naraview.analysis.trace.tracer import Tracer
from naraview.errors import UsageError
from naraview.frontends import ir
from naraview.names import unknown

ROOMY = 1000
"""For an extent such as `lda` that no bound or subscript uses: it only has to be large enough."""


class FreeIntegers:
    def __init__(self, tracer: Tracer, given: Mapping[str, int]) -> None:
        self._tracer = tracer
        self.first = tracer.loop.span.file.rules.first_index
        """Where the language's arrays begin."""
        self._needed = self._needed_on_entry()
        extents = {s.name: role for s, role in tracer.roles.extents().items() if not s.dimensions}
        self._uppers = {name for name, role in extents.items() if role & Role.HIGH}
        self.roomy = extents.keys() - self._needed.keys() - given.keys()
        self.roles = self._independent(given)

    def guess(self, name: str, size: int) -> int:
        role = self.roles.get(name) or self._needed.get(name, Role.NONE)
        if name in self._uppers:
            return size
        if role & Role.STEP:
            return 1
        if not role & Role.HIGH:
            return self.first
        return (size + 1) // 2 if role & Role.LOW and name in self._indices() else size

    def follows(self, name: str) -> bool:
        """Whether `complete` supplies this value."""
        return name in self.roomy or (name in self._needed and name not in self.roles)

    def complete(self, values: Mapping[str, int], size: int) -> dict[str, int]:
        """These values, those that follow from them, and room for the arrays."""
        known = {name: self.guess(name, size) for name in self._needed} | self._follow(values)
        widest = max(
            [known[n] for n, role in self._needed.items() if role & Role.HIGH], default=size
        )
        flat = [name for name, role in self._needed.items() if _only_flattens(role)]
        known |= dict.fromkeys(flat, widest + 1) | self._follow(values) if flat else {}
        room = max(ROOMY, 4 * max(map(abs, known.values()), default=0))
        return known | {n: room if n in self._uppers else 1 for n in self.roomy - values.keys()}

    def _follow(self, values: Mapping[str, int]) -> dict[str, int]:
        derived = self._tracer.analysis.entry_values(self._tracer.loop, dict(values))
        return {**derived, **values}

    def _indices(self) -> set[str | None]:
        return {loop.index for loop in self._tracer.loop.enclosing_loops}

    def _needed_on_entry(self) -> dict[str, Role]:
        tracer, loop = self._tracer, self._tracer.loop
        exposed = tracer.effects.exposed | {ref.symbol for ref in refs_in(*loop.expressions)}
        needed = {
            symbol.name: role & Role.SHAPING
            for symbol, role in tracer.roles.of.items()
            if symbol in exposed and _is_integer(symbol) and symbol.name != loop.index
            if role & Role.SHAPING or symbol.name in self._indices()
        }
        return needed | {part_text(ref): role for ref, role in tracer.elements.items()}

    def _independent(self, given: Mapping[str, int]) -> dict[str, Role]:
        """The needed integers, or the earlier ones that they follow from, as `np1` from `n`."""
        loop = self._tracer.loop
        root = self._tracer.analysis.htg(loop.routine)
        earlier = [node for node in root.walk() if node.id < loop.id]
        wider = Roles(loop, self._tracer.survey)
        wider.follow(earlier)
        roles = {s.name: r & Role.SHAPING for s, r in wider.of.items() if _is_integer(s)}
        candidates = {name: role for name, role in roles.items() if role} | self._needed
        candidates = {name: role for name, role in candidates.items() if not _only_flattens(role)}
        for inner in loop.loops():  # an earlier loop may have used the same index
            candidates.pop(inner.index or "", None)
        assigned = _last_assignments(earlier)
        chosen, free = dict(given), {}
        known, constant = self._follow(chosen), self._follow({})
        for name in sorted(candidates.keys() - given, key=lambda n: (assigned.get(n, 0), n)):
            large = name in known and known[name] == constant.get(name) and known[name] > LONG_LOOP
            if large or name not in known:
                free[name] = candidates[name]
                chosen[name] = 5
                known = self._follow(chosen)
        for name in [name for name in free if name not in self._needed]:
            rest = {other: value for other, value in chosen.items() if other != name}
            without = self._follow(rest)
            if all(without.get(needed) == known.get(needed) for needed in self._needed):
                del free[name], chosen[name]
        return free


def settable_names(tracer: Tracer) -> set[str]:
    scalars = {symbol.name for symbol in tracer.scalars() if symbol.type in TRACKED}
    own = {inner.index for inner in tracer.loop.loops() if inner.index}
    arrays = [*tracer.roles.of, *tracer.loop.routine.symbols.values()]
    sizes = {
        size_name(s.name, len(s.dimensions), n) for s in arrays for n in range(len(s.dimensions))
    }
    return (scalars | sizes | set(map(part_text, tracer.elements))) - own


def checked_values(tracer: Tracer, values: Mapping[str, int]) -> dict[str, int]:
    """The user's values under the names that the tracer knows."""
    loop = tracer.loop
    own = {inner.index for inner in loop.loops()}
    names = settable_names(tracer)
    folded = {name.lower(): name for name in names}
    checked: dict[str, int] = {}
    for typed, value in values.items():
        name = (
            typed if typed in names else folded.get(plain := "".join(typed.lower().split()), plain)
        )
        if name in own:
            raise UsageError(f"{name} is an index of this nest: use --window {name}=FIRST:LAST")
        if name not in names:
            raise UsageError(unknown("integer or logical scalar", typed, names))
        if not isinstance(value, Integral) or abs(int(value)) >= 2**31:
            raise UsageError(f"{typed}={value} must be a whole number that fits in 32 bits")
        checked[name] = int(value)
    return checked


def _only_flattens(role: Role) -> bool:
    """Such an extent needs no value of its own, only room for what the loops run along."""
    return bool(role & Role.EXTENT) and not role & Role.BOUND


def _is_integer(symbol: ir.Symbol) -> bool:
    """A C pointer with memory of its own needs no value."""
    is_free = symbol.memory is not None and symbol.memory.holder is symbol
    return symbol.type is ir.Type.INTEGER and not symbol.dimensions and not is_free


def _last_assignments(nodes: list[Node]) -> dict[str, int]:
    return {
        node.statement.target.symbol.name: node.id
        for node in nodes
        if isinstance(node.statement, ir.Assign)
    }
