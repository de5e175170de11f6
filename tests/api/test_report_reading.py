"""A report in Chromium, used as a reader would."""

import re
import shutil
from pathlib import Path

import pytest

import naraview
from tests.engine.browser import PHONE, of_panel, opened, pixel_on, settle, touch

MANY = "subroutine a_routine_with_a_long_name(a)\nreal a(9)\n{}end\n".format(
    "do i = 1, 9\na(i) = 0\nend do\n" * 260
)
BLOCKED = """\
subroutine walk(first, n)
  real first(n)
  do i = 2, n
    first(i) = first(i - 1)
    call count_it()
  end do
end
subroutine count_it()
  common /kept/ tally
  tally = tally * 2 + 1
end
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    (folder / "many.f90").write_text(MANY)
    (folder / "blocked.f90").write_text(BLOCKED)
    shutil.copy(naraview.example("elim.f"), folder)
    return naraview.save_report(naraview.load(folder), folder / "site", figures=1, search=1, jobs=1)


def open_first_loop(tab):
    """Gives its dependence view, and the pixel of a cube that line 6 writes."""
    tab.locator("tbody a").first.click()
    view = shown(tab, "dependence")
    cubes = (
        naraview.load(naraview.example("elim.f")).loop(line=5).dependence_scene().layers["cubes"]
    )
    return view, pixel_on(view, cubes.position[cubes.category == "write"][-1])


def shown(tab, kind):
    frame = tab.locator(f":target .{kind} iframe")
    frame.scroll_into_view_if_needed()
    frame.content_frame.locator("body[data-painted]").wait_for()
    return frame.element_handle().content_frame()


def selected_lines(frame, number=0):
    return of_panel(frame, "[...panel.selected].map((id) => panel.scene.nodes[id][2])", number)


def test_a_pick_marks_its_statement_in_every_view_and_in_the_source(site):
    with opened(site) as tab:
        view, cube = open_first_loop(tab)
        tab.mouse.move(*cube)
        tab.mouse.wheel(0, -100)
        tab.wait_for_timeout(500)
        assert of_panel(view, "panel.camera.zoom") == 1  # it was the page that scrolled
        tab.go_back()
        view, cube = open_first_loop(tab)
        tab.mouse.click(*cube)
        assert tab.locator(":target .selected").get_attribute("data-line") == "6"
        for kind in ("dependence", "cfg", "structure", "compare"):
            shown(tab, kind).wait_for_function("async () => (await ready)[0].selected.size")
            assert selected_lines(shown(tab, kind)) == [6]
        label = "panel.scene.nodes[[...panel.selected][0]][1]"
        assert re.match(r"M\w*\(.*\) = A", of_panel(shown(tab, "compare"), label, 1), re.I)
        tab.click(':target [data-line="8"]')
        assert selected_lines(shown(tab, "dependence")) == [8]
        assert selected_lines(shown(tab, "cfg"))[0] == 7  # the folded loop that holds it


def test_the_list_keeps_its_filter_and_place_and_finds_every_blocker(site):
    with opened(site) as tab:
        tab.fill("[name=words]", "long_name")
        tab.click("#more")
        link = tab.locator("tbody a").nth(230)
        for go_back in (lambda: tab.click(".back"), tab.go_back):
            link.scroll_into_view_if_needed()
            name, place = link.text_content(), link.bounding_box()["y"]
            link.click()
            with tab.expect_download() as download:
                tab.click(":target a[download]")
            assert "+!$omp parallel do" in Path(download.value.path()).read_text()
            go_back()
            tab.wait_for_selector("tbody.ready")
            assert tab.input_value("[name=words]") == "long_name"
            assert link.text_content() == name
            assert link.bounding_box()["y"] == pytest.approx(place, abs=2)
        tab.goto(f"{site.as_uri()}#words=tally&verdict=serial")
        settle(tab)
        assert tab.locator("tbody a").all_text_contents() == ["walk/i"]
        tab.click("tbody a")
        tab.wait_for_selector(":target")
        blockers = tab.locator(":target .dependence").all_inner_texts()
        assert [re.match(r"Flow dependence on '(\w+)'", one)[1] for one in blockers] == [
            "first",
            "tally",
        ]


def test_a_phone_gets_whole_names_and_views_that_it_can_turn(site):
    with opened(site, **PHONE) as tab:
        assert tab.evaluate("document.documentElement.scrollWidth") == 390
        lines = "(links) => links.map((link) => link.getClientRects().length)"
        assert set(tab.eval_on_selector_all("tbody a", lines)) == {1}
        view, cube = open_first_loop(tab)
        assert tab.evaluate("document.documentElement.scrollWidth") == 390
        tab.touchscreen.tap(*cube)
        assert tab.locator(":target .selected").get_attribute("data-line") == "6"
        x, y = cube
        touch(tab, ((x, y), (x + 100, y)))
        assert of_panel(view, "panel.camera.azimuth") == pytest.approx(-22 - 35, abs=0.1)


def test_the_index_opens_on_the_overview_and_a_click_there_opens_the_loop(site):
    scene = naraview.load(site.parent.parent).overview_scene()
    boxes = scene.layers["boxes"]
    with opened(site) as tab:
        frame = tab.locator(".overview iframe")
        frame.content_frame.locator("body[data-painted]").wait_for()
        view = frame.element_handle().content_frame()
        tab.mouse.click(*pixel_on(view, boxes.position[boxes["name"] == "k:5"][0]))
        tab.wait_for_url(re.compile("elim-f.html"))
        assert "elim/k" in tab.locator(":target").text_content()
