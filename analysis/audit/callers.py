"""What a routine's callers make of its inputs."""

from collections.abc import Sequence

from naraview.analysis.summaries.store import Summaries
from naraview.analysis.symbolic.atoms import Input
from naraview.analysis.symbolic.polynomials import Poly
from naraview.frontends import ir

MAX_CHAINS = 12
MAX_DEPTH = 6


def at_calls(
    summaries: Summaries, routine: ir.Routine, values: Sequence[Poly], depth: int = MAX_DEPTH
) -> list[list[Poly]] | None:
    """Some values along each chain of calls that leads here. None if there are too many."""
    summaries.consulted.add([routine])
    calls = summaries.graph.calls_to(routine)
    if not calls or not any(isinstance(a, Input) for value in values for a in value.support):
        return [list(values)]
    if not depth or len(calls) > MAX_CHAINS:
        return None
    chains: list[list[Poly]] = []
    for caller, call in calls:
        for site in summaries.sites(caller, call):
            more = at_calls(
                summaries, caller, [*map(site.binding(routine).poly, values)], depth - 1
            )
            if more is None or len(chains := chains + more) > MAX_CHAINS:
                return None
    return chains
