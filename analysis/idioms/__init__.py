"""Patterns that the text alone shows: updates, and values that are arrays."""
