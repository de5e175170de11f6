"""A Graphviz layout in a flat scene's units."""

import numpy as np
import pygraphviz

from naraview.scenes.layers import Array

POINTS = 12.0
"""Graphviz points to a font size, which is the scene's unit."""


def add_box(graph: pygraphviz.AGraph, name: object, size: tuple[float, float]) -> None:
    """Graphviz sees only sizes: the user's text never reaches it."""
    width, height = (side * POINTS / 72 for side in size)
    graph.add_node(name, label="", shape="box", fixedsize=True, width=width, height=height)


def point(written: str) -> Array:
    return np.array([float(part) / POINTS for part in written.split(",")])


def route(written: str) -> Array:
    """Points along an edge's `pos`, which is a chain of cubic Bézier curves."""
    controls = np.array([point(each) for each in written.replace(";", " ").split()])
    t = np.linspace(0, 1, 7)[1:, None]
    weights = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    pieces = [weights @ controls[at : at + 4] for at in range(0, len(controls) - 3, 3)]
    return np.vstack([controls[:1], *pieces])
