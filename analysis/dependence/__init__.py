"""Dependence testing: whether two iterations of a loop touch one element."""
