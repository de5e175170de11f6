"""Stand-ins for routines whose effects are stated, though their bodies are not seen."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from naraview.analysis.knowledge.specifications import (
    Effect,
    Line,
    as_fortran,
    built_in,
    expanded,
    parse_effect,
)
from naraview.frontends import ir
from naraview.frontends.options import ReadOptions
from naraview.frontends.project import project_from_text

_NUMERICAL = ("the reference BLAS", "the reference LAPACK")
_LEVEL_1 = re.compile(r"(axpy|copy|swap|scal|rot|dot|nrm2|asum|amax)$")
_BYTES = {"s": 4, "d": 8, "c": 8, "z": 16}


class Manner(NamedTuple):
    """Of a routine that reaches only its arguments: it keeps order, or else just reads them."""

    ordered: bool
    basis: str | None


class Models:
    def __init__(self, stated: Sequence[Effect] = ()) -> None:
        self._stated = {effect.names: effect for effect in stated}
        self._routines: dict[tuple[str, ir.Type], ir.Routine] = {}
        self.bases: dict[ir.Routine, str | None] = {}

    def routine_for(self, call: ir.Call) -> ir.Routine | None:
        effect = self._effect(call)
        if not effect or effect.parameters is None or len(effect.parameters) != len(call.arguments):
            return None
        name = call.name if call.name in self._stated else _specific(call)
        if (key := (name, call.type)) not in self._routines:
            self._routines[key] = routine = model_of(effect, *key)
            self.bases[routine] = effect.basis
        routine = self._routines[key]
        return None if effect.is_numerical and _is_punned(call, routine) else routine

    def manner_of(self, call: ir.Call) -> Manner | None:
        effect = self._effect(call)
        return (
            Manner(effect.ordered, effect.basis) if effect and effect.parameters is None else None
        )

    def seen(self, call: ir.Call) -> str | None:
        """The fact, if one is stated, that the call reaches only routines among the sources."""
        effect = self._stated.get(f"*{call.name}") or self._stated.get("**")
        return effect.basis if effect else None

    def _effect(self, call: ir.Call) -> Effect | None:
        # A dummy procedure may bear a well-known name.
        if call.name in self._stated or not call.targets:
            return self._stated.get(call.name)
        _, is_missing, own = call.targets[0].rpartition("::")
        if is_missing and f"::{own}" in self._stated:
            return self._stated[f"::{own}"]
        if call.span.file.language == "c":
            return _well_known(call.targets[0])
        return _well_known(call.name) or _well_known(_specific(call))


def _specific(call: ir.Call) -> str:
    """A generic's name may stand for a library's routine."""
    is_external = len(call.targets) == 1 and ":" not in call.targets[0] and not any(call.keywords)
    return call.targets[0] if is_external else call.name


@cache
def _patterns() -> list[tuple[re.Pattern[str], Effect]]:
    effects = [parse_effect(line, basis) for line, basis in built_in()[1]]
    return [(re.compile(effect.names), effect) for effect in effects]


@cache
def _well_known(name: str) -> Effect | None:
    # C reaches the BLAS and LAPACK under these names, with the same arguments.
    twin = re.sub(r"c:([a-z0-9]+)_$|c:cblas_(\w+)", r"\1\2", name)
    for pattern, effect in _patterns():
        is_shared = effect.basis in _NUMERICAL and (name[-1] == "_" or _LEVEL_1.search(name))
        if pattern.fullmatch(name) or (is_shared and pattern.fullmatch(twin)):
            clauses = tuple((verb, expanded(items)) for verb, items in effect.clauses)
            basis = effect.basis and f"{name.removeprefix('c:')} behaves as in {effect.basis}"
            return replace(
                effect, clauses=clauses, basis=basis, is_numerical=effect.basis in _NUMERICAL
            )
    return None


def _is_punned(call: ir.Call, model: ir.Routine) -> bool:
    """Whether a BLAS or LAPACK routine gets an array of other elements than it counts."""
    name = re.sub("^(cblas|LAPACKE)_", "", model.name)
    # A name may start with the type of a result or a factor, as `idamax` and `zdscal` do.
    letter = re.sub("^i|^[sd](?=[cz](nrm2|asum))|^d(?=sdot)", "", name)[0]
    other = ir.Type.REAL if letter in "cz" else ir.Type.COMPLEX
    return any(
        actual.type is other
        or (
            isinstance(actual, ir.Ref)
            and actual.symbol.element_bytes not in (None, _BYTES.get(letter))
        )
        for dummy, actual in zip(model.parameters, call.arguments, strict=True)
        # Pivots are integers, and the eigenvalues and work of a complex routine are real.
        if dummy.dimensions and not dummy.name.startswith(("i", "w_", "rwork"))
    )


def model_of(effect: Effect, name: str, result: ir.Type) -> ir.Routine:
    """A routine that does what is stated, and nothing else. Its key starts with `$`."""
    result_type = {ir.Type.INTEGER: "integer", ir.Type.LOGICAL: "logical"}.get(result, "real")
    lines = as_fortran(effect, result_type)
    text = "".join(f"{' '.join(line.text.splitlines())}\n" for line in lines)
    project = project_from_text(text, f"{name} (as assumed).f90", ReadOptions(line_length=0))
    if project.problems:
        raise ValueError(project.problems[0].message.rpartition(": ")[2])
    (routine,) = project.routines
    for symbol in routine.symbols.values():
        symbol.owner = f"${name}"
        if symbol.type is ir.Type.REAL:  # it stands for an argument of any type
            symbol.type, symbol.element_bytes = ir.Type.UNKNOWN, None
    return replace(routine, name=name, key=f"${name}", body=_as_meant(routine.body, lines))


def _as_meant(body: tuple[ir.Statement, ...], lines: list[Line]) -> tuple[ir.Statement, ...]:
    meant = []
    for statement in body:
        if isinstance(statement, ir.If):
            arms = tuple(replace(arm, body=_as_meant(arm.body, lines)) for arm in statement.arms)
            statement = replace(statement, arms=arms)
        elif isinstance(statement, ir.Transfer):
            line = lines[statement.span.line - 1]
            statement = replace(statement, ordered=line.ordered, overwrites=line.overwrites)
        meant.append(statement)
    return tuple(meant)
