"""Fleng clauses, to the code that the simulated machine runs."""
