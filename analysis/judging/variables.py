"""What one variable that a loop writes means for its verdict."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

from naraview.analysis.accesses.records import Access
from naraview.analysis.dependence.conflicts import Conflicts
from naraview.analysis.dependence.expressions import Name, of_poly
from naraview.analysis.dependence.findings import Blocker
from naraview.analysis.dependence.query import LoopQuery
from naraview.analysis.dependence.tester import Meeting
from naraview.analysis.dependence.witnesses import dependence_of, doubt_of
from naraview.analysis.guards.halos import wide_enough
from naraview.analysis.guards.pointer_ranges import PointerRanges
from naraview.analysis.judging.hints import hints_on
from naraview.analysis.privatization.blocks import own_length
from naraview.analysis.privatization.liveness import Liveness
from naraview.analysis.privatization.marks import are_marks
from naraview.analysis.privatization.privatize import (
    Privatization,
    is_block_local,
    is_plain,
    last_privacy,
    privatization_of,
)
from naraview.analysis.privatization.reductions import reductions_of, scatters_of
from naraview.analysis.spelling import SYNTAXES, apply, variable
from naraview.analysis.variables import is_shape
from naraview.analysis.verdict import Reason, Remedy
from naraview.frontends.ir import Symbol, Trait

MAX_PAIRS = 200
"""Tried for a witness on each further variable, once the loop cannot be approved."""
MAX_VAGUE = 6
"""Pairs that are tried in vain for a witness of one kind."""


def examine(query: LoopQuery, ranges: PointerRanges, liveness: Liveness, root: Symbol) -> None:
    for accesses in ranges.split(root) if root.holder else [query.accesses(root)]:
        _examine(query, liveness, root, accesses)


def _examine(query: LoopQuery, liveness: Liveness, root: Symbol, accesses: list[Access]) -> None:
    conflicts, findings = Conflicts(query, accesses), query.findings
    if not conflicts.all_writes or is_block_local(query, root):
        return
    reshaped = (write.symbol.parent for write in conflicts.writes if is_shape(write.symbol))
    if any(holder and Trait.POINTER in holder.traits for holder in reshaped):
        return  # its subscripts say nothing, and pointing it elsewhere is a doubt already
    is_index = all(write.sets_index for write in conflicts.writes)
    if is_index and not conflicts.reads and not liveness.after_loop(query.run, query.loop, root):
        return
    columns = query.columns
    if query.is_lost and not conflicts.first(query.tester.witnessing, columns.may_fit, MAX_PAIRS):
        return
    carried = conflicts.first(query.tester, columns.may_fit)
    if carried is None and any(a.spills and not columns.fit(a) for a in accesses):
        if _may_need_no_guard(query, accesses) and not conflicts.first(query.tester, columns.fit):
            return
        if (guard := conflicts.guard(is_apart=True)) is not None:
            findings.guards += guard
            return
        carried = conflicts.first(query.tester, columns.fit)
    if carried is None:
        if is_index and liveness.after_loop(query.run, query.loop, root):  # it is private anyway
            name = query.naming.name(root)
            if last_privacy(query, root, conflicts, False).kinds:
                findings.remedies.append((Remedy("lastprivate", name), root))
            else:
                message = f"the index '{name}' is read later, and the last iteration may not set it"
                findings.doubts.append(Reason(conflicts.writes[0].span.line, message))
        return
    remedies: list[Remedy] = []
    if (guard := conflicts.guard(is_apart=False)) is not None:
        findings.guards += guard
    elif remedies := reductions_of(query, root, accesses) or _induction(query, root, accesses):
        carried = (_first_shown(_flows(query, conflicts)) or [carried])[0]
    else:
        privacy = privatization_of(query, liveness, root, conflicts)
        if not privacy.kinds and carried.cause and are_marks(root, accesses):
            privacy = Privatization(("atomic",))
        if not privacy.kinds:
            if query.leeway.scatters and (scatters := scatters_of(query, accesses)):
                findings.atomic += scatters
                findings.remedies += [(remedy, None) for remedy in scatters.values()]
            elif query.leeway.blocks and (length := own_length(query, liveness, root, conflicts)):
                findings.own_blocks[root] = length
                findings.remedies.append((Remedy("private", root.name), root))
            else:
                _block(query, root, conflicts, privacy, carried)
            return
        if privacy.kinds == ("private",) and (is_index or Trait.SYNTHETIC in root.traits):
            return
        remedies = [Remedy(kind, query.naming.name(root)) for kind in privacy.kinds]
    findings.remedies += [(remedy, root) for remedy in remedies]
    if not is_index:
        findings.add([dependence_of(carried, query.run, query.naming, query.tester, True)])


def _may_need_no_guard(query: LoopQuery, accesses: list[Access]) -> bool:
    """Callees keep to their sections, or all see the array in one way."""
    moving = {query.loop.count}
    return all(
        access.within or (access.view and not any(p.depends_on(moving) for p in access.view.frame))
        for access in accesses
        if access.spills
    )


def _induction(query: LoopQuery, root: Symbol, accesses: list[Access]) -> list[Remedy]:
    loop = query.loop
    induction = loop.inductions.get(root)
    if induction is None or not loop.index or not is_plain(query, root, accesses):
        return []
    rewriting = query.naming.rewriting
    step, growth = rewriting.poly(induction.step), rewriting.poly(induction.growth)
    stride, start = loop.head.values[loop.index].split(loop.count)
    if growth and step is not None:
        first = rewriting.poly(start)
        index = Name(variable(query.naming.name(loop.index))).poly
        is_unit = first is not None and stride.constant in (1, -1)
        step = step + growth * (index - (first or 0)) * stride if is_unit else None
    name = query.naming.name(root)
    if step is None or growth is None:
        return [Remedy("induction", name)]
    tree = of_poly(step)
    if root.element_bytes == 8 and not (step.atom or (-step).atom or Trait.ADDRESS in root.traits):
        tree = tree.substituted({leaf.text: apply("wide", leaf) for leaf in tree.leaves()})
    text = SYNTAXES[loop.node.span.file.language].text(tree)
    return [Remedy("induction", name, step=text, expression=tree)]


def _flows(query: LoopQuery, conflicts: Conflicts) -> Iterator[Meeting | None]:
    """A read that its own iteration supplies takes nothing from another."""
    tester, fits = query.tester.witnessing, query.columns.may_fit
    is_accumulated = all(w.update in ("+", "*") for w in conflicts.all_writes)  # each reads first
    writes_for = conflicts.candidates(conflicts.writes[::-1], fits)
    for read in conflicts.reads:
        for write in writes_for(read):
            if meeting := conflicts.meet(write, read, tester, fits):
                if not meeting.point or is_accumulated:
                    yield meeting
                elif gap := conflicts.gap(read):
                    yield conflicts.exposed_meeting(gap, write, False, tester, fits)
                else:
                    break


def _first_shown(meetings: Iterable[Meeting | None]) -> list[Meeting]:
    shown = (meeting for meeting in islice(filter(None, meetings), MAX_VAGUE) if meeting.point)
    return list(islice(shown, 1))


def _block(
    query: LoopQuery, root: Symbol, conflicts: Conflicts, privacy: Privatization, carried: Meeting
) -> None:
    findings, tester, fits = query.findings, query.tester.witnessing, query.columns.may_fit
    name, flows = query.naming.name(root), _first_shown(_flows(query, conflicts))
    worst = flows[0] if flows else privacy.meeting or carried
    is_aside = not root.dimensions or worst.source.by_callee  # as a counter or a timer is
    is_work = root.dimensions and privacy.meeting
    condition = worst.source.condition + worst.sink.condition if is_aside else ()
    if not is_aside and (wide := wide_enough(query, worst.source, worst.sink)):
        condition = (wide.negation,)
    findings.blockers.append(Blocker(condition, conflicts if is_work else None))
    findings.is_beyond_guards |= not (is_aside or is_work or condition)
    others = (
        shown
        for sources in (conflicts.reads[::-1], conflicts.writes)
        if flows or privacy.certain
        for shown in _first_shown(
            conflicts.meet(*pair, tester, fits)
            for pair in conflicts.pairs(sources, conflicts.writes, fits)
        )
    )
    suspect = privacy.meeting or carried
    first = next(chain(flows, others), suspect if suspect.point and privacy.certain else None)
    if first is None:
        doubt = doubt_of(suspect, query.naming, is_covered_in_part=not privacy.certain)
        findings.doubts.append(doubt)
        findings.doubted[doubt] = root
        findings.add([dependence_of(suspect._replace(point=None), query.run, query.naming, tester)])
        return
    findings.add([dependence_of(first, query.run, query.naming, tester)])
    if privacy.why_not and privacy.certain and not flows:
        message = f"'{name}' cannot be private: {privacy.why_not}"
        findings.notes.append(Reason.at(carried.sink.span, message))
    else:
        findings.notes += hints_on(query, conflicts, first, name)
    query.economise()  # the other kinds only add to the picture
    findings.add(dependence_of(each, query.run, query.naming, tester) for each in others)
