from random import Random

import pytest

import naraview
from tests.scenes.views import reading
from tests.scenes.views.nests import FIRST_LINE, Enumeration, Maker, source_of

MODES = ("statement", "iteration", "together")


def random_loop(seed, affine):
    random = Random(seed)
    nest = Maker(random, affine).loop()
    return random, nest, naraview.loads(source_of(nest)).loop(line=FIRST_LINE)


@pytest.mark.parametrize("affine", [True, False])
@pytest.mark.parametrize("seed", range(60))
def test_cubes_bars_and_grids_equal_enumeration(seed, affine):
    random, nest, loop = random_loop(seed, affine)
    values = {"n": random.randint(0, 6), "p": random.randint(0, 3)}
    modes = {node.index: random.choice(MODES) for node in loop.node.loops()}
    modes["i"] = random.choice(MODES[:2])
    truth = Enumeration(nest, values, modes)

    scene = loop.dependence_scene(values=values, time=modes, full=True)

    assert reading.cubes(scene) == truth.cubes()
    assert reading.bars(scene) == truth.bars()
    assert scene.layers["grids"]["iteration"].tolist() == [f"i = {i}" for i in truth.indices]
    assert reading.crossing(scene) == truth.carried()
    assert set(scene.layers["rings"]["element"]) == truth.carried()
    assert not scene.layers["cubes"]["ghost"].any()
    assert len(scene.layers["slabs"]) == 0


@pytest.mark.parametrize("seed", range(100, 150))
def test_the_default_picture_bears_the_verdict_out(seed):
    _, nest, loop = random_loop(seed, affine=True)
    view = loop.dependence_view()
    truth = Enumeration(nest, {"n": 0} | view.values, dict.fromkeys("ijk", "statement"))

    assert reading.crossing(view.scene) == truth.carried()
    if loop.verdict == "parallel":
        assert truth.carried() == set()
    else:
        pierced = {element.partition("(")[0] for element in truth.carried()}
        assert loop.dependences[0].variable in pierced
        assert view.bar_of(loop.dependences[0]) is not None


@pytest.mark.parametrize("seed", range(200, 250))
def test_each_witness_is_a_pair_of_real_accesses(seed):
    _, nest, loop = random_loop(seed, affine=True)
    assert (loop.verdict == "parallel") == (not loop.dependences)
    for dependence in loop.dependences:
        witness, name = dependence.witness, dependence.variable
        truth = Enumeration(nest, {"n": 0} | witness.values, dict.fromkeys("ijk", "statement"))
        element = f"{name}({','.join(map(str, witness.element))})" if witness.element else name
        made = {(truth.indices[a.iteration], a.write) for a in truth.histories[element]}
        assert (witness.source["i"], dependence.kind != "anti") in made
        assert (witness.sink["i"], dependence.kind != "flow") in made
