"""Integers that wrap around, as C's unsigned ones do."""

from naraview.analysis.symbolic.arithmetic import at_least, at_most, choice, floor
from naraview.analysis.symbolic.atoms import term
from naraview.analysis.symbolic.formulas import Condition, Known
from naraview.analysis.symbolic.polynomials import Poly

WRAPPED = "wrapped"
_WIDEST = 2**64


def wrapped(condition: Condition, value: Poly, *limits: Poly) -> Poly:
    """The limits are the least value and the modulus; the modulus alone if it is never too high."""
    *least, modulus = limits
    known, above = Known(condition), value - least[0] if least else value
    is_high_enough = known.implies(at_least(above))
    if least:
        if is_high_enough and known.implies(at_most(above, modulus - 1)):
            return value
        return value - modulus * floor(above, modulus)
    # Sums of sizes are taken not to wrap, so one that has wrapped must not be known to be large.
    below = term(WRAPPED, value) if modulus.offset == _WIDEST else value + modulus
    return value if is_high_enough else choice(at_least(value), value, below)
