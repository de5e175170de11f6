"""Executable statements, to IR."""
