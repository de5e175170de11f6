"""What the lowering of a routine's statements shares: its scope, labels and open constructs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypedDict

from naraview.frontends.fortran.declarations.records import runs_hooks
from naraview.frontends.fortran.expressions.parser import read_expression, read_target
from naraview.frontends.fortran.expressions.shapes import rank_of, spec_of
from naraview.frontends.fortran.names.entities import LOGICAL, TypeSpec, Variable
from naraview.frontends.fortran.names.links import hook_slot
from naraview.frontends.fortran.names.scope import Scope
from naraview.frontends.fortran.source.drafts import label_of
from naraview.frontends.fortran.source.lines import NAME, Fragment, Line, words
from naraview.frontends.ir import (
    Assign,
    Call,
    Constant,
    Declare,
    Dimension,
    Expr,
    Invoke,
    Opaque,
    Ref,
    Statement,
    Storage,
    Trait,
    Triplet,
    Type,
    slots,
    subexpressions,
)
from naraview.frontends.reading import Unreadable
from naraview.frontends.source import Span

DO_LABEL = re.compile(r"(\d*),?")
_ASSIGNED_LABEL = re.compile(r"(?:^|\))assign(\d+)to")
_NO_TARGET = words("""
    format else elseif case elsewhere endwhere endforall typeis classis classdefault
""")


class At(TypedDict):
    """The fields that place a statement."""

    span: Span
    text: str


def at_line(line: Line) -> At:
    return {"span": line.span, "text": line.text}


@dataclass(eq=False)
class Construct:
    line: Line
    exit_label: str
    next_label: str | None = None
    """Only a loop has one."""
    terminal: str | None = None
    left: bool = False
    """Whether an EXIT names it."""


@dataclass(eq=False)
class Context:
    scope: Scope
    lines: Sequence[Line]
    labelled: dict[str, Line]
    finalized: list[Variable] = field(default_factory=list)
    """Variables whose finalizers run when the routine returns."""
    constructs: list[Construct] = field(default_factory=list)
    invented: int = 0
    _unknown: dict[str, Variable] = field(default_factory=dict)

    def expression(self, text: Fragment) -> Expr:
        return read_expression(text, self.scope)

    def target(self, text: Fragment) -> Ref:
        return read_target(text, self.scope)

    def invent(self, stem: str) -> str:
        self.invented += 1
        return f"${stem}{self.invented}"

    def destination(self, text: Fragment) -> str:
        """Where a jump to a label lands."""
        if not text.code.isdigit():
            raise text.unexpected("a label")
        return self._landing(label_of(text.code))

    def assigned_destinations(self) -> tuple[str, ...]:
        """Where an assigned GOTO without a list may land."""
        if any(each.terminal in self._assigned_labels for each in self.constructs):
            return tuple(map(self._landing, self._assigned_labels))
        return self._assigned_labels

    @cached_property
    def _assigned_labels(self) -> tuple[str, ...]:
        found = (_ASSIGNED_LABEL.search(line.code) for line in self.lines)
        labels = dict.fromkeys(label_of(each[1]) for each in found if each)
        return tuple(label for label in labels if label in self._targets)

    @cached_property
    def _targets(self) -> dict[str, Line]:
        """The labels that a jump may name."""
        return {label: line for label, line in self.labelled.items() if line.kind not in _NO_TARGET}

    def _landing(self, label: str) -> str:
        line = self._targets.get(label)
        if line is None:
            raise Unreadable(f"no executable statement has the label {label}")
        loop = next((each for each in self.constructs[::-1] if each.terminal == label), None)
        if loop is None or loop.next_label is None or loop.line is self._innermost_loops[label]:
            return label
        # The label lies in an inner loop that shares it, and this jump is outside that loop.
        if line.kind not in ("continue", "enddo"):
            raise Unreadable(f"label {label} ends an inner loop too; give each loop its own end")
        return loop.next_label

    @cached_property
    def _innermost_loops(self) -> dict[str | None, Line]:
        return {terminal_of(line): line for line in self.lines if line.kind == "do"}

    def opaque(self, line: Line, reason: str) -> Opaque:
        if line.kind != "missinginclude":
            self.scope.reading.report(line.span, reason := f"cannot read this statement: {reason}")
        names = re.findall(NAME, line.written.lower())
        self.scope.home.unread_names.update(names)
        self.scope.reading.unread_names.update(names)
        numbers = set(map(label_of, re.findall(r"\d+", line.code)))
        anything = line.kind == "missinginclude" or "goto" in line.code
        jumps = list(self._targets) if anything else sorted(numbers & self._targets.keys())
        if anything or "exit" in line.code or "cycle" in line.code:
            for construct in self.constructs:
                construct.left = True
                jumps += filter(None, (construct.exit_label, construct.next_label))
        return Opaque(**at_line(line), reason=reason, jumps=tuple(jumps))

    def hooks(self, refs: Sequence[Ref], at: At) -> list[Statement]:
        """Finalizers and components' assignments, as a call that may reach anything, or nothing."""
        hooked = [
            ref for ref in refs if isinstance(ref.symbol, Variable) and runs_hooks(ref.symbol)
        ]
        if not hooked:
            return []
        held = (hook_slot(ref.symbol.spec) for ref in hooked if isinstance(ref.symbol, Variable))
        call = Call(slots.HOOKS, tuple(hooked), Type.UNKNOWN, at["span"], slots=tuple(held))
        return [Invoke(**at, call=self.scope.noted(call))]

    def freeing(self, variables: Sequence[Variable], at: At) -> list[Statement]:
        return self.hooks([whole_ref(variable, at["span"]) for variable in variables], at)

    def unknown_condition(self, name: str, span: Span) -> Ref:
        """A condition that nothing in the program decides."""
        if name not in self._unknown:
            self._unknown[name] = self._synthetic(f"${name}", LOGICAL, 0)
            self._unknown[name].storage = Storage.SAVED
        return Ref(self._unknown[name], (), span._replace(exact=False))

    def capture(self, value: Expr, at: At, before: list[Statement]) -> Expr:
        """The value as it is now: `before` gains the statements that keep it."""
        return value if isinstance(value, Constant) else self.copy(value, at, before)

    def copy(self, value: Expr, at: At, before: list[Statement]) -> Ref:
        rank = rank_of(value, self.scope)
        variable = self._synthetic(self.invent("value"), spec_of(value, self.scope), rank or 0)
        if rank is None or (variable.type is Type.DERIVED and variable.spec.record is None):
            variable.traits |= Trait.UNSEEN
        span = at["span"]._replace(exact=False)
        ref = Ref(variable, (Triplet(),) * variable.rank, span, whole=variable.rank > 0)
        before += (Declare(**at, symbols=(variable,)), Assign(**at, target=ref, value=value))
        return ref

    def evaluated_once(self, value: Expr, at: At, before: list[Statement]) -> Expr:
        """An expression that several conditions may test, with no side effect repeated."""
        calls = any(isinstance(each, Call) for each in subexpressions(value))
        return self.capture(value, at, before) if calls else value

    def _synthetic(self, name: str, spec: TypeSpec, rank: int) -> Variable:
        dimensions = (Dimension(Constant(1, Type.INTEGER), None),) * rank
        variable = Variable(
            name, owner=self.scope.key, dimensions=dimensions, traits=Trait.SYNTHETIC, rank=rank
        )
        variable.set_type(spec)
        variable.traits |= spec.record.traits if spec.record else Trait.NONE
        self.scope.home.mentioned[variable] = name
        return variable


def terminal_of(line: Line) -> str | None:
    """The 10 of `DO 10`."""
    found = DO_LABEL.match(line.rest.code)
    return label_of(found[1]) if found and found[1] else None


def whole_ref(variable: Variable, span: Span) -> Ref:
    """A mention that the source only implies."""
    subscripts = (Triplet(),) * len(variable.dimensions)
    return Ref(variable, subscripts, span._replace(exact=False), whole=bool(subscripts))


def finalizable(variables: Sequence[object]) -> list[Variable]:
    """Those of a scope's names that are freed when it ends, or reset when it begins."""
    return [
        each
        for each in variables
        if isinstance(each, Variable)
        and each.role == "data"
        and runs_hooks(each)
        and not each.traits & Trait.POINTER
        and (
            each.storage in (Storage.LOCAL, Storage.RESULT)
            or each.traits & (Trait.INTENT_IN | Trait.INTENT_OUT) == Trait.INTENT_OUT
        )
    ]
