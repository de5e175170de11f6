"""Holds an existing OpenMP directive against what the analysis found, which never looked at it."""

import re
from collections.abc import Iterator

from naraview.analysis.audit.clauses import COPYING, Clauses
from naraview.analysis.audit.openmp import LoopDirective, directive_on
from naraview.analysis.dependence.findings import Findings
from naraview.analysis.htg import Node
from naraview.analysis.verdict import Audit, Reason, Remedy
from naraview.frontends import ir
from naraview.frontends.ir import Symbol

_SYNCHRONISING = frozenset(
    ("critical", "atomic", "ordered", "barrier", "flush", "task", "taskwait", "single", "master")
)
_OPERATORS = {"-": "+", "&&": "and", "||": "or", "&": "iand", "|": "ior", "^": "ieor"}


def audit(loop: Node, directive: LoopDirective, findings: Findings) -> Audit:
    line = directive.line
    if how := _synchronisation(loop, directive):
        return Audit(line, "unchecked", (Reason(line, f"{how} is not modelled"),))
    auditor = _Auditor(loop, directive, findings)
    races = tuple(auditor.races)
    if (faults := _once(auditor.shared_variables())) or races:
        return Audit(line, "race", faults, races)
    if faults := _once(auditor.wrong_clauses()):
        return Audit(line, "clause", faults)
    open_points = tuple(auditor.open_points())
    return Audit(line, "unproven" if open_points else "safe", open_points)


class _Auditor:
    def __init__(self, loop: Node, directive: LoopDirective, findings: Findings) -> None:
        self._loop = loop
        self._line = directive.line
        self._findings = findings
        self._clauses = clauses = Clauses(loop, directive)
        remedied = {_root_name(remedy.variable or "") for remedy, _ in findings.remedies}
        self._unguarded = [
            d
            for d in findings.dependences
            if not self._is_copied(d.variable)
            or clauses.copies_only_pointer(_root_name(d.variable), d)
            if not d.removable or _root_name(d.variable) in remedied
        ]
        self.races = [
            d for d in self._unguarded if d.witness and not _is_far_enough(d.distance, directive)
        ]

    def shared_variables(self) -> Iterator[Reason]:
        racing = {_root_name(race.variable) for race in self.races}
        for remedy, _ in self._findings.remedies:
            if remedy.variable and _root_name(remedy.variable) in racing:
                yield Reason(
                    self._line, f"{remedy.variable} is shared, and needs {_clause(remedy)}"
                )
        for race in (race for race in self.races if not race.removable):
            message = f"two iterations may touch {race.variable} at once, and one writes it"
            yield Reason(race.sink_line, message)
        for index in _inner_indices(self._loop):
            if not (self._is_copied(index.name) or self._clauses.is_per_thread(index.name, index)):
                message = f"the index {index.name} of an inner loop is shared, and needs private"
                yield Reason(self._line, message)

    def wrong_clauses(self) -> Iterator[Reason]:
        clauses = self._clauses
        for remedy, symbol in self._findings.remedies:
            name = remedy.variable
            if name and symbol and not clauses.is_per_thread(name, symbol):
                is_copied = self._is_copied(name) or name == self._loop.index
                if is_copied and not _is_met(remedy, clauses.on_loop(_root_name(name))):
                    yield Reason(self._line, f"{name} needs {_clause(remedy)}")
        for flow in (d for d in self._findings.dependences if d.blocks and d.kind == "flow"):
            given = clauses.on_loop(_root_name(flow.variable))
            if "reduction" not in given and not COPYING.isdisjoint(given):
                message = f"{flow.variable} is private, but a value passes between iterations"
                yield Reason(flow.sink_line, message)

    def open_points(self) -> list[Reason]:
        findings = self._findings
        copied = {symbol for name, symbol in findings.written.items() if self._is_copied(name)}
        doubts = [doubt for doubt in findings.doubts if findings.doubted.get(doubt) not in copied]
        guards = [remedy.condition for remedy, _ in findings.remedies if remedy.kind == "guard"]
        points = doubts + findings.obstacles
        points += [Reason(self._line, f"it is safe only if {guard}") for guard in guards]
        vague = [Reason(d.sink_line, f"{d.variable} may be shared") for d in self._unguarded[:1]]
        return points or vague

    def _is_copied(self, variable: str) -> bool:
        name, symbol = _root_name(variable), self._findings.written.get(variable)
        is_named = not COPYING.isdisjoint(self._clauses.on_loop(name))
        return is_named or bool(symbol and self._clauses.is_per_thread(name, symbol))


def _once(reasons: Iterator[Reason]) -> tuple[Reason, ...]:
    return tuple(dict.fromkeys(reasons))


def _root_name(variable: str) -> str:
    return re.split(r"[%.]|->", variable.lstrip("*"))[0]


def _inner_indices(loop: Node) -> list[Symbol]:
    """Fortran makes each private by itself; C only those of loops that have a directive."""
    own = {
        inner.counter.index.symbol: directive_on(inner) is None
        for inner in loop.loops()[::-1]
        if inner.counter and loop.span.file.language == "c"
    }
    span = loop.span
    return [
        index
        for index, is_bare in own.items()
        if is_bare and not (index.declared and span.start <= index.declared.start < span.end)
    ]


def _synchronisation(loop: Node, directive: LoopDirective) -> str | None:
    for construct in directive.inside:
        if not construct.is_end and construct.words[0] in _SYNCHRONISING:
            return f"the {construct.words[0]} at line {construct.directive.span.line}"
    if directive.construct.arguments("ordered"):
        return "the ordered clause"
    expressions = (expression for node in loop.walk() for expression in node.expressions)
    calls = (part for part in ir.subexpressions(*expressions) if isinstance(part, ir.Call))
    return next((call.name for call in calls if re.fullmatch(r"omp_\w+_lock", call.name)), None)


def _is_far_enough(distance: int | None, directive: LoopDirective) -> bool:
    construct = directive.construct
    lengths = [int(text) for text in construct.arguments("safelen") if text.isdecimal()]
    return construct.words == ("simd",) and bool(lengths) and (distance or 0) >= lengths[0]


def _clause(remedy: Remedy) -> str:
    if remedy.kind == "reduction":
        return f"a {remedy.operator} reduction" + f" on a scalar for {remedy.part}" * bool(
            remedy.part
        )
    if remedy.kind == "induction":
        step = f" with the step {remedy.step}" if remedy.step else ""
        return f"linear{step}, or its closed form"
    return remedy.kind


def _is_met(remedy: Remedy, given: dict[str, str]) -> bool:
    if remedy.kind == "reduction":
        operator = given.get("reduction")
        return _OPERATORS.get(operator or "", operator) == remedy.operator and not remedy.part
    if remedy.kind == "private":
        return True
    if "linear" in given:
        steps = {given["linear"], remedy.step or ""}
        return len(steps) == 1 or not all(step.lstrip("-").isdecimal() for step in steps)
    return remedy.kind in given
