"""A report in plain words."""

import re
from collections.abc import Iterable, Sequence

from naraview.analysis.verdict import (
    Audit,
    Dependence,
    LoopReport,
    Observed,
    ObservedDependence,
    Reason,
    Remedy,
    Site,
    Verdict,
)

_MOST_GUARDS = 2
_HEADLINES = {
    Verdict.PARALLEL: "Its iterations are independent, for any input.",
    Verdict.FIXABLE: "Its iterations can run in parallel once the remedies are applied.",
    Verdict.SERIAL: "As it is written, its iterations must run in order.",
    Verdict.UNKNOWN: "Whether it is parallel depends on something that the source does not show.",
}
_REMEDIES = {
    "private": "Make {0} private: each iteration sets {1} before using {1}.",
    "firstprivate": "Make {0} firstprivate: each thread needs a copy with the values from before.",
    "lastprivate": "Make {0} lastprivate: the last iteration's value may be read after the loop.",
    "threadprivate": "Make {0} threadprivate: the loop or a callee uses {1} as scratch space.",
    "atomic": "Make each store to {0} an atomic write: all store the same constant.",
}
_REDUCTIONS = {"+": "is a sum", "*": "is a product", "max": "is a maximum", "min": "is a minimum"}
_AUDITS = {
    "safe": "is safe",
    "race": "makes a data race",
    "clause": "changes the results",
    "warning": "has no proven data race, but needs a look",
    "unproven": "could not be proved safe",
    "unchecked": "is unchecked",
}
_ACTIONS = {
    "flow": ("writes", "reads"),
    "anti": ("reads", "overwrites"),
    "output": ("writes", "overwrites"),
}


def headline(report: LoopReport) -> str:
    return _HEADLINES[report.verdict]


def remedy_tag(remedy: Remedy) -> str:
    if remedy.kind == "guard":
        return f"guard({remedy.condition})"
    operator = f"{remedy.operator}:" if remedy.operator else ""
    return f"{remedy.kind}({operator}{remedy.part or remedy.variable})"


def clauses(remedies: Sequence[Remedy]) -> list[str]:
    """Those of one kind stand together, as in `private(r, u, w)`."""
    groups: dict[object, list[Remedy]] = {}
    for one in remedies:
        groups.setdefault(one if one.kind == "guard" else (one.kind, one.operator), []).append(one)
    return [
        remedy_tag(first)[:-1] + "".join(f", {one.part or one.variable}" for one in more) + ")"
        for first, *more in groups.values()
    ]


def remedy_sentences(remedies: Sequence[Remedy]) -> list[str]:
    """One for all the variables that need the same kind of copy."""
    groups: dict[object, list[Remedy]] = {}
    for remedy in remedies:
        groups.setdefault(remedy.kind if remedy.kind in _REMEDIES else remedy, []).append(remedy)
    return [_remedy_sentence(*group) for group in groups.values()]


def _remedy_sentence(remedy: Remedy, *alike: Remedy) -> str:
    name = remedy.variable
    if remedy.kind == "guard":
        return f"Run it in parallel only if {remedy.condition}, tested just before the loop."
    if remedy.kind == "induction":
        step = f": each iteration adds {remedy.step}" if remedy.step else ""
        return f"Compute '{name}' from the loop index{step}."
    if remedy.kind == "reduction":
        is_extreme = remedy.operator in ("max", "min")
        change = (
            "A NaN among the values would change the result"
            if is_extreme
            else "This may change how the result is rounded"
        )
        rounding = f" {change}." * remedy.reorders_floats
        what = _REDUCTIONS.get(remedy.operator or "", f"is combined by '{remedy.operator}'")
        how = "keep it in a scalar, and use a" if remedy.part else "use a"
        return f"'{remedy.part or name}' {what}: {how} reduction clause.{rounding}"
    *first, last = (f"'{one.variable}'" for one in (remedy, *alike))
    names = f"{', '.join(first)} and {last}" if first else last
    return _REMEDIES[remedy.kind].format(names, "them" if first else "it")


def place_of(reason: Reason, file: str) -> str:
    """For a reader who is looking at `file`."""
    return f"line {reason.line}" if reason.file in ("", file) else f"{reason.file}:{reason.line}"


def site_text(site: Site) -> str:
    if site.elsewhere == f"{site.file}:{site.line}":
        return site.elsewhere
    return f"line {site.line}" + f" (at {site.elsewhere})" * bool(site.elsewhere)


def dependence_sentence(dependence: Dependence) -> str:
    first, then = _ACTIONS[dependence.kind]
    if dependence.witness is None:
        return (
            f"Possible {dependence.kind} dependence on '{dependence.variable}', "
            f"from {site_text(dependence.source)} to {site_text(dependence.sink)}."
        )
    distance = dependence.distance or 0
    when = "the next iteration" if distance == 1 else f"{distance} iterations later"
    return (
        f"{dependence.kind.capitalize()} dependence on '{dependence.variable}': "
        f"{site_text(dependence.source)} {first} what {site_text(dependence.sink)} {then} "
        + (f"in {when}." if distance == 1 else f"{when}." if distance else "afterwards.")
        + f" Its distance vector is {dependence.vector}." * any(dependence.vector[1:])
    )


def witness_sentence(dependence: Dependence) -> str:
    witness = dependence.witness
    if witness is None:
        return ""
    first, then = _ACTIONS[dependence.kind]
    given = f"With {_settings(witness.values.items())}: at" if witness.values else "At"
    lines, tests = (
        ", ".join(map(str, witness.data_tests)),
        "test" + "s" * bool(witness.data_tests[1:]),
    )
    data = f" This assumes that some data can take this path past the {tests} at line{tests[4:]}"
    if lines and (dependence.source.elsewhere or dependence.sink.elsewhere):
        lines += ", or in a routine that is called there"
    return (
        f"{given} {_settings(witness.source.items())} it {first} {witness.text}, "
        f"and at {_settings(witness.sink.items())} it {then} it."
    ) + f"{data} {lines}." * bool(lines)


def audit_sentence(audit: Audit) -> str:
    claim = audit.model if audit.model == "DO CONCURRENT" else f"{audit.model} directive"
    return f"The {claim} at line {audit.line} {_AUDITS[audit.status]}."


def audit_clause(audit: Audit) -> str:
    claim = audit.model if audit.model == "DO CONCURRENT" else "directive"
    return f"its {claim} {_AUDITS[audit.status]}"


def audit_tag(audit: Audit) -> str:
    return f"{audit.model}: {audit.status}"


def reason_sentence(reason: Reason, file: str) -> str:
    """For a reader who is looking at `file`."""
    return f"{re.sub('^line ', 'Line ', place_of(reason, file))}: {reason.message}."


def race_sentence(race: Dependence) -> str:
    """Its witness."""
    if (witness := race.witness) is None:
        return ""
    verbs = (
        "reads" if race.kind == "anti" else "writes",
        "reads" if race.kind == "flow" else "writes",
    )
    first, second = (
        f"line {site.line}" + f" at {_settings(indices.items())}" * bool(indices)
        for site, indices in ((race.source, witness.source), (race.sink, witness.sink))
    )
    given = f"With {_settings(witness.values.items())}, " if witness.values else ""
    text = f"{given}{first} {verbs[0]} {witness.text}, and {second} {verbs[1]} it at the same time."
    return text[0].upper() + text[1:]


def summary(report: LoopReport) -> str:
    """The remedies, or the first thing in the way, in a few words."""
    blocking = [d for d in report.dependences if d.blocks]
    if report.verdict.approved:
        guards = [one for one in report.remedies if one.kind == "guard"]
        rest = guards[_MOST_GUARDS:] if len(guards) > _MOST_GUARDS + 1 else []
        shown = clauses([one for one in report.remedies if one not in rest])
        return " ".join(shown) + f" and {len(rest)} more guards" * bool(rest)
    if report.verdict is Verdict.SERIAL and blocking:
        first = blocking[0]
        others = len({dependence.variable for dependence in blocking}) - 1
        more = f", and {others} more" if others else ""
        lines = f"{site_text(first.source)} to {site_text(first.sink).removeprefix('line ')}"
        return f"{first.kind} dependence on {first.variable}, {lines}{more}"
    return "".join(
        f"{place_of(reason, report.file)}: {reason.message}" for reason in report.reasons[:1]
    )


def observed_tag(observed: Observed) -> str:
    """The outcome of watching. Empty if there is none."""
    if observed.outcome == "independent":
        is_whole = observed.watched_iterations == observed.iterations
        part = f"its first {observed.watched_iterations:,} iterations"
        return f"independent in {'this run' if is_whole else part}"
    if observed.outcome == "dependent":
        return f"dependent on {observed.dependences[0].variable}"
    return observed.outcome if observed.outcome == "not run" else ""


def observed_sentences(report: LoopReport) -> list[str]:
    """What a run showed of it."""
    if (observed := report.observed) is None:
        return []
    if observed.outcome == "not run":
        return ["It made no iteration in the observed run."]
    found = [
        f"It took {observed.seconds:.3g} s, which is {observed.share:.0%} of the observed run."
    ]
    if observed.entries is not None:
        found.append(f"Entries: {observed.entries:,}. Iterations: {observed.iterations:,}.")
    if observed.outcome == "independent":
        proof = " That proves nothing of other inputs." * (not report.verdict.approved)
        found.append(f"It was {observed_tag(observed)}.{proof}")
    firsts = {each.variable: each for each in reversed(observed.dependences)}
    found += map(observed_dependence_sentence, reversed(firsts.values()))
    if observed.dependences and report.verdict is Verdict.UNKNOWN:
        found.append("Each iteration read only what it had set, so private copies might do.")
    return found


def observed_dependence_sentence(seen: ObservedDependence) -> str:
    first, then = _ACTIONS[seen.kind]
    entry = f" of entry {seen.entry:,}" * (seen.entry > 1)
    return (
        f"In iteration {seen.source_iteration:,}{entry}, line {seen.source_line} {first} "
        f"{seen.element}. In iteration {seen.sink_iteration:,}, line {seen.sink_line} {then} it."
    )


def facts_to_state(report: LoopReport) -> list[str]:
    return list(dict.fromkeys(reason.fact for reason in report.reasons if reason.fact))


def directive_step(report: LoopReport) -> str:
    """The step that gives an approved loop its directive."""
    floats = any(remedy.reorders_floats for remedy in report.remedies)
    return "openmp(reorder-floats)" if floats else "openmp"


def amount(work: float) -> str:
    return f"{work:.0e}".replace("e+0", "e").replace("e+", "e") if work else "0"


def _settings(pairs: Iterable[tuple[str, int]]) -> str:
    return ", ".join(f"{name} = {value}" for name, value in pairs)
