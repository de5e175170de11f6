"""Expressions and type specifications, to typed IR."""
