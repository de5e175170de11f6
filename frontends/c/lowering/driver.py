"""A file's functions, each lowered as often as it takes for its guesses to hold."""

from __future__ import annotations

import re
from collections.abc import Set
from dataclasses import dataclass, field, replace
from functools import lru_cache

from tree_sitter import Node

from naraview.frontends import ir
from naraview.frontends.c.expressions import evaluation, specifiers
from naraview.frontends.c.lowering import declarations, statements
from naraview.frontends.c.lowering.functions import lower_function, threadprivate_names
from naraview.frontends.c.source.known_headers import is_real
from naraview.frontends.c.source.syntax import Syntax, child, first_error
from naraview.frontends.c.source.unit import Unit
from naraview.frontends.c.values import numbers
from naraview.frontends.c.values.context import Context, Entity, Function, Lesson
from naraview.frontends.c.values.numbers import Value
from naraview.frontends.c.values.types import DOUBLE, INT, UNKNOWN, CType
from naraview.frontends.c.values.variables import Address, Variable, variable
from naraview.frontends.ir import Trait
from naraview.frontends.reading import MAX_OPERATORS, TooDeep, Unreadable, unreadable
from naraview.frontends.source import Span

_BEFORE_TARGET = r"(?:\+\+|--|(?<![&\w)\]])&)[\s(]*"
_AFTER_TARGET = r"[\s)]*(?:\+\+|--|[-+*/%&|^]?=(?!=)|<<=|>>=)"
_MOST_PASSES = 40
_MOST_CALLERS = 20
"""That wait for a callee to be lowered, to learn how it uses its pointers."""
_MOST_MENTIONS = 30
_LESSON_ORDER = {"array": 0, "uncounted": 2}
"""A later kind may have come of an earlier guess that failed, so it must be learnt again."""


@dataclass
class Lowering(Context):
    file: File = field(kw_only=True)
    _operators: int = 0

    def evaluate(self, node: Node) -> Value | Address:
        self._operators += 1
        try:
            if self._operators > MAX_OPERATORS:
                raise Unreadable(f"an expression is more than {MAX_OPERATORS} operators deep")
            return evaluation.evaluate(self, node)
        finally:
            self._operators -= 1

    def lower(self, statement: Node) -> None:
        self._operators += 1
        try:
            if self._operators > MAX_OPERATORS:
                raise TooDeep(MAX_OPERATORS)
            statements.lower(self, statement)
        finally:
            self._operators -= 1

    def link(self, slot: str, *sources: str) -> None:
        self.file.unit.reading.link(slot, *sources)

    def note_unread(self, name: str) -> None:
        self.file.unit.reading.unread_names.add(name)

    def measured_type(self, size: Node) -> CType:
        return evaluation.measured_type(self, size)

    def is_in_library(self, name: str) -> bool:
        return any(re.match(prefix, name) for prefix in self.file.unit.prefixes)

    def undeclared(self, name: str, span: Span) -> Variable | Value:
        """Where no header is missing, a name in capitals that is only read is a macro."""
        unit, word = self.file.unit, rf"(?<![\w$]){re.escape(name)}(?![\w$])"
        if self.is_in_library(name) and re.fullmatch(r"[A-Z\d_]+", name):
            return numbers.function(name, DOUBLE if is_real(name) else INT, span)
        changed = rf"{_BEFORE_TARGET}{word}|{word}{_AFTER_TARGET}"
        if not unit.is_whole or name != name.upper() or re.search(changed, unit.syntax.code):
            return variable(name, UNKNOWN, ir.Storage.MODULE, "", span, traits=Trait.UNSEEN)
        unit.reading.macros[name] = span
        is_whole = re.search(rf"\[[^][().?<>]*{word}[^][().?<>]*\]", unit.syntax.code)
        type = INT if is_whole else UNKNOWN
        return variable(name, type, ir.Storage.MODULE, "", span, traits=Trait.CONSTANT)

    def declared_elsewhere(self, name: str) -> Entity | None:
        return self.file.declared_elsewhere(name)

    def is_programs(self, function: Function) -> bool:
        if function.definition is None:
            self.file.unit.reading.needs.add(function.key)
        return function.definition is not None or function.key in self.file.defined

    def routine_of(self, function: Function) -> ir.Routine | None:
        return self.file.routine(function)


class File:
    def __init__(self, unit: Unit, defined: Set[str]) -> None:
        self.unit = unit
        self.defined = defined
        """The keys of the routines in the program's other files."""
        self.scope: dict[str, Entity] = {}
        self.outer = Lowering(unit.syntax, "", set(), [self.scope], file=self)
        self._functions: list[Function] = []
        self._routines: dict[str, ir.Routine | None] = {}
        self._waiting = 0
        self._prototypes: dict[str, list[Node]] = {}
        """A library's header may hold thousands, so each waits until its name is used."""
        self._sought: set[str] = set()

    def lower(self) -> list[ir.Routine]:
        for node in self.unit.syntax.root.named_children:
            try:
                if name := self._prototype_name(node):
                    self._prototypes.setdefault(name, []).append(node)
                else:
                    self._declare(self.outer, node)
            except Exception as error:
                fault = unreadable(error)
                span = fault.span or self.unit.syntax.span(node)
                self.unit.reading.report(span, f"cannot read this declaration: {fault.reason}")
                self.outer.doubts.append((span, self.unit.syntax.text(node)))
        for _, text in self.outer.doubts:
            statements.lose_track(self.outer, text)
        self._mark_threadprivate()
        routines = list(filter(None, map(self.routine, self._functions)))
        self._report_undeclared()
        # What goes into pointers before the program starts may be told of any routine.
        if self.outer.flows:
            routines = routines or [self._blank_routine()]
            routines[0] = replace(routines[0], flows=(*routines[0].flows, *self.outer.flows))
        return routines

    def routine(self, function: Function) -> ir.Routine | None:
        """None while it is being lowered."""
        if function.definition and function.key not in self._routines:
            if self._waiting > _MOST_CALLERS:
                return None
            self._routines[function.key] = None
            self._waiting += 1
            try:
                self._routines[function.key] = self._settled(function, function.definition)
            except Exception as error:
                fault = unreadable(error)
                span = fault.span or self.unit.syntax.span(function.definition)
                self.unit.reading.report(span, f"cannot read {function.name}: {fault.reason}")
                statements.lose_track(self.outer, self.unit.syntax.text(function.definition))
            self._waiting -= 1
        return self._routines.get(function.key)

    def declared_elsewhere(self, name: str) -> Entity | None:
        for node in self._prototypes.pop(name, ()):
            try:
                declarations.declare(self.outer, node)
            except Unreadable as fault:
                span = fault.span or self.unit.syntax.span(node)
                self.unit.reading.report(span, f"cannot read this declaration: {fault.reason}")
        if name not in self._sought and name not in self.scope:
            self._sought.add(name)
            word, headers = name.rpartition(" ")[2], self.unit.headers
            mentions = headers.mentioning(word)
            if word != name:  # a tag, whose members are wanted
                mentions = [text for text in mentions if re.search(rf"\b{word}\s*{{", text)]
            for text in mentions[:_MOST_MENTIONS]:
                if name not in self.scope and text not in self._sought:
                    self._sought.add(text)
                    self._declare_for_system(text)
        return self.scope.get(name)

    def _prototype_name(self, node: Node) -> str | None:
        if node.type != "declaration" or node.has_error or node.child_count > 5:
            return None
        declarator, *others = node.children_by_field_name("declarator")
        while declarator.type == "pointer_declarator":
            declarator = child(declarator, "declarator")
        name = declarator.child_by_field_name("declarator")
        is_plain = declarator.type == "function_declarator" and name and name.type == "identifier"
        if others or not (is_plain and name) or "{" in self.unit.syntax.text(node):
            return None
        text = self.unit.syntax.text(name)
        return None if text in self.scope else text

    def _declare_for_system(self, text: str) -> None:
        nowhere = Span(self.unit.file, 0, 0, exact=False)
        types = frozenset(self.unit.headers.types.intersection(re.findall(r"\w+", text)))
        syntax = _system_syntax(text, types).located(lambda *_: nowhere)
        scope: dict[str, Entity] = {}
        context = Lowering(syntax, "", set(), [scope], is_systems=True, file=self)
        context.flows = self.outer.flows
        for node in syntax.root.named_children:
            try:
                self._declare(context, node)
            except Unreadable:
                continue  # what it would have declared stays unseen
        for name, entity in scope.items():
            self.scope.setdefault(name, entity)

    def _declare(self, context: Context, node: Node) -> None:
        if node.type == "function_definition":
            self._define(node)
        elif node.has_error:
            raise Unreadable("it is not valid C", context.syntax.span(first_error(node)))
        elif node.type == "declaration":
            declarations.declare(context, node)
        elif node.type == "type_definition":
            declarations.define_types(context, node)
        elif node.type.endswith("_specifier"):
            declarations.define_tag(context, node)
        elif node.named_children:
            raise Unreadable("it stands outside any function")

    def _define(self, node: Node) -> None:
        context, body = self.outer, child(node, "body")
        for part in node.children:
            if part != body and part.has_error:
                raise Unreadable("it is not valid C", context.syntax.span(first_error(part)))
        base = specifiers.base_type(context, node)
        type, name = specifiers.declared(context, base, child(node, "declarator"))
        if name is None or type.kind != "function":
            raise Unreadable("it is not valid C")
        for prototype in self._prototypes.pop(context.syntax.text(name), ()):
            declarations.declare(context, prototype)
        function = declarations.declare_function(context, node, type, name)
        if function.definition:
            raise Unreadable(f"{function.name} is defined again")
        function.definition, function.is_systems = node, False
        self._functions.append(function)

    def _settled(self, function: Function, node: Node) -> ir.Routine:
        lessons: set[Lesson] = set()
        for _ in range(_MOST_PASSES):
            scopes = [self.scope, {}]
            context = Lowering(self.unit.syntax, function.key, set(lessons), scopes, file=self)
            routine = lower_function(context, function, node, self.unit.directives)
            learnt = context.lessons - lessons
            first = min((_LESSON_ORDER.get(kind, 1) for kind, _ in learnt), default=None)
            lessons |= {each for each in learnt if _LESSON_ORDER.get(each[0], 1) == first}
            if not learnt:
                for span, message in context.problems:
                    self.unit.reading.report(span, message)
                return routine
        raise Unreadable("it has too many pointers that depend on each other")

    def _report_undeclared(self) -> None:
        """A missing header, or an unreadable declaration, has been reported in their place."""
        for name, entity in self.scope.items() if not self.unit.reading.problems else ():
            if isinstance(entity, Variable) and Trait.UNSEEN in entity.traits:
                message = f"'{name}' is not declared; if it is a macro, define it with -D"
                self.unit.reading.report(entity.declared, message)

    def _mark_threadprivate(self) -> None:
        for directive in self.unit.directives:
            for entity in map(self.scope.get, threadprivate_names(directive)):
                if isinstance(entity, Variable):
                    entity.traits |= Trait.THREADPRIVATE

    def _blank_routine(self) -> ir.Routine:
        span = Span(self.unit.file, 0, 0, exact=False)
        return ir.Routine(
            name="(initial values)",
            key=f"(initial values)@{span.file.path}",
            kind="block data",
            linkage="internal",
            parameters=(),
            result=None,
            body=(),
            symbols={},
            span=span,
            header=span,
            declarations_end=0,
        )


@lru_cache(maxsize=2048)
def _system_syntax(text: str, types: frozenset[str]) -> Syntax:
    return Syntax(text, None, types)
