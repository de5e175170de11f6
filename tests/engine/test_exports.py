import json
import subprocess
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
import pyvista
from PIL import Image, ImageFilter

from naraview import Camera, NaraViewError, Scene, UsageError, Viewer, load_scene
from naraview.engine.exports import vector
from naraview.engine.layout import paper
from naraview.scenes.layers import planes
from tests.engine.browser import visit
from tests.engine.samples import chart, comparison, count_near, front_of, tower

pytestmark = pytest.mark.filterwarnings("error")
ODD = "消去法 <b>$x$</b> & more"


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def difference(*images):
    """The largest, short of how edges are smoothed. One face in the wrong order gives over 100."""
    first, second = (np.asarray(image.filter(ImageFilter.GaussianBlur(2))) for image in images)
    return np.abs(first.astype(int) - second).max()


def test_a_png_has_its_size_on_paper_and_may_be_transparent(tmp_path):
    tower().save(tmp_path / "a.png", size="2x3in", dpi=200, transparent=True)
    image = Image.open(tmp_path / "a.png")
    assert (image.size, round(image.info["dpi"][0])) == ((400, 600), 200)
    opacity = np.asarray(image)[..., 3]
    assert opacity[0, 0] == 0
    assert count_near(np.asarray(image)[opacity == 255][None], front_of("write")) > 100


def test_a_size_on_paper_gets_a_print_resolution_and_text_that_can_be_read():
    page = paper.page("8.5x6cm", (1600, 1100), None, None, False)
    font = Viewer(tower()).state.picture(page).style.font
    assert (page.width, page.dpi) == (1004, 300)
    assert 5.5 < font * 72 / 300 < 9


@pytest.mark.parametrize("hidden", [(), ("read", "grids", "title")])
def test_a_scene_file_loads_back_to_the_same_picture(hidden, tmp_path):
    with Viewer(comparison(), size=(500, 300), theme="paper", off_screen=True) as viewer:
        viewer.camera = "50,30,1.2"
        viewer.hide(*hidden)
        viewer.save(tmp_path / "a.json")
        with Viewer(load_scene(tmp_path / "a.json"), size=(500, 300), off_screen=True) as again:
            assert again.image() == viewer.image()


def test_an_svg_has_real_text_and_a_shape_for_each_face(tmp_path):
    replace(tower(), subtitle=ODD).save(tmp_path / "a.svg")
    elements = [(e.tag.partition("}")[2], e) for e in ElementTree.parse(tmp_path / "a.svg").iter()]
    words = "".join(e.text for tag, e in elements if tag == "text")
    assert all(text in words for text in ("Elimination", ODD, "k = 5", "access time", "lifetime"))
    assert "image" not in dict(elements)
    fill = "fill: #" + bytes(front_of("write").round().astype(np.uint8)).hex()
    assert sum(fill in e.get("style", "") for _, e in elements) == 4


def test_a_pdf_has_real_text_embedded_fonts_and_no_bitmap(tmp_path):
    replace(chart(), subtitle=ODD).save(path := tmp_path / "a.pdf", size="8.5x6cm")
    words = "".join(output_of("pdftotext", path, "-").split())
    assert all(text in words for text in ("Controlflow", "m=a(k,1)", ODD.replace(" ", "")))
    assert output_of("pdfimages", "-list", path).splitlines()[2:] == []
    assert all(" yes " in line for line in output_of("pdffonts", path).splitlines()[2:])
    assert "240.96 x 170.16 pts" in output_of("pdfinfo", path)


@pytest.mark.parametrize("camera", [Camera(), Camera(125, 50), Camera(200, -25)])
def test_a_pdf_shows_what_opengl_does(camera, tmp_path):
    with Viewer(replace(tower(), camera=camera), size=(600, 600), off_screen=True) as viewer:
        viewer.save(tmp_path / "a.pdf")
        output_of(
            "pdftoppm", "-scale-to", "1800", "-singlefile", tmp_path / "a.pdf", tmp_path / "a"
        )
        assert difference(Image.open(tmp_path / "a.ppm").reduce(3), viewer.image()) < 50


def test_a_browser_shows_in_an_svg_what_opengl_does(tmp_path):
    (tmp_path / "a.html").write_text('<body style="margin: 0"><img src="a.svg">')
    with Viewer(comparison(), size=(1000, 600), theme="paper", off_screen=True) as viewer:
        viewer.save(tmp_path / "a.svg")
        _, shot = visit(tmp_path / "a.html", "await document.images[0].decode(); return 1;")
        assert difference(shot.convert("RGB").crop((0, 0, 1000, 600)), viewer.image()) < 80


@pytest.mark.parametrize("suffix", ["gltf", "glb"])
def test_vtks_reader_finds_whole_boxes_and_letters_in_gltf(suffix, tmp_path):
    tower().save(tmp_path / f"a.{suffix}")
    nodes = pyvista.read(tmp_path / f"a.{suffix}")
    names = [*tower().layers, "heading"]
    parts = {name: list(node.recursive_iterator()) for name, node in zip(names, nodes, strict=True)}
    assert sum(part.n_cells for part in parts["cubes"]) == 12 * 28
    assert parts["bars"][0].bounds[2:4] == pytest.approx((1.5, 8.5))  # y is up
    letters = [part for part in parts["avd"] if "TEXCOORD_0" in part.point_data]
    assert letters[0].n_cells == 2 * 21


def test_gltf_nodes_carry_the_ids(tmp_path):
    tower().save(tmp_path / "a.gltf")
    nodes = {node["name"]: node for node in json.loads((tmp_path / "a.gltf").read_text())["nodes"]}
    assert nodes["cubes"]["extras"]["htg"] == tower().layers["cubes"].htg.tolist()


def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    (path := tmp_path / "a.svg").write_text("old")

    def fill_the_disk(_, scratch):
        scratch.write_text("half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(vector._Page, "save", fill_the_disk)
    with pytest.raises(NaraViewError, match=r"cannot write .*a\.svg: No space left"):
        tower().save(path)
    monkeypatch.setattr(vector, "MOST_THINGS", 50)
    with pytest.raises(NaraViewError, match=r"at most 50 things.*time window"):
        tower().save(path)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("a.svg", "old")]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.bmp", {}, r"end it with \.png"),
        ("a.png", {"size": "big"}, "write 1600x1000"),
        ("a.png", {"size": "90000x10"}, "from 16 to 16384"),
        ("a.png", {"dpi": 0}, "between 10 and 4800"),
        ("a.png", {"font_size": float("nan")}, "between 1 and 400"),
        ("a.jpg", {"transparent": True}, "write a PNG"),
    ],
)
def test_a_wrong_call_says_what_to_change(name, options, message, tmp_path):
    with pytest.raises(UsageError, match=message):
        tower().save(tmp_path / name, **options)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("zoom", "is_drawn"), [(1, False), (8, True)])
def test_letters_on_tiles_wait_until_they_can_be_read(tmp_path, zoom, is_drawn):
    spots = [(x, y) for x in range(40) for y in range(40)]
    images = []
    for letter in ("", "w"):
        scene = Scene({"tiles": planes(spots, (0.9, 0.9), "cell", letter=letter)})
        replace(scene, camera=Camera(zoom=zoom)).save(tmp_path / "a.png", size="600x400")
        images.append(Image.open(tmp_path / "a.png").copy())
    assert (difference(*images) > 0) == is_drawn
