import networkx as nx
import pytest

from naraview.analysis.fleng.flow import data_flows
from naraview.analysis.fleng.modes import Modes
from naraview.api.fleng.program import loads_fleng
from tests.simulator.programs import SMALL, shipped

SERVER = """
main(R) :- client(S, R), server(S, 0).
client(S, R) :- S = [up, show(V)], R = V.
server([], _).
server([up|S], N) :- M is N + 1, server(S, M).
server([show(V)|S], N) :- V = N, server(S, N).
"""


def first_clause(text, strategy):
    return "".join(loads_fleng(text).partition(strategy).split(".\n")[0].split())


def test_the_papers_example():
    assert shipped("two_branches.fleng").partition("paper").splitlines()[::2] == [
        "top(R@[on(1)]) :- pair(A@[to(1)],B@[any(2)])@[to(1)], add(A,1,C@[to(1)])@[to(1)], "
        "sub(B,1,D@[to(2)])@[to(2)], mul(C,D,R)@[to(1)].",
        "pair(A,B) :- A = 3, B = 5.",
    ]


def test_modes():
    assert shipped("qsort.fleng").modes.items() >= {
        ("qsort/3", "qsort(+,-,+)"),
        ("split/4", "split(+,+,-,-)"),
        ("noise/3", "noise(+,+,-)"),
    }
    assert shipped("hanoi.fleng").modes["moves/5"] == "moves(+,+,+,+,-)"


@pytest.mark.parametrize("name", SMALL)
def test_each_variable_of_a_well_moded_program_has_one_producer(name):
    modes = Modes(shipped(name).core)
    assert not modes.conflicts
    for flow in data_flows(modes):
        assert not flow.unknown
        for variable in (item for item in flow.graph if isinstance(item, str)):
            assert flow.graph.in_degree(variable) + (variable in flow.inputs) == 1


@pytest.mark.parametrize("name", SMALL)
def test_each_branch_is_the_longest_path_left(name):
    for flow in data_flows(Modes(shipped(name).core)):
        left = flow.graph.copy()
        for branch in flow.branches:
            assert nx.is_path(left, branch)
            assert len(branch) == len(nx.dag_longest_path(left))
            left.remove_nodes_from(branch)
        assert not left


def test_a_reply_slot_flows_against_its_stream():
    program = loads_fleng(SERVER)
    assert (program.modes["client/2"], program.mode_conflicts) == ("client(-,-)", [])
    client = data_flows(Modes(program.core))[1]
    assert list(client.graph.edges) == [(0, "S"), (0, "V"), ("V", 1), (1, "R")]


def test_a_cycle_stays_on_one_branch():
    text = "m :- p(A, B), p(B, A).\np([X|Xs], Ys) :- Ys = [X|Zs], p(Xs, Zs)."
    assert first_clause(text, "paper") == "m:-p(A@[any(1)],B@[to(1)])@[to(1)],p(B,A)@[to(1)]"


def test_a_conflict_is_reported_and_leaves_default_placement():
    program = loads_fleng("m(R) :- p(A), p(A), q(B), add(B, 1, R).\np(X) :- X = 1.\nq(X) :- X = 2.")
    assert [problem.line for problem in program.mode_conflicts] == [1]
    assert (program.modes["p/1"], program.modes["q/1"]) == ("p(?)", "q(-)")
    assert "p(A)@[any(" in program.partition("paper")
    assert program.simulate("m(R)", "paper").bindings == {"R": "3"}


def test_inputs_pin_only_under_paper_inputs():
    text = "m(N, R) :- add(N, 1, A), add(A, 1, R)."
    assert first_clause(text, "paper").startswith("m(N,R@[on(1)])")
    assert first_clause(text, "paper-inputs").startswith("m(N@[on(1)],R)")


def test_stream_joins_scalars_and_cuts_streams():
    rest = """
    down(N, R) :- (N =:= 0 -> R = 0 ; M is N - 1, down(M, R)).
    gen(N, L) :- (N =:= 0 -> L = [] ; L = [N|T], M is N - 1, gen(M, T)).
    eat([]). eat([_|T]) :- eat(T)."""
    assert first_clause(
        "m :- down(9, A), B is A + 1, down(B, _), down(3, _)." + rest, "stream"
    ) == ("m:-down(9,A)@[any(1)],add(A,1,B@[to(1)])@[to(1)],down(B,_)@[to(1)],down(3,_)@[any(2)]")
    assert first_clause("m :- gen(9, L), eat(L)." + rest, "stream") == (
        "m:-gen(9,L@[any(1)])@[to(1)],eat(L)@[any(2)]"
    )


def test_stream_keeps_a_loop_at_home_unless_many_read_what_it_builds():
    rest = """
    gen(N, L) :- N > 0, M := N - 1 | L = [N|T], gen(M, T).
    eat([_|T]) :- eat(T)."""
    for readers, place in [("eat(L)", "local"), ("eat(L), eat(L)", "any(1)")]:
        listing = loads_fleng(f"m :- gen(9, L), {readers}.{rest}").partition("stream")
        assert ("gen(M,T)@[local]" in listing) == (place == "local")
        assert ("eat([_|T@[on(1)]]) :- eat(T)@[to(1)]" in listing) == (place != "local")


def test_stream_does_not_pile_launched_loops_on_one_unit():
    program = loads_fleng("""
    all(N) :- (N =:= 0 -> true ; one(40, N), M is N - 1, all(M)).
    one(K, X) :- (K =:= 0 -> true ; J is K - 1, Y is (X * X + K * K + 1) mod 97, one(J, Y)).""")
    naive, stream = program.compare("all(60)", ["naive", "stream"], 2, units=8)
    assert stream["lower_bound"] < stream["makespan"] < 1.1 * naive["makespan"]


def test_stream_follows_a_tree():
    text = "size(t(A, B), R) :- size(A, X), size(B, Y), R is X + Y.\nsize(leaf, R) :- R = 1."
    assert first_clause(text, "stream") == (
        "size(t(A@[on(1)],B@[on(2)]),R):-size(A,X)@[to(1)],size(B,Y)@[to(2)],add(X,Y,R)@[local]"
    )
