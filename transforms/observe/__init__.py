"""Builds and runs a copy of a program, to time its loops and to watch their dependences."""

from naraview.transforms.observe.observing import ObserveOptions, observe

__all__ = ["ObserveOptions", "observe"]
