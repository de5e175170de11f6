"""How far an edit reaches.

A change travels up the call graph until a summary comes out the same. A change to a fact of the
whole program reaches every routine.
"""

from collections import Counter
from collections.abc import Iterator, Mapping

from naraview.analysis.alias.points_to import is_c
from naraview.analysis.cache.outlines import Outline
from naraview.analysis.cache.relocation import Places
from naraview.analysis.callgraph.callees import entries_of, handed_on
from naraview.analysis.callgraph.graph import MAX_CHAIN
from naraview.analysis.passes import Passes
from naraview.analysis.summaries.store import MAX_PLAIN_CALLEES
from naraview.frontends import ir
from naraview.frontends.ir import Routine, Storage, Trait, Type

MAX_STATEMENTS = 2000
MAX_SHARED = 200
"""Of a routine and its callees. A larger summary is taken to differ, as comparing would not pay."""


class Changes:
    """Sets of routines hold those of the new project."""

    def __init__(self, old: Passes, new: Passes) -> None:
        self._old, self._new = old, new
        earlier = dict(_by_name(old))
        self.was = {now: earlier[name] for name, now in _by_name(new) if name in earlier}
        self._now = {was: now for now, was in self.was.items()}
        self.places = Places()
        self.read_again: dict[Routine, set[str]] = {}
        """Each with the files that hold its text."""
        self.unaffected: set[Routine] = set()
        """Their IR is the same, and so are their callees' summaries and their dummies' aliases."""
        self.called_otherwise: set[Routine] = set()
        edited = {routine for routine in new.project.routines if not self._is_same(routine)}
        if self._keeps_whole_program(edited):
            self.unaffected = self.was.keys() - self._upwards(edited)
            self._downwards(edited)

    def home(self, routine: Routine, edited: set[str]) -> str | None:
        """The edited file that holds it, or an empty name. None if it must be judged again."""
        files, span = self.read_again.get(routine, set()), routine.span
        if files.isdisjoint(edited):
            return ""
        is_same = files == {span.file.path} and span.text == self.was[routine].span.text
        return span.file.path if is_same else None

    def _is_same(self, routine: Routine) -> bool:
        if (was := self.was.get(routine)) is None:
            return False
        if was is not routine:
            outline = Outline(routine)
            self.read_again[routine] = {span.file.path for span in outline.spans}
            if not self.places.pair(Outline(was), outline):
                return False
        return self._has_same_callees(routine)

    def _has_same_callees(self, routine: Routine) -> bool:
        old, new, was = self._old.graph.callees, self._new.graph.callees, self.was[routine]
        return {s.name for s in old.lent(was)} == {s.name for s in new.lent(routine)} and all(
            [self._now.get(each, each.key) for each in old.of(before, was)]
            == [each.key if new.is_model(each) else each for each in new.of(after, routine)]
            for before, after in zip(was.calls, routine.calls, strict=True)
        )

    def _keeps_whole_program(self, edited: set[Routine]) -> bool:
        old, new = self._old, self._new
        if old.stated_facts() != new.stated_facts():
            return False
        gone = [routine for routine in old.project.routines if routine not in self._now]
        pairs = ((self.was.get(routine), routine) for routine in edited if is_c(routine))
        if any(map(is_c, gone)) or any(_pointers(old, a) != _pointers(new, b) for a, b in pairs):
            return False
        return not (edited or gone) or old.whole_program_facts() == new.whole_program_facts()

    def _upwards(self, edited: set[Routine]) -> set[Routine]:
        """These, and the routines with a callee whose summary differs."""
        graph, changed, differing = self._new.graph, set(edited), set[Routine]()
        above, state = graph.above(edited), self._new.judge.thread_state
        if state.floating_point or state.errno:  # then every expression in a callee counts
            return set(above)
        for component in graph.bottom_up(above):
            if any(
                each in changed
                or not differing.isdisjoint(graph.called_by(each))
                or _standing(self._old, self.was[each]) != _standing(self._new, each)
                for each in component
            ):
                changed.update(component)
                for each in (each for each in component if not self._has_same_summary(each)):
                    differing.add(each)
                    if any(symbol.storage is Storage.SAVED for symbol in each.symbols.values()):
                        changed.update(graph.above([each]))  # they ask it what it keeps
        return changed

    def _has_same_summary(self, routine: Routine) -> bool:
        new, was = self._new, self.was.get(routine)
        if was is None or not new.graph.calls_to(routine):
            return False
        modrefs = new.summaries.modrefs
        is_wide = len(modrefs.of(routine).shared) > MAX_SHARED
        if is_wide or modrefs.statements_below(routine) > MAX_STATEMENTS:
            return False
        olds, news = list[object](), list[object]()
        for before, after in zip(_summary(self._old, was), _summary(new, routine), strict=True):
            if Outline(before).tokens != Outline(after).tokens:
                return False
            olds.append(before)
            news.append(after)
        return self.places.pair(Outline(olds), Outline(news))

    def _downwards(self, edited: set[Routine]) -> None:
        """Compares what the text of its callers says of each routine."""
        old, new = self._old, self._new
        if len(self.was) < len(old.project.routines) or not all(map(self._calls_alike, edited)):
            for now in list(self.unaffected):
                callers, aliases = _context(new, now, {})
                callers_before, aliases_before = _context(old, self.was[now], self._now)
                if aliases != aliases_before:
                    self.unaffected.remove(now)
                elif callers != callers_before:
                    self.called_otherwise.add(now)
        reached = set(new.graph.below(edited | self.called_otherwise))
        if (
            edited
            and old.judge.overrunning.given.constants != new.judge.overrunning.given.constants
        ):
            reached = self.unaffected
        self.unaffected -= {
            now
            for now in reached & self.unaffected
            if old.judge.overrunning.outline(self.was[now]) != new.judge.overrunning.outline(now)
        }

    def _calls_alike(self, routine: Routine) -> bool:
        """Then the call graph, the mod/ref sets and the aliased dummies are all as they were."""
        was = self.was.get(routine)
        return (
            was is not None
            and _interplay(self._old, was) == _interplay(self._new, routine)
            and self._has_same_callees(routine)
        )


def _by_name(passes: Passes) -> Iterator[tuple[object, Routine]]:
    counts = Counter[object]()
    for routine in passes.project.routines:
        counts[name := (routine.span.file.path, routine.key)] += 1
        yield (name, counts[name]), routine


def _pointers(passes: Passes, routine: Routine | None) -> list[object]:
    """All that the points-to analysis, and the search through C's callers, read of a function."""
    if routine is None:
        return []
    kept = Trait.POINTEE | Trait.TARGET | Trait.UNSEEN | Trait.ASSUMED_SIZE
    symbols = [
        s for s in routine.symbols.values() if s.traits & kept or s.storage is not Storage.LOCAL
    ]
    calls = [
        (call.name, call.targets, call.interface, [_address(each) for each in call.arguments])
        for call in routine.calls
        if any(map(_address, call.arguments))
        or passes.graph.callees.of(call, routine)
        or not call.interface
    ]
    return Outline(routine.parameters, routine.result, routine.flows, symbols, calls).tokens


def _address(argument: ir.Expr) -> ir.Expr | None:
    is_value = argument.type not in (Type.DERIVED, Type.UNKNOWN)
    return None if is_value and not isinstance(argument, ir.Ref) else argument


def _standing(passes: Passes, routine: Routine) -> object:
    """Which of the limits on following calls it passes."""
    graph = passes.graph
    height = graph.heights[routine]
    is_plain = height <= MAX_PLAIN_CALLEES and len(graph.below([routine])) <= MAX_PLAIN_CALLEES + 1
    is_small = passes.summaries.modrefs.is_small(routine)
    return is_plain, is_small, height < MAX_CHAIN, len(graph.component_of(routine))


def _summary(passes: Passes, routine: Routine) -> Iterator[object]:
    """All that a caller learns of it, the cheapest parts first."""
    summaries = passes.summaries
    modref = summaries.modrefs.of(routine)
    entries = [(entry.name, entry.parameters) for entry in entries_of(routine)]
    dummies = [*routine.parameters, *(dummy for _, some in entries for dummy in some)]
    yield (
        (routine.pure, routine.elemental, routine.assumptions, routine.result, dummies, entries),
        (modref.shared, modref.writes, modref.bases, modref.eventful),
    )
    yield summaries.events(routine) if modref.eventful else (), summaries.exit_values(routine)
    for root in dict.fromkeys([*dummies, *modref.shared]):
        yield root, summaries.regions(routine, root)


def _interplay(passes: Passes, routine: Routine) -> list[object]:
    """All that the passes over the call graph read of a routine."""
    modref = passes.summaries.modrefs.of(routine)
    own = [
        symbol
        for symbol in routine.symbols.values()
        if symbol.traits or symbol.placement or symbol.storage is not Storage.LOCAL
    ]
    entries = [(entry.name, entry.parameters) for entry in entries_of(routine)]
    heading = routine.kind, routine.recursive, routine.parameters, routine.result, entries
    handed = set(handed_on(routine))
    return Outline(heading, own, routine.calls, handed, modref.shared, modref.writes).tokens


def _context(
    passes: Passes, routine: Routine, now: Mapping[Routine, Routine]
) -> tuple[object, object]:
    """Who calls it, and which of its dummies they may make overlap."""
    graph, dummies = passes.graph, passes.overlaps.dummies
    callers = (
        [now.get(caller, caller) for caller, _ in graph.calls_to(routine)],
        passes.summaries.modrefs.has_only_seen_callers(routine),
        max(graph.depths[routine], MAX_CHAIN - 1),
        len(graph.component_of(routine)),
    )
    aliases = [
        (_names(pair), now.get(caller, caller), call.span.text, _names(inherited or ()))
        for pairs in dummies.of(routine).values()
        for pair, causes in pairs.items()
        for caller, call, inherited in causes
    ]
    return callers, aliases


def _names(symbols: tuple[ir.Symbol, ...]) -> list[tuple[str, str]]:
    return [(symbol.name, symbol.owner) for symbol in symbols]
