"""Which results still hold after an edit."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cache

from naraview.analysis.cache.changes import Changes
from naraview.analysis.cache.relocation import Lost, Relocation
from naraview.analysis.htg import ROUTINE_ID_BITS
from naraview.analysis.passes import Passes
from naraview.analysis.results import Results
from naraview.analysis.summaries.consulted import Routines
from naraview.frontends.ir import Routine


def still_holding(results: Results, old: Passes, new: Passes) -> Results:
    changes, kept = Changes(old, new), Results()
    same = {old.numbers[changes.was[now]]: now for now in changes.unaffected}
    numbers = {number: new.numbers[routine] for number, routine in same.items()}
    relocation = Relocation(old.project, new.project, changes.places, numbers)
    homes = {number: changes.home(each, relocation.edited) for number, each in same.items()}
    is_shifted = any(was != now for was, now in numbers.items())

    def others(routines: Iterable[Routine]) -> Routines:
        return ~old.summaries.consulted.set_of(map(changes.was.__getitem__, routines))

    @cache
    def renumbered(routines: Routines) -> Routines:
        places = (n for n in range(routines.bit_length()) if routines >> n & 1)
        return sum(1 << numbers[place] for place in places) if is_shifted else routines

    spoiled = others(changes.unaffected - changes.called_otherwise)
    for id, report in (results.carried | results.reports).items():
        home, consulted = homes.get(number := id >> ROUTINE_ID_BITS), results.consulted.get(id, 0)
        # A guard may name what the routine could see, but does not mention.
        is_guarded = any(remedy.kind == "guard" for remedy in report.remedies)
        if home is None or (is_guarded and same[number] in changes.read_again and not home):
            continue
        if not consulted & spoiled:
            with suppress(Lost):
                kept.carried[relocation.id(id)] = relocation.report(report, home)
                kept.consulted[relocation.id(id)] = renumbered(consulted)
    # An audit quotes the text of its callees and of all that it consults.
    intact = changes.unaffected - changes.called_otherwise - changes.read_again.keys()
    spoiled, above = others(intact), new.graph.above(set(new.project.routines) - intact)
    for number, audit in results.audits.items():
        if numbers.get(number) == number and same[number] not in above:
            if (
                not (consulted := results.consulted.get(id := number << ROUTINE_ID_BITS, 0))
                & spoiled
            ):
                kept.audits[number], kept.consulted[id] = audit, renumbered(consulted)
    return kept
