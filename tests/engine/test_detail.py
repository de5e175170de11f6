from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from naraview import NaraViewError, Scene, Viewer
from naraview.engine import detail
from naraview.engine.gl import boxes, casting
from naraview.scenes import layers
from naraview.scenes.model import Timeline
from tests.engine.samples import lattice


def covered(layer, by):
    """For each box, whether one of the same category holds it whole."""
    gap = np.abs(layer.position[:, None] - by.position) + (layer.size[:, None] - by.size) / 2
    return ((gap <= 1e-3).all(axis=2) & (layer.category[:, None] == by.category)).any(axis=1)


@settings(max_examples=15)
@given(st.integers(0, 999), st.sampled_from([0, 0.02, 0.6]))
def test_no_box_to_keep_is_merged_away_and_the_few_stay_exact(seed, kept):
    random = np.random.default_rng(seed)
    size = np.full((1200, 3), 0.4)
    size[:, 2] = random.choice([0.4, 1, 9], 1200)
    category, keep = random.choice(["read", "anti"], 1200), random.random(1200) < kept
    layer = layers.boxes(random.integers(0, 25, (1200, 3)), size, category, keep=keep)
    merged = detail.coarse(layer, 300)
    carried = merged.take(merged["keep"])
    assert len(merged) <= 600
    assert covered(layer.take(keep), carried).all()
    if keep.sum() <= 300:
        assert np.array_equal(carried.size, layer.size[keep])


def test_the_moving_picture_has_the_colours_of_the_resting_one(monkeypatch):
    """Sheets of cubes with bars between them, as a stencil gives: the cubes must not hide those."""
    monkeypatch.setattr(detail, "MOST_CAST", 0)
    cells = np.indices((40, 40, 10)).reshape(3, -1).T * (1, 1, 4)
    cubes = layers.boxes(cells, 0.46, "read")
    bars = layers.boxes(cells + np.array([0, 0, 2]), (0.22, 0.22, 4), "anti")
    with Viewer(Scene({"cubes": cubes, "bars": bars}), size=(200, 200), off_screen=True) as viewer:
        moving, resting = (viewer.image(moving=moving).reduce(50) for moving in (True, False))
    assert moving != resting
    assert np.abs(np.asarray(moving).astype(int) - resting).mean() < 12


def triangles_drawn(viewer):
    actors = (actor for actor in viewer.plotter.renderer.GetActors() if actor.GetVisibility())
    return sum(actor.GetMapper().GetInput().GetNumberOfCells() for actor in actors)


def test_a_moving_camera_draws_few_boxes_and_the_resting_picture_all(monkeypatch):
    monkeypatch.setattr(boxes, "_MOST_IN_A_MESH", 5000)
    monkeypatch.setattr(casting, "is_software", lambda: False)
    with Viewer(lattice(28), size=(120, 90), off_screen=True) as viewer:
        viewer.orbit(100)
        assert 0 < triangles_drawn(viewer) <= 6 * detail.MOVING_BUDGET
        viewer.render()
        assert triangles_drawn(viewer) == 6 * 28**3


def test_too_large_a_scene_is_refused_with_a_window_that_fits(monkeypatch):
    monkeypatch.setattr(detail, "MOST_DRAWN", 450)
    scene = replace(lattice(10), timeline=Timeline(("cubes",), 10, base=-0.5))
    with Viewer(scene, size=(64, 64), off_screen=True) as viewer:
        with pytest.raises(NaraViewError, match=r"1,000 things.*window 0:3 would fit"):
            viewer.image()
        viewer.set_window((0, 3))
        assert viewer.image().size == (64, 64)
