import gc
import weakref

from naraview import Linker, Viewer
from naraview.scenes.theme import theme_named
from tests.engine.samples import LOOP, READ, WRITE, chart, count_near, pixel_of, tower


class Listener:
    def __init__(self, linker, echo=False):
        self.heard, self.linker, self.echo = [], linker, echo
        linker.join(self)

    def highlight(self, htg):
        self.heard.append(htg)
        if self.echo:
            self.linker.publish(htg + 1, self)


def test_all_but_the_source_hear_a_selection_once_though_they_echo():
    linker = Linker()
    source, *others = (Listener(linker, echo=True) for _ in range(3))
    linker.publish(7, source)
    assert [view.heard for view in (source, *others)] == [[], [7], [7]]
    assert linker.selection == 7


def test_a_late_view_starts_with_the_selection():
    linker = Linker()
    linker.publish(7)
    assert Listener(linker).heard == [7]


def test_a_click_marks_the_subtree_elsewhere_and_dims_the_rest():
    linker, marked = Linker(), theme_named("dark").colour("selection")
    clicked = Viewer(chart(), size=(600, 400), linker=linker)
    with Viewer(tower(), size=(400, 400), off_screen=True, linker=linker) as other:
        assert clicked.click(*pixel_of(clicked, (0, 0, 0))).htg == WRITE
        cubes, given = other.picture().panels[0].scene.layers["cubes"], tower().layers["cubes"]
        assert (cubes.category == given.category).all()
        assert (cubes["ghost"] == given["ghost"] | (given.htg != WRITE)).all()
        counts = []
        for htg in (None, WRITE, READ, LOOP):
            clicked.select(htg)
            counts.append(count_near(other.image(), marked, within=40))
        assert 0 == counts[0] < counts[1] < counts[2] < counts[3]


def test_a_closed_or_dropped_view_is_let_go():
    linker = Linker()
    closed, dropped = (Viewer(tower(), size=(64, 64), off_screen=True, linker=linker) for _ in "ab")
    closed.link_camera(dropped)
    closed.render()
    closed.close()
    assert len(linker) == 1
    references = [weakref.ref(closed), weakref.ref(dropped)]
    del closed, dropped
    gc.collect()
    assert [reference() for reference in references] == [None, None]
    assert len(linker) == 0
