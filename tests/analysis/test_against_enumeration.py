import random
from collections import Counter

import pytest

from naraview.analysis.program import Analysis
from naraview.frontends.project import project_from_text
from tests.analysis.enumeration import Machine, OutOfBounds, carried, refutation
from tests.analysis.printing import fortran
from tests.analysis.programs import affine_nest, whole_program

SEEDS_A_TEST = 40
MAX_EXECUTIONS = 200


def judged(routines):
    text = fortran(routines)
    analysis = Analysis(project_from_text(text))
    assert not analysis.problems
    numbered = "\n".join(f"{n:3} {line}" for n, line in enumerate(text.splitlines(), 1))
    return numbered, {loop.line: analysis.report(loop) for loop in analysis.loops()}


def runs(routines, inputs):
    for number, values in enumerate(inputs):
        try:
            yield Machine(routines, values, random.Random(number))
        except OutOfBounds:
            continue


def check_approvals(text, reports, machines):
    checked = Counter()
    for machine in machines:
        for execution in machine.executions[:MAX_EXECUTIONS]:
            report = reports[execution.line]
            if report.verdict.approved:
                fault = refutation(machine, execution, report)
                assert fault is None, f"{fault}\n{execution.entry}\n{report}\n{text}"
                checked[report.verdict] += len(execution.starts) > 1
    return checked


def check_witness(text, routines, report, dependence):
    witness = dependence.witness
    if witness is None:
        assert report.verdict != "fixable", f"{report}\n{text}"
        return
    sizes = [witness.values] if "n" in witness.values else [{"n": n} for n in range(1, 8)]
    machines = list(runs(routines, sizes))
    if not machines:  # another statement leaves its bounds at this size
        return
    kinds = {"flow": (True, False), "anti": (False, True), "output": (True, True)}[dependence.kind]
    ends = zip(
        (witness.source, witness.sink), (dependence.source, dependence.sink), kinds, strict=True
    )
    wanted = [(indices, site.line, write) for indices, site, write in ends]

    def cells(machine, wanted):
        return {t.cell for t in machine.log if (t.indices, t.line, t.write) == wanted}

    assert any(cells(m, wanted[0]) & cells(m, wanted[1]) for m in machines), f"{dependence}\n{text}"
    step = int(text.splitlines()[report.line - 1].rpartition(",")[2])
    assert witness.sink[report.index] - witness.source[report.index] == dependence.distance * step


def check_affine_nest(seed):
    routines = affine_nest(seed)
    text, reports = judged(routines)
    machines = list(runs(routines, [{"n": n} for n in range(8)]))
    check_approvals(text, reports, machines)
    for report in reports.values():
        assert report.verdict != "unknown", f"{report}\n{text}"
        assert report.verdict == "parallel" or report.dependences
        for dependence in report.dependences:
            check_witness(text, routines, report, dependence)
    for machine in machines:
        for execution in machine.executions:
            arrays = [cell for cell in carried(machine, execution) if isinstance(cell[0], str)]
            assert not arrays or reports[execution.line].verdict != "parallel"
    return Counter(report.verdict for report in reports.values())


def check_whole_program(seed):
    routines = whole_program(seed)
    rng = random.Random(seed)
    inputs = [{"n": rng.randint(0, 5), "m": rng.randint(-1, 4)} for _ in range(12)]
    return check_approvals(*judged(routines), runs(routines, inputs))


@pytest.mark.parametrize("batch", range(4))
def test_verdicts_and_witnesses_on_affine_nests_are_exact(batch):
    seeds = range(batch * SEEDS_A_TEST, (batch + 1) * SEEDS_A_TEST)
    verdicts = sum(map(check_affine_nest, seeds), Counter())
    assert min(verdicts["parallel"], verdicts["serial"]) > 10


@pytest.mark.parametrize("batch", range(8))
def test_no_run_refutes_an_approved_loop(batch):
    seeds = range(batch * SEEDS_A_TEST, (batch + 1) * SEEDS_A_TEST)
    checked = sum(map(check_whole_program, seeds), Counter())
    assert min(checked["parallel"], checked["fixable"]) > 0
