"""The paper's example, in C."""

import shutil

from naraview.data import example


def test_gaussian_elimination_in_c(shell, user, tmp_path):
    path = shutil.copyfile(example("gauss.c"), tmp_path / "gauss.c")
    shell.open([f"{path}:10"])
    user.settle()
    bench = shell.workspace
    document, dependences = bench.document, bench.views["dependence"]
    assert bench.source.editor.gutter.badges[10].text == "fixable"

    user.click_thing(dependences, "bars", lambda p: (p.layer, p.category) == ("bars", "anti"))
    user.until(lambda: document.marked)
    assert [mark.start[0] for mark in bench.source.editor.marks["references"]] == [13, 11]

    user.click(bench.transform)
    user.choose("expand(m)")
    user.until(lambda: bench.compare.view.has_figure)
    user.press(bench.compare, "Accept")
    user.until(lambda: document.location.report.verdict == "parallel")
    user.settle()
    user.keys("ctrl+s")
    user.until(lambda: "double *m_k = malloc(" in path.read_text())
