import re
from dataclasses import replace

import numpy as np
import pytest

from naraview import Scene, Sheet
from naraview.engine.layout.notes import labels_of
from naraview.engine.layout.overlays import Style
from naraview.engine.layout.placing import Clutter, place
from naraview.engine.layout.projection import Projection, Rect
from naraview.scenes import layers
from naraview.scenes.model import LEAST_ZOOM
from naraview.scenes.theme import theme_named
from tests.engine.browser import PHONE, of_panel, opened, pixel_on, screenshot, touch, visit
from tests.engine.samples import NAMES, READ, WRITE, chart, count_near, front_of, named_row, tower

ODD = "</script><img src=x onerror=\"document.title='run'\"> & {{ 7*7 }} 消去"
CUBE = (-2, 1, 7.5)
PLACING = """(cases) => cases.map(({ boxes, notes }) => {
  const view = { room: [600, 400], axes: [[1, 0], [0, 1], [0, 0]], pixel: ([x, y]) => [x, y] };
  const layer = { kind: "boxes", position: boxes.flat(), size: boxes.flat().fill(40), slab: boxes,
    colour: { names: [[0, 0, 0, 255]], codes: boxes.map(() => 0) } };
  return placeNotes(view, notes, boxes.map((_, row) => ({ layer, row })))
    .map(({ row, lines, centre }) => [row, lines.length, ...centre]);
})"""


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    path, scene = tmp_path_factory.mktemp("html") / "a.html", tower()
    cubes = scene.layers["cubes"].changed(element=ODD)
    Sheet((replace(scene, layers=scene.layers | {"cubes": cubes}), chart()), title=ODD).save(path)
    return path


def test_every_layer_is_painted_without_the_network_and_text_stays_text(page):
    with opened(page) as tab:
        painted = "panel.painted.map(({ layer }) => layer.name)"
        assert set(of_panel(tab, painted)) == tower().layers.keys() - {"labels"}
        assert set(of_panel(tab, painted, 1)) == chart().layers.keys()
        labels = of_panel(tab, "panel.notes.map(({ lines }) => lines[0])")
        assert {"k = 2", "k = 5", "access time"} <= set(labels)
        shot = screenshot(tab)
        assert all(count_near(shot, front_of(name)) > 300 for name in ("read", "write", "both"))
        assert (tab.title(), tab.locator("h1").first.text_content()) == (ODD, ODD)
        assert tab.evaluate("document.images.length") == 0
        assert tab.evaluate("performance.getEntriesByType('resource')") == []
    assert not re.search(r"https?://", page.read_text("utf-8"))


def test_the_mouse_and_the_keyboard_turn_zoom_pick_and_hide(page):
    with opened(page) as tab:
        tab.mouse.click(*pixel_on(tab, CUBE))
        assert tab.text_content("#tip") == f"write\nelement: {ODD}\nm = a(k,1)\nline: 6"
        assert of_panel(tab, "[...panel.selected]", 1) == [str(WRITE)]
        assert count_near(screenshot(tab), theme_named("dark").colour("selection"), within=20) > 100
        tab.mouse.move(200, 300)
        tab.mouse.down()
        tab.mouse.move(240, 300)
        tab.mouse.up()
        assert of_panel(tab, "panel.camera.azimuth") == pytest.approx(-22 - 14)
        for _ in range(40):
            tab.mouse.wheel(0, -5)
        assert of_panel(tab, "panel.camera.zoom") == pytest.approx(1.2**2)
        for _ in range(10):
            tab.mouse.wheel(0, 1000)
        assert of_panel(tab, "panel.camera.zoom") == LEAST_ZOOM
        for key in ("r", "ArrowLeft", "+", "Escape"):
            tab.keyboard.press(key)
        camera = of_panel(tab, "[panel.camera.azimuth, panel.camera.zoom, panel.selected.size]")
        assert camera == pytest.approx([-22 + 7, 1.2, 0])
        tab.keyboard.press("p")
        assert of_panel(tab, "[...panel.selected]") == [str(READ)]
        assert tab.text_content("#tip").endswith("line: 8")
        tab.click("button[data-category=lifetime]")
        assert count_near(screenshot(tab), front_of("lifetime")) == 0


def test_fingers_tap_swipe_and_pinch_on_a_phone_where_scenes_are_stacked(page):
    with opened(page, **PHONE) as tab:
        tab.touchscreen.tap(*pixel_on(tab, CUBE))
        assert of_panel(tab, "[...panel.selected]") == [str(WRITE)]
        touch(tab, ((100, 400), (200, 400)))
        assert of_panel(tab, "panel.camera.azimuth") == pytest.approx(-22 - 35, abs=0.1)
        touch(tab, ((150, 400), (100, 400)), ((250, 400), (300, 400)))
        camera = of_panel(tab, "[panel.camera.azimuth, panel.camera.zoom]")
        assert camera == pytest.approx([-22 - 35, 2], abs=0.1)
        first, second = (canvas.bounding_box() for canvas in tab.locator("canvas").all())
        assert second["y"] > first["y"] + first["height"]
        assert min(first["width"], second["width"]) > 350


def test_python_and_the_page_place_labels_alike(page):
    """Both get the same notes, at the same pixels, over the same boxes."""
    random, frame = np.random.default_rng(0), Rect(0, 0, 600, 400)
    view = Projection(np.eye(3), np.zeros(3), 1.0, (0, 0))
    cases, expected = [], []
    for _ in range(60):
        boxes = layers.boxes(random.uniform(0, 400, (6, 2)), 40.0, "read")
        texts = random.choice(["k = 2", "a long name", "two\nlines"], 14)
        sides = random.choice(["centre", "left", "right", "above", "below"], 14)
        labels = layers.labels(random.uniform(-10, 410, (14, 2)), texts, side=sides)
        scene = Scene({"boxes": boxes, "labels": labels})
        notes = labels_of(scene, view.basis, Style(theme_named("dark"), 15), 600)
        placed = place(notes, Clutter(scene, [], view, frame), view, frame)
        expected.append([[note.source[1], len(note.lines), *rect.centre] for note, rect in placed])
        cases.append({"boxes": boxes.position.tolist(), "notes": list(map(as_in_a_page, notes))})
    with opened(page) as tab:
        found = tab.evaluate(PLACING, cases)
    for ours, theirs in zip(expected, found, strict=True):
        assert np.array(theirs) == pytest.approx(np.array(ours), abs=0.01)
    assert 8 * len(cases) < sum(map(len, expected)) < 14 * len(cases)


def as_in_a_page(note):
    return {
        "anchor": note.anchor.tolist(),
        "offset": note.rect.centre,
        "extent": (note.rect.width, note.rect.height),
        "lines": note.lines,
        "size": note.size,
        "side": note.side,
        "row": note.source[1],
        "layer": {},
        "brief": note.brief and as_in_a_page(note.brief),
    }


def test_crowded_names_turn_upright_and_the_axes_stay_on_the_canvas(tmp_path):
    named_row().save(page := tmp_path / "a.html", font_size=20)
    script = """
    const [{ notes, view }] = await ready, axes = notes.filter(({ ends }) => ends);
    const tips = axes.flatMap((a) => a.ends.map((end) => along(view.pixel(end), a.standOff, 1)));
    return [notes.map(({ lines }) => lines), tips, view.room];
    """
    (labels, tips, (width, height)), _ = visit(page, script)
    assert labels == [[name] for name in ("across", "up", *NAMES, "first")]
    assert all(0 < x < width and 0 < y < height for x, y in tips)
