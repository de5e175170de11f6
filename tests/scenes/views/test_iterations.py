from collections import defaultdict
from random import Random

import pytest

import naraview
from naraview.engine.tours.morph import Morph
from tests.scenes.views.nests import FIRST_LINE, Do, Enumeration, Maker, source_of

WAVEFRONT = naraview.example("wavefront.f90")


class Points(Enumeration):
    """Keeps, for each element, the iterations of a perfect nest that touch it, in order."""

    def __init__(self, loops, values):
        self.points, self.uses, self._loops = [], defaultdict(list), loops
        super().__init__(loops[0], values, dict.fromkeys("ijk", "statement"))

    def _body(self, body, stepping):
        if body is self._loops[-1].body:
            self.points.append(
                ", ".join(f"{o.index} = {self._values[o.index]}" for o in self._loops)
            )
        return super()._body(body, stepping)

    def _note(self, element, write):
        self.uses[element].append((len(self.points) - 1, write))

    def arrows(self):
        found = set()
        for uses in self.uses.values():
            writer, readers = None, []
            for point, write in uses:
                if write:
                    found |= {(reader, point, "anti") for reader in readers}
                    found.add((writer, point, "output"))
                    writer, readers = point, []
                else:
                    found.add((writer, point, "flow"))
                    readers.append(point)
        return sorted(arrow for arrow in found if arrow[0] not in (None, arrow[1]))


def perfect_nest(random, affine):
    maker, loops = Maker(random, affine), []
    indices = "ijk"[: random.randint(1, 3)]
    for depth in range(len(indices)):
        loops.append(maker.loop(tuple(indices[:depth]))._replace(body=[]))
        if "p" in loops[-1].start + loops[-1].stop:
            loops[-1] = loops[-1]._replace(start="1", stop="n", step=1)
        if depth:
            loops[-2].body.append(loops[-1])
    while len(loops[-1].body) < 2:
        statement = maker.statement(tuple(indices), 0)
        if "Do(" not in repr(statement) and not isinstance(statement, Do):
            loops[-1].body.append(statement)
    return loops


@pytest.mark.parametrize("affine", [True, False])
@pytest.mark.parametrize("seed", range(40))
def test_points_arrows_and_steps_equal_enumeration(seed, affine):
    random = Random(seed)
    values = {"n": random.randint(3, 6), "p": random.randint(0, 3)}
    while not (truth := Points(loops := perfect_nest(random, affine), values)).points:
        pass
    loop = naraview.loads(source_of(loops[0])).loop(line=FIRST_LINE)
    steps = [1] * len(truth.points)
    for source, sink, _ in sorted(truth.arrows(), key=lambda arrow: arrow[1]):
        steps[sink] = max(steps[sink], steps[source] + 1)

    whole = {"values": values, "iterations": {"*": None}}
    scene, usual = loop.iterations_scene(full=True, **whole), loop.iterations_scene(**whole)

    def arrows_of(scene):
        rows = scene.layers["arrows"]
        return sorted(
            zip(*(rows[name].tolist() for name in ("source", "sink", "category")), strict=True)
        )

    assert scene.layers["points"]["iteration"].tolist() == truth.points
    assert arrows_of(scene) == truth.arrows()
    assert scene.layers["points"]["step"].tolist() == steps
    assert [a for a in arrows_of(usual) if a[2] == "flow"] == [
        a for a in truth.arrows() if a[2] == "flow"
    ]


def test_a_wavefront_names_its_distances_and_its_critical_path():
    scene = naraview.load(WAVEFRONT).iterations_scene("relax/j", values={"n": 6})
    assert scene.subtitle == "25 iterations in 9 steps; distances (0,1), (1,0)"
    assert [len(scene.layers[name]) for name in ("arrows", "critical path", "fronts")] == [40, 9, 7]


@pytest.mark.parametrize(
    ("steps", "place"),
    [
        (["interchange(i)"], lambda x, y: (y, x)),
        (["skew(i)"], lambda x, y: (x, x + y)),
        (["skew(i)", "interchange(i)"], lambda x, y: (x + y, x)),
        (["tile(2,2)"], lambda x, y: (x + x // 2 * 0.6, y + y // 2 * 0.6)),
    ],
)
def test_a_step_moves_each_point_to_its_new_place(steps, place):
    sheet = naraview.load(WAVEFRONT).loop("relax/j").compare(*steps, view="iterations")
    before, after = (
        dict(zip(points["letter"], points.position[:, :2].tolist(), strict=True))
        for points in (scene.layers["points"] for scene in sheet.scenes)
    )
    assert len(before) == len(after) == 25
    for number, was in before.items():
        assert after[number] == pytest.approx(place(*was))


def test_steps_wait_for_a_statement_between_the_loops():
    text = "real a(9,9)\ndo j = 2, 5\nt = a(1,j-1)\ndo i = 1, 3\na(i,j) = t\nend do\nend do\nend"
    scene = naraview.loads(text).loops[0].iterations_scene()
    assert scene.layers["points"]["step"].tolist() == [1] * 3 + [2] * 3 + [3] * 3 + [4] * 3
    assert (len(scene.layers["arrows"]), len(scene.layers["detours"])) == (0, 3)


def test_unknown_elements_make_the_steps_a_lower_bound():
    text = "real a(9)\ninteger p(9)\nread *, p\n"
    text += "do i = 1, 5\na(p(i)) = a(p(i)) * i\nend do\nprint *, a\nend"
    assert (
        naraview.loads(text).loops[0].iterations_scene().subtitle
        == "5 iterations in at least 1 step"
    )


def test_in_a_tour_each_point_moves_to_its_own_new_place():
    loop = naraview.load(naraview.example("wavefront.f90")).loop(line=23)
    before, after = (one.iterations_scene(values={"n": 5}) for one in (loop, loop.apply("skew(i)")))
    start, end = (Morph(before, after).at(share).layers["points"].position for share in (0, 0.999))
    assert len(start) == 16
    assert end[:, 1] == pytest.approx(start[:, 0] + start[:, 1], abs=0.01)
    assert end[:, 0] == pytest.approx(start[:, 0])
