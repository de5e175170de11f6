"""What a user sees first, on a laptop's screen."""

from tests.scenes.views.test_overview import LIBRARY, MAIN


def test_a_project_opens_on_its_overview_and_its_costliest_blocked_loop(shell, user, tmp_path):
    (tmp_path / "library.f90").write_text(LIBRARY)
    (tmp_path / "main.f90").write_text(MAIN)
    shell.resize(1366, 740)
    shell.open([str(tmp_path)])
    user.settle()
    bench, document = shell.workspace, shell.workspace.document
    overview, dependence = bench.views["overview"], bench.views["dependence"]
    assert document.location.level.name == "sweep/i"
    assert all(view.has_figure for view in bench.views.values())
    assert not overview.visibleRegion().isEmpty()
    assert dependence.width() > 450
    assert dependence.height() > 550

    (scale,) = (loop for loop in document.analysis.loops() if loop.name == "scale/i")
    user.click_thing(overview, "boxes", lambda pick: pick.htg == scale.id)
    user.until(lambda: document.location.level.name == "scale/i")

    user.click(overview.fill)
    user.until(lambda: overview.width() > 1300)
    user.click(overview.fill)
    user.until(dependence.isVisible)

    document.previews.attempt(["openmp"])
    user.press(bench.compare, "Accept")
    user.settle()
    shown = bench.source.editor.firstVisibleBlock()
    assert "!$omp parallel do" in shown.text().lower()
