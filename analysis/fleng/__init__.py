"""Modes, data flow and static partitions of Fleng programs."""
