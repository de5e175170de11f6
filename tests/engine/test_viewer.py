import base64
import io
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
import pyvista
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import naraview
from naraview import Camera, Scene, Sheet, UsageError, Viewer
from naraview.engine.layout.overlays import Words
from naraview.engine.layout.projection import corners_of
from naraview.engine.layout.selection import box_around
from naraview.scenes import layers
from naraview.scenes.theme import THEMES
from tests.engine.samples import (
    NAMES,
    WRITE,
    chart,
    comparison,
    count_near,
    front_of,
    named_row,
    pixel_of,
    tower,
)


@pytest.fixture
def viewer():
    with Viewer(tower(), size=(400, 400), off_screen=True) as made:
        yield made


def test_each_theme_draws_each_category_in_its_colour(viewer):
    for theme in THEMES:
        viewer.set_theme(theme)
        image = viewer.image()
        for category in ("read", "write", "both", "lifetime", "anti"):
            assert count_near(image, front_of(category, theme)) > 20, (theme, category)


def test_what_is_hidden_leaves_the_picture_and_comes_back(viewer):
    whole = viewer.image()
    viewer.hide("lifetime")
    viewer.set_window((0, 0))
    image = viewer.image()
    assert [count_near(image, front_of(name)) for name in ("lifetime", "read")] == [0, 0]
    assert count_near(image, front_of("write")) > 20
    viewer.unhide("lifetime")
    viewer.set_window(None)
    assert viewer.image() == whole
    with pytest.raises(UsageError, match="did you mean 'cubes'"):
        viewer.hide("cube")


def test_arrays_changed_in_place_are_drawn_and_picked_after_a_refresh():
    position, codes = np.array([(-2, 0, 0)], dtype=np.float32), np.array([0])
    dots = layers.boxes(position, 1, layers.Coded(codes, ["read", "write"]))
    scene = Scene({"dots": dots}, bounds=((-3, -1, -1), (3, 1, 1)))
    with Viewer(scene, size=(200, 100), off_screen=True) as viewer:
        viewer.render()
        assert viewer.pick(*pixel_of(viewer, (2, 0, 0))) is None
        position[0, 0], codes[0] = 2, 1
        viewer.refresh("dots")
        assert viewer.pick(*pixel_of(viewer, (2, 0, 0))).category == "write"
        assert count_near(np.asarray(viewer.image())[:, 100:], front_of("write")) > 100


def test_the_plotter_is_pyvistas_and_its_camera_is_followed(viewer):
    assert isinstance(viewer.plotter, pyvista.Plotter)
    viewer.orbit(5)
    assert viewer.camera.azimuth == Camera().azimuth + 5
    viewer.plotter.camera.Azimuth(30)
    assert viewer.camera.azimuth == pytest.approx(Camera().azimuth + 35)
    assert count_near(viewer.plotter.screenshot(), front_of("write")) > 20


def test_linked_cameras_turn_together():
    first, second = Viewer(tower()), Viewer(comparison())
    first.link_camera(second)
    second.camera = "40,30"
    assert {first.camera, *second.state.cameras} == {Camera(40, 30)}


def test_a_flight_frames_the_node():
    viewer = Viewer(tower(rounds=12), size=(600, 600))
    cubes = viewer.figure.layers["cubes"]
    only = cubes.changed(htg=np.where(np.arange(len(cubes)) == 0, WRITE, -1))
    viewer.set_scene(replace(viewer.figure, layers=viewer.figure.layers | {"cubes": only}))
    assert viewer.fly_to(WRITE)
    assert viewer.camera.zoom > 2
    assert viewer.pick(*viewer.picture().panels[0].frame.centre).htg == WRITE
    assert not viewer.fly_to(12345)


@settings(max_examples=40)
@given(
    st.sampled_from([tower(), comparison(), Sheet((tower(), chart(), chart(), tower()))]),
    st.tuples(st.integers(300, 2000), st.integers(250, 1500)),
    st.floats(-180, 180),
    st.floats(-90, 90),
)
def test_nothing_is_clipped_and_no_words_overlap(figure, size, azimuth, elevation):
    viewer = Viewer(figure, size=size)
    viewer.camera = Camera(azimuth, elevation)
    picture = viewer.picture()
    marks = picture.marks + [mark for panel in picture.panels for mark in panel.marks]
    rects = [mark.rect.inset(1, 1) for mark in marks if isinstance(mark, Words)]
    assert all(picture.page.contains(*r[:2]) and picture.page.contains(*r[2:]) for r in rects)
    for a, b in combinations(rects, 2):
        assert a.right <= b.left or b.right <= a.left or a.bottom <= b.top or b.bottom <= a.top
    for panel in picture.panels:
        for layer in panel.scene.layers.values():
            corners = corners_of(layer.position, layer.size).reshape(-1, 3)
            assert all(panel.cell.contains(*pixel) for pixel in panel.projection.pixels(corners))


def test_an_axis_that_a_close_view_pushes_under_the_legend_is_veiled():
    dots = layers.boxes([(0, 9, 0), (9, 0, 0)], 1, "read")  # the axes pass far below them
    scene = replace(tower(), layers={"dots": dots}, camera=Camera(-45, 60, 1, (9, 9, 0)))
    picture = Viewer(scene, size=(600, 600)).picture()
    veil = picture.marks[0]
    assert (veil.points[:, 1].min(), veil.opacity) == (picture.panels[0].frame.bottom, 0.9)


def test_an_empty_scene_is_drawn_and_saved_in_every_format(tmp_path):
    scene = Scene({"cubes": layers.boxes(np.empty((0, 3)), 1, "read")})
    with Viewer(scene, size=(16, 16), off_screen=True) as viewer:
        for suffix in ("png", "svg", "pdf", "html", "glb", "vtm", "vtp", "pvd", "pvsm", "json"):
            viewer.save(tmp_path / f"a.{suffix}")
            assert (tmp_path / f"a.{suffix}").stat().st_size > 0


def test_a_notebook_gets_a_picture_and_a_page():
    bundle = Viewer(tower("<b>"), size=(300, 300))._repr_mimebundle_(include=None, exclude=None)
    image = Image.open(io.BytesIO(base64.b64decode(bundle["image/png"])))
    assert count_near(image, front_of("write")) > 10
    assert bundle["text/html"].startswith('<iframe sandbox="allow-scripts"')
    assert "<b>" not in bundle["text/html"]


@pytest.mark.parametrize("transparent", [False, True])
def test_a_picture_drawn_in_strips_is_the_one_drawn_whole(monkeypatch, transparent):
    sheet = Sheet((tower(), chart(), tower("Third")), columns=2)
    with Viewer(sheet, size=(500, 503), off_screen=True) as viewer:
        whole = np.asarray(viewer.image(transparent=transparent)).astype(int)
        monkeypatch.setattr("naraview.engine.gl.stage._STRIP_SAMPLES", 150_000)
        pieced = np.asarray(viewer.image(transparent=transparent))
    assert (np.abs(whole - pieced).max(axis=2) > 2).mean() < 2e-4


def test_crowded_names_turn_upright_and_a_label_gives_way_to_things():
    (panel,) = Viewer(named_row(), size=(500, 500)).picture().panels
    assert [note.lines for note, _ in panel.notes[2:]] == [[name] for name in (*NAMES, "first")]
    names = [rect for note, rect in panel.notes if note.source and note.turned]
    assert len(names) == len(NAMES)
    axis = panel.projection.pixels(panel.axes[0].ends) + panel.axes[0].offset
    assert max(rect.bottom for rect in names) < axis[:, 1].min() < panel.frame.bottom


def test_a_selected_statement_marks_the_folded_box_that_holds_it():
    loop = naraview.load(naraview.example("elim.f")).loop(line=5)
    inner, scene = loop.inner[0].node, loop.cfg_scene()
    around = [box_around(scene, node.id) for node in (inner, inner.children[0])]
    assert around[0].centre.tolist() == around[1].centre.tolist()
    assert box_around(scene, 12345) is None
