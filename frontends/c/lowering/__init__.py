"""Declarations, statements and functions, to IR."""
