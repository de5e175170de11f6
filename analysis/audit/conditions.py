"""What is tested before a team of threads starts."""

import re
from itertools import accumulate

from naraview.frontends import ir
from naraview.frontends.ir.directives import holds

_DOTTED = {".ge.": ">=", ".le.": "<=", ".eq.": "==", ".ne.": "/=", ".and.": "&&", ".or.": "||"}
_PLAIN = {"parallel", "do", "for", "atomic", "critical"}


def only_loop_of(team: ir.Construct) -> ir.Construct | None:
    """The one loop that a team shares out, if nothing else in it runs at once."""
    inside = list(team.walk())
    loops = [each for each in inside if each.is_loop]
    is_plain = all(_PLAIN.issuperset(each.words) for each in inside)
    teams = [each for each in inside if "parallel" in each.words]
    return loops[0] if is_plain and teams == [team] and len(loops) == 1 else None


def tests_before(team: ir.Construct, routine: ir.Routine) -> set[str]:
    """What holds if it has several threads: its `if` clause, and that of an IF just around it."""
    texts = [each.arguments[-1] for each in team.named("if")]
    for each in ir.walk(routine.body):
        for arm in each.arms if isinstance(each, ir.If) else ():
            is_first = arm.body and holds(team.extent, arm.body[0].span)
            if is_first and not holds(team.extent, arm.span) and arm.condition.span:
                texts += [arm.condition.span.text] * (not arm.body[0].label)
    return {part for text in texts for part in conjuncts(text, team)}


def _conjuncts(test: str) -> set[str]:
    """Its parts that must all hold, without the brackets around each."""
    depths = list(accumulate((each == "(") - (each == ")") for each in test))
    outside = "".join(each if not depth else " " for each, depth in zip(test, depths, strict=True))
    if outside.strip() == ")" and test[0] == "(":
        return _conjuncts(test[1:-1])
    if re.search(r"\|\||\?|eqv\.|,", outside) or (cut := outside.find("&&")) < 0:
        return {test}
    return _conjuncts(test[:cut]) | _conjuncts(test[cut + 2 :])


def _plain(test: str, where: ir.Construct) -> str:
    if not where.span.file.rules.ignores_case:
        return "".join(test.replace("\\\n", "").split())
    text = "".join(test.lower().replace("&", "").split())
    return re.sub(r"\.[a-z]+\.", lambda it: _DOTTED.get(it[0], it[0]), text)


def conjuncts(test: str, where: ir.Construct) -> set[str]:
    return _conjuncts(_plain(test, where))
