"""One id space for clauses, goals and variables, the same in every view of a program."""

from itertools import accumulate

from naraview.frontends.fleng.program import Program
from naraview.scenes.views.runs.naming import FIRST_PART

# A clause's id is its number, and a goal's follows from its site: see simulator/linking.py.
FIRST_GOAL = FIRST_PART
FIRST_VARIABLE = 200_000


def first_goal_ids(program: Program) -> list[int]:
    """For each clause, the id of the first goal in its body."""
    return list(accumulate((len(c.body) for c in program.clauses), initial=FIRST_GOAL + 1))


def first_variable_ids(program: Program) -> list[int]:
    counts = (len({v.name for v in clause.body_variables()}) for clause in program.clauses)
    return list(accumulate(counts, initial=FIRST_VARIABLE))
