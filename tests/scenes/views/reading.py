"""Reads a dependence scene back through its layers alone."""

import numpy as np


def steps_at(scene, heights):
    time = scene.timeline
    return np.floor((heights - time.base) / time.pitch + 0.01).astype(int).tolist()


def cubes(scene, layer="cubes"):
    """The element, step and kind of each."""
    rows = scene.layers[layer]
    steps = steps_at(scene, rows.position[:, 2])
    return sorted(zip(rows["element"].tolist(), steps, rows.category.tolist(), strict=True))


def bars(scene):
    """The element, first step, last step and kind of each."""
    rows = scene.layers["bars"]
    ends = (steps_at(scene, rows.position[:, 2] + way * rows.size[:, 2]) for way in (-0.5, 0.5))
    return sorted(zip(rows["element"].tolist(), *ends, rows.category.tolist(), strict=True))


def crossing(scene):
    """The elements whose bars pass through a plane."""
    rows, planes = scene.layers["bars"], scene.layers["grids"].position[:, 2]
    through = np.abs(rows.position[:, 2:] - planes) < rows.size[:, 2:] / 2
    return set(rows["element"][through.any(axis=1)].tolist())


def touched(scene, kind=None):
    return {element for element, _, own in cubes(scene) if kind in (None, own)}
