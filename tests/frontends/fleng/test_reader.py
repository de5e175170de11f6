import random
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from naraview.api.fleng.program import load_fleng, loads_fleng
from naraview.data import example
from naraview.errors import NaraViewError
from naraview.frontends.fleng.operators import INFIX, PREFIX
from naraview.frontends.fleng.printer import program_text, term_text
from naraview.frontends.fleng.reader import MAX_FILE_BYTES, parse_terms
from naraview.frontends.fleng.terms import NIL, List, Number, String, Structure, Variable
from naraview.frontends.source import SourceFile
from tests.simulator.programs import SMALL, shipped, small_goal

KL1 = """:- module main.
main :- true | klicio:klicio([stdout(normal(S))]), count(3, S)@lower_priority.
count(0, S) :- true | S = [putt(a-b*(c+1)), nl].
alternatively.
count(N, S) :- integer(N), (N > 1 ; N =:= 1), add(N, -1, M) | S = [putt(N)|T], tools:on(M, T).
otherwise.
count(X, X) :- X = f(Y, _), wait(Y) | X = [~(Y << 2 /\\ 7)].
:- module tools.
on(M, T) :- (M mod 2 =:= 0 -> main:count(M, T) ; otherwise ; true -> main:count(M, T)).
"""


def core(text, name="p.fleng"):
    return loads_fleng(text, name).core


def test_arithmetic_and_conditionals_become_goals_and_predicates():
    assert core("p(N, R) :- (N * 2 < 5 -> R = 0 ; R is N - 1).") == core(
        """p(N,R) :- mul(N,2,T1), lt(T1,5,T2), p_1(T2,R,N).
        p_1(true,R,N) :- R = 0.
        p_1(false,R,N) :- sub(N,1,R)."""
    )


def test_goals_keep_their_spans():
    (clause,) = core("% first\np(X) :-\n  q(X)@[local],\n  X is 1 + 2.").clauses
    assert [(goal.span.line, goal.span.text) for goal in clause.body] == [
        (3, "q(X)"),
        (4, "X is 1 + 2"),
    ]


@pytest.mark.parametrize("name", SMALL)
@pytest.mark.parametrize("strategy", ["annotated", "paper", "stream"])
def test_a_printed_program_reads_back(name, strategy):
    text = shipped(name).partition(strategy)
    assert program_text(core(text)) == text
    assert [clause.unannotated() for clause in core(text).clauses] == [*shipped(name).core.clauses]


def test_kl1_prints_as_fleng_that_does_the_same():
    program = loads_fleng(KL1, "p.kl1")
    assert core(program_text(program.core)) == program.core
    assert program.simulate().output == "321a-b*(c+1)\n"


names = st.sampled_from([*INFIX, *PREFIX, "a", "[]", "B c", "it's", "/*", ".", "", "é", "\n", "{}"])
leaves = st.one_of(
    st.builds(Number, st.integers(-(2**63), 2**63 - 1) | st.floats(-1e300, 1e300)),
    st.builds(Variable, st.sampled_from(["X", "_y"])),
    st.builds(String, st.text('a"\\\n%', max_size=3)),
    st.builds(Structure, names),
)
terms = st.recursive(
    leaves,
    lambda inner: (
        st.builds(Structure, names, st.lists(inner, min_size=1, max_size=2).map(tuple))
        | st.builds(List, st.lists(inner, min_size=1, max_size=2).map(tuple), leaves | st.just(NIL))
    ),
    max_leaves=6,
)


@settings(max_examples=250)
@given(terms)
def test_any_term_reads_back(term):
    problems = []
    assert list(parse_terms(SourceFile("t", f"{term_text(term)} .", "fleng"), problems)) == [term]
    assert not problems


def test_operators_are_printed_as_operators():
    written = "f(1-(2-3),1-2-3,(a,b),-X,1- -1,a mod b,[-]) ."
    (term,) = parse_terms(SourceFile("t", written, "fleng"), [])
    assert term_text(term) + " ." == written


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("p.\nq :- r(.\n", "p.fleng:2: syntax error"),
        ("p :- q\nq.\n", "p.fleng:2: syntax error"),
        ("p.\n\nq :- r", "p.fleng:3: syntax error: the text ends inside a clause"),
        ("p.\n/* open", "p.fleng:2: syntax error: this comment is never closed"),
        ("p :-\n q,\n q@[to(7)].\nq.", "p.fleng:3: unbound annotation id 7"),
        ("p(X@[any(1)]).", "takes only @[on(id)]"),
        ("p :- q(X@[on(1)]).", "belongs on a variable of the head"),
        ("p :- q@[any(1)], q@[any(1)].", "id 1 is bound twice"),
        ("p :- q@[far].", "an annotation must be"),
        ("p({1, 2}).", "vectors"),
        ("p(9223372036854775808).", "does not fit in 64 bits"),
        ("p(X) :- X > 1.", "a comparison belongs in a guard"),
        ("p(" + "f(" * 5000 + ")" * 5001 + ".", "nested more than"),
        ("p(X) :- X is " + "1+" * 5000 + "1.", "nested more than"),
        ("% nothing\n", "has no clauses"),
    ],
    ids=lambda value: value[:20],
)
def test_faults_in_the_text_name_their_line(text, message):
    with pytest.raises(NaraViewError) as raised:
        core(text)
    assert message in str(raised.value)


def test_every_faulty_clause_is_reported():
    with pytest.raises(NaraViewError) as raised:
        core("p(.\nq.\nr :- ).\n")
    assert [problem.line for problem in raised.value.problems] == [1, 3]


def test_undefined_names_are_warnings():
    program = loads_fleng("p.\nq(X) :- vector(X, _) |\n  generic:new(a, X).", "p.kl1")
    assert [str(warning) for warning in program.warnings] == [
        "p.kl1:3: undefined predicate generic:new/2 (generic objects are not supported)",
        "p.kl1:2: undefined guard vector/2 (vectors are not supported)",
    ]
    assert program.simulate("p").status == "done"


def test_a_module_is_found_beside_the_program(tmp_path):
    (tmp_path / "a.kl1").write_text(":- module main.\nmain(R) :- lib:one(R).")
    (tmp_path / "lib.kl1").write_text(":- module lib.\none(R) :- R = 1.")
    assert load_fleng(tmp_path / "a.kl1").simulate("main(R)").bindings == {"R": "1"}


SAVED = {
    "crlf": lambda text: text.replace(b"\n", b"\r\n"),
    "cr": lambda text: text.replace(b"\n", b"\r"),
    "bom": lambda text: b"\xef\xbb\xbf" + text,
    "latin-1": lambda text: text.replace(b"% ", "% é ".encode("latin-1")),
    "shift-jis": lambda text: text.replace(b".\n", ". % 負荷分割の表\n".encode("shift_jis")),
    "no-newline": lambda text: text.rstrip(),
    "tabs": lambda text: text.replace(b", ", b",\t"),
    "no-break-space": lambda text: text.replace(b", ", ",\xa0".encode()),
}


@pytest.mark.parametrize("change", SAVED.values(), ids=SAVED)
def test_files_as_people_save_them(change, tmp_path):
    (path := tmp_path / "my primes.FLENG").write_bytes(
        change(example("fleng/primes.fleng").read_bytes())
    )
    read, clean = load_fleng(path).core, shipped("primes.fleng").core
    assert read == clean
    assert [clause.line for clause in read.clauses] == [clause.line for clause in clean.clauses]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "has no clauses"),
        ("p.".encode("utf-16"), "save it as UTF-8"),
        (b" " * (MAX_FILE_BYTES + 1), "is larger than"),
        (None, "cannot read"),
    ],
    ids=["empty", "utf-16", "huge", "missing"],
)
def test_files_that_cannot_be_read(content, message, tmp_path):
    if content is not None:
        (tmp_path / "p.fleng").write_bytes(content)
    with pytest.raises(NaraViewError, match=message):
        load_fleng(tmp_path / "p.fleng")


PIECES = [
    *"()[]|,.;#@~_'\"-",
    " X ",
    " 0 ",
    "->",
    ":-",
    " is ",
    "@[any(1)]",
    "@[to(1)]",
    "@[on(1)]",
]
PIECES += [" otherwise. ", "m:", " = ", " \\= ", "wait(X) |", "arg(1,X,Y) |", "1.5", " true "]


def mutant(text, chance):
    for _ in range(chance.randint(1, 2)):
        at = chance.randrange(len(text))
        piece = chance.choice([chance.choice(PIECES), "", chance.choice(text.split())])
        text = text[:at] + piece + text[at + chance.choice([0, 0, 1, 3]) :]
    return text


def fuzz(seed):
    chance = random.Random(seed)
    name = chance.choice([*SMALL, "p.kl1"])
    text, goal = (KL1, "main") if name == "p.kl1" else (shipped(name).core.files[0].text, None)
    with suppress(NaraViewError):
        program = loads_fleng(mutant(text, chance), name)
        strategy = chance.choice(["annotated", "paper", "stream"])
        run = program.simulate(goal or small_goal(name), strategy, max_goals=5000, max_memory=16)
        return run.status, core(run.listing) == core(program.partition(strategy))
    return "refused", True


def test_damaged_programs_are_refused_or_run():
    results = [fuzz(seed) for seed in range(500)]
    assert all(reads_back for _, reads_back in results)
    assert {status for status, _ in results} >= {"refused", "done", "failed", "deadlock"}


def test_a_shared_part_prints_as_its_copies_would():
    minus = Structure("-", (Variable("X"),))
    part = Structure("+", (minus, minus))
    term = Structure("f", (Structure("*", (part, part)), Structure("=", (minus, part)), part))
    assert term_text(term) == "f((-X+ -X)*(-X+ -X),-X= -X+ -X,-X+ -X)"
    for _ in range(60):
        term = Structure("g", (term, term))
    assert len(term_text(term, limit=10**7)) == 10**7 + len("...")
