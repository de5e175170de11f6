"""Example programs and tours."""
