import math
import operator

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from naraview.api.fleng.program import loads_fleng

NOTHING = loads_fleng("nothing.")


def answer(text, goal="main(R)", name="p.fleng", **settings):
    run = loads_fleng(text, name).simulate(goal, **settings)
    return run.bindings["R"] if run.status == "done" else run.status


def quotient(x, y):
    return abs(x) // abs(y) * (1 if (x < 0) == (y < 0) else -1)


OPERATORS = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "//": quotient,
    "/": quotient,
    "mod": operator.mod,
    "rem": lambda x, y: x - y * quotient(x, y),
    "<<": lambda x, y: x << min(y, 200),
    ">>": operator.rshift,
    "/\\": operator.and_,
    "\\/": operator.or_,
    "xor": operator.xor,
}
EDGES = [0, 1, 2, 3, 62, 63, 64, 3037000500, 2**32, 2**31, 2**60 - 1, 2**60, 2**62, 2**63 - 1]
integers = st.sampled_from([*EDGES, *(-edge for edge in EDGES), -(2**63)])


@settings(max_examples=400)
@given(st.sampled_from(sorted(OPERATORS)), integers, integers)
def test_integer_arithmetic_is_pythons_or_an_error(sign, x, y):
    try:
        value = OPERATORS[sign](x, y)
    except (ZeroDivisionError, ValueError):
        value = 2**63
    run = NOTHING.simulate(f"R is ({x}) {sign} ({y})")
    fits = -(2**63) <= value < 2**63
    assert (run.status, run.bindings["R"]) == (("done", str(value)) if fits else ("failed", "R"))


@pytest.mark.parametrize(
    ("goal", "result"),
    [
        ("R is 7 / 2.0 - 1", "2.5"),
        ("R is sqrt(2)", repr(math.sqrt(2))),
        ("R is int(-2.7) + abs(-3) + max(1, 2) + min(5, 4) + \\(0) + -(1)", "5"),
        (
            "lt(1, 1.5, A), le(2, 2, B), gt(1, 2, C), ge(1, 2, D), R = [A, B, C, D]",
            "[true,true,false,false]",
        ),
        ("eq(2, 2.0, A), ne(1, 2, B), R = A-B", "true-true"),
        ("current_node(A, B), R = A/B", "0/64"),
        ("R = f(X, \"s\", 'A b', [1|_Y]), X = 1.0", "f(1.0,\"s\",'A b',[1|_G1])"),
    ],
)
def test_built_in_goals(goal, result):
    assert NOTHING.simulate(goal).bindings["R"].replace("_G2", "_G1") == result


def test_kl1s_mod_truncates():
    text = "main(R) :- R := -7 mod 2."
    assert (answer(text), answer(text, name="p.KL1")) == ("1", "-1")


LATER = "later(N, X, V) :- (N =:= 0 -> X = V ; M is N - 1, later(M, X, V)).\n"


@pytest.mark.parametrize(
    ("text", "result"),
    [
        ("main(R) :- p(R). p(a).", "deadlock"),
        ("main(R) :- p(X, R), later(9, X, [b]). p([a], R) :- R = 1. p([b], R) :- R = 2.", "2"),
        ("main(R) :- p(_, Y, R), later(9, Y, b). p(a, _, R) :- R = 1. p(_, b, R) :- R = 2.", "2"),
        ("main(R) :- p(X, _, R), later(9, X, a). p(a, _, R) :- R = 1. p(_, b, R) :- R = 2.", "1"),
        ("main(R) :- p(_, R). p(#_, R) :- R = 1.", "deadlock"),
        ("main(R) :- p(X, R), later(9, X, 5). p(#X, R) :- R = X.", "5"),
        ("main(R) :- p(X, Y, R), later(9, X, Y). p(A, A, R) :- R = 1.", "1"),
        ("main(R) :- p(f(_, 1), f(_, 2), R).\n"
         "p(A, A, R) :- R = 1. otherwise. p(_, _, R) :- R = 2.", "2"),
        ("main(R) :- p(X, R), later(9, X, a). p(a, R) :- R = 1. otherwise. p(_, R) :- R = 2.", "1"),
        ("main(R) :- p(_, b, R). p(a, a, R) :- R = 1. otherwise. p(_, _, R) :- R = 2.", "2"),
        ("main(R) :- p(a, R). p(X, R) :- X > 0 | R = 1. otherwise. p(_, R) :- R = 2.", "2"),
        ("main(R) :- p(\"a\", R). p(X, R) :- atom(X) | R = 1. p(X, R) :- atomic(X) | R = 2.", "2"),
        ("main(R) :- p(2.5, R). p(2, R) :- R = 1. p(f(_), R) :- R = 1. p(2.5, R) :- R = 2.", "2"),
        ("main(R) :- p(g(1), R). p(f(_), R) :- R = 1. p(g(X), R) :- R = X.", "1"),
        ("main(R) :- p([4|_], R). p(X, R) :- X = [Y|_], Z := Y * 2, Z > 7 | R = Z.", "8"),
        ("main(R) :- p(f(1), R).\n"
         "p(X, R) :- X \\= f(_) | R = 1. p(X, R) :- X \\= g(_) | R = 2.", "2"),
        ("main(R) :- p(X, 0, R), later(9, X, 0).\n"
         "p(X, Y, R) :- X > 0, 1 / Y > 0 | R = 1. p(0, _, R) :- R = 2.", "2"),
        ("main(R) :- (a = b -> R = 1 ; R = 2).", "2"),
        ("main(R) :- add(1, 2, R). add(_, _, R) :- R = mine.", "mine"),
    ],
)  # fmt: skip
@pytest.mark.parametrize("strategy", ["naive", "stream"])
def test_matching_is_one_way_and_waits(text, result, strategy):
    assert answer(LATER + text, strategy=strategy) == result


def test_streams_of_output_and_input():
    program = loads_fleng(
        """main :- klicio:klicio([stdin(normal(I)), stdout(normal(O))]), I = [gett(T), getc(C)],
            O = [putt(T-X), putc(C), fwrite(" é"), nl, puttq('a b')], later(9, X, [1]).
        """
        + LATER,
        "p.kl1",
    )
    assert program.simulate(input="f(1).").output == "f(1)-[1]f é\n'a b'"
