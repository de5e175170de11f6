"""Holds an existing OpenMP directive against what the analysis found, which never looked at it."""

import re

from naraview.analysis.dependence.findings import Findings
from naraview.analysis.htg import Node
from naraview.analysis.openmp import Construct, LoopDirective, constructs_in, directive_on
from naraview.analysis.verdict import Audit, Dependence, Reason, Remedy
from naraview.frontends import ir
from naraview.frontends.ir import Storage, Symbol, Trait

_COPYING = ("private", "firstprivate", "lastprivate", "reduction", "linear")
_SYNCHRONISING = frozenset(
    ("critical", "atomic", "ordered", "barrier", "flush", "task", "taskwait", "single", "master")
)
_OPERATORS = {"-": "+", "&&": "and", "||": "or", "&": "iand", "|": "ior", "^": "ieor"}


class _Clauses:
    """How the directive, and the region around it, share each variable."""

    def __init__(self, loop: Node, directive: LoopDirective) -> None:
        self._routine = loop.routine
        self._directive = directive
        self._folds_case = loop.span.file.language == "fortran"

    def on(self, construct: Construct | None, name: str) -> dict[str, str]:
        """The clauses that name a variable, each with what stands before its colon."""
        found = {}
        for clause, inside in construct.clauses if construct else ():
            text = re.sub(
                r"\([^()]*\)|\[[^\]]*\]", "", inside.lower() if self._folds_case else inside
            )
            before, _, listed = text.rpartition(":")
            names = before if clause == "linear" and before else listed
            if name in (each.strip() for each in names.split(",")):
                found[clause] = before.rpartition(",")[2].strip(" .")
        return found

    def on_loop(self, name: str) -> dict[str, str]:
        construct = self._directive.construct
        clauses = self.on(construct, name)
        default = [kind.lower() for kind in construct.arguments("default")]
        return clauses or {kind: "" for kind in default if kind in _COPYING}

    def is_per_thread(self, name: str, symbol: Symbol) -> bool:
        """Whether each thread has its own for longer than the loop lasts."""
        region = self._directive.region
        if Trait.THREADPRIVATE in symbol.traits or self._is_threadprivate(name, symbol):
            return True
        if region is None:  # each thread of some caller's region has called this routine
            is_own = symbol.storage in (Storage.LOCAL, Storage.RESULT)
            return (is_own or Trait.BY_VALUE in symbol.traits) and symbol.owner == self._routine.key
        declared, start = symbol.declared, region.directive.span
        if declared and declared.file is start.file and declared.start > start.start:
            return symbol.storage is Storage.LOCAL
        if region is self._directive.construct:
            return False
        clauses = self.on(region, name) or dict.fromkeys(
            map(str.lower, region.arguments("default"))
        )
        return any(kind in clauses for kind in _COPYING)

    def copies_only_pointer(self, name: str, dependence: Dependence) -> bool:
        """A copy of a C pointer leads to the same memory, unless each thread allocated its own."""
        is_scalar = dependence.witness and not dependence.witness.element
        if "reduction" in self.on_loop(name) or (is_scalar and dependence.variable == name):
            return False
        return any(
            symbol.is_c and symbol.name.lstrip("*") == name and Trait.ASSUMED_SIZE in symbol.traits
            for symbol in self._routine.symbols.values()
            if symbol.storage is not Storage.LOCAL or not self._is_declared_by_threads(symbol)
        )

    def _is_declared_by_threads(self, symbol: Symbol) -> bool:
        region, declared = self._directive.region, symbol.declared
        return not region or bool(declared and declared.start > region.directive.span.start)

    def _is_threadprivate(self, name: str, symbol: Symbol) -> bool:
        names = [name, *([symbol.placement.block] if symbol.placement else [])]
        constructs = constructs_in(self._routine)
        return any("threadprivate" in self.on(c, each) for c in constructs for each in names)


def audit(loop: Node, directive: LoopDirective, findings: Findings) -> Audit:
    line = directive.line
    if how := _synchronisation(loop, directive):
        return Audit(line, "unchecked", (Reason(line, f"{how} is not modelled"),))
    clauses = _Clauses(loop, directive)

    def root_name(variable: str) -> str:
        return re.split(r"[%.]|->", variable.lstrip("*"))[0]

    def is_copied(variable: str) -> bool:
        name, symbol = root_name(variable), findings.written.get(variable)
        is_named = any(kind in clauses.on_loop(name) for kind in _COPYING)
        return is_named or bool(symbol and clauses.is_per_thread(name, symbol))

    named = {root_name(remedy.variable or "") for remedy, _ in findings.remedies}
    shared = [
        d
        for d in findings.dependences
        if not is_copied(d.variable) or clauses.copies_only_pointer(root_name(d.variable), d)
    ]
    unguarded = [d for d in shared if not d.removable or root_name(d.variable) in named]
    races = [d for d in unguarded if d.witness and not _is_far_enough(d.distance, directive)]
    faults = [
        Reason(line, f"{remedy.variable} is shared, and needs {_clause(remedy)}")
        for remedy, _ in findings.remedies
        if remedy.variable
        and any(root_name(d.variable) == root_name(remedy.variable) for d in races)
    ]
    faults += [
        Reason(d.sink_line, f"two iterations may touch {d.variable} at once, and one writes it")
        for d in races
        if not d.removable
    ]
    faults += [
        Reason(line, f"the index {index.name} of an inner loop is shared, and needs private")
        for index in _inner_indices(loop)
        if not (is_copied(index.name) or clauses.is_per_thread(index.name, index))
    ]
    if races or faults:
        return Audit(line, "race", tuple(dict.fromkeys(faults)), tuple(races))

    for remedy, symbol in findings.remedies:
        name = remedy.variable
        if name and symbol and not clauses.is_per_thread(name, symbol):
            if not _is_met(remedy, clauses.on_loop(root_name(name))) and (
                is_copied(name) or name == loop.index
            ):
                faults.append(Reason(line, f"{name} needs {_clause(remedy)}"))
    for dependence in findings.dependences:
        given = clauses.on_loop(root_name(dependence.variable))
        if dependence.blocks and dependence.kind == "flow":
            if any(kind in given for kind in _COPYING) and "reduction" not in given:
                message = f"{dependence.variable} is private, but a value passes between iterations"
                faults.append(Reason(dependence.sink_line, message))
    if faults:
        return Audit(line, "clause", tuple(dict.fromkeys(faults)))

    copied = {symbol for name, symbol in findings.written.items() if is_copied(name)}
    open_points = [doubt for doubt in findings.doubts if findings.doubted.get(doubt) not in copied]
    open_points += findings.obstacles
    open_points += [
        Reason(line, f"it is safe only if {remedy.condition}")
        for remedy, _ in findings.remedies
        if remedy.kind == "guard"
    ]
    if not open_points and unguarded:
        open_points = [Reason(d.sink_line, f"{d.variable} may be shared") for d in unguarded[:1]]
    return Audit(line, "unproven" if open_points else "safe", tuple(open_points))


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
        return f"a {remedy.operator} reduction"
    return "linear, or its closed form" if remedy.kind == "induction" else remedy.kind


def _is_met(remedy: Remedy, given: dict[str, str]) -> bool:
    if remedy.kind == "reduction":
        operator = given.get("reduction")
        return _OPERATORS.get(operator or "", operator) == remedy.operator
    if remedy.kind == "private":
        return True
    return "linear" in given or remedy.kind in given
