"""Tries the facts that a loop's doubts ask for, and keeps the fewest that help."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from naraview.analysis.dependence.findings import Findings
from naraview.analysis.knowledge.facts import Fact, fact_of
from naraview.analysis.verdict import Reason, Verdict

MAX_ROUNDS = 3
"""One fact may uncover the need for another."""
MAX_DROPPED = 4
"""Of more facts than this, none is tried for being spare."""

Trial = Callable[[Sequence[Fact]], Findings]


def with_tried_advice(found: Findings, trial: Trial) -> Findings:
    """`found` is unknown. `trial` judges its loop again, with further facts."""

    def under(texts: Sequence[str]) -> Findings:
        return trial(list(filter(None, map(fact_of, texts))))

    asked = dict[str, Reason]()
    last = found
    for _ in range(MAX_ROUNDS):
        fresh = {d.fact: d for d in last.doubts if d.fact and d.fact not in asked}
        if not fresh or not all("--assume" in doubt.message for doubt in last.doubts):
            break
        asked |= fresh
        last = under(list(asked))
    if last.verdict is Verdict.SERIAL:  # its witness is one of the inputs that the facts allow
        return last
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
    message = f"{_without_advice(doubt).message}; if '{name}' overlaps nothing, --assume '{fact}'"
    return replace(doubt, message=message, fact=fact)
