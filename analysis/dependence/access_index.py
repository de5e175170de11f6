"""Which of many accesses another can meet, without comparing it with each."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import gcd

from naraview.analysis.accesses.records import Access
from naraview.analysis.dependence.tester import Fits
from naraview.analysis.symbolic.atoms import Count
from naraview.analysis.symbolic.polynomials import Poly
from naraview.analysis.variables import are_nested
from naraview.frontends.ir import Symbol

Pattern = tuple[int, Poly]
"""An axis, and a subscript along it without its constant."""


class AccessIndex:
    """Subscripts such as `5*i + 1` and `5*i + 2`, or `n` and `n + 1`, are never equal.

    A set of accesses is an integer, with a bit for each.
    """

    def __init__(self, accesses: Sequence[Access], floor: int, fits: Fits | None) -> None:
        """The first `floor` counts are the same for both. With no `fits`, only names tell apart."""
        self._accesses = accesses
        self._floor = floor
        self._fits = fits
        self._of_symbol: dict[Symbol, int] = defaultdict(int)
        self._related: dict[Symbol, int] = {}
        self._of_pattern: dict[Pattern, int] = defaultdict(int)
        self._of_residue: dict[tuple[Pattern, int], int] = defaultdict(int)
        for place, access in enumerate(accesses):
            self._of_symbol[access.symbol] |= 1 << place
            for pattern, residue in self._residues(access):
                self._of_pattern[pattern] |= 1 << place
                self._of_residue[pattern, residue] |= 1 << place

    def of(self, access: Access) -> Iterator[Access]:
        """In their order."""
        symbol = access.symbol
        if symbol not in self._related:
            sets = (some for other, some in self._of_symbol.items() if are_nested(symbol, other))
            self._related[symbol] = sum(sets)
        left = self._related[symbol]
        for pattern, residue in self._residues(access):
            left &= ~self._of_pattern[pattern] | self._of_residue[pattern, residue]
        while left:
            lowest = left & -left
            yield self._accesses[lowest.bit_length() - 1]
            left ^= lowest

    def _residues(self, access: Access) -> Iterator[tuple[Pattern, int]]:
        if not (self._fits and self._fits(access)):
            return
        shared = access.counts[: self._floor]
        for axis, subscript in enumerate(access.subscripts):
            moving = {a for a in subscript.support if isinstance(a, Count) and a not in shared}
            step = gcd(*[term[1] for term in subscript if Poly([term]).depends_on(moving)])
            if step != 1:
                yield (
                    (axis, subscript.varying),
                    subscript.offset % step if step else subscript.offset,
                )
