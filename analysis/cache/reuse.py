"""Which results still hold after an edit.

A change travels up the call graph until a summary comes out the same, and down to the routines
whose results rest on their callers. A change to a fact of the whole program leaves nothing.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from naraview.analysis.alias.points_to import is_c
from naraview.analysis.cache.outlines import Outline
from naraview.analysis.cache.relocation import Lost, Places, Relocation
from naraview.analysis.callgraph.callees import entries_of
from naraview.analysis.callgraph.graph import MAX_CHAIN
from naraview.analysis.htg import ROUTINE_ID_BITS
from naraview.analysis.passes import Passes
from naraview.analysis.results import Results
from naraview.analysis.summaries.store import MAX_PLAIN_CALLEES
from naraview.frontends import ir
from naraview.frontends.ir import Routine, Storage, Trait, Type

MAX_STATEMENTS = 2000
MAX_SHARED = 200
"""Of a routine and its callees. A larger summary is taken to differ, as comparing would not pay."""


class Edit:
    """Sets of routines hold those of the new project."""

    def __init__(self, old: Passes, new: Passes, results: Results) -> None:
        self._old, self._new, self._results = old, new, results
        earlier = dict(_by_name(old))
        self._was = {now: earlier[name] for name, now in _by_name(new) if name in earlier}
        self._now = {was: now for now, was in self._was.items()}
        self._places = Places()
        self._files: dict[Routine, set[str]] = {}
        """Of the routines that were read again."""

    def kept(self) -> Results:
        old, new, kept = self._old, self._new, Results()
        edited = {routine for routine in new.project.routines if not self._is_same(routine)}
        if not self._keeps_whole_program(edited):
            return kept
        called_anew = {
            now
            for now, was in self._was.items()
            if {self._now.get(caller) for caller in _callers(old, was)} != _callers(new, now)
        }
        changed = self._upwards(edited)
        shaken = self._downwards(changed, called_anew)
        origins = changed | shaken | {None}
        changed |= {
            each
            for each in shaken
            if (causes := self._aliased_by(each)) and (each in called_anew or causes & origins)
        }
        changed |= {
            now
            for now in new.graph.below(edited | called_anew).keys() & (self._was.keys() - changed)
            if old.judge.overrunning.outline(self._was[now]) != new.judge.overrunning.outline(now)
        }
        same = {old.numbers[was]: now for now, was in self._was.items() if now not in changed}
        numbers = {number: new.numbers[routine] for number, routine in same.items()}
        relocation = Relocation(old.project, new.project, self._places, numbers)
        homes = {number: self._home(each, relocation.edited) for number, each in same.items()}
        for id, report in (self._results.carried | self._results.reports).items():
            home = homes.get(number := id >> ROUTINE_ID_BITS)
            # A guard may name what the routine could see, but does not mention.
            is_guarded = any(remedy.kind == "guard" for remedy in report.remedies)
            if home is None or (is_guarded and same[number] in self._files and not home):
                continue
            if (rests := id in self._results.resting_on_callers) and same[number] in shaken:
                continue
            with suppress(Lost):
                kept.carried[relocation.id(id)] = relocation.report(report, home)
                kept.resting_on_callers |= dict.fromkeys([relocation.id(id)] * rests)
        # An audit reads the text of its callees and its callers, and may have a patch for them.
        moved = changed | shaken | self._files.keys() | called_anew
        moved |= {now for was, now in self._now.items() if old.numbers[was] != new.numbers[now]}
        moved |= {*new.graph.above(moved), *new.graph.below(moved)}
        for number, audit in self._results.audits.items():
            if number in same and same[number] not in moved:
                kept.audits[number] = audit
        asked = filter(self._is_asked_of_callers, self._was)
        kept.asked_of_callers = dict.fromkeys(new.numbers[routine] for routine in asked)
        return kept

    def _is_same(self, routine: Routine) -> bool:
        """Whether its IR is, and each of its calls reaches the same routines."""
        old, new, was = self._old.graph.callees, self._new.graph.callees, self._was.get(routine)
        if was is None:
            return False
        if was is not routine:
            outline = Outline(routine)
            self._files[routine] = {span.file.path for span in outline.spans}
            if not self._places.pair(Outline(was), outline):
                return False
        return {s.name for s in old.lent(was)} == {s.name for s in new.lent(routine)} and all(
            [self._now.get(each, each.key) for each in old.of(before, was)]
            == [each.key if new.is_model(each) else each for each in new.of(after, routine)]
            for before, after in zip(was.calls, routine.calls, strict=True)
        )

    def _home(self, routine: Routine, edited: set[str]) -> str | None:
        """The edited file that holds it, or an empty name. None if it must be judged again."""
        files, span = self._files.get(routine, set()), routine.span
        if files.isdisjoint(edited):
            return ""
        is_same = files == {span.file.path} and span.text == self._was[routine].span.text
        return span.file.path if is_same else None

    def _keeps_whole_program(self, edited: set[Routine]) -> bool:
        old, new = self._old, self._new
        if old.stated_facts() != new.stated_facts():
            return False
        gone = [routine for routine in old.project.routines if routine not in self._now]
        pairs = ((self._was.get(routine), routine) for routine in edited if is_c(routine))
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
                or _standing(self._old, self._was[each]) != _standing(self._new, each)
                for each in component
            ):
                changed.update(component)
                for each in (each for each in component if not self._has_same_summary(each)):
                    differing.add(each)
                    if any(symbol.storage is Storage.SAVED for symbol in each.symbols.values()):
                        changed.update(graph.above([each]))  # they ask it what it keeps
        return changed

    def _has_same_summary(self, routine: Routine) -> bool:
        new, was = self._new, self._was.get(routine)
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
        return self._places.pair(Outline(olds), Outline(news))

    def _downwards(self, changed: set[Routine], called_anew: set[Routine]) -> set[Routine]:
        """The routines whose results rest on a caller that has changed, at any distance."""
        old, new = self._old, self._new
        callees: dict[Routine | None, set[Routine]] = {None: called_anew}
        for routine in self._was:
            for caller in _callers(new, routine):
                callees.setdefault(caller, set()).add(routine)
        asked = filter(self._is_asked_of_callers, self._was)
        found = {now for now in asked if _is_closed(old, self._was[now]) != _is_closed(new, now)}
        pending = [None, *changed, *found]
        for origin in pending:
            fresh = callees.get(origin, set()) - changed - found
            fresh = {routine for routine in fresh if self._rests_on(routine, origin)}
            found |= fresh
            pending += fresh
        return found

    def _rests_on(self, routine: Routine, caller: Routine | None) -> bool:
        """None stands for any caller."""
        if self._is_asked_of_callers(routine) and _is_closed(self._new, routine):
            return True
        causes = self._aliased_by(routine)
        return caller in causes if caller else bool(causes)

    def _aliased_by(self, routine: Routine) -> set[Routine | None]:
        """The callers that may make its arguments overlap, before the edit or after."""
        before = {self._now.get(each) for each in _aliasing_callers(self._old, self._was[routine])}
        return before | _aliasing_callers(self._new, routine)

    def _is_asked_of_callers(self, routine: Routine) -> bool:
        return self._old.numbers[self._was[routine]] in self._results.asked_of_callers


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


def _callers(passes: Passes, routine: Routine) -> set[Routine]:
    calls = passes.graph.calls_to(routine) + passes.overlaps.dummies.calls_to(routine)
    return {caller for caller, _ in calls}


def _aliasing_callers(passes: Passes, routine: Routine) -> set[Routine]:
    suspects = passes.overlaps.dummies.of(routine).values()
    return {cause.caller for pairs in suspects for causes in pairs.values() for cause in causes}


def _is_closed(passes: Passes, routine: Routine) -> bool:
    return passes.summaries.modrefs.has_only_seen_callers(routine)
