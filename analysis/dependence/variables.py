"""What one variable that a loop writes means for its verdict."""

from collections.abc import Iterable, Iterator
from itertools import islice

from naraview.analysis.dependence.conflicts import Conflicts
from naraview.analysis.dependence.hints import hints_on
from naraview.analysis.dependence.liveness import Liveness
from naraview.analysis.dependence.naming import Name
from naraview.analysis.dependence.pairing import Meeting
from naraview.analysis.dependence.privacy import Privacy, is_block_local, is_plain, privacy_of
from naraview.analysis.dependence.reductions import reductions_of
from naraview.analysis.dependence.trial import Trial
from naraview.analysis.dependence.witnesses import dependence_of, doubt_of
from naraview.analysis.effects.records import Access
from naraview.analysis.effects.storage import is_shape
from naraview.analysis.symbolic.solver import MIN_STEPS
from naraview.analysis.verdict import Reason, Remedy
from naraview.frontends.ir import Symbol, Trait

MAX_PAIRS = 200
"""Tried for a witness on each further variable, once the loop cannot be approved."""
MAX_VAGUE = 6
"""Pairs that are tried in vain for a witness of one kind."""


def examine(trial: Trial, liveness: Liveness, root: Symbol) -> None:
    for accesses in trial.stretches.split(root) if root.holder else [trial.accesses(root)]:
        _examine(trial, liveness, root, accesses)


def _examine(trial: Trial, liveness: Liveness, root: Symbol, accesses: list[Access]) -> None:
    conflicts, findings = Conflicts(trial, accesses), trial.findings
    if not conflicts.all_writes or is_block_local(trial, root):
        return
    reshaped = (write.symbol.parent for write in conflicts.writes if is_shape(write.symbol))
    if any(holder and Trait.POINTER in holder.traits for holder in reshaped):
        return  # its subscripts say nothing, and pointing it elsewhere is a doubt already
    is_index = all(write.sets_index for write in conflicts.writes)
    if is_index and not conflicts.reads and not liveness.after_loop(trial.run, trial.loop, root):
        return
    columns = trial.columns
    if trial.is_lost and not conflicts.first(trial.pairing.witnessing, columns.may_fit, MAX_PAIRS):
        return
    carried = conflicts.first(trial.pairing, columns.may_fit)
    if carried is None and any(a.spills and not columns.fit(a) for a in accesses):
        if _may_need_no_guard(trial, accesses) and not conflicts.first(trial.pairing, columns.fit):
            return
        if (guard := conflicts.guard(is_apart=True)) is not None:
            findings.guards += guard
            return
        carried = conflicts.first(trial.pairing, columns.fit)
    if carried is None:
        if is_index and liveness.after_loop(trial.run, trial.loop, root):  # it is private anyway
            findings.remedies.append((Remedy("lastprivate", trial.naming.name(root)), root))
        return
    remedies: list[Remedy] = []
    if (guard := conflicts.guard(is_apart=False)) is not None:
        findings.guards += guard
    elif remedies := reductions_of(trial, root, accesses) or _induction(trial, root, accesses):
        carried = (_first_shown(_flows(trial, conflicts)) or [carried])[0]
    else:
        privacy = privacy_of(trial, liveness, root, conflicts)
        if not privacy.kinds:
            _block(trial, root, conflicts, privacy, carried)
            return
        if privacy.kinds == ("private",) and (is_index or Trait.SYNTHETIC in root.traits):
            return
        remedies = [Remedy(kind, trial.naming.name(root)) for kind in privacy.kinds]
    findings.remedies += [(remedy, root) for remedy in remedies]
    if not is_index:
        findings.add([dependence_of(carried, trial.run, trial.naming, trial.pairing, True)])


def _may_need_no_guard(trial: Trial, accesses: list[Access]) -> bool:
    """Callees keep to their sections, or all see the array in one way."""
    moving = {trial.loop.count}
    return all(
        access.within or (access.view and not any(p.depends_on(moving) for p in access.view.frame))
        for access in accesses
        if access.spills
    )


def _induction(trial: Trial, root: Symbol, accesses: list[Access]) -> list[Remedy]:
    loop = trial.loop
    induction = loop.inductions.get(root)
    if induction is None or not loop.index or not is_plain(trial, root, accesses):
        return []
    rewriting = trial.naming.rewriting
    step, growth = rewriting.poly(induction.step), rewriting.poly(induction.growth)
    stride, start = loop.head.values[loop.index].split(loop.count)
    if growth and step is not None:
        first = rewriting.poly(start)
        index = Name(trial.naming.name(loop.index)).poly
        is_unit = first is not None and stride.constant in (1, -1)
        step = step + growth * (index - (first or 0)) * stride if is_unit else None
    text = None if step is None or growth is None else trial.syntax.poly(step)
    return [Remedy("induction", trial.naming.name(root), step=text)]


def _flows(trial: Trial, conflicts: Conflicts) -> Iterator[Meeting | None]:
    """A read that its own iteration supplies takes nothing from another."""
    pairing, fits = trial.pairing.witnessing, trial.columns.may_fit
    writes_for = conflicts.partners(conflicts.writes[::-1], fits)
    for read in conflicts.reads:
        for write in writes_for(read):
            if meeting := conflicts.meet(write, read, pairing, fits):
                if not meeting.point:
                    yield meeting
                elif gap := conflicts.gap(read):
                    yield conflicts.exposed_meeting(gap, write, False, pairing, fits)
                else:
                    break


def _first_shown(meetings: Iterable[Meeting | None]) -> list[Meeting]:
    shown = (meeting for meeting in islice(filter(None, meetings), MAX_VAGUE) if meeting.point)
    return list(islice(shown, 1))


def _block(
    trial: Trial, root: Symbol, conflicts: Conflicts, privacy: Privacy, carried: Meeting
) -> None:
    findings, pairing, fits = trial.findings, trial.pairing.witnessing, trial.columns.may_fit
    name, shown = trial.naming.name(root), _first_shown(_flows(trial, conflicts))
    if privacy.why_not and privacy.certain and not shown:
        note = Reason(carried.sink.span.line, f"{name} cannot be private: {privacy.why_not}")
    else:
        note = None
    if shown and not trial.is_thorough:  # the other kinds only add to the picture
        trial.solver.patience = MIN_STEPS
    for sources in (conflicts.reads[::-1], conflicts.writes) if shown or privacy.certain else ():
        pairs = conflicts.pairs(sources, conflicts.writes, fits)
        shown += _first_shown(conflicts.meet(*pair, pairing, fits) for pair in pairs)
    suspect = privacy.meeting or carried
    if not shown and suspect.point and privacy.certain:
        shown = [suspect]
    if shown:
        findings.notes += [note] if note else hints_on(trial, conflicts, shown[0], name)
    else:
        doubt = doubt_of(suspect, trial.naming, is_covered_in_part=not privacy.certain)
        findings.doubts.append(doubt)
        findings.doubted[doubt] = root
        shown = [suspect._replace(point=None)]
    findings.add(dependence_of(m, trial.run, trial.naming, pairing) for m in shown)
