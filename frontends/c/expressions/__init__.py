"""Expressions, calls and initialisers, to IR."""
