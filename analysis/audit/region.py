"""All that the questions about one outermost construct share, and what they find."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import filterfalse
from typing import NamedTuple

from naraview.analysis.accesses.coalescing import suppliers
from naraview.analysis.accesses.exposed_uses import exposed_part
from naraview.analysis.accesses.records import Access
from naraview.analysis.audit.conditions import tests_before
from naraview.analysis.audit.threads.records import Frame, Touch
from naraview.analysis.audit.threads.traces import Trace
from naraview.analysis.dependence.columns import Columns
from naraview.analysis.dependence.naming import Naming
from naraview.analysis.dependence.stated_facts import StatedFacts
from naraview.analysis.knowledge.facts import Fact, comparison
from naraview.analysis.symbolic.formulas import Condition
from naraview.analysis.symbolic.solver import MAX_STEPS, Answer, Solver
from naraview.analysis.verdict import Dependence, FindingKind
from naraview.frontends import ir
from naraview.frontends.ir import Symbol
from naraview.frontends.source import Span

MAX_DOUBTS = 4
"""Listed for one construct."""
STEPS_A_VARIABLE = 2500
STEPS_A_REGION = 20_000


class Mend(NamedTuple):
    """A change to the clauses of a directive."""

    construct: ir.Construct
    added: tuple[ir.Clause, ...] = ()
    dropped: str = ""
    """A variable, which leaves the clauses that share or copy it, or else `nowait`."""


class Note(NamedTuple):
    """A finding, with the constructs that take part in it."""

    kind: FindingKind
    span: Span
    message: str
    constructs: tuple[ir.Construct, ...]
    race: Dependence | None = None
    mend: Mend | None = None
    fact: str = ""
    variable: str = ""
    """Of a doubt whether two threads touch one element."""
    is_within_loop: bool = False
    """All that takes part stands in a loop that is shared out."""


class Exposed(NamedTuple):
    """A read that may find a value from before its construct, or before its iteration."""

    touch: Touch
    condition: Condition
    is_sure: bool


class Region:
    def __init__(
        self,
        trace: Trace,
        frame: Frame,
        facts: Sequence[Fact],
        is_live_on_return: Callable[[Symbol], bool],
    ) -> None:
        assert frame.run is not None
        self.trace, self.frame, self.loop = trace, frame, frame.run
        self.run, self.sharing = trace.thread.run, trace.thread.sharing
        self.naming = Naming(self.run, frame.run)
        self.facts = StatedFacts(facts, self.run, self.naming)
        self.solver = Solver(STEPS_A_VARIABLE, self.facts.one_to_one(), self.facts.of_each)
        self.stated: Condition = (*self.facts.conditions, *self.naming.ranges())
        self.threaded = self.stated + self._when_threaded()
        self.context = frame.condition + self.threaded
        """What holds whenever two of its parts run at once."""
        self.columns = Columns(self.solver, self.context, len(frame.counts))
        self.is_live_on_return = is_live_on_return
        self.notes: list[Note] = []
        self.is_cut_short = False
        self._stretch = (frame.start[0], frame.end[0])
        self._steps_left = float(STEPS_A_REGION)
        self._doubts: dict[ir.Construct, set[str]] = {}
        self._frames_of: dict[Symbol, set[Frame]] = {}
        self._touches: dict[Symbol, list[Touch]] = {}

    def _when_threaded(self) -> Condition:
        """The test of its `if` clause, unless lanes or other constructs run at once without it."""
        block, tests = self.frame.block, []
        inner = (each for child in block.construct.children for each in child.walk())
        if not block.is_team or block.has_lanes or block.is_league or block.is_device:
            return ()
        if any({*each.words} & {"simd", "loop", "parallel", "target", "task"} for each in inner):
            return ()
        texts = tests_before(block.construct, self.run.scope.routine)
        for text in sorted(filterfalse(self._may_wrap, texts)):
            with suppress(ValueError):
                tests.append(Fact(text, "range", test=comparison(re.sub("!(?!=)", " not ", text))))
        return StatedFacts(tests, self.run, self.naming).conditions if tests else ()

    def _may_wrap(self, test: str) -> bool:
        """As C's unsigned numbers do, and the signed ones that meet them."""
        words, at = re.findall(r"\w+", test), self.frame.block.header
        symbols = filter(None, (self.trace.thread.symbol(word, at) for word in words))
        signs = {ir.Trait.UNSIGNED in each.traits for each in symbols}
        return True in signs and (False in signs or "-" in test)

    @cached_property
    def frames(self) -> list[Frame]:
        return self.trace.frames(*self._stretch)

    @cached_property
    def written(self) -> list[Symbol]:
        return self.trace.written(*self._stretch)

    @cached_property
    def roots(self) -> list[Symbol]:
        return self.run.roots_within(*self._stretch)

    def touches(self, root: Symbol) -> list[Touch]:
        if root not in self._touches:
            self._touches[root] = self.trace.touches(root, *self._stretch)
        return self._touches[root]

    def next_variable(self) -> None:
        """So that one hard variable leaves steps for the others."""
        self._steps_left -= STEPS_A_VARIABLE - max(0.0, self.solver.steps_left)
        self.solver.steps_left = STEPS_A_VARIABLE if self._steps_left > 0 else 0
        self.solver.patience = MAX_STEPS

    def name(self, symbol: Symbol) -> str:
        return self.naming.name(symbol)

    def note(
        self,
        kind: FindingKind,
        span: Span,
        message: str,
        frames: Iterable[Frame],
        mend: Mend | None = None,
        race: Dependence | None = None,
        fact: str = "",
        variable: str = "",
    ) -> None:
        """`frames` holds those around each touch that takes part."""
        around = [frame.block.construct for frame in frames]
        constructs = tuple(dict.fromkeys(around))
        is_within = bool(around) and around.count(around[0]) == sum(c.is_loop for c in around)
        self.notes.append(
            Note(kind, span, message, constructs, race, mend, fact, variable, is_within)
        )
        for construct in constructs if kind == "doubt" else ():
            self._doubts.setdefault(construct, set()).add(message)

    def has_all_doubts(self, frames: Iterable[Frame], most: int = MAX_DOUBTS) -> bool:
        """Whether no more would be listed for these, so that only a witness is news."""
        return all(len(self._doubts.get(f.block.construct, ())) >= most for f in frames)

    def frames_of(self, root: Symbol) -> set[Frame]:
        if root not in self._frames_of:
            self._frames_of[root] = {f for touch in self.touches(root) for f in touch.frames}
        return self._frames_of[root]

    def exposed(self, touches: Sequence[Touch], frame: Frame) -> Iterator[Exposed]:
        """The reads among a construct's touches that its own thread or iteration may not supply.

        Work that is shared out supplies only itself: another thread may have had it.
        """
        numbered = [(t, replace(t.access, order=n)) for n, t in enumerate(touches, 1)]
        writes: dict[Frame, list[Access]] = {}
        for touch, access in numbered:
            if access.write and (access.origin or not access.echo):
                writes.setdefault(self._shares(touch, frame)[0], []).append(access)
        writes = {share: suppliers(some) for share, some in writes.items()}
        seen = set()
        for touch, read in numbered:
            key = (read.symbol, read.subscripts, read.condition, touch.frames)
            if read.write or key in seen:
                continue
            seen.add(key)
            is_sure, own = read.shown, len(read.condition)
            for share in self._shares(touch, frame):
                floor = min(share.depth, read.depth)
                gap = exposed_part(read, writes.get(share, ()), floor, self.solver, self.stated)
                if gap is None:
                    break
                read = replace(read, condition=read.condition + gap.condition)
                is_sure &= not gap.doubtful
            else:
                if self.solver.solve(read.condition, self.stated) is not Answer.NEVER:
                    yield Exposed(touch, read.condition[own:], is_sure)

    def _shares(self, touch: Touch, frame: Frame) -> list[Frame]:
        """The constructs in which one thread has all the work, from the innermost to `frame`."""

        def broadcasts(inner: Frame) -> bool:
            clauses = self.sharing.naming(inner.block.construct, touch.access.symbol.root)
            return any(clause.name == "copyprivate" for clause, _ in clauses)

        inner = reversed(touch.frames[len(frame.path) :])
        return [*(each for each in inner if is_share(each) and not broadcasts(each)), frame]


def is_share(frame: Frame) -> bool:
    block = frame.block
    return block.is_worksharing or block.is_distributing or block.has("section", "task")


def where(access: Access, routine: ir.Routine) -> str:
    """The line of a reference, or of the reference in a callee that a call leads to."""
    span = access.origin or access.span
    return f"line {span.line}" + f" of {span.file.path}" * (span.file is not routine.span.file)
