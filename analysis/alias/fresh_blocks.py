"""The stores in C that put a newly allocated block into its first and only pointer."""

from collections import Counter

from naraview.analysis.callgraph.callees import Callees
from naraview.frontends import ir
from naraview.frontends.ir import Storage, Symbol, Trait


def is_block(symbol: Symbol) -> bool:
    """Whether it is what an allocation in its own function gives."""
    return symbol.storage is Storage.LOCAL and Trait.ASSUMED_SIZE in symbol.traits


class FreshBlocks:
    def __init__(self, callees: Callees) -> None:
        self._callees = callees
        self._known: dict[tuple[ir.Routine, Symbol], bool] = {}
        self._uses: dict[ir.Routine, Counter[object]] = {}

    def is_fresh(self, routine: ir.Routine, flow: ir.Flow) -> bool:
        source = flow.source
        if isinstance(source, ir.Call):
            callees = self._callees.of(source, routine)
            return bool(callees) and all(
                each.result
                and Trait.ADDRESS in each.result.traits
                and self._holds(each, each.result)
                for each in callees
            )
        if not (isinstance(source, Symbol) and flow.once and self._count(routine, source) == 1):
            return False
        if source.holder is None:
            return is_block(source)
        return source.holder.storage is Storage.LOCAL and self._holds(routine, source.holder)

    def _count(self, routine: ir.Routine, source: Symbol) -> int:
        if routine not in self._uses:
            self._uses[routine] = Counter(each.source for each in routine.flows if not each.copies)
        return self._uses[routine][source]

    def _holds(self, routine: ir.Routine, pointer: Symbol) -> bool:
        """Whether a function's own pointer gets nothing but fresh blocks."""
        if (routine, pointer) not in self._known:
            self._known[routine, pointer] = False  # for a cycle
            flows = (flow for flow in routine.flows if flow.target is pointer)
            is_own = not (pointer.parent or pointer.dimensions or Trait.TARGET in pointer.traits)
            self._known[routine, pointer] = is_own and all(self.is_fresh(routine, f) for f in flows)
        return self._known[routine, pointer]
