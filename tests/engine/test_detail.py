from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from naraview import NaraViewError, Viewer
from naraview.engine import detail
from naraview.scenes import layers
from naraview.scenes.model import Timeline
from tests.engine.samples import lattice


def covered(layer, by):
    """For each box, whether one of the same category holds it whole."""
    gap = np.abs(layer.position[:, None] - by.position) + (layer.size[:, None] - by.size) / 2
    return ((gap <= 1e-3).all(axis=2) & (layer.category[:, None] == by.category)).any(axis=1)


@settings(max_examples=15)
@given(st.integers(0, 999), st.sampled_from([0, 0.02, 0.6]))
def test_merged_boxes_cover_every_box_and_the_few_to_keep_stay_exact(seed, kept):
    random = np.random.default_rng(seed)
    size = np.full((1200, 3), 0.4)
    size[:, 2] = random.choice([0.4, 1, 9], 1200)
    category, keep = random.choice(["read", "anti"], 1200), random.random(1200) < kept
    layer = layers.boxes(random.integers(0, 25, (1200, 3)), size, category, keep=keep)
    merged = detail.coarse(layer, 100)
    carried = merged.take(merged["keep"])
    assert len(merged) <= 200
    assert covered(layer, merged).all()
    assert covered(layer.take(keep), carried).all()
    if keep.sum() <= 100:
        assert np.array_equal(carried.size, layer.size[keep])


def triangles_drawn(viewer):
    actors = (actor for actor in viewer.plotter.renderer.GetActors() if actor.GetVisibility())
    return sum(actor.GetMapper().GetInput().GetNumberOfCells() for actor in actors)


def test_a_moving_camera_draws_few_boxes_and_the_resting_picture_all():
    with Viewer(lattice(26), size=(120, 90), off_screen=True) as viewer:
        viewer.orbit(100)
        assert 0 < triangles_drawn(viewer) <= 6 * detail.MOVING_BUDGET
        viewer.render()
        assert triangles_drawn(viewer) == 6 * 26**3


def test_too_large_a_scene_is_refused_with_a_window_that_fits(monkeypatch):
    monkeypatch.setattr(detail, "MOST_DRAWN", 450)
    scene = replace(lattice(10), timeline=Timeline(("cubes",), 10, base=-0.5))
    with Viewer(scene, size=(64, 64), off_screen=True) as viewer:
        with pytest.raises(NaraViewError, match=r"1,000 things.*window 0:3 would fit"):
            viewer.image()
        viewer.set_window((0, 3))
        assert viewer.image().size == (64, 64)
