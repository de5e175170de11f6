"""Checks the parallel constructs that a program already has. Start at `auditor.py`."""
