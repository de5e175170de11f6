"""Which variables each routine may write, through any depth of calls. Syntax alone tells."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from naraview.analysis.accesses.shapes import may_be_reshaped, reshapes
from naraview.analysis.alias.classes import AliasClasses
from naraview.analysis.alias.queries import AliasAnalysis
from naraview.analysis.callgraph.callees import Callees, bind
from naraview.analysis.modref.arguments import (
    integer_passed_twice,
    passes_internal_routine,
    passes_pointers_in_value,
)
from naraview.analysis.variables import (
    EVERYTHING,
    OUTSIDE,
    family,
    is_dummy_of,
    pointer_of,
    rebase,
    shape_of,
)
from naraview.frontends import ir
from naraview.frontends.ir import Storage, Symbol, Trait


@dataclass
class ModRef:
    alias_classes: AliasClasses
    shared: dict[Symbol, None] = field(default_factory=dict)
    """The variables, not arguments, that it can reach and that outlive the call."""
    writes: dict[Symbol, None] = field(default_factory=dict)
    """Those among them, and among its arguments, that it may change."""
    eventful: bool = False
    """It may do more than read and write variables."""
    descendants: set[ir.Routine] = field(default_factory=set)
    """All that it calls, at any depth."""
    bases: dict[str, None] = field(default_factory=dict)
    """What is assumed of the routines among them that are not seen."""
    statements: int = 0
    pointers: int = 0
    """How many parts of its arguments are known to lie behind pointers."""

    @property
    def size(self) -> int:
        parts = (self.shared, self.writes, self.descendants, self.bases)
        return sum(map(len, parts)) + self.eventful + self.pointers


def outlives(symbol: Symbol, routine: ir.Routine) -> bool:
    """Whether a caller could see what happens to it."""
    root = symbol.root
    if pointer_of(symbol) or Trait.CRAY_POINTEE in root.traits or Trait.UNSEEN in root.traits:
        return True
    if root.storage in (Storage.LOCAL, Storage.RESULT) or Trait.BY_VALUE in root.traits:
        return root.owner != routine.key
    return True


def assigned_by(statement: ir.Statement | None) -> Iterator[Symbol]:
    """What a statement writes by itself, without its calls or its bodies."""
    match statement:
        case ir.Assign(target=target):
            yield target.symbol
            if target.symbol.traits and reshapes(statement):
                yield shape_of(target.symbol)
        case ir.Loop(counter=ir.Counter(index=index)):
            yield index.symbol
        case ir.Transfer():
            pending = list(statement.writes)
            for item in pending:
                if isinstance(item, ir.ImpliedDo):
                    pending += item.items
                elif isinstance(item, ir.Ref):
                    yield item.symbol
            for inner in ir.subexpressions(*statement.reads, *statement.writes):
                if isinstance(inner, ir.ImpliedDo):
                    yield inner.counter.index.symbol
        case ir.Rebind():
            for target in statement.targets:
                yield from (target.symbol, shape_of(target.symbol))
            yield from (ref.symbol for ref in statement.writes)
        case ir.Declare():
            yield from (each for each in statement.symbols if Trait.POINTEE not in each.traits)
        case ir.Opaque():
            yield EVERYTHING


def _is_eventful(statement: ir.Statement) -> bool:
    if isinstance(statement, ir.Assign):
        return statement.target.type is ir.Type.DERIVED
    if isinstance(statement, ir.Transfer):
        return statement.ordered
    return isinstance(statement, ir.Stop | ir.Rebind | ir.Opaque)


def _has_volatile_part(root: Symbol) -> bool:
    parts = family(root) if root.is_c else (root,)
    return any(part.traits and Trait.VOLATILE in part.traits for part in parts)


class ModRefSets:
    def __init__(self, callees: Callees) -> None:
        self.callees = callees
        self.aliasing = AliasAnalysis(callees)
        self._known: dict[ir.Routine, ModRef] = {}

    def of(self, routine: ir.Routine) -> ModRef:
        if routine not in self._known:
            self._work_out(routine)
        return self._known[routine]

    def _work_out(self, routine: ir.Routine) -> None:
        """Callees first; where calls form a cycle, again until nothing grows."""
        order, recursive = self._reach(routine)
        grew = True
        while grew:
            before = sum(self._known[member].size for member in order)
            for member in order:
                self._extend(member)
            grew = recursive and before < sum(self._known[member].size for member in order)

    def _reach(self, routine: ir.Routine) -> tuple[list[ir.Routine], bool]:
        order: list[ir.Routine] = []
        path: dict[ir.Routine, Iterator[ir.Routine]] = {}
        recursive = False
        following: ir.Routine | None = routine
        while following or path:
            if following is None:
                order.append(path.popitem()[0])
            elif following not in self._known:
                shares, lent = self.aliasing.test(following), self.callees.lent(following)
                self._known[following] = ModRef(AliasClasses(following, shares, lent))
                path[following] = iter(self.callees.called_by(following))
            else:
                recursive |= following in path
            following = next(path[next(reversed(path))], None) if path else None
        return order, recursive

    def _extend(self, routine: ir.Routine) -> None:
        modref = self._known[routine]
        alias_classes = modref.alias_classes
        written = [EVERYTHING] if routine.doubts else []
        statements = list(ir.walk(routine.body))
        modref.statements = len(statements)
        modref.eventful |= (
            bool(routine.doubts)
            or any(map(_is_eventful, statements))
            or any(map(_has_volatile_part, alias_classes.roots))
        )
        for statement in statements:
            written += assigned_by(statement)
        for callee in self.callees.called_by(routine):
            theirs = self._known[callee]
            modref.eventful |= theirs.eventful
            modref.descendants |= {callee, *theirs.descendants}
            for symbol in list(theirs.shared):
                alias_classes.adopt(symbol)
        for call in routine.calls:
            written += (changed := self.written_by(call, routine))
            self._name_pointers(call, routine)
            modref.bases |= dict.fromkeys(self.bases_of(call, routine))
            if not self.callees.of(call, routine) or self.doubt_on(call, routine, changed):
                modref.eventful = True
                if self.reads_outside(call, routine):
                    alias_classes.adopt(OUTSIDE)
        modref.pointers = sum(len(pointed_parts(d)) for d in routine.parameters if d.components)
        self._share(routine, [alias_classes.adopt(symbol) for symbol in dict.fromkeys(written)])

    def _name_pointers(self, call: ir.Call, caller: ir.Routine) -> None:
        """The pointers in an argument that only the callee mentions are aliases here too."""
        for callee in self.callees.of(call, caller):
            holders = [d for d in callee.parameters if d.components and not d.is_c]
            for dummy in holders:
                if isinstance(actual := bind(call, callee).get(dummy), ir.Ref):
                    for part in pointed_parts(dummy):
                        rebase(part, actual.symbol)

    def _share(self, routine: ir.Routine, written: list[Symbol]) -> None:
        modref = self._known[routine]
        alias_classes = modref.alias_classes
        modref.writes |= dict.fromkeys(s for s in written if outlives(s, routine))
        if alias_classes.has_pointers() and routine.span.file.language != "c":
            # A write through one name changes whatever the caller knows by another.
            for symbol in written:
                changed = [a for a in alias_classes.aliases(symbol) if is_dummy_of(routine, a)]
                modref.writes |= dict.fromkeys(changed)
        for root in alias_classes.roots:
            if outlives(root, routine):
                is_shared = not is_dummy_of(routine, root)
            else:
                is_shared = Trait.HOLDS_POINTERS in root.traits
            if is_shared:
                modref.shared[root] = None

    def doubt_on(self, call: ir.Call, caller: ir.Routine, written: list[Symbol]) -> str | None:
        """Why the summaries of its callees may not hold for this call."""
        for callee in self.callees.of(call, caller):
            if passes_pointers_in_value(call, callee):
                return f"{call.name} is given pointers inside a value, and these are not followed"
            if twice := integer_passed_twice(call, callee, written):
                return f"{call.name} is given {twice.name} twice, and may set it"
        return None

    def reads_outside(self, call: ir.Call, caller: ir.Routine) -> bool:
        if callees := self.callees.of(call, caller):
            return any(passes_pointers_in_value(call, callee) for callee in callees)
        return self.callees.unseen_routine(call).reads_globals

    def bases_of(self, call: ir.Call, caller: ir.Routine) -> list[str]:
        callees = self.callees.of(call, caller)
        own = (
            map(self.callees.basis, callees)
            if callees
            else [self.callees.unseen_routine(call).basis]
        )
        return [*filter(None, own), *(b for callee in callees for b in self.of(callee).bases)]

    def written_by(self, call: ir.Call, caller: ir.Routine) -> list[Symbol]:
        """The caller's variables that a call may change."""
        callees = self.callees.of(call, caller)
        written = []
        if not callees:
            for ref, is_written in self.callees.exposed_by(call):
                if is_written:
                    written.append(ref.symbol)
                    written += [shape_of(ref.symbol)] if may_be_reshaped(ref, call) else []
            if self.callees.unseen_routine(call).writes_globals:
                written.append(OUTSIDE)
        if passes_internal_routine(call, caller):
            written.append(EVERYTHING)
        alias_classes = self._known[caller].alias_classes
        for callee in callees:
            actuals = bind(call, callee)
            for symbol in list(self.of(callee).writes):
                if not is_dummy_of(callee, symbol):
                    written.append(alias_classes.adopt(symbol))
                elif isinstance(actual := actuals.get(symbol.root), ir.Ref):
                    written.append(_bound(symbol, actual))
                elif actual and pointer_of(symbol) and passes_pointers_in_value(call, callee):
                    written.append(OUTSIDE)
        return written


def _bound(written: Symbol, actual: ir.Ref) -> Symbol:
    """A C array parameter may run on past the one member that it was given."""
    given = actual.symbol
    is_member = given.parent and len(given.dimensions) == len(given.parent.dimensions)
    is_loose = actual.vague or (is_member and written.root.is_c and written.root.dimensions)
    return given.root if is_loose else _cut(rebase(written, given))


def pointed_parts(root: Symbol) -> list[Symbol]:
    return [part for part in family(root) if pointer_of(part) and _cut(part) is part]


def _cut(part: Symbol) -> Symbol:
    """A list or a tree has no end, so its second node stands for all that lies beyond."""
    path = [part]
    while (holder := path[0].parent) is not None:
        path.insert(0, holder)
    types = [whole.type_text or whole for whole in path]
    return next((whole for n, whole in enumerate(path) if types[n] in types[:n]), part)
