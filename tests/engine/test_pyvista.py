"""The engine among a user's own PyVista objects."""

import subprocess
import warnings
from dataclasses import replace

import numpy as np
import pytest
import pyvista
from PIL import Image, ImageFilter

from naraview import Camera, Scene, Viewer
from naraview.engine.gl import casting
from naraview.scenes import layers
from tests.engine.samples import WRITE, comparison, count_near, front_of, pixel_of, tower

MAGENTA = (255, 0, 255)


@pytest.fixture
def viewer():
    with Viewer(tower(), size=(600, 600), off_screen=True) as made:
        yield made


def greens(image):
    """The levels of the pixels that are pure green, however they are lit."""
    red, green, blue = np.asarray(image)[..., :3].reshape(-1, 3).T
    return green[(red < 25) & (blue < 25) & (green > 50)]


def test_to_pyvista_has_a_block_for_each_layer_and_a_cell_for_each_thing():
    scene = replace(tower(), layers=tower().layers | {"none": layers.boxes([], 1, "read")})
    blocks = scene.to_pyvista()
    assert blocks.keys() == list(scene.layers)
    for name, layer in scene.layers.items():
        assert blocks[name].cell_data["htg"].tolist() == layer.htg.tolist()
    assert {"1 cubes", "2 cubes"} <= set(comparison().to_pyvista().keys())


def test_each_layer_has_an_actor_that_hides_fades_and_moves_it(viewer):
    actors, whole = viewer.plotter.actors, viewer.image()
    assert all(isinstance(actors[name], pyvista.Actor) for name in tower().layers)
    actors["bars"].visibility = actors["labels"].visibility = False
    assert count_near(viewer.plotter.screenshot(), front_of("lifetime")) == 0
    assert viewer.to_pyvista()["bars"].n_cells == 0
    assert not any(note.source for note, _ in viewer.picture().panels[0].notes)
    viewer.unhide("bars", "labels")
    assert actors["bars"].visibility
    assert viewer.image() == whole
    actors["bars"].prop.opacity = 0.2
    assert count_near(viewer.image(), front_of("lifetime")) == 0
    actors["cubes"].position = (0, 0, 100)  # the ghosts go with it
    assert count_near(viewer.image(), front_of("both")) == 0
    assert viewer.plotter.actors["cubes: part 2"].bounds[4] > 100
    assert viewer.plotter.actors["cubes"] is actors["cubes"]


@pytest.mark.parametrize("borrowed", [False, True])
def test_a_users_mesh_is_lit_and_their_text_is_saved_once(borrowed, tmp_path):
    plotter = pyvista.Plotter(off_screen=True, window_size=[900, 900]) if borrowed else None
    with Viewer(tower(), size=(900, 900), off_screen=True, plotter=plotter) as viewer:
        viewer.plotter.add_mesh(pyvista.Sphere(radius=1.5, center=(2, -9, 4)), color="#00ff00")
        viewer.plotter.add_text("Mine", color=MAGENTA)
        viewer.save(tmp_path / "a.png")
        with warnings.catch_warnings(action="error"):
            viewer.save(tmp_path / "a.pdf")
        with pytest.warns(UserWarning, match=r"a\.html leaves out .*CornerAnnotation"):
            viewer.save(tmp_path / "a.html")
        viewer.plotter.add_point_labels([(0.0, 0.0, 0.0)], ["here"], name="mine")
        with pytest.warns(UserWarning, match=r"b\.svg leaves out .*mine-labels"):
            viewer.save(tmp_path / "b.svg")
    command = ["pdftoppm", "-scale-to", "900", "-singlefile", tmp_path / "a.pdf", tmp_path / "a"]
    subprocess.run(command, check=True)
    pixels, page = (Image.open(tmp_path / name) for name in ("a.png", "a.ppm"))
    assert len(greens(page)) == pytest.approx(len(greens(pixels)), rel=0.15)
    for image in (pixels, page):
        assert np.ptp(greens(image)) > 80
        rows = np.flatnonzero((np.asarray(image)[..., :3] == MAGENTA).all(axis=2).any(axis=1))
        assert 0 < rows.min() < rows.max() < 80
    assert pyvista.global_theme.font.color == pyvista.Color("black")


def test_a_viewer_keeps_to_its_subplot_and_leaves_the_mouse_to_the_others():
    plotter = pyvista.Plotter(shape=(2, 2), off_screen=True, window_size=[900, 800])
    plotter.add_mesh(pyvista.Cone(), color="#00ff00")
    before = plotter.screenshot()
    plotter.subplot(1, 1)
    mouse, cone = plotter.iren.interactor, plotter.renderers[0].camera

    def drag(start, end):
        for event, (x, y) in zip(
            ("LeftButtonPress", "MouseMove", "LeftButtonRelease"), (start, end, end), strict=True
        ):
            mouse.SetEventInformation(x, 799 - y)
            mouse.InvokeEvent(f"{event}Event")

    mouse.Enable()
    with Viewer(tower(), plotter=plotter) as viewer:
        viewer.render()
        after = plotter.screenshot()
        assert viewer.size == (450, 400)
        assert count_near(after[402:, 452:], front_of("write")) > 20
        assert np.abs(after[:398].astype(int) - before[:398]).mean() < 0.1
        assert np.abs(after[:, :448].astype(int) - before[:, :448]).mean() < 0.1
        cube = np.add(pixel_of(viewer, (-2, 1, 7.5)), (450, 400)).tolist()
        drag(cube, cube)
        assert viewer.state.selection == WRITE
        position = cone.position
        drag((700, 600), (100, 600))
        assert (viewer.camera.azimuth != Camera().azimuth, cone.position) == (True, position)
        camera = viewer.camera
        drag((200, 200), (700, 600))
        assert (viewer.camera, cone.position != position) == (camera, True)
    assert plotter.renderers[3].GetViewport() == (0.5, 0, 1, 0.5)
    plotter.close()


@pytest.mark.parametrize("camera", [Camera(), Camera(125, -40, 3), Camera(0, 0), Camera(0, 90)])
def test_boxes_cast_as_rays_are_those_drawn_as_triangles(camera, monkeypatch):
    random = np.random.default_rng(0)
    position, size = random.uniform(0, 9, (400, 3)), random.uniform(0.05, 1, (400, 3))
    names = random.choice(["read", "write", "anti"], 400)
    solid = layers.boxes(position, size, names)
    ghosts = layers.boxes(np.indices((3, 3, 3)).reshape(3, -1).T * 3 + 2, 0.9, "both", ghost=True)
    plane = layers.planes([(4, 4, -1)], (12, 12), "grid", opacity=0.3)
    scene = Scene({"plane": plane, "solid": solid, "ghosts": ghosts}, camera=camera)
    images = []
    for is_cast in (False, True):
        monkeypatch.setattr(casting, "FEWEST_CAST", 0 if is_cast else 10**9)
        monkeypatch.setattr(casting, "is_software", lambda: True)
        monkeypatch.setattr("naraview.engine.gl.stage._STRIP_SAMPLES", 200_000)
        with Viewer(scene, size=(400, 300), off_screen=True) as viewer:
            viewer.render()
            assert any("rays" in name for name in viewer.plotter.actors) == is_cast
            window = Image.fromarray(viewer.plotter.screenshot())
            images.append([np.asarray(viewer.image()), window.filter(ImageFilter.GaussianBlur(2))])
    saved, shown = (np.abs(np.asarray(a).astype(int) - b) for a, b in zip(*images, strict=True))
    assert (saved.max(axis=2) > 12).mean() < 0.002
    assert shown.max() < 40
