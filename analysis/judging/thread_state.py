"""What each thread has of its own, and a program may look at: errno and the floating-point unit."""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import cached_property
from itertools import zip_longest

from naraview.analysis.callgraph.graph import CallGraph
from naraview.analysis.htg import Node
from naraview.analysis.verdict import Reason
from naraview.frontends import ir

_FLOATING_POINT = {
    "sets the rounding mode": "fesetround|fesetenv|fesetmode|feupdateenv|_mm_setcsr|"
    "_mm_set_rounding_mode|ieee_set_rounding_mode|ieee_set_status|ieee_set_modes",
    "sets how underflow is handled": "ieee_set_underflow_mode|_mm_set_flush_zero_mode|"
    "_mm_set_denormals_zero_mode",
    "reads the floating-point flags": "fetestexcept|fegetexceptflag|fegetenv|feholdexcept|"
    "_mm_getcsr|_mm_get_exception_state|ieee_get_flag|ieee_get_status",
    "sets which floating-point faults stop the program": "feenableexcept|fedisableexcept|"
    "_mm_set_exception_mask|ieee_set_halting_mode",
}
_USES = {name: what for what, names in _FLOATING_POINT.items() for name in names.split("|")}
NAMES = {*_USES, "errno"}
"""In lower case: the words by which a program reaches such state."""
_ERRNO = re.compile(r"__errno_location|__error|perror|ierrno|gerror|v?(warn|err)")
_SETS_ERRNO = re.compile(
    r"(c )?(a?(sin|cos|tan)h?|atan2|exp(2|10|m1)?|i?log(2|10|1p|b)?|pow|sqrt|hypot|erfc?|t?gamma|"
    r"fmod|remainder|ldexp|scalbl?n|ato.+)[fl]?"
)
_ERRNO_ADDRESS = re.compile(r"[=(,]\s*&\s*\(?errno\b|\b__errno_location\b")
"""It may be read through the pointer at any time."""
_USES_IEEE = re.compile(r"(?is)(?:(?!\binterface\b).)*?\n\s*use\b[\w ,:]*\bieee_arithmetic\b")
_ALLOCATES = re.compile(r"\b(?:[mc]|re|aligned_)alloc\s*\(")


class _Errno(IntEnum):
    CLEAN = 0
    CHECKED = 1
    """A library call has returned a value. Under a test, errno is taken to be that call's."""
    STALE = 2
    """A loop may have set it."""


class ThreadState:
    def __init__(self, graph: CallGraph) -> None:
        self._graph = graph

    def doubts(self, loop: Node) -> Iterator[Reason]:
        for what, is_affected in ((self.floating_point, _is_floating), (self.errno, _sets_errno)):
            if what and any(map(is_affected, self._statements(loop))):
                yield Reason(loop.line, f"{what}, but each thread has its own")
        if what := self.passing_modes.get(
            loop.routine, ""
        ):  # threads that start here would keep it
            yield Reason(loop.line, f"{what}, but each thread has its own")

    @cached_property
    def floating_point(self) -> str:
        """Where the program first looks at that state; empty if it never does."""
        return next((what for what, below in self._uses if not below), "")

    @cached_property
    def passing_modes(self) -> dict[ir.Routine, str]:
        return {routine: what for what, below in self._uses for routine in below}

    @cached_property
    def _uses(self) -> list[tuple[str, list[ir.Routine]]]:
        """Each with the only routines that it holds for, if it is undone on return."""
        found = []
        for routine in self._graph.routines:
            for call in routine.calls:
                what = _USES.get(call.name.lower(), "")
                if what and not (what.startswith("sets") and self._is_inherited(call, routine)):
                    place = f"{call.span.file.path}:{call.span.line}"
                    found.append((f"{place} {what}", self._until_return(call, routine)))
        return found

    def _until_return(self, call: ir.Call, routine: ir.Routine) -> list[ir.Routine]:
        """A procedure with its own USE of the IEEE modules gives back the mode that it found."""
        head = routine.span.file.text[routine.span.start : routine.declarations_end]
        if call.name != "ieee_set_rounding_mode" or routine.kind == "program":
            return []
        below = list(self._graph.below([routine]))
        is_seen = all(inner.targets for each in below for inner in each.calls)
        is_serial = is_seen and not any(each.directives for each in below)
        return below if is_serial and _USES_IEEE.match(head) else []

    def _is_inherited(self, call: ir.Call, routine: ir.Routine) -> bool:
        """Threads start in the modes that are set before any loop has run."""
        for statement in ir.walk(routine.body) if routine.kind == "program" else ():
            if (
                isinstance(statement, ir.Loop)
                or statement.label
                or self._called(statement, routine)
            ):
                break
            if call in _calls(statement):
                return True
        return False

    @cached_property
    def errno(self) -> str:
        """Where the program reads an errno that a loop may have set."""
        routines = self._graph.routines
        if not any(_reads_errno(call) for routine in routines for call in routine.calls):
            return ""
        entries: dict[ir.Routine, _Errno] = {}
        reads: list[ir.Statement] = []
        for routine in sorted(routines, key=self._graph.depths.__getitem__):
            is_open = self._graph.is_cyclic(routine) or routine.is_hook
            is_open |= routine.kind != "program" and not self._graph.calls_to(routine)
            start = _Errno.STALE if is_open else entries.get(routine, _Errno.CLEAN)
            self._follow(routine.body, routine, start, entries, reads)
        return next((f"{s.span.file.path}:{s.span.line} reads errno" for s in reads), "")

    def _follow(
        self,
        body: tuple[ir.Statement, ...],
        routine: ir.Routine,
        state: _Errno,
        entries: dict[ir.Routine, _Errno],
        reads: list[ir.Statement],
    ) -> _Errno:
        """Adds the states in which routines are entered, and the reads of a stale value."""
        for statement, following in zip_longest(body, body[1:]):
            calls, called = _calls(statement), self._called(statement, routine)
            if _has_label(statement):
                state = _Errno.STALE
            if _is_reset(statement):
                state = _Errno.CLEAN
            elif statement.text == "errno" and following and _is_reset(following):
                continue  # it only finds the address
            if any(map(_reads_errno, calls)):
                line = statement.span.file.line_text(statement.span.line)
                reads += [statement] * bool(state or _ERRNO_ADDRESS.search(line))
            elif (calls and not called) or _ALLOCATES.search(statement.text):
                state = state if isinstance(statement, ir.Invoke) else min(state, _Errno.CHECKED)
            entries |= {each: max(state, entries.get(each, state)) for each in called}
            if self._is_setting_loop(statement, routine) or not self._looping.isdisjoint(called):
                state = _Errno.STALE
            is_tested = state is _Errno.CHECKED and not isinstance(statement, ir.Loop)
            inside = _Errno.CLEAN if is_tested else state
            ends = [
                self._follow(b, routine, inside, entries, reads) for b in ir.bodies_of(statement)
            ]
            is_covered = isinstance(statement, ir.If) and statement.otherwise
            state = max([min(state, _Errno.CHECKED) if is_covered else state, *ends])
        return state

    @cached_property
    def _looping(self) -> set[ir.Routine]:
        routines = self._graph.routines
        own = (r for r in routines if any(self._is_setting_loop(s, r) for s in ir.walk(r.body)))
        return set(self._graph.above(own))

    @cached_property
    def _setting(self) -> set[ir.Routine]:
        routines = self._graph.routines
        return set(self._graph.above(r for r in routines if any(map(_sets_errno, ir.walk(r.body)))))

    def _is_setting_loop(self, statement: ir.Statement, routine: ir.Routine) -> bool:
        """After a label in it, errno may be that of any loop."""
        return isinstance(statement, ir.Loop) and any(
            _sets_errno(each)
            or _has_label(each)
            or not self._setting.isdisjoint(self._called(each, routine))
            for each in ir.walk((statement,))
        )

    def _called(self, statement: ir.Statement, routine: ir.Routine) -> list[ir.Routine]:
        return [each for call in _calls(statement) for each in self._graph.run_by(call, routine)]

    def _statements(self, loop: Node) -> Iterator[ir.Statement]:
        """With those of its callees."""
        own = ir.walk(tuple(filter(None, (node.statement for node in loop.children))))
        yield from own
        called = [each for statement in own for each in self._called(statement, loop.routine)]
        yield from (s for routine in self._graph.below(called) for s in ir.walk(routine.body))


def _parts(statement: ir.Statement) -> list[ir.Expr]:
    return ir.subexpressions(*ir.expressions_of(statement))


def _calls(statement: ir.Statement) -> list[ir.Call]:
    return [part for part in _parts(statement) if isinstance(part, ir.Call)]


def _has_label(statement: ir.Statement) -> bool:
    return bool(statement.label and not statement.label.startswith("$"))


def _is_reset(statement: ir.Statement) -> bool:
    return bool(re.match(r"errno\s*=[^=]", statement.text))


def _reads_errno(call: ir.Call) -> bool:
    if call.name.endswith(("printf", "syslog")):
        return "%m" in call.span.text
    is_the_systems = call.interface and call.span.file.language == "c"
    is_the_systems = is_the_systems or call.name in ("ierrno", "gerror", "perror")
    return bool(is_the_systems and _ERRNO.fullmatch(call.name))


def _is_floating(statement: ir.Statement) -> bool:
    return any(part.type in (ir.Type.REAL, ir.Type.COMPLEX) for part in _parts(statement))


def _sets_errno(statement: ir.Statement) -> bool:
    names = (part.name for part in _parts(statement) if isinstance(part, ir.Intrinsic))
    return any(map(_SETS_ERRNO.fullmatch, names)) or bool(_ALLOCATES.search(statement.text))
