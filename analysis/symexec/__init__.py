"""Symbolic execution: runs a routine on unknown inputs, and records its accesses."""
