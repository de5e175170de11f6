"""The paper's example from end to end, as a user walks it."""

import shutil
import threading

import numpy as np
from PySide6.QtGui import QImage

from naraview.data import example


def marked(editor):
    document = editor.document()
    return [
        (
            m.start[0],
            document.findBlockByNumber(m.start[0] - 1).text()[m.start[1] : m.end[1]],
            m.category,
        )
        for m in editor.marks["references"]
    ]


def pixels_of(view, colour):
    """How many pixels of what OpenGL drew are near a colour."""
    image = view.canvas.grabFramebuffer().convertToFormat(QImage.Format.Format_RGBA8888)
    pixels = np.frombuffer(image.constBits(), np.uint8).reshape(-1, 4)[:, :3]
    return int((np.abs(pixels - np.array(colour)).max(axis=1) < 45).sum())


def test_gaussian_elimination(shell, user, tmp_path):
    threads = set(threading.enumerate())
    path = shutil.copyfile(example("gauss.f"), tmp_path / "gauss.f")
    original = path.read_bytes()
    shell.open([str(path)])
    bench = shell.workspace
    document, editor, dependences = bench.document, bench.source.editor, bench.views["dependence"]

    def anti_bars():
        return int(dependences.viewer.figure.layers["bars"].among("category", ["anti"]).sum())

    user.click_thing(bench.views["structure"], "nodes", lambda p: p.node and p.node.line == 54)
    user.until(lambda: document.location.loop)
    user.settle()
    assert (document.location.level.name, editor.part) == ("gauss/i.2/k.2", (54, 59))
    assert "DO 80" in bench.views["cfg"].viewer.figure.title
    assert (editor.gutter.badges[54].text, anti_bars()) == ("fixable", 4)
    assert pixels_of(bench.views["cfg"], shell.theme.colour("selection")) == 0

    user.click_thing(dependences, "bars", lambda p: (p.layer, p.category) == ("bars", "anti"))
    user.until(lambda: document.marked)
    assert marked(editor) == [(57, "M", "read"), (55, "M", "write")]
    assert {view.viewer.state.selection for view in bench.views.values()} == {document.selected.id}
    assert pixels_of(bench.views["cfg"], shell.theme.colour("selection")) > 20

    user.click(bench.transform)
    user.choose("expand(m)")
    user.until(lambda: bench.compare.view.has_figure)
    assert [card.verdict.text()[:7] for card in bench.compare.cards] == ["fixable", "paralle"]
    assert "+            M_K(K) = A(K,I) / A(I,I)" in bench.compare.cards[1].text.toPlainText()
    user.press(bench.compare, "Accept")
    user.until(lambda: document.location.report.verdict == "parallel")
    user.settle()
    assert (editor.gutter.badges[document.location.level.line].text, anti_bars()) == ("parallel", 0)
    assert "parallel" in bench.explanation.toPlainText()
    assert path.read_bytes() == original

    user.keys("ctrl+z")
    user.until(lambda: document.location.report.verdict == "fixable")
    user.settle()
    assert (editor.toPlainText().encode(), editor.part, anti_bars()) == (original, (54, 59), 4)
    user.keys("ctrl+shift+z")
    user.until(lambda: document.location.report.verdict == "parallel")
    assert "•" in shell.windowTitle()
    user.keys("ctrl+s")
    user.until(lambda: "•" not in shell.windowTitle())
    assert path.read_text() == editor.toPlainText() != original.decode()

    user.keys("ctrl+q")
    user.until(shell.isHidden)
    assert set(threading.enumerate()) == threads
