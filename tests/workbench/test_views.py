import time

import pytest
from PySide6.QtWidgets import QToolTip

from naraview.api.document import drawings


def selections(bench):
    return {view.viewer.state.selection for view in bench.views.values()}


def layer(bench, name):
    return bench.views["dependence"].viewer.figure.layers[name]


def test_a_click_anywhere_selects_everywhere(bench, user):
    document, editor, views = bench.document, bench.source.editor, bench.views
    clicks = [
        (8, lambda: user.click_thing(views["dependence"], "cubes", lambda p: p.category == "both")),
        (6, lambda: user.click_thing(views["cfg"], "nodes", lambda p: p.node and p.node.line == 6)),
        (8, lambda: user.click_line(editor, 8)),
        (6, lambda: user.click_thing(views["structure"], "nodes", lambda p: p.node.line == 6)),
    ]
    for line, click in clicks:
        click()
        user.until(lambda line=line: document.selected.line == line)
        assert selections(bench) == {document.selected.id}
        assert editor.marks["selection"][0].start[0] == line
        assert document.location.level.name == "elim/k"

    cube = user.place_of(views["dependence"], "cubes", lambda pick: pick.category == "write")
    user.move(views["dependence"].canvas, cube)
    user.until(lambda: "M = A(K,I) / A(I,I)" in QToolTip.text())


def test_moving_between_levels(bench, user):
    def reach(name):
        user.until(lambda: bench.document.location.level.name == name)
        user.settle()

    user.click_thing(bench.views["cfg"], "nodes", lambda pick: pick.node and pick.node.line == 7)
    reach("elim/k/j")
    assert [crumb.text() for crumb in bench.breadcrumb.crumbs] == ["elim", "k:5", "j:7"]
    user.click(bench.breadcrumb.crumbs[0])
    reach("elim")
    assert "Click a loop" in bench.views["dependence"].message
    user.keys("alt+Left")
    reach("elim/k/j")
    user.keys("alt+Right")
    reach("elim")
    table = bench.loop_list.table
    user.click(table.viewport(), table.visualRect(table.model().index(2, 0)).center())
    reach("elim/k")


def test_a_witness_leads_to_its_bar_and_steps_light_their_lines(bench, user):
    viewer, editor = bench.views["dependence"].viewer, bench.source.editor
    user.click_link(bench.explanation, "it reads m")
    user.until(lambda: viewer.camera.focus)
    bars = layer(bench, "bars")
    assert pytest.approx(viewer.camera.focus) in bars.position[bars.category == "anti"].tolist()
    assert [mark.start[0] for mark in editor.marks["references"]] == [8, 6]
    for step, line in enumerate((6, 8, 6)):
        user.keys("F8")
        user.until(lambda step=step: viewer.state.window == (0, step))
        assert [mark.start[0] for mark in editor.marks["running"]] == [line]

    bench.document.views.set_options(values={"n": 2, "i": 1})
    user.until(lambda: "anti" not in layer(bench, "bars").category)
    user.click_link(bench.explanation, "it reads m")
    user.until(lambda: "anti" in layer(bench, "bars").category)


def test_hidden_verdicts_show_nowhere(bench, user):
    user.keys("ctrl+h")
    user.until(lambda: not bench.document.shows_verdicts)
    user.settle()
    model = bench.loop_list.model
    texts = [model.index(row, 2).data() for row in range(model.rowCount())]
    texts += [bench.explanation.toPlainText(), bench.loop_list.total.text()]
    for scene in (view.viewer.figure for view in bench.views.values()):
        texts += [scene.subtitle, *scene.notes]
        texts += [t for own in scene.layers.values() if "text" in own.columns for t in own["text"]]
    assert not any(word in text for text in texts for word in ("fixable", "parallel", "pierces"))
    assert bench.source.editor.gutter.badges == {}


def test_the_controls(bench, user):
    def change(key, how, *values):
        getattr(bench.controls.fields[key], how)(*values)
        user.settle()

    def counts(name):
        kinds = layer(bench, name).category.tolist()
        return {kind: kinds.count(kind) for kind in kinds}

    user.keys("ctrl+2")
    change("value n", "setValue", 6)
    change("value i", "setValue", 1)
    assert counts("cubes") == {"read": 45, "write": 5, "both": 30}
    change("time elim/k/j", "setCurrentText", "statement")
    assert counts("cubes") == {"read": 70, "write": 5, "both": 30}
    change("time elim/k", "setCurrentText", "iteration")
    assert counts("cubes") == {"read": 40, "both": 35}
    change("time elim/k", "setCurrentText", "statement")
    change("show anti", "click")
    assert counts("bars") == {"lifetime": 5}
    change("show anti", "click")
    change("carried", "click")
    assert counts("bars") == {"anti": 4}
    change("carried", "click")
    change("variable m", "click")
    assert "write" not in counts("cubes")
    user.press(bench.controls, "Reset all")
    user.settle()

    user.click(bench.controls.fields["planes elim/k"])
    user.type("3, 5\n")
    user.until(lambda: layer(bench, "iterations")["text"].tolist() == ["k = 3", "k = 5"])
    tiles = len(layer(bench, "avd"))
    change("fold a", "setValue", 2)
    assert len(layer(bench, "avd")) < tiles / 2
    change("window last", "setValue", 1)
    assert counts("cubes")["write"] == 1

    view, places = bench.views["dependence"], bench.document.views
    before = places.drawings["dependence"].dependence.places["a"]
    tile = user.place_of(view, "avd", lambda pick: pick.details.get("variable") == "a")
    user.drag(view.canvas, tile, (90, 0), "ctrl")
    user.until(lambda: "a" in places.options.place)
    assert places.options.place["a"].x > before.x + 1


def test_compared_views_share_their_camera(bench, user):
    user.click_link(bench.explanation, "expand(m)")
    user.until(lambda: bench.compare.view.has_figure)
    user.click(bench.compare.another)
    user.choose("privatize(m)")
    user.until(lambda: len(bench.compare.view.viewer.figure.scenes) == 3)
    canvas, viewer = bench.compare.view.canvas, bench.compare.view.viewer
    first = viewer.camera
    user.drag(canvas, canvas.rect().center(), (60, 0))
    user.until(lambda: viewer.camera != first)
    assert len(set(viewer.state.cameras)) == 1
    user.keys("Escape")
    user.until(bench.source.isVisible)
    assert bench.buffers.unsaved == []


def test_a_long_flow_that_was_slow_to_draw_still_opens_readable(shell, user, tmp_path, monkeypatch):
    def slowly(*arguments, draw=drawings.draw_cfg):
        time.sleep(0.7)
        return draw(*arguments)

    monkeypatch.setattr(drawings, "draw_cfg", slowly)
    (path := tmp_path / "long.f90").write_text("x = 1\n" * 60 + "end\n")
    shell.open([str(path)])
    user.settle()
    user.until(lambda: shell.workspace.views["cfg"].viewer.camera.zoom > 2)


def test_a_menu_that_fills_late_stays_on_the_screen(bench, user):
    menu, room = bench.transform_menu, bench.screen().availableGeometry()
    menu.popup(room.bottomRight())
    user.until(lambda: len(menu.actions()) > 5)
    user.settle()
    assert room.contains(menu.geometry())
    menu.close()
