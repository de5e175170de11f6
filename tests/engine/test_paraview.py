"""What ParaView is given, read back by VTK's own readers."""

from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
import pyvista

from naraview import Viewer
from naraview.scenes.theme import theme_named
from tests.engine.samples import READ, WRITE, comparison, count_near, tower

pytestmark = pytest.mark.filterwarnings("error")
ODD = "消去法 <b>$x$</b> & more"


def test_files_hold_every_layer_with_ids_categories_and_lines(tmp_path):
    scene = tower(ODD)
    scene = replace(
        scene, layers=scene.layers | {"bars": scene.layers["bars"].changed(element="→")}
    )
    (tmp_path / "a").write_text("a program of the same name")
    scene.save(tmp_path / "a.vtm")
    scene.save(tmp_path / "a.vtp")
    blocks, mesh = pyvista.read(tmp_path / "a.vtm"), pyvista.read(tmp_path / "a.vtp")
    assert blocks.keys() == [*scene.layers, "lettering"]
    assert set(mesh["layer"]) == set(blocks.keys())
    cubes, faces = scene.layers["cubes"], mesh.extract_cells(mesh["layer"] == "cubes")
    for part, cells in ((blocks["cubes"], 1), (scene.to_pyvista()["cubes"], 1), (faces, 6)):
        assert part["htg"][::cells].tolist() == cubes.htg.tolist()
        assert part["category"][::cells].tolist() == cubes.category.tolist()
        assert part["line"][::cells].tolist() == [{WRITE: 6, READ: 8}[htg] for htg in cubes.htg]
        assert part["step"][::cells].tolist() == (cubes.position[:, 2] - 1.5).tolist()
        centres = part.cell_centers().points.reshape(-1, cells, 3).mean(axis=1)
        assert np.allclose(centres, cubes.position, atol=1e-5)
    assert np.allclose(blocks["cubes"].compute_cell_sizes()["Volume"], 0.46**3)
    assert blocks["labels"]["text"][0] == "k = 2"
    assert blocks["bars"].GetCellData().GetAbstractArray("element").GetValue(0) == "→"
    assert mesh.GetFieldData().GetAbstractArray("title").GetValue(0) == ODD
    # ParaView drops a block that has a see-through cell, once its scalars are not mapped.
    assert all(block["colour"][:, 3].min() == 255 for block in (*blocks, mesh))
    assert blocks["grids"].n_lines == blocks["grids"].n_cells


def test_access_time_becomes_time_steps_and_what_stays_is_written_once(tmp_path):
    tower(rounds=9).save(tmp_path / "a.pvd")
    tower().save(tmp_path / "a.pvd")
    reader = pyvista.get_reader(tmp_path / "a.pvd")
    assert reader.time_values == list(range(8))
    counts = []
    for time in reader.time_values:
        reader.set_active_time_value(time)
        counts.append(reader.read()[list(tower().layers).index("cubes")].n_cells)
    assert counts == np.cumsum([1, 6] * 4).tolist()
    named = {entry.path.rpartition("/")[2] for entry in reader.datasets}
    assert {file.name for file in (tmp_path / "a_steps").iterdir()} == named
    assert len({entry.path for entry in reader.datasets if entry.part == 0}) == 1


def test_a_state_shows_each_scene_as_we_draw_it(tmp_path):
    """Its camera and files are put through PyVista, where the words must fall on ours."""
    comparison().save(tmp_path / "two.pvsm")
    proxies = ElementTree.parse(tmp_path / "two.pvsm").findall("*/Proxy")
    assert [proxy.get("type") for proxy in proxies].count("RenderView") == 2

    tower().save(tmp_path / "a.pvsm", size=(700, 700), font_size=14)
    values = {
        one.get("name"): [element.get("value") for element in one]
        for one in ElementTree.parse(tmp_path / "a.pvsm").iter("Property")
    }
    assert (values["MapScalars"], values["ColorArrayName"][-1]) == (["0"], "colour")
    reader = pyvista.get_reader(values["FileName"][0])
    reader.set_active_time_value(float(values["ViewTime"][0]))
    plotter = pyvista.Plotter(off_screen=True, window_size=[700, 700])
    plotter.background_color = "black"
    for block in reader.read():
        plotter.add_mesh(block, scalars="colour", rgba=True, lighting=False)
    plotter.enable_parallel_projection()
    keys = "CameraPosition", "CameraFocalPoint", "CameraViewUp"
    plotter.camera_position = [list(map(float, values[key])) for key in keys]
    plotter.camera.parallel_scale = float(values["CameraParallelScale"][0])
    theirs = plotter.screenshot()
    plotter.close()
    with Viewer(tower(), size=(700, 700), font_size=14, off_screen=True) as viewer:
        ours = np.asarray(viewer.image())
    for ink in ("text", "anti"):
        colour = theme_named("dark").colour(ink)
        assert count_near(theirs, colour, 30) > 50
        spans = [
            np.argwhere(np.abs(i.astype(int) - colour).max(axis=2) < 30) for i in (ours, theirs)
        ]
        assert np.abs(spans[0].min(axis=0) - spans[1].min(axis=0)).max() < 8
        assert np.abs(spans[0].max(axis=0) - spans[1].max(axis=0)).max() < 8
