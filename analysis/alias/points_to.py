"""Which objects each C pointer may lead to, at any time, over the whole project.

A function that allocates is followed apart for each chain of calls, so that the blocks which one
wrapper hands out stay distinct.
"""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterator
from functools import reduce
from operator import or_

from naraview.analysis.alias.fresh_blocks import FreshBlocks, is_block
from naraview.analysis.callgraph.callees import bind
from naraview.analysis.callgraph.graph import CallGraph
from naraview.analysis.progress import Phases
from naraview.frontends import ir
from naraview.frontends.ir import Storage, Symbol, Trait

MAX_CHAIN = 4
MAX_COPIES = 3000
"""Of functions. Past either limit, calls share one."""
MAX_FOLLOWED = 200
"""A pointer with more objects than this is followed as one that unseen code has made."""
MAX_STEPS = 200
"""For each pointer, on average. Past them, every pointer is followed in that way."""

Chain = tuple[ir.Call, ...]
Objects = int
"""A set of objects, with a bit for each."""
UNSEEN: Objects = 1
"""Whatever code that is not seen can reach."""
_ESCAPES, _ALWAYS_UNSEEN, _LASTING = "escapes", "unseen", "lasting"


class PointsTo:
    """An inclusion-based (Andersen) analysis that tells a structure's members apart."""

    def __init__(self, graph: CallGraph, phases: Phases) -> None:
        self._graph, self._callees = graph, graph.callees
        self._bits: dict[Hashable, int] = {UNSEEN: 0}
        self._sets: defaultdict[Hashable, Objects] = defaultdict(int)
        self._edges: defaultdict[Hashable, dict[Hashable, None]] = defaultdict(dict)
        self._loads: defaultdict[Hashable, list[tuple[Hashable, Hashable]]] = defaultdict(list)
        self._stores: defaultdict[Hashable, list[tuple[Hashable, Hashable]]] = defaultdict(list)
        self._fresh: dict[Hashable, Objects] = {}
        self._pending: deque[Hashable] = deque()
        self._nodes: defaultdict[Symbol, dict[Hashable, None]] = defaultdict(dict)
        self._entered: set[tuple[ir.Routine, Chain]] = set()
        self._waiting: list[tuple[ir.Routine, Chain]] = []
        self._may_pun = any(routine.may_pun for routine in graph.routines)
        self._linked: Objects = 0
        self._blocks = FreshBlocks(graph.callees)
        self._copying: list[tuple[Hashable, Hashable, Hashable]] = []
        """The stores of pointers that may be held elsewhere too."""
        own = [routine for routine in graph.routines if is_c(routine)]
        self._owners = {d: r for r in own for d in r.parameters if Trait.POINTEE in d.traits}
        self._allocating = graph.above(filter(_allocates, own))
        self.open = self._open(own)
        """The functions that unseen code may call."""
        self._add(_ALWAYS_UNSEEN, UNSEEN)
        self._loads[_ESCAPES].append((None, _ESCAPES))
        self._loads[_LASTING].append((None, _LASTING))
        self._stores[_ESCAPES].append((None, _ALWAYS_UNSEEN))
        for routine in own:
            if routine in self.open or routine not in self._allocating:
                self._enter(routine, ())
        self._constrain()
        entered = {routine for routine, _ in self._entered}
        for routine in (routine for routine in own if routine not in entered):
            self._enter(routine, ())
        self._constrain()
        used = {*self._edges, *self._loads, *self._stores}
        used.update(source for stores in self._stores.values() for _, source in stores)
        for root, nodes in self._nodes.items():
            for node in filter(used.__contains__, nodes):
                self._add(node, self._itself(root, node))
        self._solve(phases)
        self._with_copies: defaultdict[Hashable, Objects] = defaultdict(int)
        for holder, slot, held in self._copying:
            self._with_copies[slot] |= self._sets[holder] if self._sets[held] else 0
        asked = (_ESCAPES, _LASTING, *(node for some in self._nodes.values() for node in some))
        self._sets = defaultdict(int, {node: self._sets[node] for node in asked})
        del self._edges, self._loads, self._stores, self._copying, self._blocks, self._owners

    def objects(self, root: Symbol) -> Objects:
        """Those that a variable, or a pointer's memory, may be."""
        if root not in self._nodes:
            if Trait.POINTEE in root.traits or Trait.UNSEEN in root.traits:
                return UNSEEN
            return self._bit(root.placement.block if root.placement else (root, ()))
        return reduce(
            or_, [self._sets[node] | self._itself(root, node) for node in self._nodes[root]]
        )

    def is_exposed(self, objects: Objects) -> bool:
        return bool(objects & UNSEEN or objects & self._sets[_ESCAPES])

    def holds_own_blocks(self, holder: Symbol) -> bool:
        """Whether no two of the pointers that it stands for lead into one block."""
        objects, slot = self.objects(holder.root), self._slot(holder)
        copied = (
            some for at, some in self._with_copies.items() if slot is None or at in (slot, None)
        )
        return not self.is_exposed(objects) and not any(objects & some for some in copied)

    def is_dead(self, routine: ir.Routine) -> bool:
        """Whether a whole program never calls it. It may be given anything."""
        return self.has_whole_program and routine not in self._whole

    def is_global(self, objects: Objects) -> bool:
        return bool(objects & self._linked)

    def is_kept(self, objects: Objects) -> bool:
        """Whether a lasting variable leads to them: a function that is called back may use it."""
        return bool(objects & self._sets[_LASTING])

    def _slot(self, pointer: Symbol, chain: Chain | None = None) -> Hashable:
        """A parameter that gets `&s->member` stands for that member."""
        if chain is not None and (routine := self._owners.get(pointer)):
            calls = chain[:1] or [call for _, call in self._graph.calls_to(routine)]
            given = (getattr(bind(call, routine).get(pointer), "symbol", None) for call in calls)
            slots = {self._slot(each) if each else None for each in given}
            return slots.pop() if len(slots) == 1 else None
        return pointer.slot[1] if pointer.slot and self._may_pun else pointer.slot

    def _itself(self, root: Symbol, node: Hashable) -> Objects:
        """Shows what is made from a pointer, even where all that it leads to is unseen."""
        return self._bit((node, "itself")) if Trait.POINTEE in root.traits else 0

    def _bit(self, thing: Hashable) -> Objects:
        return 1 << self._bits.setdefault(thing, len(self._bits))

    def _open(self, own: list[ir.Routine]) -> set[ir.Routine]:
        """All but those of a whole program: one with a `main`, that calls nothing unseen."""
        graph = self._graph
        handed = {
            key
            for routine in own
            for flow in routine.flows
            if isinstance(flow.source, ir.Procedure)
            for key in flow.source.targets
        } - {routine.key for routine in self._callees.only_called_by_slots}
        called_back = graph.below(routine for routine in own if routine.key in handed)
        closed: set[ir.Routine] = set()
        partial: set[ir.Routine] = set()
        for main in (routine for routine in own if routine.kind == "program"):
            reached = graph.below([main])
            is_partial = any(map(self._calls_unseen, reached | called_back))
            (partial if is_partial else closed).update(reached | called_back)
        self._whole = closed - partial
        self.has_whole_program = bool(closed) and not partial
        return {
            routine
            for routine in own
            if routine.key in handed
            or not graph.calls_to(routine)
            or not all(map(is_c, graph.callers_of(routine)))
            or (routine.linkage == "external" and routine not in self._whole)
        }

    def _calls_unseen(self, routine: ir.Routine) -> bool:
        return not is_c(routine) or any(
            not (self._callees.of(call, routine) or call.interface)
            and self._callees.unseen_routine(call).writes_globals
            for call in routine.calls
        )

    def _enter(self, routine: ir.Routine, chain: Chain) -> None:
        if (routine, chain) not in self._entered:
            self._entered.add((routine, chain))
            self._waiting.append((routine, chain))

    def _constrain(self) -> None:
        while self._waiting:
            routine, chain = self._waiting.pop()
            for symbol in (*routine.symbols.values(), *routine.parameters):
                node = self._node(symbol, chain)
                is_seen = self.has_whole_program or routine in self._whole
                if symbol.placement and not symbol.holder and not is_seen:
                    self._copy(node, _ESCAPES)
            if routine in self.open and not chain:
                self._expose(routine)
            for call in routine.calls:
                self._call(routine, chain, call)
            for flow in routine.flows:
                self._flow(routine, chain, flow)

    def _expose(self, routine: ir.Routine) -> None:
        for dummy in routine.parameters:
            if Trait.POINTEE in dummy.traits:
                self._copy(_ALWAYS_UNSEEN, self._node(dummy, ()))
            else:
                self._stores[self._node(dummy, ())].append((None, _ALWAYS_UNSEEN))
        if routine.result:
            self._loads[self._node(routine.result, ())].append((None, _ESCAPES))

    def _reached(
        self, caller: ir.Routine, chain: Chain, call: ir.Call
    ) -> Iterator[tuple[ir.Routine, Chain] | None]:
        """None for a routine that is unseen, or in another language."""
        for callee in self._callees.of(call, caller) or [None]:
            if callee is None or not is_c(callee):
                yield None
                continue
            inner = (call, *chain)[:MAX_CHAIN] if callee in self._allocating else ()
            if len(self._entered) > MAX_COPIES and (callee, inner) not in self._entered:
                inner = ()
            self._enter(callee, inner)
            yield callee, inner

    def _call(self, caller: ir.Routine, chain: Chain, call: ir.Call) -> None:
        if self._keeps_nothing(caller, call):
            return
        for reached in self._reached(caller, chain, call):
            dummies = {actual: d for d, actual in bind(call, reached[0]).items()} if reached else {}
            for actual in call.arguments:
                dummy = dummies.get(actual)
                node = self._node(dummy, reached[1]) if dummy and reached else None
                if isinstance(actual, ir.Ref):
                    is_pointer = dummy is not None and Trait.POINTEE in dummy.traits
                    self._copy(self._node(actual.symbol, chain), node if is_pointer else _ESCAPES)
                elif actual.type in (ir.Type.DERIVED, ir.Type.UNKNOWN):
                    held = object()
                    self._contents(caller, chain, actual, held)
                    self._store(node, None, held)

    def _keeps_nothing(self, caller: ir.Routine, call: ir.Call) -> bool:
        """Whether it is a known routine that gets only plain data, and gives back no address."""
        if not self._callees.is_known(call, caller) or "fftw" in call.name:  # plans keep arrays
            return False
        given = (each.symbol for each in call.arguments if isinstance(each, ir.Ref))
        if any(s.type is not ir.Type.UNKNOWN and s.pointer_components() is None for s in given):
            return False
        return all(flow.source is not call for flow in caller.flows)

    def _flow(self, routine: ir.Routine, chain: Chain, flow: ir.Flow) -> None:
        target, source, copies, _ = flow
        held: Hashable = _ALWAYS_UNSEEN if source is None else object()
        if isinstance(source, ir.Call):
            self._contents(routine, chain, source, held)
        elif isinstance(source, Symbol) and copies:
            self._loads[self._node(source, chain)].append((None, held))
        elif isinstance(source, Symbol):
            held = self._node(source, chain)
        slot = (
            self._slot(target, chain)
            if target and not copies and Trait.ADDRESS in target.traits
            else None
        )
        is_fresh = self._blocks.is_fresh(routine, flow)
        self._store(target and self._node(target, chain), slot, held, is_fresh)

    def _contents(self, routine: ir.Routine, chain: Chain, value: ir.Expr, held: Hashable) -> None:
        if isinstance(value, ir.Ref):
            self._loads[self._node(value.symbol, chain)].append((None, held))
        elif isinstance(value, ir.Call):
            for reached in self._reached(routine, chain, value):
                if reached and (result := reached[0].result):
                    self._loads[self._node(result, reached[1])].append((None, held))
                else:
                    self._copy(_ALWAYS_UNSEEN, held)
        else:
            for operand in ir.operands_of(value):
                self._contents(routine, chain, operand, held)

    def _store(
        self, holder: Hashable | None, slot: Hashable, held: Hashable, is_fresh: bool = False
    ) -> None:
        if holder is None:
            self._copy(held, _ESCAPES)
        else:
            self._stores[holder].append((slot, held))
            self._copying += [] if is_fresh else [(holder, slot, held)]

    def _node(self, symbol: Symbol, chain: Chain) -> Hashable:
        """The set of the objects that its variable may be."""
        root = base = symbol.root
        while base.holder:
            base = base.holder.root
        is_lasting = base.storage in (Storage.MODULE, Storage.SAVED)
        node = (root, () if is_lasting else chain)
        if node not in self._nodes[root]:
            self._nodes[root][node] = None
            if root.holder:
                self._loads[self._node(root.holder, chain)].append(
                    (self._slot(root.holder, chain), node)
                )
            elif Trait.UNSEEN in root.traits:
                self._copy(_ALWAYS_UNSEEN, node)
            elif Trait.POINTEE not in root.traits:
                self._add(node, self._bit(root.placement.block if root.placement else node))
                self._linked |= self._sets[node] if root.placement else 0
                if is_lasting:
                    self._loads[node].append((None, _LASTING))
        return node

    def _add(self, node: Hashable, objects: Objects) -> None:
        known = self._sets[node]
        if (both := objects | known) != known:
            # Equal sets share one number, or they would fill the memory.
            self._sets[node] = objects if both == objects else both
            fresh = both ^ known if known else objects
            if node in self._fresh:
                fresh |= self._fresh[node]
            else:
                self._pending.append(node)
            self._fresh[node] = fresh

    def _copy(self, source: Hashable, target: Hashable) -> None:
        if target not in self._edges[source]:
            self._edges[source][target] = None
            self._add(target, self._sets[source])

    def _solve(self, phases: Phases) -> None:
        """Every load and store is known by now, and every object still waits to be passed on."""
        steps, most = 0, MAX_STEPS * (len(self._sets) + len(self._loads) + len(self._stores))
        progress, done = phases("Following pointers"), 0
        while self._pending:
            progress(done := done + 1, done + len(self._pending) - 1)
            node = self._pending.popleft()
            fresh = self._fresh.pop(node)
            for target in self._edges[node]:
                self._add(target, fresh)
            loads, stores = self._loads.get(node, ()), self._stores.get(node, ())
            if not (loads or stores):
                continue
            is_wide = steps > most or self._sets[node].bit_count() > MAX_FOLLOWED
            if is_wide and node not in (_ESCAPES, _LASTING):
                self._copy(node, _ESCAPES)
                fresh = UNSEEN
            for holder in members(fresh):
                steps += len(loads) + len(stores)
                # A cell holds the pointers at one slot of an object; None is no known slot.
                for slot, target in loads:
                    for cell in ("all",) if slot is None else (slot, None):
                        self._copy((holder, cell) if holder else _ALWAYS_UNSEEN, target)
                for slot, source in stores:
                    for cell in (slot, "all"):
                        self._copy(source, (holder, cell) if holder else _ESCAPES)


def members(objects: Objects) -> Iterator[int]:
    """Their numbers; 0 is UNSEEN."""
    while objects:
        yield (highest := objects.bit_length() - 1)
        objects ^= 1 << highest


def is_c(routine: ir.Routine) -> bool:
    return routine.span.file.rules.has_free_pointers


def _allocates(routine: ir.Routine) -> bool:
    return any(map(is_block, routine.symbols.values()))
