"""Finds modules, and brings their names into a scope."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from naraview.frontends.fortran import known_modules
from naraview.frontends.fortran.entities import Entity, merged
from naraview.frontends.fortran.expressions import OPERATORS
from naraview.frontends.fortran.lines import Fragment
from naraview.frontends.fortran.operators import generic_name
from naraview.frontends.fortran.scope import Scope, unseen_variable
from naraview.frontends.fortran.units import Unit
from naraview.frontends.library import nearest
from naraview.frontends.reading import Reading
from naraview.frontends.source import Span

if TYPE_CHECKING:
    from naraview.frontends.fortran.declaring import Declared

_USE = re.compile(r"(?:,(intrinsic|non_intrinsic))?(?:::)?")
_OPERATOR = re.compile(r"(?:operator|assignment)\((.+)\)")


@dataclass(eq=False)
class Module:
    """A module or submodule, whose declarations are read when they are first needed."""

    unit: Unit
    reading: Reading
    scope: Scope | None = None
    declared: Declared | None = None
    exports: dict[str, Entity] | None = None
    """None until its declarations have been read."""
    passes_on_unseen: bool = True
    """Whether names from what it lacks are public."""


@dataclass(eq=False)
class Modules:
    declare: Callable[[Module, Modules], None]
    by_name: dict[str, list[Module]] = field(default_factory=dict)

    def find(self, name: str, user: Reading, span: Span) -> Module | None:
        """The module, declared; or None, with the reason reported."""
        user.needs.add(name)
        found = nearest(self.by_name.get(name, []), lambda each: each.reading.path, user.path)
        if len(found) == 1:
            module = found[0]
            if module.scope is None:
                self.declare(module, self)
            if module.exports is not None:
                return module
            user.report(span, f"module '{name}' uses itself")
        elif found:
            files = ", ".join(module.reading.path for module in found[:3])
            user.report(span, f"module '{name}' is defined more than once ({files}); give one")
        else:
            user.report(span, f"cannot find module '{name}'; give the file that defines it")
        return None


def entity_name(text: Fragment) -> str:
    """The name in a USE, PUBLIC or INTERFACE statement, with one spelling for each operator."""
    if found := _OPERATOR.fullmatch(text.code):
        return generic_name(OPERATORS.get(found[1], (0, found[1]))[1])
    return text.code if text.code.startswith(("read(", "write(")) else text.only_name()


def use(text: Fragment, scope: Scope) -> None:
    nature = _USE.match(text.code)
    assert nature is not None
    name, rest = text.cut(nature.end()).name()
    if rest.code and not rest.code.startswith(","):
        raise rest.unexpected("','")
    only = rest.code.startswith(",only:")
    listed = []
    for item in rest.without(",only:" if only else ",").split():
        local, original = item.partition("=>")
        listed.append((entity_name(local), entity_name(original or local)))
    own = nature[1] != "intrinsic" and name in scope.modules.by_name
    if name in known_modules.KNOWN_MODULES and not own:
        scope.reading.needs.add(name)
        use_known(name, scope, listed, only)
    else:
        module = scope.modules.find(name, scope.reading, text.line.span)
        _use_module(name, module, scope, listed, only, text.line.span)


def use_known(name: str, scope: Scope, listed: list[tuple[str, str]], only: bool) -> None:
    names = known_modules.known_names(name)
    if not only and name in known_modules.PREFIXES:
        scope.prefixes.add(known_modules.PREFIXES[name])
    _bring(names, scope, listed, only, lambda each: known_modules.known_by_request(each, name))


def _use_module(
    name: str,
    module: Module | None,
    scope: Scope,
    listed: list[tuple[str, str]],
    only: bool,
    span: Span,
) -> None:
    if module is None or module.scope is None or module.exports is None:
        scope.missing += [] if only else [name]
        _bring({}, scope, listed, only, lambda each: unseen_variable(each, name))
        return
    source = module.scope
    if not only and module.passes_on_unseen:
        scope.missing += [gap for gap in source.missing if gap not in scope.missing]
        scope.prefixes |= source.prefixes
    scope.home.doubts += [doubt for doubt in source.doubts if doubt not in scope.home.doubts]

    def lacking(each: str) -> Entity:
        if each.startswith(tuple(source.prefixes)):
            return known_modules.known_by_request(each, name)
        if not (source.missing or source.doubts or "(" in each):
            scope.reading.report(span, f"module '{name}' has no public '{each}'")
        return unseen_variable(each, source.unseen_origin() or name)

    _bring(module.exports, scope, listed, only, lacking)


def _bring(
    names: dict[str, Entity],
    scope: Scope,
    listed: list[tuple[str, str]],
    only: bool,
    lacking: Callable[[str], Entity],
) -> None:
    renamed = {original for _, original in listed}
    brought = {} if only else {name: names[name] for name in names if name not in renamed}
    for local, original in listed:
        brought[local] = merged(brought.get(local), names.get(original) or lacking(original))
    for name in brought.keys() & scope.imported.keys():
        brought[name] = merged(scope.imported[name], brought[name])
    scope.imported.update(brought)
    scope.may_define_operators = True
