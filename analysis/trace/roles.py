"""What a loop nest uses each variable for: which need sample values, and which need a cell."""

from collections import defaultdict
from enum import IntFlag, auto

from naraview.analysis.htg import End, Kind, Node
from naraview.analysis.trace.arithmetic import INQUIRIES
from naraview.analysis.trace.def_use import Survey, belongs_to, refs_in, targets_of
from naraview.frontends import ir


class Role(IntFlag):
    NONE = 0
    HIGH = auto()
    """In a bound, where a larger value gives more iterations."""
    LOW = auto()
    STEP = auto()
    SUBSCRIPT = auto()
    EXTENT = auto()
    """A factor in a flattened subscript, as `n` is in `a[i*n + j]`."""
    VALUE = auto()
    """Used as data or in a test: the only role that earns a scalar its cell."""
    BOUND = HIGH | LOW | STEP
    SHAPING = BOUND | SUBSCRIPT | EXTENT


_SWITCHES = (ir.Type.INTEGER, ir.Type.LOGICAL, ir.Type.CHARACTER)


class Roles:
    """The roles in one loop or routine, with those in the routines that it calls."""

    def __init__(self, level: Node, survey: Survey, others: dict[Node, "Roles"] | None = None):
        self.of: defaultdict[ir.Symbol, Role] = defaultdict(lambda: Role.NONE)
        self.elements: dict[ir.Ref, Role] = {}
        """Integer array elements that decide a bound."""
        self.indices = {loop.counter.index.symbol for loop in level.enclosing_loops if loop.counter}
        self._survey = survey
        self._others = {} if others is None else others
        self._others.setdefault(level, self)
        self._routine = level.routine
        nodes = list(level.walk())
        for node in nodes:
            self._note_node(node)
        self.follow(nodes)

    def follow(self, nodes: list[Node]) -> None:
        """Give what these nodes assign to a shaping integer the same roles as that integer."""
        statements = [node.statement for node in nodes if isinstance(node.statement, ir.Assign)]
        passed: dict[ir.Assign, Role] = {}
        while True:
            fresh = {
                statement: role
                for statement in statements
                if not statement.target.subscripts
                and (role := self.of.get(statement.target.symbol, Role.NONE) & Role.SHAPING)
                and passed.get(statement) != role
            }
            if not fresh:
                return
            passed |= fresh
            for statement, role in fresh.items():
                self._note(statement.value, role)

    def _note_node(self, node: Node) -> None:
        if node.counter:
            self._note_counter(node.counter)
            return
        if isinstance(node.statement, ir.Assign):
            self.indices.update(counter.index.symbol for counter in node.statement.over)
            for counter in node.statement.over:
                self._note_counter(counter)
            mask = node.statement.mask
            expressions = (*filter(None, [mask]), node.statement.value, *targets_of(node.statement))
        else:
            expressions = node.expressions
        for expression in expressions:
            self._note(expression, Role.VALUE)
        if loop := _loop_ended_by(node):
            changing = self._survey.effects(loop).assigned
            for ref in refs_in(*expressions):
                if ref.type is ir.Type.INTEGER and not ref.subscripts:
                    self.of[ref.symbol] |= Role.LOW if ref.symbol in changing else Role.HIGH

    def _note_counter(self, counter: ir.Counter) -> None:
        self.indices.add(counter.index.symbol)
        self._note_range(counter.start, counter.stop, counter.step)

    def _note_range(self, *parts: ir.Expr | None) -> None:
        ends = (Role.HIGH, Role.LOW) if is_negative(parts[2]) else (Role.LOW, Role.HIGH)
        for part, role in zip(parts, (*ends, Role.STEP), strict=True):
            if part is not None:
                self._note(part, role)

    def _note(self, expression: ir.Expr, role: Role) -> None:
        match expression:
            case ir.Ref():
                self._note_ref(expression, role)
            case ir.Operation(operator="-" | "/" | "neg", operands=(*first, last)):
                for operand in first:
                    self._note(operand, role)
                self._note(last, _reversed(role))
            case ir.Intrinsic(name=name, arguments=(_, *rest)) if name in INQUIRIES:
                for argument in rest:
                    self._note(argument, Role.SUBSCRIPT)
            case ir.Call():
                self._note_call(expression)
            case ir.ImpliedDo():
                self._note_counter(expression.counter)
                for item in expression.items:
                    self._note(item, role)
            case _:
                for operand in ir.operands_of(expression):
                    self._note(operand, role)

    def _note_ref(self, ref: ir.Ref, role: Role) -> None:
        self.of[ref.symbol] |= role
        if ref.subscripts and role & (Role.BOUND | Role.EXTENT) and ref.type is ir.Type.INTEGER:
            self.elements[ref] = self.elements.get(ref, Role.NONE) | role
        for subscript in ref.subscripts:
            if isinstance(subscript, ir.Triplet):
                self._note_range(subscript.start, subscript.stop, subscript.step)
            else:
                self._note(subscript, Role.SUBSCRIPT)
                self._note_extents(subscript)
        for part in ref.part or ():
            self._note(part, Role.SUBSCRIPT)

    def _note_extents(self, subscript: ir.Expr) -> None:
        if len({ref.symbol for ref in refs_in(subscript)} & self.indices) > 1:
            for part in ir.subexpressions(subscript):
                if isinstance(part, ir.Operation) and part.operator == "*":
                    for factor in part.operands:
                        if not any(ref.symbol in self.indices for ref in refs_in(factor)):
                            self._note(factor, Role.EXTENT)

    def _note_call(self, call: ir.Call) -> None:
        for actual in call.arguments:
            self._note(actual, Role.NONE if actual.type in _SWITCHES else Role.VALUE)
        if (callee := self._survey.callee(call, self._routine)) is None:
            return
        inner = self._others.get(callee.root) or Roles(callee.root, self._survey, self._others)
        for symbol, role in [*inner.of.items(), *inner.extents().items()]:
            role &= Role.SHAPING if symbol.type in _SWITCHES else Role.VALUE
            if symbol in callee.arguments:
                self._lend(callee.arguments[symbol], role & Role.SHAPING)
            elif not belongs_to(symbol, callee.root.routine):
                self.of[symbol] |= role
        self.indices |= {s for s in inner.indices if not belongs_to(s, callee.root.routine)}
        for ref, role in list(inner.elements.items()):
            if not any(belongs_to(part.symbol, callee.root.routine) for part in refs_in(ref)):
                self.elements[ref] = role

    def _lend(self, actual: ir.Expr, role: Role) -> None:
        """A leading dimension that is passed on, as an extent or a stride, stays just that."""
        if role and not (
            isinstance(actual, ir.Ref) and actual.symbol in self.extents(leading=True)
        ):
            self._note(actual, role)

    def extents(self, *, leading: bool = False) -> dict[ir.Symbol, Role]:
        """The integers in the declared bounds of the arrays in use, or in all but the last."""
        found: dict[ir.Symbol, Role] = {}
        for symbol in list(self.of):
            for dimension in symbol.dimensions[: -1 if leading else None]:
                for bound, role in zip(dimension, (Role.LOW, Role.HIGH), strict=True):
                    for ref in refs_in(*filter(None, [bound])):
                        found[ref.symbol] = found.get(ref.symbol, Role.NONE) | role
        return found


def is_negative(step: ir.Expr | None) -> bool:
    match step:
        case ir.Constant(value=int() as value):
            return value < 0
        case ir.Operation(operator="neg"):
            return True
    return False


def _reversed(role: Role) -> Role:
    ends = role & (Role.HIGH | Role.LOW)
    return role ^ (Role.HIGH | Role.LOW) if ends in (Role.HIGH, Role.LOW) else role


def _loop_ended_by(node: Node) -> Node | None:
    """The loop without a counter that this node's test can end."""
    if node.kind is Kind.LOOP:
        return node
    loop = node.parent
    if node.condition is None or loop is None or loop.kind is not Kind.LOOP or loop.counter:
        return None
    ends = (
        isinstance(edge.target, End) or isinstance(edge.target.statement, ir.Jump | ir.Return)
        for edge in node.edges
    )
    return loop if any(ends) else None
