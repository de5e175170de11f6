"""Reads and writes of array regions, and which reads are upward exposed."""
