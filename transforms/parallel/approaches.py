"""How threads can run a loop: by its verdict's remedies, or with more than a verdict offers."""

import re
from contextlib import suppress
from typing import NamedTuple

from naraview.analysis.alias.fresh_blocks import is_block
from naraview.analysis.dependence.findings import Findings
from naraview.analysis.dependence.query import Leeway
from naraview.analysis.guards.slices import Slice
from naraview.analysis.htg import Node
from naraview.analysis.idioms.searches import Search
from naraview.analysis.idioms.updates import updates_in
from naraview.analysis.verdict import LoopReport, Remedy, Verdict
from naraview.frontends import ir
from naraview.transforms.edits import Refusal
from naraview.transforms.obstacles import Obstacle, described
from naraview.transforms.parallel.conditions import has_only_separate_switches
from naraview.transforms.parallel.pipelines import Pipeline
from naraview.transforms.parallel.repeats import tested_element
from naraview.transforms.parallel.scatters import atomic_updates
from naraview.transforms.parallel.searches import searches_in
from naraview.transforms.parallel.slices import tested_slices
from naraview.transforms.parallel.threaded_routines import Program
from naraview.transforms.parallel.wavefronts import Wavefront
from naraview.transforms.steps.legality import indices_in, inner_indices
from naraview.transforms.target_loop import TargetLoop

_UNIQUE = re.compile(r"unique\((\w+)\)")
_FEW_CALLEES = 8
"""A loop with more is not judged again only to learn whether --reorder-errors would help."""
_ORDER = re.compile("may stop|keep their order|input or output")
_LATER_ERROR = "needs --reorder-errors, since threads may report another error than the first"


class Unapproved(Refusal):
    def __init__(self, report: LoopReport | Findings) -> None:
        blocking = [each for each in report.dependences if not each.removable]
        shown = [each for each in blocking if each.witness and report.verdict is Verdict.SERIAL]
        self.verdict = report.verdict
        causes: list[Obstacle] = [*shown, *report.reasons, *blocking]
        super().__init__(
            f"it is {report.verdict}" + "".join(f": {described(c)}" for c in causes[:1])
        )


class ReordersErrors(Refusal):
    pass


class Allowed(NamedTuple):
    """What the user lets threads change."""

    floats: bool = False
    errors: bool = False


class Approach(NamedTuple):
    findings: Findings
    how: tuple[str, ...] = ()
    searches: tuple[Search, ...] = ()
    tested: tuple[ir.Ref, ...] = ()
    """Elements of arrays of indices, which must all differ."""
    slices: tuple[Slice, ...] = ()
    wavefront: Wavefront | None = None
    pipeline: Pipeline | None = None

    @property
    def is_unusual(self) -> bool:
        return bool(self.how or self.findings.is_conditional or self.findings.atomic)

    def unsure(self, loop: TargetLoop) -> set[ir.Symbol]:
        """The variables whose remedies may not hold where a guard fails."""
        if not (self.findings.is_conditional or self.tested or self.slices):
            return set()
        sure = set(loop.each_remedy)
        found = {s for each in self.findings.remedies if (s := each[1]) and each not in sure}
        return found | (indices_in(loop).keys() - inner_indices(loop))


def approach_to(program: Program, node: Node, allowed: Allowed, is_planned: bool) -> Approach:
    analysis, any_error = program.analysis, allowed.errors
    report = analysis.report(node)
    if report.verdict.approved:
        if report.assumptions and has_only_separate_switches(program.subject(node)):
            found = analysis.findings(node, Leeway(dead_code=True))
            added = {remedy for remedy, _ in found.remedies}.difference(report.remedies)
            is_copies = all(remedy.kind.endswith("private") for remedy in added)
            is_steady = all(remedy.kind != "induction" for remedy, _ in found.remedies)
            if found.verdict.approved and is_copies and is_steady:
                return Approach(found)
        return Approach(
            Findings() if report.verdict is Verdict.PARALLEL else analysis.findings(node)
        )
    try:
        loop = program.subject(node)
    except Refusal:
        raise Unapproved(report) from None
    is_cheap = len(program.reached_from([node])) <= _FEW_CALLEES
    tries_errors = any_error or is_cheap
    relaxed = _by_atomics_or_blocks(loop, tries_errors) if is_planned else None
    is_rounded = relaxed and any(each.reorders_floats for each, _ in relaxed[0].findings.remedies)
    if not relaxed or (is_rounded and not allowed.floats):
        relaxed = (
            _with_leeway(loop, is_planned, tries_errors)
            or (_by_slices(loop, tries_errors) if is_planned else None)
            or relaxed
        )
    if relaxed:
        approach, leeway = relaxed
        if leeway.errors and not any_error:
            raise ReordersErrors("threads could stop at a later error than the first")
        return approach
    is_ordered = any(not each.removable and each.witness for each in report.dependences)
    with suppress(Refusal):
        if is_planned and is_ordered and node not in program.unpiped:
            pipeline, how = Pipeline(program, loop), "runs as a pipeline of blocks of rows"
            return Approach(pipeline.findings, (how,), pipeline=pipeline)
    with suppress(Refusal):
        if is_planned and is_ordered:
            return _by_fronts(Wavefront(loop))
    if any_error and not is_ordered and _has_ordered_events(report):
        found = analysis.findings(node, Leeway(errors=True))  # an error path is not the cause
        raise Unapproved(report if found.verdict.approved else found)
    raise Unapproved(report)


def _has_ordered_events(report: LoopReport) -> bool:
    return any(_ORDER.search(reason.message) for reason in report.reasons)


def _with_leeway(
    loop: TargetLoop, is_planned: bool, tries_errors: bool
) -> tuple[Approach, Leeway] | None:
    report, tested = loop.report, list[ir.Ref]()
    searches = tuple(searches_in(loop)) if is_planned else ()
    named = (_UNIQUE.fullmatch(reason.fact) for reason in report.reasons)
    unique = tuple(dict.fromkeys(each[1] for each in named if each and is_planned))
    try:
        tested += [tested_element(loop, name) for name in unique]
    except Refusal:
        return None
    merged = frozenset(symbol for search in searches for symbol in search.symbols)
    blocked = {each.variable for each in report.dependences if each.blocks}
    if blocked - set(map(loop.name_of, merged)):
        return None
    is_ordered = tries_errors and _has_ordered_events(report)
    how = [f"first checks that '{name}' repeats no value" for name in unique]
    how += [
        f"searches for '{each.best.name}' in each thread, and keeps the best" for each in searches
    ]
    for leeway in (Leeway(errors, unique, merged) for errors in (False, True)[: 1 + is_ordered]):
        if (
            leeway != Leeway()
            and (found := loop.analysis.findings(loop.node, leeway)).verdict.approved
        ):
            how += [_LATER_ERROR] * leeway.errors
            return Approach(found, tuple(how), searches, tuple(tested)), leeway
    return None


def _by_slices(loop: TargetLoop, tries_errors: bool) -> tuple[Approach, Leeway] | None:
    slices, is_ordered = tested_slices(loop), tries_errors and _has_ordered_events(loop.report)
    for errors in (False, True)[: 1 + is_ordered] if slices else ():
        leeway = Leeway(errors, slices=True)
        if (found := loop.analysis.findings(loop.node, leeway)).verdict.approved:
            names = (loop.name_of(each.array) for each in slices)
            how = [f"first checks that its slices of '{name}' do not overlap" for name in names]
            return Approach(found, (*how, *[_LATER_ERROR] * errors), slices=slices), leeway
    return None


def _by_atomics_or_blocks(loop: TargetLoop, tries_errors: bool) -> tuple[Approach, Leeway] | None:
    names = {each.variable for each in loop.report.dependences if not each.removable}
    statements = ir.walk(loop.statement.body)
    summed = {loop.name_of(ref.symbol) for each in statements for ref in updates_in(each)}
    blocks = {loop.name_of(ref.symbol) for ref in loop.all_references if is_block(ref.symbol)}
    is_ordered = tries_errors and _has_ordered_events(loop.report)
    for errors in (False, True)[: 1 + is_ordered] if names and names <= summed | blocks else ():
        leeway = Leeway(errors, scatters=True, blocks=True)
        if (found := loop.analysis.findings(loop.node, leeway)).verdict.approved:
            how = [f"gives each thread its own '{each.name}'" for each in found.own_blocks]
            with suppress(Refusal):
                if all(atomic_updates(loop, each) for each in found.atomic):
                    return Approach(found, (*how, *[_LATER_ERROR] * errors)), leeway
    return None


def _by_fronts(wavefront: Wavefront) -> Approach:
    remedies = wavefront.inner.remedies
    own: list[tuple[Remedy, ir.Symbol | None]] = [
        (remedy, symbol)
        for symbol in remedies
        if symbol in wavefront.scratch
        for remedy in remedies[symbol].values()
    ]
    how = "runs the nest by fronts of tiles" + ", which it skews" * bool(wavefront.skew)
    return Approach(Findings(remedies=own), (how,), wavefront=wavefront)
