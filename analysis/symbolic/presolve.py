"""Takes the easy variables out of a linear system, exactly, before isl sees it."""

from math import gcd

Terms = tuple[tuple[int, int], ...]
"""Pairs of a variable and its coefficient, in order."""
Row = tuple[int, Terms]
"""An offset and terms, whose sum is zero in an equation and at least zero in a bound."""

MAX_GROWTH = 2
"""How many more bounds there may be after a variable is gone."""


class TooHard(Exception):
    """The work allowed for a question ran out."""


class Unsolvable(Exception):
    pass


class System:
    """Variable 0 goes last, if at all, so that it can be given its least value."""

    def __init__(self, equations: list[Row], bounds: list[Row]) -> None:
        self.equations: list[Row] = []
        self.bounds: dict[Terms, int] = {}
        self._gone: list[tuple[int, list[Row]]] = []
        """Each variable with the bounds that held it."""
        pending, bounds = list(equations), list(bounds)
        while pending:
            offset, terms = equation = _lowest_equation(pending.pop())
            unit = next((term for term in reversed(terms) if term[1] in (1, -1) and term[0]), None)
            if unit:
                self._gone.append(
                    (unit[0], [equation, (-offset, tuple([(v, -c) for v, c in terms]))])
                )
                pending, self.equations = pending + self.equations, []
                for rows in (pending, bounds):
                    rows[:] = [_without(row, equation, *unit) for row in rows]
            elif terms:
                self.equations.append(equation)
        for row in bounds:
            self._add(row)
        while self._eliminate():
            pass

    def _add(self, row: Row) -> None:
        offset, terms = row
        if not terms:
            if offset < 0:
                raise Unsolvable
            return
        if (divisor := gcd(*[c for _, c in terms])) > 1:
            offset, terms = offset // divisor, tuple([(v, c // divisor) for v, c in terms])
        if offset < self.bounds.get(terms, offset + 1):
            self.bounds[terms] = offset

    def _eliminate(self) -> bool:
        sides: dict[int, tuple[list[tuple[Row, int]], list[tuple[Row, int]]]] = {}
        for terms, offset in self.bounds.items():
            for variable, scale in terms:
                if variable not in sides:
                    sides[variable] = ([], [])
                sides[variable][scale < 0].append(((offset, terms), abs(scale)))
        for _, terms in self.equations:
            for variable, _ in terms:
                sides.pop(variable, None)
        if len(sides) > 1 or self.equations or any(len(terms) > 1 for terms in self.bounds):
            sides.pop(0, None)
        growth = {
            v: len(below) * len(above) - len(below) - len(above)
            for v, (below, above) in sides.items()
        }
        touched: set[int] = set()
        for variable in sorted(sides, key=lambda variable: (growth[variable], -variable)):
            below, above = sides[variable]
            # With a unit coefficient on one side, a real solution holds an integer one.
            is_exact = all(s == 1 for _, s in below) or all(s == 1 for _, s in above)
            if (
                variable in touched
                or growth[variable] > (0 if touched else MAX_GROWTH)
                or not is_exact
            ):
                continue
            rows = [row for row, _ in below + above]
            self._gone.append((variable, rows))
            for _, terms in rows:
                del self.bounds[terms]
                touched.update([other for other, _ in terms])
            for low, a in below:
                for high, b in above:
                    self._add(_sum(low, b, high, a))
        return bool(touched)

    def complete(self, values: list[int]) -> list[int]:
        """Given the variables that are left, set each of the others as near zero as may be."""
        for variable, rows in reversed(self._gone):
            values[variable] = 0
            for offset, terms in rows:
                total = offset + sum([values[v] * c for v, c in terms])
                if total < 0:
                    scale = dict(terms)[variable]
                    values[variable] += -(total // abs(scale)) * (1 if scale > 0 else -1)
        return values


def _lowest_equation(row: Row) -> Row:
    offset, terms = row
    divisor = gcd(*[c for _, c in terms])
    if offset % divisor if divisor else offset:
        raise Unsolvable
    return (offset // divisor, tuple([(v, c // divisor) for v, c in terms])) if divisor > 1 else row


def _without(row: Row, equation: Row, variable: int, unit: int) -> Row:
    for other, scale in row[1]:
        if other == variable:
            return _sum(row, 1, equation, -scale * unit)
    return row


def _sum(first: Row, times: int, second: Row, other_times: int) -> Row:
    sums = {variable: scale * times for variable, scale in first[1]}
    for variable, scale in second[1]:
        sums[variable] = sums.get(variable, 0) + scale * other_times
    terms = tuple(sorted([term for term in sums.items() if term[1]]))
    return first[0] * times + second[0] * other_times, terms
