"""Integer values as polynomials, conditions on them, and a solver."""
