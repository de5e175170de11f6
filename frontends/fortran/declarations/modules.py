"""USE: brings a module's names into a scope."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from naraview.frontends.fortran.expressions.operators import generic_name
from naraview.frontends.fortran.expressions.parser import OPERATORS
from naraview.frontends.fortran.names import known_modules
from naraview.frontends.fortran.names.entities import Entity, merged
from naraview.frontends.fortran.names.scope import Module, Scope, unseen_variable
from naraview.frontends.fortran.source.lines import Fragment
from naraview.frontends.source import Span

_USE = re.compile(r"(?:,(intrinsic|non_intrinsic))?(?:::)?")
_OPERATOR = re.compile(r"(?:operator|assignment)\((.+)\)")


def entity_name(text: Fragment) -> str:
    """The name in a USE, PUBLIC or INTERFACE statement, with one spelling for each operator."""
    if found := _OPERATOR.fullmatch(text.code):
        return generic_name(OPERATORS.get(found[1], (0, found[1]))[1])
    return text.code if text.code.startswith(("read(", "write(")) else text.only_name()


class Use(NamedTuple):
    """What a USE statement says."""

    module: str
    listed: Sequence[tuple[str, str]] = ()
    """Each local name, and the module's own."""
    only: bool = False
    intrinsic: bool = False


def read_use(text: Fragment) -> Use:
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
    return Use(name, listed, only, nature[1] == "intrinsic")


def apply_use(use: Use, scope: Scope, span: Span) -> None:
    name = use.module
    if name in known_modules.KNOWN_MODULES and (use.intrinsic or name not in scope.modules.by_name):
        scope.reading.needs.add(name)
        use_known(use, scope)
    else:
        _use_module(use, scope.modules.find(name, scope.reading, span), scope, span)


def use_known(use: Use, scope: Scope) -> None:
    name = use.module
    if not use.only and name in known_modules.PREFIXES:
        scope.prefixes.update(known_modules.PREFIXES[name])
    lacking = partial(known_modules.known_by_request, module=name)
    _bring(known_modules.known_names(name), scope, use, lacking)


def _use_module(use: Use, module: Module | None, scope: Scope, span: Span) -> None:
    name = use.module
    if module is None or module.scope is None or module.exports is None:
        scope.missing += [] if use.only else [name]
        _bring({}, scope, use, partial(unseen_variable, origin=name))
        return
    source = module.scope
    if not use.only and module.passes_on_unseen:
        scope.missing += [gap for gap in source.missing if gap not in scope.missing]
        scope.prefixes |= source.prefixes
    scope.home.doubts += [doubt for doubt in source.doubts if doubt not in scope.home.doubts]

    def lacking(each: str) -> Entity:
        if each.startswith(tuple(source.prefixes)):
            return known_modules.known_by_request(each, name)
        if not (source.missing or source.doubts or "(" in each):
            scope.reading.report(span, f"module '{name}' has no public '{each}'")
        return unseen_variable(each, source.unseen_origin() or name)

    _bring(module.exports, scope, use, lacking)


def _bring(
    names: dict[str, Entity], scope: Scope, use: Use, lacking: Callable[[str], Entity]
) -> None:
    brought = {} if use.only else dict(names)
    for original in scope.renamed.get(use.module, ()):
        brought.pop(original, None)
    for local, original in use.listed:
        brought[local] = merged(brought.get(local), names.get(original) or lacking(original))
    for name in brought.keys() & scope.imported.keys():
        brought[name] = merged(scope.imported[name], brought[name])
    scope.imported.update(brought)
    scope.may_define_operators = True
