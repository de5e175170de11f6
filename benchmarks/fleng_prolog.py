"""The peer of the simulator: the same goals in SWI-Prolog, from a fair queue with `freeze`.

It handles programs whose heads match on the first argument alone, and models no machine.
"""

import subprocess
import tempfile
from pathlib import Path

from naraview.frontends.fleng.printer import goal_text
from naraview.frontends.fleng.program import Program
from naraview.frontends.fleng.terms import Variable

_RESULTS = {"add": "C is A + B", "sub": "C is A - B", "mul": "C is A * B", "mod": "C is A mod B"}
_RESULTS |= {
    name: f"(A {operator} B -> C = true ; C = false)"
    for name, operator in {"lt": "<", "gt": ">", "eq": "=:="}.items()
}
_SCHEDULER = """
wake(G) :- b_getval(woken, W), b_setval(woken, [G|W]).
round([], Q, Q).
round([G|Gs], Q0, Q) :- step(G, Q0, Q1), round(Gs, Q1, Q).
run([]) :- !.
run(Gs) :- b_setval(woken, []), round(Gs, Next, Woken), b_getval(woken, Woken), run(Next).
"""


def translate(program: Program) -> str:
    steps, rules = [], []
    for name, result in _RESULTS.items():
        goal = f"{name}(A,B,C)"
        waits = " ; ".join(f"var({each}) -> freeze({each}, wake({goal}))" for each in "AB")
        steps.append(f"step({goal}, Q, Q) :- ({waits} ; {result}).")
    for (name, arity), clauses in program.predicates.items():
        arguments = ",".join(f"A{index}" for index in range(arity))
        goal, body = f"{name}({arguments})", f"r_{name}({arguments},Q0,Q)"
        if not isinstance(clauses[0].head.arguments[0], Variable):
            body = f"(var(A0) -> freeze(A0, wake({goal})), Q0 = Q ; {body})"
        steps.append(f"step({goal}, Q0, Q) :- {body}.")
        for clause in clauses:
            queued = ",".join(goal_text(each) for each in clause.body if not each.inline)
            inline = ", ".join(goal_text(each) for each in clause.body if each.inline)
            queue = f"[{queued}|Q]" if queued else "Q"
            rules.append(f"r_{goal_text(clause.head)[:-1]},{queue},Q) :- {inline or 'true'}.")
    return "\n".join([":- style_check(-singleton).", _SCHEDULER, *steps, *rules, ""])


def run(program: Program, goal: str) -> tuple[str, float]:
    """R, and the CPU seconds of the run alone."""
    timed = f"T is cputime, run([{goal}]), S is cputime - T, format('~w ~w', [R, S])"
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "peer.pl")).write_text(translate(program))
        command = ["swipl", "-O", "--stack-limit=8g", "-q", "-g", timed, "-t", "halt", str(file)]
        answer, seconds = subprocess.check_output(command, text=True).split()
    return answer, float(seconds)
