"""Alias analysis: which names may stand for the same storage."""
