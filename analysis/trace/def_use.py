"""Which variables a level of the graph assigns, and which it may read before it assigns them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from naraview.analysis.callgraph.callees import bind, entry_for
from naraview.analysis.htg import Kind, Node
from naraview.analysis.program import Analysis
from naraview.analysis.trace.memory import OWN_STORAGE
from naraview.analysis.variables import is_shape
from naraview.frontends import ir


@dataclass(slots=True)
class Effects:
    assigned: set[ir.Symbol] = field(default_factory=set)
    exposed: set[ir.Symbol] = field(default_factory=set)
    counting: set[ir.Symbol] = field(default_factory=set)
    """Assigned a value that follows from their own."""

    def add(self, later: "Effects", defined: frozenset[ir.Symbol]) -> None:
        self.assigned |= later.assigned
        self.exposed |= later.exposed - defined
        self.counting |= later.counting


class Callee(NamedTuple):
    root: Node
    entry: Node | None
    arguments: dict[ir.Symbol, ir.Expr]
    """The actual argument of each dummy that has one."""


class Use(NamedTuple):
    """What a call may do with an argument."""

    reads: bool
    writes: bool
    presumed: bool = False
    """It could write it too, but is taken not to."""


def belongs_to(symbol: ir.Symbol, routine: ir.Routine) -> bool:
    """Whether a variable lasts only as long as one call of the routine."""
    return symbol.owner == routine.key and symbol.storage in OWN_STORAGE


def parts_of(symbol: ir.Symbol) -> list[ir.Symbol]:
    """A structure's components."""
    return [part for part in symbol.components.values() if not is_shape(part)]


def refs_in(*expressions: ir.Expr) -> Iterator[ir.Ref]:
    return (part for part in ir.subexpressions(*expressions) if isinstance(part, ir.Ref))


def targets_of(statement: ir.Statement | None) -> tuple[ir.Expr, ...]:
    """What a statement itself writes: refs, and implied loops of them."""
    match statement:
        case ir.Assign():
            return (statement.target,)
        case ir.Transfer() | ir.Rebind():
            return statement.writes
    return ()


class Survey:
    """The effects of loops and routines, each worked out once."""

    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        self._effects: dict[Node, Effects] = {}
        self._callees: dict[ir.Call, Callee | None] = {}
        self._calls: dict[Node, list[ir.Call]] = {}
        self._references: dict[Node, int] = {}
        self._sizes: dict[ir.Routine, set[ir.Symbol]] = {}
        self._under_way: set[Node] = set()

    def calls_in(self, node: Node) -> list[ir.Call]:
        """Innermost first, as they run."""
        if node not in self._calls:
            parts = ir.subexpressions(*node.expressions)
            self._calls[node] = [part for part in parts if isinstance(part, ir.Call)][::-1]
        return self._calls[node]

    def callee(self, call: ir.Call, caller: ir.Routine) -> Callee | None:
        """The one routine that a call reaches, if it can be seen."""
        if call not in self._callees:
            routines = self._analysis.callees(call, caller)
            self._callees[call] = self._enter(call, routines[0]) if len(routines) == 1 else None
        return self._callees[call]

    def uses(self, call: ir.Call, caller: ir.Routine) -> list[Use]:
        """One for each argument."""
        callee = self.callee(call, caller)
        if callee and callee.root not in self._under_way:
            effects = self.effects(callee.root)
            read = {callee.arguments.get(symbol.root) for symbol in effects.exposed}
            written = {
                callee.arguments.get(symbol.root)
                for symbol in effects.assigned
                if not symbol.traits & ir.Trait.BY_VALUE
            }
            return [Use(actual in read, actual in written) for actual in call.arguments]
        uses = [Use(True, True)] * len(call.arguments)
        promised = call.interface.parameters if call.interface and not any(call.keywords) else ()
        for position, (_, traits) in enumerate(promised[: len(uses)]):
            intent = traits & (ir.Trait.INTENT_IN | ir.Trait.INTENT_OUT)
            unchanged = intent == ir.Trait.INTENT_IN or bool(traits & ir.Trait.BY_VALUE)
            uses[position] = Use(intent != ir.Trait.INTENT_OUT, not unchanged)
        sizes = self._sizes_in(caller)
        return [
            Use(True, False, True) if all(use[:2]) and _is_among(actual, sizes) else use
            for actual, use in zip(call.arguments, uses, strict=True)
        ]

    def assigned_by(self, node: Node, call: ir.Call | None = None) -> set[ir.Symbol]:
        """What one statement, or one of its calls, may assign."""
        return (self._of_call(call, node) if call else self._of_statement(node)).assigned

    def references_in(self, loop: Node) -> int:
        """About how many accesses an iteration makes, without those of its inner loops."""
        if loop not in self._references:
            own = (e for node in loop.children if not node.counter for e in node.expressions)
            self._references[loop] = max(1, sum(bool(ref.subscripts) for ref in refs_in(*own)))
        return self._references[loop]

    def effects(self, level: Node) -> Effects:
        """Of one pass through a level. A counted loop's own header and index are left out."""
        if level not in self._effects:
            self._under_way.add(level)
            self._effects[level] = self._of_level(level)
            self._under_way.discard(level)  # a recursive call may have passed through it
        return self._effects[level]

    def _sizes_in(self, routine: ir.Routine) -> set[ir.Symbol]:
        """The integers that shape its loops and arrays, and get their values from no call."""
        if routine not in self._sizes:
            statements = list(ir.walk(routine.body))
            refs = refs_in(*(part for one in statements for part in ir.expressions_of(one)))
            shapes = [part for ref in refs for part in ir.operands_of(ref)]
            shapes += [b for s in routine.symbols.values() for d in s.dimensions for b in d if b]
            for loop in statements:
                shapes += ir.expressions_of(loop) if isinstance(loop, ir.Loop) else ()
            assigned = {ref.symbol for one in statements for ref in _written_refs(targets_of(one))}
            self._sizes[routine] = {
                ref.symbol
                for ref in refs_in(*shapes)
                if ref.type is ir.Type.INTEGER and not ref.subscripts
                if ref.symbol in assigned or ref.symbol.storage is not ir.Storage.LOCAL
            }
        return self._sizes[routine]

    def _enter(self, call: ir.Call, routine: ir.Routine) -> Callee:
        root = self._analysis.htg(routine)
        statement = entry_for(call, routine)
        entries = [node for node in root.entries if statement in (None, node.statement)]
        return Callee(root, next(iter(entries), None), bind(call, routine))

    def _of_level(self, level: Node) -> Effects:
        total = Effects() if level.counter else self._of_statement(level)
        index = frozenset([level.counter.index.symbol] if level.counter else [])
        defined = dict.fromkeys(level.entries, index)
        for node in level.children:
            before = defined.get(node, index)
            total.add(self._of_statement(node), before)
            if node.kind is Kind.LOOP:
                total.add(self.effects(node), before)
            after = before | _surely_defined(node)
            for edge in node.edges:
                if isinstance(edge.target, Node):
                    defined[edge.target] = after & defined.get(edge.target, after)
        total.assigned -= index
        return total

    def _of_statement(self, node: Node) -> Effects:
        refs = list(refs_in(*node.expressions))
        written = _written_refs(targets_of(node.statement))
        if node.counter:
            written.append(node.counter.index)
        read = {ref.symbol for ref in refs if ref not in written}
        assigned = {ref.symbol for ref in written}
        own = Effects(assigned, read, assigned & read)
        for call in self.calls_in(node):
            own.add(self._of_call(call, node), frozenset())
        return own

    def _of_call(self, call: ir.Call, node: Node) -> Effects:
        caller = node.routine
        indices = {loop.counter.index.symbol for loop in node.enclosing_loops if loop.counter}
        uses = zip(call.arguments, self.uses(call, caller), strict=False)
        assigned = {a.symbol for a, use in uses if use.writes and isinstance(a, ir.Ref)} - indices
        assigned |= {part for symbol in assigned for part in parts_of(symbol)}
        own = Effects(assigned, set(), set(assigned))
        callee = self.callee(call, caller)
        if callee and callee.root not in self._under_way:
            inner, routine = self.effects(callee.root), callee.root.routine
            own.assigned |= {s for s in inner.assigned if not belongs_to(s, routine)}
            own.exposed |= {s for s in inner.exposed if not belongs_to(s, routine)}
            own.counting |= inner.counting & own.assigned
        return own


def _is_among(actual: ir.Expr, symbols: set[ir.Symbol]) -> bool:
    return isinstance(actual, ir.Ref) and actual.symbol in symbols


def _written_refs(targets: tuple[ir.Expr, ...]) -> list[ir.Ref]:
    refs = []
    for target in targets:
        if isinstance(target, ir.ImpliedDo):
            refs += _written_refs(target.items)
        elif isinstance(target, ir.Ref):
            refs.append(target)
    return refs


def _surely_defined(node: Node) -> set[ir.Symbol]:
    match node.statement:
        case ir.Assign(target=ir.Ref(subscripts=(), part=None) as target, mask=None):
            return {target.symbol}
        case ir.Loop(counter=ir.Counter() as counter):
            return {counter.index.symbol}
    return set()
