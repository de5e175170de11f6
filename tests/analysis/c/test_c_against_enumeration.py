"""The random programs of the Fortran tests, written in C, under the same oracle."""

import random
import re
from collections import Counter
from dataclasses import replace

import pytest

from tests.analysis.c.marked import analysed
from tests.analysis.enumeration import refutation
from tests.analysis.printing import in_c
from tests.analysis.programs import affine_nest, whole_program
from tests.analysis.test_against_enumeration import judged, runs


def in_python(text):
    while "?" in text:
        start, depth = text.rindex("?"), 0
        question = end = start
        while (depth := depth + {")": 1, "(": -1}.get(text[start], 0)) >= 0:
            start -= 1
        while (depth := depth + {"(": 1, ")": -1}.get(text[end], 0)) >= -1:
            end += 1
        taken, _, other = text[question + 1 : end].partition(":")
        text = (
            f"{text[: start + 1]}{taken} if {text[start + 1 : question]} else {other}{text[end:]}"
        )
    return re.sub(r"(?<![\w)])\*s\b", "s", text).replace("&&", " and ").replace("||", " or ")


def holds(guard, execution):
    """Each variable's storage lies far from every other's."""
    blocks = {}
    addresses = {
        name: 10**6 * blocks.setdefault(block, len(blocks)) + offset
        for name, (block, offset, _) in execution.frame.items()
    }
    text = re.sub(r"&(\w+)", r"at_\1", guard.replace("&&", " and "))
    text = in_python(re.sub(r"(?<![\w)])\*s\b", "value_s", text)).replace("/", "//")
    values = addresses | execution.entry | {f"at_{name}": at for name, at in addresses.items()}
    return eval(text, {}, values | {"s": addresses.get("s"), "value_s": execution.entry.get("s")})


def as_the_oracle_reads(report):
    remedies = (
        replace(each, variable=each.variable.lstrip("*"), step=each.step and in_python(each.step))
        for each in report.remedies
        if each.kind != "guard"
    )
    return replace(report, remedies=tuple(remedies))


def check(routines, inputs):
    text = in_c(routines)
    analysis = analysed(text)
    assert analysis.problems == []
    reports = {loop.line: analysis.report(loop) for loop in analysis.loops()}
    checked = Counter()
    for machine in runs(routines, inputs):
        for execution in machine.executions:
            report = reports[execution.line]
            guards = (each.condition for each in report.remedies if each.condition)
            if report.verdict.approved and all(holds(guard, execution) for guard in guards):
                fault = refutation(machine, execution, as_the_oracle_reads(report))
                assert fault is None, f"{fault}\n{execution.entry}\n{report}\n{text}"
                checked[report.verdict] += len(execution.starts) > 1
    return list(reports.values()), checked


def check_whole_program(seed):
    rng = random.Random(seed)
    inputs = [{"n": rng.randint(0, 5), "m": rng.randint(-1, 4)} for _ in range(8)]
    return check(whole_program(seed), inputs)[1]


def check_affine_nest(seed):
    routines = affine_nest(seed)
    in_fortran = [report.verdict for report in judged(routines)[1].values()]
    reports, _ = check(routines, [{"n": n} for n in range(7)])
    assert [report.verdict for report in reports] == in_fortran, in_c(routines)
    return Counter(in_fortran)


def test_an_affine_nest_gets_the_verdicts_that_it_gets_in_fortran():
    verdicts = sum(map(check_affine_nest, range(40)), Counter())
    assert min(verdicts["parallel"], verdicts["serial"]) > 10


@pytest.mark.parametrize("batch", range(2))
def test_no_run_refutes_an_approved_loop(batch):
    checked = sum(map(check_whole_program, range(30 * batch, 30 * batch + 30)), Counter())
    assert min(checked["parallel"], checked["fixable"]) > 0
