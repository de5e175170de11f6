"""Fleng on a simulated PIE64: counters and an event log."""
