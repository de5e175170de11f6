from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from naraview import Camera, Scene, Sheet, Viewer
from naraview.scenes import layers
from naraview.scenes.theme import FACE_BRIGHTNESS, theme_named
from tests.engine.samples import LOOP, READ, WRITE, chart, pixel_of, tower

SIZE = (400, 300)
azimuths = st.sampled_from([0, 45, 90, 180, -90]) | st.floats(-360, 360)
elevations = st.sampled_from([0, 90, -90]) | st.floats(-90, 90)


def scattered(seed, count):
    random = np.random.default_rng(seed)
    position = random.uniform(-1, 1, (count, 3)) * np.cbrt(count)
    size = random.uniform(0.3, 1.6, (count, 3))
    size[::50, 2] *= 12  # bars, which reach across many chunks
    category = [f"series{row % 8}" for row in range(count)]
    return layers.boxes(position, size, category, htg=np.arange(count))


def entries(layer, origin, direction):
    """How far along a line each box is first met, by trying its six faces."""
    centre, half = layer.position.astype(float), layer.size.astype(float) / 2
    nearest = np.full(len(layer), np.inf)
    for axis in np.flatnonzero(direction):
        for side in (-1, 1):
            distance = (centre[:, axis] + side * half[:, axis] - origin[axis]) / direction[axis]
            beyond = np.abs(origin + distance[:, None] * direction - centre) - half
            on_face = (np.delete(beyond, axis, axis=1) <= 0).all(axis=1)
            nearest = np.where(on_face, np.minimum(nearest, distance), nearest)
    return nearest


@settings(max_examples=50)
@given(st.integers(0, 99), st.sampled_from([1, 40, 3000]), azimuths, elevations, st.floats(0.7, 4))
def test_a_pick_is_the_nearest_box_by_brute_force(seed, count, azimuth, elevation, zoom):
    layer = scattered(seed, count)
    viewer = Viewer(Scene({"cubes": layer}, camera=Camera(azimuth, elevation, zoom)), size=SIZE)
    view = viewer.picture().panels[0].projection
    for x, y in np.random.default_rng(seed).integers((100, 50), (300, 250), (8, 2)):
        distance = entries(layer, view.point_at(x + 0.5, y + 0.5), -view.toward)
        found = viewer.pick(x, y)
        if np.isinf(distance.min()):
            assert found is None
        else:
            assert distance[found.htg] == pytest.approx(distance.min(), abs=1e-3)


def test_a_pick_is_what_opengl_drew_at_that_pixel_from_every_octant():
    theme, random = theme_named("dark"), np.random.default_rng(1)
    shades = np.array([theme.colour(f"series{n}") for n in range(8)])[:, None]
    shades = (shades * np.array(FACE_BRIGHTNESS)[:, None]).clip(max=255)
    with Viewer(Scene({"cubes": scattered(0, 60)}), size=SIZE, off_screen=True) as viewer:
        for azimuth, elevation in [(a, e) for a in (20, 110, 200, 290) for e in (-35, 17)]:
            viewer.camera = Camera(azimuth, elevation, 1.5)
            image, agreed = np.asarray(viewer.image()).astype(int), 0
            for x, y in random.integers((80, 30), (320, 270), (120, 2)):
                drawn = np.flatnonzero((np.abs(shades - image[y, x]).max(axis=2) <= 1).any(axis=1))
                if len(drawn):  # not an edge or the background
                    assert viewer.pick(x, y).category == f"series{drawn[0]}"
                    agreed += 1
            assert agreed > 20


@pytest.mark.parametrize(
    ("point", "layer", "htg"),
    [
        ((-2, 1, 7.5), "cubes", WRITE),
        ((-2, 1, 7), "bars", READ),
        ((-1.55, 1, 7), "rings", READ),
        ((2, 3, 8.1), "stems", -1),
        ((4.5, 0, 7), "grids", LOOP),
        ((0, 0, 0), "avd", -1),
    ],
)
def test_every_kind_of_thing_can_be_picked(point, layer, htg):
    scene = tower()
    stems = scene.layers["stems"].changed(element="a")
    viewer = Viewer(replace(scene, layers=scene.layers | {"stems": stems}), size=(1000, 1000))
    found = viewer.pick(*pixel_of(viewer, point))
    assert (found.layer, found.htg) == (layer, htg)


def test_labels_text_and_arcs_can_be_picked():
    viewer = Viewer(tower(), size=(800, 600))
    _, rect = viewer.picture().panels[0].notes[-1]
    assert viewer.pick(*rect.centre).htg == LOOP
    viewer = Viewer(chart(), size=(800, 600))
    assert viewer.pick(*pixel_of(viewer, (0, -4, 0))).htg == READ
    assert viewer.pick(*pixel_of(viewer, (6, -2, 0))).layer == "arcs"
    assert viewer.pick(2, 2) is None
    assert viewer.pick(-50, 9000) is None


def test_a_pick_names_the_element_the_statement_and_its_line():
    viewer = Viewer(Sheet((chart(), tower())), size=(1200, 800))
    found = viewer.pick(*pixel_of(viewer, (-2, 1, 7.5), scene=1))
    assert found.text == "write\nelement: a(-2,1)\nm = a(k,1)\nline: 6"
    assert found.scene == 1


def test_rows_and_ids_stay_true_while_things_are_hidden_or_selected():
    viewer = Viewer(tower(), size=(1000, 1000))
    pixel = pixel_of(viewer, (-2, 1, 7))
    before = viewer.pick(*pixel)
    viewer.hide("lifetime", "both")
    viewer.set_window((4, 7))
    viewer.highlight(READ)
    assert viewer.pick(*pixel) == before
    viewer.hide("anti", "grids", "stems")
    assert viewer.pick(*pixel) is None
