"""Polynomials with integer coefficients over atoms."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Set
from contextvars import ContextVar
from functools import lru_cache
from itertools import count
from operator import itemgetter
from typing import Self
from zlib import crc32

from naraview.analysis.symbolic.memos import memo

SERIAL_BITS = 36
STEP = 1 << 40
"""Between successive ranks. Atoms that derive from a ranked one fit in the gap after it."""
LATE = STEP << 20
"""Above the ranks that a symbolic run hands out."""

_serials = count(1)
_ranks: ContextVar[Iterator[int]] = ContextVar("ranks", default=count(LATE, STEP))  # noqa: B039


class Atom(int):
    """An integer that is not known. It is an `int` itself, so that it sorts and hashes fast.

    Its high bits are its rank, which follows from where it arises and never from what was asked
    before. The solver goes by that order. The low bits are a serial number that keeps it unique.
    """

    support: frozenset[Atom]
    """The independent atoms that its value depends on."""
    poly: Poly
    terms: dict[object, Atom]
    """The functions of which this is the highest argument: equal ones are one object."""

    def __new__(cls, *_: object, rank: int = 0) -> Self:
        atom = int.__new__(cls, (rank or next(_ranks.get())) << SERIAL_BITS | next(_serials))
        atom.poly = Poly((((atom,), 1),))
        atom.support = frozenset((atom,))
        atom.terms = {}
        return atom

    @property
    def rank(self) -> int:
        return self >> SERIAL_BITS

    def __repr__(self) -> str:
        return f"{type(self).__name__.lower()}{self % (1 << SERIAL_BITS)}"


class ranked:
    """Within this block, new atoms take their ranks from a sequence that `key` decides."""

    def __init__(self, *key: object) -> None:
        self._first = LATE + fingerprint(key) * STEP if key else STEP

    def __enter__(self) -> None:
        self._token = _ranks.set(count(self._first, STEP))

    def __exit__(self, *_: object) -> None:
        _ranks.reset(self._token)


def next_rank() -> int:
    return next(_ranks.get())


@memo(8192)
def fingerprint(key: Hashable) -> int:
    """A hash below STEP that is the same in each process. An object counts by its name."""
    parts = key if type(key) is tuple else (key,)
    names = [
        p if type(p) in (str, int, float) else getattr(p, "name", getattr(p, "__name__", ""))
        for p in parts
    ]
    return crc32(ascii(names).encode())


Monomial = tuple[Atom, ...]
_NO_ATOMS: frozenset[Atom] = frozenset()


class Poly(tuple[tuple[Monomial, int], ...]):
    """Sorted pairs of a monomial and its non-zero coefficient; the constant comes first."""

    __slots__ = ()

    @staticmethod
    def of(coefficients: dict[Monomial, int]) -> Poly:
        return Poly(sorted(filter(itemgetter(1), coefficients.items())))

    @property
    def constant(self) -> int | None:
        """The value, if there are no atoms."""
        if not self:
            return 0
        return None if self[-1][0] else self[0][1]

    @property
    def offset(self) -> int:
        return self[0][1] if self and not self[0][0] else 0

    @property
    def varying(self) -> Poly:
        """All but the constant."""
        return Poly(self[1:]) if self and not self[0][0] else self

    @property
    def atom(self) -> Atom | None:
        """The atom, if this is nothing more."""
        if len(self) == 1 and self[0][1] == 1 and len(self[0][0]) == 1:
            return self[0][0][0]
        return None

    @property
    def support(self) -> frozenset[Atom]:
        return _NO_ATOMS.union(*[atom.support for monomial, _ in self for atom in monomial])

    def atoms(self) -> Iterator[Atom]:
        return (atom for monomial, _ in self for atom in monomial)

    def depends_on(self, atoms: Set[Atom]) -> bool:
        for monomial, _ in self:
            for atom in monomial:
                if not atom.support.isdisjoint(atoms):
                    return True
        return False

    def split(self, atom: Atom) -> tuple[Poly, Poly]:
        """`(a, b)` such that this is `a * atom + b`."""
        factor, rest = [], []
        for monomial, coefficient in self:
            if atom in monomial:
                place = monomial.index(atom)
                factor.append((monomial[:place] + monomial[place + 1 :], coefficient))
            else:
                rest.append((monomial, coefficient))
        return Poly(sorted(factor)), Poly(rest)

    def divide(self, divisor: Poly) -> tuple[Poly, Poly]:
        """`(q, r)` such that this is `q * divisor + r`, with no multiple of it left in `r`."""
        lead, scale = max(divisor, key=_degree_order)
        quotient, rest = ZERO, self
        while multiples := [
            (cofactor, coefficient // scale)
            for monomial, coefficient in rest
            if coefficient % scale == 0 and (cofactor := _without(monomial, lead)) is not None
        ]:
            part = Poly([max(multiples, key=_degree_order)])
            quotient, rest = quotient + part, rest - part * divisor
        return quotient, rest

    def __add__(self, other: Poly | int) -> Poly:  # type: ignore[override]
        if not other:
            return self
        if not isinstance(other, int) and not other[-1][0]:
            other = other[0][1]
        if isinstance(other, int):
            if not self or self[0][0]:
                return Poly((((), other), *self))
            total = self[0][1] + other
            return Poly((((), total), *self[1:]) if total else self[1:])
        if not self:
            return other
        return self._plus(other, 1)

    def __neg__(self) -> Poly:
        return Poly([(monomial, -coefficient) for monomial, coefficient in self])

    def __sub__(self, other: Poly | int) -> Poly:
        if isinstance(other, int):
            return self + -other
        return ZERO if self == other else self._plus(other, -1)

    def _plus(self, other: Poly, times: int) -> Poly:
        sums = dict(self)
        for monomial, coefficient in other:
            if total := sums.pop(monomial, 0) + coefficient * times:
                sums[monomial] = total
        return Poly(sorted(sums.items()))

    def __mul__(self, other: Poly | int) -> Poly:  # type: ignore[override]
        if isinstance(other, int):
            if other == 1:
                return self
            return Poly([(monomial, c * other) for monomial, c in self]) if other else ZERO
        if (scale := other.constant) is not None:
            return self * scale
        if (scale := self.constant) is not None:
            return other * scale
        sums: dict[Monomial, int] = {}
        for left, a in self:
            for right, b in other:
                monomial = tuple(sorted(left + right))
                sums[monomial] = sums.get(monomial, 0) + a * b
        return Poly.of(sums)

    def __repr__(self) -> str:
        return " + ".join("*".join([str(c), *map(repr, m)]) for m, c in self) or "0"


def _degree_order(term: tuple[Monomial, int]) -> tuple[int, Monomial]:
    return len(term[0]), term[0][::-1]


def _without(monomial: Monomial, factors: Monomial) -> Monomial | None:
    rest = list(monomial)
    for factor in factors:
        if factor not in rest:
            return None
        rest.remove(factor)
    return tuple(rest)


@lru_cache(maxsize=1024)
def number(value: int) -> Poly:
    return Poly((((), value),)) if value else ZERO


ZERO = Poly()
ONE = number(1)
