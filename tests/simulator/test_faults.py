import _thread
import threading

import pytest

from naraview.api.fleng.program import loads_fleng
from naraview.api.fleng.reports import fault_lines

COUNT = "count(N, L) :- (N =:= 0 -> L = [] ; L = [N|T], M is N - 1, count(M, T)).\n"


def report(text, goal="main", **settings):
    return fault_lines(loads_fleng(text, "p.fleng").simulate(goal, **settings))


def test_a_deadlock_lists_goals_lines_and_variables():
    assert report("main :- p([1|Xs], Y),\n  add(Y, Z, _).\np([_, _], a).", units=1) == [
        "deadlock: 2 suspended goals, none ready",
        "  p.fleng:1: p([1|_G1],Y) waits for Y, _G1",
        "  p.fleng:2: add(Y,Z,_1) waits for Y, Z",
    ]


def test_a_large_deadlock_is_cut_short():
    lines = report("main :- p(500). p(N) :- (N > 0 -> q(_), M is N - 1, p(M) ; true). q(a).")
    assert (lines[0], len(lines)) == ("deadlock: 500 suspended goals, none ready", 21)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("main :-\n p(f(b)).\np(a).", "p.fleng:2: no clause matches p(f(b))"),
        ("main :- p(1).\np(X) :-\n X = 2.", "p.fleng:3: unification failed: 1 = 2, in p(1)"),
        ("main :-\n add(1, 1, 3).", "p.fleng:2: unification failed: 3 = 2, in add(1,1,3)"),
        ("main :-\n X is 1 // 0.", "p.fleng:2: division by zero, in quot(1,0,X)"),
        ("main :- X is 4611686018427387904 * 2.", "overflow: the result does not fit"),
        ("main :- X is 1.0e308 * 10.", "overflow"),
        ("main :- add(a, 1, X).", "not a number, in add(a,1,X)"),
        ("main :- p(0).\np(X) :- 1 / X > 0 | true.", "division by zero, in a guard of p(0)"),
        ("main :-\n q(1).", "p.fleng:2: undefined predicate q/1, reached as q(1)"),
        ("main :- p(1).\np(X) :- odd(X) | true.", "p.fleng:2: undefined guard odd/1"),
        ("main :- p(1).\np(X) :- X > Y | true.", "tests a variable that is not in the head"),
        ("main :- io:outstream([shout(1)]).", "shout(1) is not an output command"),
    ],
)
def test_a_failure_names_its_goal(text, message):
    lines = report(text)
    assert lines[0].startswith("failed")
    assert message in lines[-1]


def test_limits():
    assert "raise --max-goals" in report("main :- main.", max_goals=100_000)[0]
    assert "raise --max-cycles" in report("main :- main.", max_cycles=1000)[0]
    assert "raise --max-memory" in report("main :- main, main.", max_memory=8)[0]
    assert "raise --max-memory" in report("main :- p([]). p(L) :- p([a|L]).", max_memory=8)[0]
    assert report("main :- p. p.", max_goals=2) == []


def test_ctrl_c_stops_an_endless_program():
    program = loads_fleng("main :- main.")
    program.simulate(max_goals=1)
    threading.Timer(0.1, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        program.simulate(max_goals=10**15)


def test_a_stream_runs_in_the_memory_of_its_live_data():
    # The idle stream gets a hook at each step, which has to be reclaimed too.
    program = loads_fleng(
        COUNT
        + """main(N, R) :- count(N, L), sum(L, _, 0, R).
        sum([], _, A, R) :- R = A.
        sum([X|Xs], Idle, A, R) :- B := A + X | sum(Xs, Idle, B, R).
        sum(_, stop, A, R) :- R = A."""
    )
    short, long = (program.simulate(f"main({count},R)", units=1) for count in (30_000, 300_000))
    assert long.bindings == {"R": str(300_000 * 300_001 // 2)}
    assert long.megabytes == short.megabytes < 2


def test_deep_terms_and_long_lists():
    program = loads_fleng(
        COUNT
        + """nest(0, T, R) :- R = T.
        nest(N, T, R) :- N > 0, M := N - 1 | nest(M, f(T, x), R).
        same(#A, #B) :- A = B."""
    )
    run = program.simulate("nest(40000, a, A), nest(40000, a, _B), same(A, _B), count(40000, L)")
    assert run.bindings["A"] == "f(" * 40_000 + "a" + ",x)" * 40_000
    assert run.bindings["L"] == f"[{','.join(map(str, range(40_000, 0, -1)))}]"


def test_cyclic_terms():
    program = loads_fleng("p.")
    assert program.simulate("X = f(X), L = [1|L]").bindings == {"X": "f(...)", "L": "[1|...]"}
    run = program.simulate("X = f(X, 1), Y = f(Y, 1), X = Y")
    assert (run.status, "cyclic" in run.problems[0].message) == ("limit", True)
