"""What one variable that a loop writes means for its verdict."""

from collections.abc import Iterable, Iterator

from naraview.analysis.dependence.conflicts import Conflicts
from naraview.analysis.dependence.liveness import Liveness
from naraview.analysis.dependence.naming import Name
from naraview.analysis.dependence.pairing import Meeting
from naraview.analysis.dependence.privacy import Privacy, bar_to_copies, is_block_local, privacy_of
from naraview.analysis.dependence.trial import Trial
from naraview.analysis.dependence.witnesses import dependence_of, doubt_of
from naraview.analysis.effects.records import Access
from naraview.analysis.verdict import Reason, Remedy
from naraview.frontends.ir import Symbol, Trait, Type

MAX_VAGUE = 30


def examine(trial: Trial, liveness: Liveness, root: Symbol) -> None:
    accesses = trial.accesses(root)
    conflicts, findings = Conflicts(trial, accesses), trial.findings
    if not conflicts.all_writes or is_block_local(trial, root):
        return
    is_index = all(write.sets_index for write in conflicts.writes)
    if is_index and not conflicts.reads and not liveness.after_loop(trial.run, trial.loop, root):
        return
    carried = conflicts.first(trial.pairing, trial.columns.fit)
    if carried is None:
        if is_index and liveness.after_loop(trial.run, trial.loop, root):  # it is private anyway
            findings.remedies.append((Remedy("lastprivate", trial.naming.name(root)), root))
        return
    remedies: list[Remedy] = []
    if (guard := conflicts.guard()) is not None:
        findings.guards += guard
    elif remedy := _reduction(trial, root, accesses) or _induction(trial, root, accesses):
        remedies = [remedy]
        carried = next(_flows(trial, conflicts), carried)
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
        findings.dependences.append(
            dependence_of(carried, trial.run, trial.naming, trial.pairing, removable=True)
        )


def _is_plain(trial: Trial, root: Symbol, accesses: list[Access]) -> bool:
    """Whether a clause that names it would cover every access."""
    if any(access.by_callee or access.symbol is not root for access in accesses):
        return False
    return root.traits & ~Trait.TARGET in _REDUCIBLE or not bar_to_copies(trial, root, accesses)


_REDUCIBLE = (Trait.ASSUMED_SIZE, Trait.ASSUMED_SIZE | Trait.INTENT_IN | Trait.INTENT_OUT)


def _reduction(trial: Trial, root: Symbol, accesses: list[Access]) -> Remedy | None:
    operators = {access.update for access in accesses}
    if len(operators) > 1 or not (operator := operators.pop()):
        return None
    if not _is_plain(trial, root, accesses):
        return None
    is_rounded = operator in "+*" and root.type in (Type.REAL, Type.COMPLEX)
    return Remedy("reduction", trial.naming.name(root), operator, reorders_floats=is_rounded)


def _induction(trial: Trial, root: Symbol, accesses: list[Access]) -> Remedy | None:
    loop, rewriting = trial.loop, trial.naming.rewriting
    induction = loop.inductions.get(root)
    if induction is None or not loop.index or not _is_plain(trial, root, accesses):
        return None
    step, growth = rewriting.poly(induction.step), rewriting.poly(induction.growth)
    stride, start = loop.head.values[loop.index].split(loop.count)
    if growth and step is not None:
        first = rewriting.poly(start)
        index = Name(trial.naming.name(loop.index)).poly
        is_unit = first is not None and stride.constant in (1, -1)
        step = step + growth * (index - (first or 0)) * stride if is_unit else None
    text = None if step is None or growth is None else trial.syntax.poly(step)
    return Remedy("induction", trial.naming.name(root), step=text)


def _flows(trial: Trial, conflicts: Conflicts) -> Iterator[Meeting]:
    return filter(None, _exposed_flows(trial, conflicts))


def _exposed_flows(trial: Trial, conflicts: Conflicts) -> Iterator[Meeting | None]:
    """A read that its own iteration supplies takes nothing from another."""
    fits = trial.columns.may_fit
    for read in conflicts.reads:
        for write in conflicts.writes[::-1]:
            if conflicts.meet(write, read, trial.pairing, fits) and (gap := conflicts.gap(read)):
                yield conflicts.exposed_meeting(gap, write, False, fits)
            else:
                yield None


def _first_shown(meetings: Iterable[Meeting | None], vague: list[Meeting]) -> list[Meeting]:
    """Those that come before it are added to `vague`."""
    for meeting in filter(None, meetings):
        if meeting.point:
            return [meeting]
        vague.append(meeting)
        if len(vague) > MAX_VAGUE:
            break
    return []


def _block(
    trial: Trial, root: Symbol, conflicts: Conflicts, privacy: Privacy, carried: Meeting
) -> None:
    findings, pairing, fits = trial.findings, trial.pairing, trial.columns.may_fit
    reads, writes = conflicts.reads, conflicts.writes
    vague: list[Meeting] = []
    shown = _first_shown(_exposed_flows(trial, conflicts), vague)
    certain = privacy.certain or bool(shown)
    for sources in (reads[::-1], writes):
        meetings = (conflicts.meet(a, b, pairing, fits) for a in sources for b in writes)
        shown += _first_shown(meetings, vague)
    name = trial.naming.name(root)
    if not shown and not vague and carried.point and certain:
        shown = [carried]
    if not (shown and certain):
        doubt = doubt_of((vague or [carried])[0], trial.naming)
        if shown and not (vague and vague[0].cause):
            line = shown[0].sink.span.line
            doubt = Reason(
                line, f"it is not known whether each iteration sets all of {name} that is used"
            )
        findings.doubts.append(doubt)
        findings.doubted[doubt] = root
        shown = [meeting._replace(point=None) for meeting in (vague or [carried])[:1]]
    elif privacy.why_not and not any(m.source.write and not m.sink.write for m in shown):
        line = shown[0].sink.span.line
        findings.notes.append(Reason(line, f"{name} cannot be private: {privacy.why_not}"))
    findings.dependences += [dependence_of(m, trial.run, trial.naming, pairing) for m in shown]
