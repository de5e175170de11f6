"""Amounts of work that remember how many loops of unknown length multiply them."""

from __future__ import annotations

from naraview.analysis.cost.trips import FEW_TRIPS, MAX_OPEN_AXES, USUAL_TRIPS

MAX_WORK = 1e30
_MAX_DEGREE = MAX_OPEN_AXES + 1
"""Along a chain of calls, there is room for the steps of time too."""


class Growing:
    """Its parts, by the number of such loops. Each one past the greatest counts for little."""

    __slots__ = ("parts",)

    def __init__(self, parts: dict[int, float]) -> None:
        self.parts = parts

    def __float__(self) -> float:
        return min(MAX_WORK, float(sum(self.parts.values())))

    def __add__(self, other: Amount) -> Growing:
        parts = dict(self.parts)
        for degree, value in _parts(other).items():
            parts[degree] = parts.get(degree, 0) + value
        return Growing(parts)

    def __mul__(self, other: Amount) -> Growing:
        parts: dict[int, float] = {}
        for ours, value in self.parts.items():
            for theirs, factor in _parts(other).items():
                degree = min(ours + theirs, _MAX_DEGREE)
                product = value * factor * (FEW_TRIPS / USUAL_TRIPS) ** (ours + theirs - degree)
                parts[degree] = min(MAX_WORK, parts.get(degree, 0) + product)
        return Growing(parts)

    __radd__, __rmul__ = __add__, __mul__


Amount = float | Growing


def _parts(amount: Amount) -> dict[int, float]:
    return amount.parts if isinstance(amount, Growing) else {0: min(MAX_WORK, amount)}


def growing(value: float, open_axes: int) -> Amount:
    return Growing({min(open_axes, MAX_OPEN_AXES): value}) if open_axes else value


def capped(amount: Amount) -> Amount:
    return amount if isinstance(amount, Growing) else min(MAX_WORK, amount)
