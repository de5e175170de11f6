import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from naraview.scenes import layers
from naraview.scenes.model import Node, Scene
from tests.engine.samples import LOOP, READ, WRITE, tower


def test_one_value_for_all_rows_takes_no_memory_and_arrays_stay_the_callers():
    position = np.zeros((1000, 3), dtype=np.float32)
    layer = layers.boxes(position, 0.5, "read")
    assert np.shares_memory(layer.position, position)
    assert layer.size.shape == (1000, 3)
    assert layer.size.strides == (0, 0)
    assert set(layer.category) == {"read"}


def test_details_are_the_columns_that_are_not_drawn():
    layer = layers.boxes([(0, 0, 0), (1, 0, 0)], 1, "read", element=["a(1)", ""], step=[3, -1])
    assert layer.details(0) == {"element": "a(1)", "step": 3}
    assert layer.details(1) == {}


def test_only_the_last_piece_of_a_path_has_its_arrow():
    arcs = layers.paths(
        [[(0, 0), (0, 2), (4, 2)], [(0, 0), (1, 1)]], "line", arrow=True, htg=[7, 8]
    )
    assert arcs["arrow"].tolist() == [False, True, True]
    assert arcs.htg.tolist() == [7, 7, 8]
    assert arcs.position.tolist() == [[0, 1, 0], [2, 2, 0], [0.5, 0.5, 0]]


def test_a_subtree_holds_all_below_a_node_even_where_parents_form_a_ring():
    assert sorted(tower().subtree(LOOP)) == [LOOP, WRITE, READ]
    assert set(Scene({}, [Node(1, 2), Node(2, 1)]).subtree(1)) == {1, 2}


def test_hiding_a_category_drops_its_rows_and_its_legend_entry():
    scene = tower().without(["lifetime"])
    assert set(scene.layers["bars"].category) == {"anti"}
    assert "lifetime" not in [entry.category for entry in scene.legend]


def test_hiding_a_layer_hides_its_companions():
    scene = tower().without(["grids"])
    assert [len(scene.layers[name]) for name in ("grids", "labels", "rings")] == [0, 0, 0]
    assert len(scene.layers["cubes"]) == 28


def test_a_time_window_cuts_bars_short():
    scene = tower().during(1, 1)  # heights 2 to 3
    assert len(scene.layers["cubes"]) == 6
    bars = scene.layers["bars"]
    assert bars.position[:, 2].tolist() == pytest.approx([2.25, 2.75])
    assert bars.size[:, 2].tolist() == pytest.approx([0.5, 0.5])


@given(st.sets(st.sampled_from(sorted(tower().hideable()))), st.floats(-1, 9), st.floats(-1, 9))
def test_rows_left_names_the_rows_that_hiding_and_a_window_leave(hidden, first, last):
    scene = tower()
    numbered = {name: one.changed(number=np.arange(len(one))) for name, one in scene.layers.items()}
    scene = Scene(**vars(scene) | {"layers": numbered})
    for name, layer in scene.without(hidden).during(first, last).layers.items():
        assert layer["number"].tolist() == scene.rows_left(name, hidden, (first, last)).tolist()
