"""Code that differs between builds, and whether it can reach what a loop works on."""

from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

from naraview.analysis.callgraph.graph import CallGraph
from naraview.analysis.graphs import reachable
from naraview.analysis.variables import is_global
from naraview.frontends import ir
from naraview.frontends.source import SourceFile, Span
from naraview.transforms.macros import WORD, Conditional
from naraview.transforms.target_loop import TargetLoop
from naraview.transforms.terms import symbols_in

_JUMPS = {"goto", "go", "entry", "equivalence", "common"}


class Variant(NamedTuple):
    """Text whose meaning follows some macros."""

    span: Span
    macros: frozenset[str]
    words: set[str]
    """In lower case, with those that its macros stand for."""
    active: set[str]
    """Those outside its output statements."""
    conditional: Conditional | None
    may_set: bool
    """False for C that assigns nothing and takes no address."""
    decided: set[str]
    """The switches and types that a conditional gives to all code that names them."""
    switches: set[str]
    """Those that it sets anywhere, inside a routine too."""
    includes: bool


class Reach:
    """The names by which code outside a loop could change what it works on, or see its copies."""

    def __init__(self, loop: TargetLoop, callees: set[ir.Routine]) -> None:
        routine, graph = loop.node.routine, loop.analysis.call_graph
        indices = {node.counter.index.symbol for node in loop.node.loops() if node.counter}
        copied = indices | loop.remedies.keys()
        summed = {each for each, kinds in loop.remedies.items() if "reduction" in kinds}
        shared = {*loop.touched, *(ref.symbol.root for ref in loop.all_references)}
        shared = {each for each in shared if not each.traits & ir.Trait.UNSEEN}
        lasting = {each for each in copied | shared if each.owner != routine.key or each.placement}
        routines = loop.analysis.project.routines if lasting & copied else ()
        readers = {each for each in routines if _declares(each, lasting & copied)}
        above = graph.above([routine])
        self._copied, self._shared = _names(lasting & copied), _names(lasting)
        # Where some callers are unseen already, the verdict allows for one more.
        callers = above if loop.analysis.summaries.is_closed(routine) else {routine: None}
        self._copied |= {each.name.lower() for each in callers | graph.above(readers)}
        self._shared |= {each.name.lower() for each in callees}
        locals_of = {routine: (_names(copied) | _JUMPS, _names(shared))}
        for caller, call in (pair for each in above for pair in graph.calls_to(each)):
            refs = (e for e in ir.subexpressions(*call.arguments) if isinstance(e, ir.Ref))
            given = _names({ref.symbol.root for ref in refs})
            own = locals_of.setdefault(caller, (set(), set()))
            own[not any(each.storage is ir.Storage.DUMMY for each in copied - summed)].update(given)
        self._by_file = defaultdict[SourceFile, dict[ir.Routine, tuple[set[str], set[str]]]](dict)
        for each, (_, names) in locals_of.items():
            self._by_file[each.span.file][each] = locals_of[each]
            names.update(reachable(names, _feeding(each).__getitem__))
            outer = (s for s in each.symbols.values() if s.owner != each.key or s.placement)
            self._shared |= names & _names(set(filter(is_global, outer)))
        self._routine = routine
        fed: list[object] = [
            (each, name) for each, (_, names) in locals_of.items() for name in names
        ]
        sources = _address_sources(graph)
        found = reachable([*fed, *self._shared], lambda each: sources.get(each, ()))
        self._feeders = [each for each in found if isinstance(each, ir.Routine)]
        """The functions that give the loop its addresses."""
        self.files = {*self._by_file, *(each.span.file for each in self._feeders)}
        self.names = self._copied | self._shared
        """A variant that touches it lies in one of these files, or holds one of these names."""

    def is_near(self, variant: Variant) -> bool:
        return meets(variant.span, self._routine.span)

    def is_touched_by(self, variant: Variant) -> bool:
        near = [
            (copied, shared if variant.may_set or each is self._routine else shared - _flat(each))
            for each, (copied, shared) in self._by_file[variant.span.file].items()
            if meets(variant.span, each.span)
        ]
        if "return" in variant.words and any(meets(variant.span, f.span) for f in self._feeders):
            return True
        return any(
            variant.words & copied or variant.active & shared
            for copied, shared in [(self._copied, self._shared), *near]
        )


def _flat(routine: ir.Routine) -> set[str]:
    """A C call that gets these can change no address and no integer."""
    symbols = set(routine.symbols.values())
    deep = {s for s in symbols if s.dimensions and s.type is not ir.Type.REAL}
    return _names(symbols) - _names(deep | {s for s in symbols if s.type is ir.Type.DERIVED})


@lru_cache(maxsize=1024)
def _feeding(routine: ir.Routine) -> dict[str, set[str]]:
    """For each integer or pointer, by name, those that it is worked out from."""
    found = defaultdict[str, set[str]](set)
    for each in ir.walk(routine.body):
        if isinstance(each, ir.Assign) and each.target.type in (ir.Type.INTEGER, ir.Type.LOGICAL):
            for name in _names({each.target.symbol.root}):
                found[name] |= _names(set(symbols_in(each.value)))
    return found


@lru_cache(maxsize=2)
def _address_sources(graph: CallGraph) -> dict[object, list[object]]:
    """Where each of C's pointers gets its address: from other pointers, and from functions."""
    found = defaultdict[object, list[object]](list)

    def key(routine: ir.Routine, pointer: ir.Symbol) -> object:
        name = pointer.root.name.lower()
        return name if is_global(pointer.root.holder or pointer) else (routine, name)

    for routine in graph.routines:
        found[routine] += [key(routine, routine.result)] if routine.result else []
        for target, source, *_ in routine.flows:
            if target and isinstance(source, ir.Call):
                found[key(routine, target)] += graph.callees.of(source, routine)
            elif target and isinstance(source, ir.Symbol):
                found[key(routine, target)].append(key(routine, source))
    return found


def _declares(routine: ir.Routine, symbols: set[ir.Symbol]) -> bool:
    blocks = {each.placement.block for each in symbols if each.placement}
    return any(
        each in symbols or (each.placement and each.placement.block in blocks)
        for each in routine.symbols.values()
    )


def _names(symbols: set[ir.Symbol]) -> set[str]:
    return {word.lower() for each in symbols for word in WORD.findall(each.name)[:1]}


def meets(one: Span, other: Span) -> bool:
    return one.file is other.file and one.start < other.end and other.start < one.end
