"""Runs of parallel programs as units that work, wait and send, and the ways to record them."""
