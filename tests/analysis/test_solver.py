import random
from itertools import product

import pytest

from naraview.analysis.symbolic import arithmetic
from naraview.analysis.symbolic.atoms import Count, Hidden
from naraview.analysis.symbolic.elimination import for_some
from naraview.analysis.symbolic.formulas import all_of, any_of
from naraview.analysis.symbolic.polynomials import number
from naraview.analysis.symbolic.solver import Answer, Solver
from naraview.analysis.symbolic.substitution import Point, plainest

REACH = 3


def problem(seed, linear):
    """Three bounded unknowns, and conditions on them."""
    rng = random.Random(seed)
    atoms = [Count(), Hidden("x", 0), Hidden("y", 0)]

    def poly(depth=0):
        total = number(rng.randint(-4, 4))
        for atom in atoms:
            total += atom.poly * rng.choice([0, 0, 1, -1, 2, -3])
        if depth == 0 and rng.random() < 0.4:
            builders = [
                arithmetic.maximum,
                arithmetic.minimum,
                lambda a, _: arithmetic.quotient(a, number(2)),
            ]
            if not linear:
                builders += [lambda *_: rng.choice(atoms).poly * rng.choice(atoms).poly]
            total += rng.choice(builders)(poly(1), poly(1))
        return total

    def literal():
        return arithmetic.relate(poly(), rng.choice([">=", ">=", "==", "!="]))

    formulas = [
        any_of([literal(), literal()]) if rng.random() < 0.3 else literal() for _ in range(3)
    ]
    ranges = [range(REACH + 1), *[range(-REACH, REACH + 1)] * 2]
    for atom, values in zip(atoms, ranges, strict=True):
        formulas += [
            arithmetic.at_least(atom.poly, values[0]),
            arithmetic.at_most(atom.poly, values[-1]),
        ]
    points = [
        Point(dict(zip([(a,) for a in atoms], v, strict=True)), plainest) for v in product(*ranges)
    ]
    return atoms, all_of(formulas), points


@pytest.mark.parametrize("linear", [True, False])
def test_answers_agree_with_trying_every_point(linear):
    answers = []
    for seed in range(300):
        atoms, formula, points = problem(seed, linear)
        conjuncts = formula.conjuncts
        answer = Solver(10_000).solve(conjuncts[::2], conjuncts[1::2], atoms[0])
        whole = Solver(10_000).solve(conjuncts, (), atoms[0])
        is_solvable = any(point.holds(formula) for point in points)
        assert not (is_solvable and Answer.NEVER in (answer, whole)), formula
        if isinstance(whole, Point):
            assert Point({(a,): whole.value(a.poly) for a in atoms}, plainest).holds(formula)
        assert not (linear and whole is Answer.UNSURE)
        answers.append(is_solvable)
    assert 50 < sum(answers) < 280


def test_eliminating_an_unknown_is_exact():
    eliminated = 0
    for seed in range(60):
        (count, x, y), formula, points = problem(seed, linear=True)
        if (shadow := for_some({count}, formula)) is not None:
            eliminated += 1
            met = {(p.value(x.poly), p.value(y.poly)) for p in points if p.holds(formula)}
            assert met == {(p.value(x.poly), p.value(y.poly)) for p in points if p.holds(shadow)}
    assert eliminated > 40
