"""Tries the facts that a loop's doubts ask for, and keeps the fewest that help."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from naraview.analysis.dependence.findings import Findings
from naraview.analysis.knowledge.facts import Fact, fact_of
from naraview.analysis.verdict import Reason, Verdict
from naraview.frontends import ir

MAX_ROUNDS = 3
"""One fact may uncover the need for another."""
MAX_DROPPED = 4
"""Of more facts than this, none is tried for being spare."""

Trial = Callable[[Sequence[Fact]], Findings]


def with_tried_advice(found: Findings, trial: Trial, routine: ir.Routine) -> Findings:
    """`found` is unknown. `trial` judges its loop again, with further facts."""

    def under(texts: Sequence[str]) -> Findings:
        return trial(list(filter(None, map(fact_of, texts))))

    def settles_at_once(fewest: int) -> bool:
        """Whether one fact for all of C's pointers does what so many would."""
        overlaps = {fact for fact in _widened(list(asked)).values() if fact.startswith("noalias(")}
        if len(overlaps) < fewest or not routine.span.file.rules.has_free_pointers:
            return False
        blanket = f"in {routine.name}: noalias(*)"
        widest = {fact: blanket if fact.startswith("noalias(") else fact for fact in asked}
        if is_approved := under(list(dict.fromkeys(widest.values()))).verdict.approved:
            found.doubts = [_advising(doubt, widest[doubt.fact]) for doubt in asked.values()]
        return is_approved

    asked = dict[str, Reason]()
    last = found
    for _ in range(MAX_ROUNDS):
        fresh = {d.fact: d for d in last.doubts if d.fact and d.fact not in asked}
        if not fresh or not all("--assume" in doubt.message for doubt in last.doubts):
            break
        asked |= fresh
        if settles_at_once(MAX_DROPPED + 1):
            return found
        last = under(list(asked))
    if last.verdict is Verdict.SERIAL:  # its witness is one of the inputs that the facts allow
        return last
    if not last.verdict.approved and settles_at_once(1):
        return found
    if not last.verdict.approved:
        is_open = all("--assume" in doubt.message and not doubt.fact for doubt in last.doubts)
        ordered = sorted(last.doubts, key=lambda doubt: bool(doubt.fact))
        lasting = [_without_advice(doubt) for doubt in ordered]
        earlier = [d if is_open else _without_advice(d) for d in found.doubts]
        found.doubts = [*earlier, *lasting] if is_open else [*lasting, *earlier]
        return found
    wider = _widened(list(asked))
    facts = list(dict.fromkeys(wider.values()))
    if facts != list(asked) and not under(facts).verdict.approved:
        wider, facts = {fact: fact for fact in asked}, list(asked)
    for fact in facts[:-1] if len(facts) <= MAX_DROPPED else ():
        if under(fewer := [other for other in facts if other != fact]).verdict.approved:
            facts = fewer
    doubts = [*found.doubts, *(doubt for doubt in asked.values() if doubt not in found.doubts)]
    found.doubts = [_advising(d, wider[d.fact]) for d in doubts if wider.get(d.fact) in facts]
    return found


def _widened(facts: Sequence[str]) -> dict[str, str]:
    """`noalias(p)` says all that `noalias(p, q)` and `noalias(p, r)` do."""
    parsed = ((text, fact_of(text)) for text in facts)
    names = {text: fact.names for text, fact in parsed if fact and fact.kind == "noalias"}
    wider = {fact: fact for fact in facts}
    while names:
        ((name, count),) = Counter(n for each in names.values() for n in each).most_common(1)
        if count == 1:
            break
        wider |= {text: f"noalias({name})" for text in names if name in names[text]}
        names = {text: each for text, each in names.items() if name not in each}
    return wider


def _without_advice(doubt: Reason) -> Reason:
    if not doubt.fact:
        return doubt
    return replace(doubt, message=doubt.message.rpartition("; ")[0], fact="")


def _advising(doubt: Reason, fact: str) -> Reason:
    if fact == doubt.fact:
        return doubt
    name = fact.removeprefix("noalias(")[:-1]
    case = "no pointers or rows overlap" if fact.endswith("(*)") else f"'{name}' overlaps nothing"
    message = f"{_without_advice(doubt).message}; if {case}, --assume '{fact}'"
    return replace(doubt, message=message, fact=fact)
