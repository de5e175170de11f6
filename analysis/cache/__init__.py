"""Keeps results between runs, and across edits."""
