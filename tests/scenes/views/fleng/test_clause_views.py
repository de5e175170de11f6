import pytest

from naraview.api.fleng.program import loads_fleng
from naraview.errors import NaraViewError
from tests.simulator.programs import SMALL, shipped


def boxes_of(scene):
    layers = scene.layers
    rows = zip(layers["nodes"].category, layers["annotations"]["text"], strict=True)
    return dict(zip(layers["text"]["text"], rows, strict=True))


def test_the_papers_first_figure():
    scene = shipped("two_branches.fleng").figure("dataflow")
    first = dict.fromkeys(("pair(A,B)", "A", "add(A,1,C)", "C"), ("series0", "@[to(1)]"))
    assert boxes_of(scene) == first | {
        "mul(C,D,R)": ("series0", "@[to(1)]"),
        "R": ("series0", "output @[on(1)]"),
        "B": ("series1", "@[any(2)]"),
        "sub(B,1,D)": ("series1", "@[to(2)]"),
        "D": ("series1", "@[to(2)]"),
    }
    arrows = scene.layers["arrows"]
    assert arrows["arrow"].sum() == 9
    assert (arrows["vector"][arrows["arrow"], 1] < 0).all()


@pytest.mark.parametrize("strategy", ["paper", "stream", "naive-local"])
def test_the_references_are_those_that_the_simulator_counts(strategy):
    program = shipped("two_branches.fleng")
    sheet = program.figure("references", strategy=strategy)
    for scene, name in zip(sheet.scenes, ("naive", strategy), strict=True):
        counted, arrows = program.simulate("top(R)", name).counters, scene.layers["arrows"]
        kinds = arrows.category[arrows["arrow"]].tolist()
        assert kinds.count("local") == counted["local_references"]
        assert kinds.count("remote") == counted["remote_references"]


def test_each_box_lies_in_its_units_frame():
    scene = shipped("two_branches.fleng").figure("references").scenes[1]
    frames, nodes = scene.layers["units"], scene.layers["nodes"]
    inside = (abs(nodes.position[:, None] - frames.position) <= frames.size / 2).all(axis=2)
    assert set(scene.layers["text"]["text"][inside[:, 1]]) == {"B", "sub(B,1,D)", "D"}
    assert (inside.sum(axis=1) == 1).all()


@pytest.mark.parametrize("name", SMALL)
def test_ids_are_those_of_a_replay(name):
    replayed = {node.id: node for node in shipped(name).replay("main(2,R)").figure().nodes}
    for scene in shipped(name).figure("dataflow").scenes:
        known = {node.id for node in scene.nodes}
        assert all(set(layer.htg) <= known for layer in scene.layers.values())
        for node in (node for node in scene.nodes if "(" in node.label):
            assert replayed[node.id][:6] == node[:6]


def test_a_line_names_all_that_its_clause_became():
    titles = [scene.title for scene in shipped("queens.fleng").figure(line=11).scenes]
    assert [title.split()[3].partition("(")[0] for title in titles] == ["check", "check_1"]
    with pytest.raises(NaraViewError, match=r"queens\.fleng:1: there is no clause"):
        shipped("queens.fleng").figure(line=1)


def test_an_unknown_mode_has_no_arrowhead():
    scene = loads_fleng("m :- p(A), p(A).\np(X) :- X = '<b>&\"'.").figure()
    assert set(scene.layers["arrows"].category) == {"unknown"}
    assert not scene.layers["arrows"]["arrow"].any()
