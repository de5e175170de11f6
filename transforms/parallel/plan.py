"""Chooses the loops of a program that get a directive."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property

from naraview.analysis.htg import Kind, Node
from naraview.analysis.program import Analysis
from naraview.analysis.verdict import Verdict
from naraview.frontends import ir
from naraview.frontends.project import Progress, Project
from naraview.transforms.edits import Edit, Order, Refusal, Untidy
from naraview.transforms.parallel.approaches import Allowed, ReordersErrors, Unapproved
from naraview.transforms.parallel.cost import (
    Costs,
    TooSmall,
    is_serial_copy,
    wasteful_directives,
)
from naraview.transforms.parallel.data_sharing import Clash, Unit
from naraview.transforms.parallel.directing import Directed, Director, ReordersFloats
from naraview.transforms.parallel.named_builds import LONGEST_TEST, NAME, with_named_builds
from naraview.transforms.parallel.regions import region, runs_of
from naraview.transforms.parallel.repeats import is_such_a_test
from naraview.transforms.parallel.shapes import (
    INTERCHANGES,
    Shortness,
    better_order,
    in_storage_order,
    shortness_of,
)
from naraview.transforms.parallel.threaded_routines import Program
from naraview.transforms.rewriting import changed_texts, edited_texts, reanalysed
from naraview.transforms.target_loop import overlapping

_INNER_SHARE = {Shortness.SINGLE: 0.3, Shortness.FEW: 0.8, None: 2}
"""Of a loop's work, what inner loops must hold to come before it. Those of a callee hold more than
all of it when its other callers matter more."""


class Cause(StrEnum):
    """Why a loop gets no directive."""

    INSIDE = "inside a parallel loop"
    DIRECTED = "already under OpenMP"
    OUTER = "loops inside it, or in its callees, gain more"
    SERIAL = "serial"
    UNKNOWN = "unknown"
    FLOATS = "floating-point sums, products or maxima (--reorder-floats allows them)"
    ERRORS = "error paths (--reorder-errors allows them)"
    NOT_RUN = "did not run in the observed run (--all allows them)"
    SMALL = "too small to gain (--all allows them)"
    REFUSED = "parallel, but NaraView cannot write its directive"


@dataclass(frozen=True, slots=True)
class Outcome:
    """What became of one loop. The name and the line are those of the unchanged source."""

    name: str
    file: str
    line: int
    work: float
    cause: Cause | None = None
    """None if it gets a directive."""
    detail: str = ""
    """Why it gets none, or what its directive does beyond the remedies of its verdict."""
    reordered: tuple[str, ...] = ()
    """The floating-point sums and products whose rounding its directive changes."""


@dataclass(frozen=True)
class Plan:
    original: Project
    outcomes: list[Outcome]
    warnings: list[str]
    share: float | None
    """Of a whole program's estimated work, or of its observed time, what the chosen loops hold."""
    _tidied: Analysis
    _shared: list[Edit]
    _directed: dict[int, Directed]
    """By place in `outcomes`."""

    @property
    def chosen(self) -> list[Outcome]:
        return [self.outcomes[place] for place in self._directed]

    @property
    def is_timed(self) -> bool:
        """Whether an observed run chose its loops."""
        return bool(self._tidied.observed and self._tidied.observed.is_timed)

    @property
    def reorders_floats(self) -> bool:
        return any(outcome.reordered for outcome in self.outcomes)

    @cached_property
    def result(self) -> Project:
        return self.with_first(len(self._directed)) if self._directed else self.original

    @property
    def texts(self) -> dict[str, str]:
        """Of the files that change, by path."""
        return changed_texts(self.original, self.result)

    @property
    def tests_sizes(self) -> bool:
        """Whether some loop stays serial on a small input."""
        return any(each.untested for each in self._directed.values())

    def with_first(self, count: int, at_any_size: bool = False) -> Project:
        """The program with only some of its directives."""
        some = list(self._directed.values())[:count]
        own = {each.node: (at_any_size and each.untested) or each.edits for each in some}
        for run in runs_of([each.member for each in some if each.member]):
            if len(run) > 1 and (joint := region(run, not at_any_size)):
                own |= {each.code.loop.node: [] for each in run} | {run[0].code.loop.node: joint}
        edits = with_named_builds(self._tidied.project, [e for each in own.values() for e in each])
        edits += dict.fromkeys(edit for each in some for edit in each.elsewhere)
        return reanalysed(self._tidied, self._shared + edits).project


def plan_directives(
    analysis: Analysis,
    *,
    reorder_floats: bool = False,
    reorder_errors: bool = False,
    every_size: bool = False,
    progress: Progress | None = None,
) -> Plan:
    given, original = analysis, analysis.project
    details: dict[tuple[int, Cause], str] = {}
    swapped: set[int] = set()
    tidied: set[int] = set()
    spared: dict[int, Cause] = {}  # a new layout won them no directive, so they keep their own
    while True:
        planner = _Planner(analysis, Allowed(reorder_floats, reorder_errors), every_size, progress)
        # A new layout changes no verdict, and those that are not approvals take the longest.
        planner.unapproved = {
            loop: (cause, details[place, cause])
            for place, loop in enumerate(analysis.loops())
            for cause in ([spared[place]] if place in spared else [Cause.SERIAL, Cause.UNKNOWN])
            if (place, cause) in details and swapped.isdisjoint((place, place - 1))
        }
        choice = planner.settle()
        for place, loop in enumerate(analysis.loops()):
            cause, detail = choice.left.get(loop, (Cause.INSIDE, ""))
            details.setdefault((place, cause), detail)  # the first names the user's own lines
            swapped |= {place} if loop in choice.swapped else set()
            tidied |= {place} if loop in choice.untidy else set()
        if not choice.tidying:
            left = {at: choice.left.get(loop) for at, loop in enumerate(analysis.loops())}
            plain = (at for at in tidied if swapped.isdisjoint((at, at - 1)))
            vain = {at: why[0] for at in plain if (why := left[at]) and at not in spared}
            if not vain:
                break
            analysis, tidied, spared = given, set(), spared | vain
            continue
        # Two loops on one line may both ask for a break at the blank between them.
        tidying = {e.span if e.span.text.isspace() else e: e for e in choice.tidying}
        earlier, analysis = analysis, reanalysed(analysis, tidying.values())
        earlier.forget_work()  # or each round would hold a whole analysis
        if analysis.observed and earlier.observed:
            pairs = zip(earlier.loops(), analysis.loops(), strict=True)
            analysis.observed.follow(earlier.observed, pairs, choice.swapped)
    outcomes, directed = [], {}
    for place, (loop, was) in enumerate(zip(analysis.loops(), given.loops(), strict=True)):
        outcome = Outcome(was.name, was.span.file.path, was.line, analysis.work_of(loop))
        if loop in choice.directed:
            directed[place] = choice.directed[loop]
            how = (INTERCHANGES,) * (place in swapped) + directed[place].how
            detail = " and ".join(how) and f"it {' and '.join(how)}"
            outcomes.append(replace(outcome, detail=detail, reordered=directed[place].reordered))
        else:
            cause = choice.left.get(loop, (Cause.INSIDE, ""))[0]
            outcomes.append(replace(outcome, cause=cause, detail=details[place, cause]))
    director = planner.director
    shared = director.stack.kept_static(choice.threaded) if directed else []
    warnings = _warnings(director, list(directed.values())) if directed else []
    warnings += wasteful_directives(analysis, planner.program.regions)
    shared += [edit for symbol in choice.needs.values() for edit in director.threadprivate(symbol)]
    share = _share(analysis, sum(outcomes[place].work for place in directed))
    if analysis.observed and analysis.observed.is_timed:
        share = analysis.observed.share(choice.directed)
    return Plan(original, outcomes, warnings, share, analysis, shared, directed)


def _warnings(director: Director, directed: list[Directed]) -> list[str]:
    warnings = director.stack.warnings()
    tests = (each.builds for each in directed if each.builds)
    named = f"defined({NAME}), which each file defines after its includes"
    for test, count in Counter(
        each if len(each) <= LONGEST_TEST else named for each in tests
    ).items():
        warnings.append(
            f"{count} of the directives {'are' if count > 1 else 'is'} under #if {test}. "
            "That test is true for the macros that were checked. "
            "With other macros the code differs, and those loops stay serial"
        )
    return warnings


def _share(analysis: Analysis, work: float) -> float | None:
    mains = [routine for routine in analysis.project.routines if routine.kind == "program"]
    total = sum(analysis.work.total(each, main) for main in mains for each in main.body)
    return min(work / total, 1.0) if len(mains) == 1 and total else None


@dataclass
class _Choice:
    threaded: set[ir.Routine]
    directed: dict[Node, Directed] = field(default_factory=dict)
    routines: set[ir.Routine] = field(default_factory=set)
    """Those that hold the directed loops."""
    left: dict[Node, tuple[Cause, str]] = field(default_factory=dict)
    tidying: list[Edit] = field(default_factory=list)
    untidy: set[Node] = field(default_factory=set)
    """The loops that ask for those edits."""
    swapped: set[Node] = field(default_factory=set)
    """The nests that some of those edits interchange."""
    yielded: dict[Node, list[Node]] = field(default_factory=dict)
    """The loops that have stood back, each with those that should gain by it."""
    lost: Counter[Unit] = field(default_factory=Counter)
    """The work of the loops that each threadprivate unit stands in the way of."""

    def is_without(self, loops: list[Node]) -> bool:
        return self.directed.keys().isdisjoint(loops)

    @property
    def needs(self) -> dict[Unit, ir.Symbol]:
        return {unit: s for each in self.directed.values() for unit, s in each.needs.items()}


class _Planner:
    def __init__(
        self, analysis: Analysis, allowed: Allowed, every_size: bool, progress: Progress | None
    ) -> None:
        self.analysis, self.progress, self.every_size = analysis, progress, every_size
        self.program = Program(analysis)
        costs = None if every_size else Costs(analysis)
        self.director = Director(self.program, allowed, costs)
        self.threadprivate: dict[Unit, ir.Symbol] = {}
        self.insisting: set[Node] = set()
        self.barred: set[Unit] = set()
        self.unapproved: dict[Node, tuple[Cause, str]] = {}

    def settle(self) -> _Choice:
        """Making storage threadprivate frees some loops and blocks others; more work wins."""
        while True:
            choice = self._choose()
            if vain := {loop for loop, inner in choice.yielded.items() if choice.is_without(inner)}:
                self.insisting |= vain  # another caller's directive has barred those in the callees
                continue
            if crowded := self._crowded_pipelines(choice):
                self.program.unpiped |= crowded
                continue
            if choice.needs.keys() - self.threadprivate.keys():
                self.threadprivate |= choice.needs
                continue
            gained: Counter[Unit] = Counter()
            for each in choice.directed.values():
                gained.update(dict.fromkeys(each.needs, int(self.analysis.work_of(each.node)) + 1))
            losers = [unit for unit in self.threadprivate if gained[unit] <= choice.lost[unit]]
            if not losers:
                return choice
            self.barred.add(losers[0])
            del self.threadprivate[losers[0]]

    def _crowded_pipelines(self, choice: _Choice) -> set[Node]:
        """A callee's directives would share its rows among the threads of another loop too."""
        piped = {loop: each.piped for loop, each in choice.directed.items() if each.piped}
        others = {
            loop: self.program.reached_from(choice.directed.keys() - {loop}) for loop in piped
        }
        return {loop for loop in piped if others[loop].intersection(piped[loop])}

    def _choose(self) -> _Choice:
        choice, routines = _Choice(set(self.program.threaded)), self.program.callers_first()
        for done, routine in enumerate(routines, 1):
            if routine not in choice.threaded:
                for directed in self._below(self.analysis.htg(routine), choice):
                    choice.directed[directed.node] = directed
                    choice.routines.add(routine)
                    choice.threaded |= self.program.reached_from([directed.node])
            if self.progress:
                self.progress(done, len(routines))
        return choice

    def _below(self, level: Node, choice: _Choice) -> list[Directed]:
        loops = (child for child in level.children if child.kind is Kind.LOOP)
        return [directed for loop in loops for directed in self._in(loop, choice)]

    def _in(self, loop: Node, choice: _Choice) -> list[Directed]:
        """The outermost loops of a nest that can have a directive."""
        if loop in self.unapproved:
            choice.left[loop] = self.unapproved[loop]
            return self._below(loop, choice)
        try:
            regions = self.program.regions.get(loop.routine, ())
            if regions and (is_serial_copy(loop, regions) or is_such_a_test(loop)):
                choice.left[loop] = (Cause.DIRECTED, "")
                return []
            if governed := overlapping(regions, loop):
                choice.left[loop] = (Cause.DIRECTED, "")
                return [] if governed.start < loop.span.start else self._below(loop, choice)
            if not self.every_size and self._never_ran(loop):
                choice.left |= dict.fromkeys(loop.loops(), (Cause.NOT_RUN, "it did not run"))
                return []
            if edits := self._better_order(loop):
                choice.swapped.add(loop)
                raise Untidy(edits)
            directed = self.director.direct(loop, self.threadprivate, choice.routines)
            edits = [*directed.edits, *dict.fromkeys(directed.elsewhere)]
            if any(edit.order is Order.WITHIN for edit in edits):
                edited_texts(self.analysis.project, edits)  # a line may not take them
            for unit in self.barred.intersection(directed.needs):
                name = directed.needs[unit].name
                raise Refusal(
                    f"'{name}' must be threadprivate, which would keep costlier loops serial"
                )
        except Untidy as untidy:
            choice.tidying += self._in_storage_order(loop) or untidy.edits
            choice.untidy.add(loop)
            directed = Directed(loop, [], {})
        except Refusal as refusal:
            choice.left[loop] = (self._cause(loop, refusal), str(refusal))
            if isinstance(refusal, Unapproved):  # no later choice can change that
                self.unapproved[loop] = choice.left[loop]
            if isinstance(refusal, Clash):
                choice.lost[refusal.unit] += int(self.analysis.work_of(loop))
            return self._below(loop, choice)
        is_settled = self.every_size or directed.is_collapsed
        is_settled |= loop in choice.swapped or loop in self.insisting
        inner = None if is_settled else self._better_inside(loop, choice)
        return [directed] if inner is None else inner

    def _never_ran(self, loop: Node) -> bool:
        observed = self.analysis.observed
        level = observed.level(loop) if observed and observed.is_timed else None
        return level is not None and level.entries == 0

    def _in_storage_order(self, loop: Node) -> list[Edit]:
        with suppress(Refusal):
            return in_storage_order(self.program.subject(loop))
        return []

    def _better_order(self, loop: Node) -> list[Edit]:
        with suppress(Refusal):
            return better_order(self.program.subject(loop)) if len(loop.children) == 1 else []
        return []

    def _better_inside(self, loop: Node, choice: _Choice) -> list[Directed] | None:
        """A directive here would bar those on inner loops, and on the loops of callees."""
        shortness = shortness_of(self.program.subject(loop))
        share = _INNER_SHARE[shortness]
        wanted = self.analysis.work_of(loop) * share
        callees = self.program.reached_from([loop]) - choice.threaded
        if shortness is Shortness.SINGLE and self.director.costs:
            self.director.costs.kernels |= {loop.routine, *callees}
        levels = [loop, *map(self.analysis.htg, callees)]
        loops = (child for level in levels for child in level.children if child.kind is Kind.LOOP)
        if sum(map(self.analysis.work_of, loops)) <= wanted:
            return None
        trial = replace(choice, left={}, tidying=[], swapped=set(), yielded={}, lost=Counter())
        called = [each for level in levels[1:] for each in self._below(level, trial)]
        trial.left, trial.tidying, trial.swapped = {}, [], set()
        inner = self._below(loop, trial)
        if sum(self.analysis.work_of(each.node) for each in inner + called) < wanted:
            return None
        choice.left |= trial.left | {loop: (Cause.OUTER, str(shortness or ""))}
        choice.tidying += trial.tidying
        choice.swapped |= trial.swapped
        choice.yielded[loop] = [each.node for each in inner + called]
        return inner

    def _cause(self, loop: Node, refusal: Refusal) -> Cause:
        if isinstance(refusal, Unapproved):
            return Cause.SERIAL if refusal.verdict is Verdict.SERIAL else Cause.UNKNOWN
        if isinstance(refusal, ReordersErrors):
            return Cause.ERRORS
        if isinstance(refusal, ReordersFloats):
            return Cause.FLOATS
        return Cause.SMALL if isinstance(refusal, TooSmall) else Cause.REFUSED
