import re
from dataclasses import replace

import pytest

from naraview import Sheet
from naraview.scenes.theme import theme_named
from tests.engine.browser import visit
from tests.engine.samples import NAMES, WRITE, chart, count_near, front_of, named_row, tower

ODD = "</script><img src=x onerror=\"document.title='run'\"> & {{ 7*7 }} 消去"
AS_A_USER = """
const [panel, flat] = await ready, seen = {};
const settle = () => new Promise((done) => setTimeout(done, 400));
const send = (type, [x, y], Kind = PointerEvent, more = {}) => {
  const { left, top } = panel.canvas.getBoundingClientRect();
  panel.canvas.dispatchEvent(new Kind(type, { clientX: left + x, clientY: top + y, ...more }));
};
const kinds = (one) => [...new Set(one.painted.map(({ layer }) => layer.name))].sort();
seen.layers = [kinds(panel), kinds(flat)];
seen.labels = panel.notes.map(({ lines }) => lines[0]);

const cube = panel.view.pixel([-2, 1, 7.5]);
send("pointermove", cube);
seen.tip = document.getElementById("tip").textContent;
send("pointerdown", cube);
send("pointerup", cube);
seen.selected = [...flat.selected];

send("pointerdown", [100, 100]);
send("pointermove", [140, 100], PointerEvent, { buttons: 1 });
send("pointerup", [140, 100]);
send("wheel", [300, 300], WheelEvent, { deltaY: -1 });
seen.camera = [panel.camera.azimuth, panel.camera.zoom];
send("dblclick", cube);
document.querySelector("button[data-category=lifetime]").click();
await settle();
seen.text = [document.title, document.querySelector("h1").textContent, document.images.length];
seen.requests = performance.getEntriesByType("resource").length;
return seen;
"""


@pytest.fixture(scope="module")
def visited(tmp_path_factory):
    page, scene = tmp_path_factory.mktemp("html") / "a.html", tower()
    cubes = scene.layers["cubes"].changed(element=ODD)
    Sheet((replace(scene, layers=scene.layers | {"cubes": cubes}), chart()), title=ODD).save(page)
    seen, shot = visit(page, AS_A_USER)
    assert "error" not in seen
    return seen, shot, page.read_text("utf-8")


def test_every_layer_and_label_is_painted(visited):
    seen, shot, _ = visited
    assert seen["layers"] == [sorted(tower().layers.keys() - {"labels"}), sorted(chart().layers)]
    assert {"k = 2", "k = 5", "access time"} <= set(seen["labels"])
    assert all(count_near(shot, front_of(name)) > 300 for name in ("read", "write", "both"))


def test_the_mouse_hovers_selects_turns_zooms_and_hides(visited):
    seen, shot, _ = visited
    assert seen["tip"] == f"write\nelement: {ODD}\nm = a(k,1)\nline: 6"
    assert seen["selected"] == [str(WRITE)]
    assert count_near(shot, theme_named("dark").colour("selection"), within=20) > 100
    assert seen["camera"] == pytest.approx([-22 - 14, 1.2])
    assert count_near(shot, front_of("lifetime")) == 0


def test_the_page_needs_no_network_and_text_stays_text(visited):
    seen, _, source = visited
    assert seen["text"] == [ODD, ODD, 0]
    assert seen["requests"] == 0
    assert not re.search(r"https?://", source)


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
