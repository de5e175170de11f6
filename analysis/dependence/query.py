"""All that the questions about one loop share."""

from collections.abc import Callable, Sequence
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from naraview.analysis.accesses.records import Access, Event, LoopRun
from naraview.analysis.dependence.columns import Columns
from naraview.analysis.dependence.findings import Findings
from naraview.analysis.dependence.naming import Naming
from naraview.analysis.dependence.stated_facts import StatedFacts
from naraview.analysis.dependence.tester import DependenceTester
from naraview.analysis.knowledge.facts import Fact
from naraview.analysis.symbolic.arithmetic import at_least
from naraview.analysis.symbolic.formulas import FALSE, Condition, Known
from naraview.analysis.symbolic.polynomials import Poly
from naraview.analysis.symbolic.solver import MIN_STEPS, Solver
from naraview.analysis.symexec.runs import Run, between
from naraview.analysis.symexec.scope import DEAD
from naraview.frontends.ir import Symbol

MAX_STEPS = 3000
"""Of the solver, for one loop: a few seconds."""
MAX_STEPS_ONCE_SERIAL = 15
"""For more of what blocks it, where only the verdict is asked for."""
MAX_EXPLAINED = 3
MAX_FOLLOWED = 10
"""Variables that are followed through large callees, only to explain a serial loop."""
MAX_DOUBTS = 12
"""That are listed for a loop."""


class Depth(Enum):
    """How far a loop is searched once it is known to be serial."""

    VERDICT = auto()
    EXPLANATION = auto()
    """Until values flow through `MAX_EXPLAINED` variables."""
    REMEDIES = auto()
    """Those of every variable are wanted."""


class Leeway(NamedTuple):
    """What whoever asks will see to, so that it blocks nothing."""

    errors: bool = False
    """Any error may be the one that stops the program."""
    unique: tuple[str, ...] = ()
    """Arrays of indices that are tested for repeats."""
    merged: frozenset[Symbol] = frozenset()
    """Variables of which each thread gets a copy."""
    slices: bool = False
    """Those of `slices_of` are tested to ascend."""
    scatters: bool = False
    """Updates of a component, or through a pointer, are made atomic where they may meet."""
    blocks: bool = False
    """Each thread allocates its own copy of a work array that comes from `malloc`."""
    dead_code: bool = False
    """This one asks for more: what constants switch off is judged as if it ran."""


NO_LEEWAY = Leeway()


class LoopQuery:
    def __init__(
        self,
        run: Run,
        loop: LoopRun,
        facts: Sequence[Fact] = (),
        given: Condition = (),
        depth: Depth = Depth.VERDICT,
        ascending: Sequence[tuple[Poly, Poly]] = (),
    ) -> None:
        """In each pair of `ascending`, the first is at least any earlier iteration's second."""
        self._ascending = ascending
        self.run = run
        self.loop = loop
        self.findings = Findings()
        self.naming = Naming(run, loop)
        self.facts = StatedFacts(facts, run, self.naming)
        self.solver = Solver(MAX_STEPS, self.facts.one_to_one(), self.facts.of_each)
        self._depth, self._followed = depth, 0
        self.is_excused: Callable[[Event], bool] = lambda _: False
        self.leeway = NO_LEEWAY
        self.sites = between(run.calls, loop.first, loop.last)
        self.most_doubts = MAX_DOUBTS * (1 if depth is Depth.VERDICT else 10)
        self.is_dead = bool(loop.entry.deaths)
        self.stated: Condition = (*given, *self.facts.conditions, *self.naming.ranges())
        self.context = loop.entry.condition + self.stated
        self.tester = self.tester_under(())
        self._accesses: dict[Symbol, list[Access]] = {}

    @property
    def is_thorough(self) -> bool:
        """Whether more is wanted of each variable than the verdict needs."""
        if self._depth is not Depth.EXPLANATION:
            return self._depth is Depth.REMEDIES
        flows = {d.variable for d in self.findings.dependences if d.blocks and d.kind == "flow"}
        return len(flows) < MAX_EXPLAINED

    @property
    def is_lost(self) -> bool:
        """It cannot be approved, and all that is wanted of its other variables is witnesses."""
        return (self.findings.is_serial or bool(self.findings.doubts)) and not self.is_thorough

    @property
    def wants_only_witnesses(self) -> bool:
        """Of two names for one storage. To explain a serial loop, more doubts add little."""
        is_settled = self.is_lost or (self.findings.is_serial and self._depth is Depth.EXPLANATION)
        return is_settled and (
            self.has_large_callees or len(self.findings.doubts) >= self.most_doubts
        )

    def follows_one_more(self) -> bool:
        """Whether the next variable that its calls reach is worth examining."""
        if not self.findings.is_serial:
            return True
        self._followed += self._depth is Depth.EXPLANATION and self.has_large_callees
        return self.is_thorough and self._followed <= MAX_FOLLOWED

    def economise(self) -> None:
        if self.is_lost:
            self.solver.patience = MIN_STEPS
            is_settled = self.findings.is_serial and self.findings.is_beyond_guards
            if is_settled and self._depth is Depth.VERDICT:
                self.solver.steps_left = min(self.solver.steps_left, MAX_STEPS_ONCE_SERIAL)

    @cached_property
    def has_large_callees(self) -> bool:
        callees = ((site.summaries.modrefs, each) for site in self.sites for each in site.callees)
        return not all(modrefs.is_small(callee) for modrefs, callee in callees)

    @cached_property
    def columns(self) -> Columns:
        return Columns(self.solver, self.context, self.loop.entry.depth)

    def tester_under(self, guard: Condition) -> DependenceTester:
        tester = DependenceTester.carried_by(self.loop, self.solver, self.context + guard)
        tester.separation = self.facts.separation
        for start, end in self._ascending:
            tester.relation += at_least(tester.later.poly(start), end).conjuncts
        return tester

    def accesses(self, root: Symbol) -> list[Access]:
        if root not in self._accesses:
            found = self.run.touching(root, self.loop.first, self.loop.last)
            if self.run.has_dead_code and not self.is_dead:
                found = (access for access in found if DEAD not in access.condition)
            if self.stated:
                known = Known(self.stated)
                found = (a for a in found if FALSE not in map(known.settle, a.condition))
            floor = self.loop.entry.depth
            self._accesses[root] = [access for access in found if access.depth > floor]
        return self._accesses[root]
