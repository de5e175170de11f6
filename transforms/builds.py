"""Confines a change to the builds that it was proved for.

The analysis sees one build. Another `-D` may turn on code in the loop, in a callee or around them.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, cached_property, lru_cache
from itertools import chain
from typing import NamedTuple

from naraview.analysis.graphs import reachable
from naraview.analysis.htg import Node
from naraview.analysis.judging import thread_state
from naraview.analysis.variables import is_global
from naraview.frontends import ir
from naraview.frontends.project import Project
from naraview.frontends.source import SourceFile, Span
from naraview.transforms.edits import Edit, Order, Refusal, insertion
from naraview.transforms.macros import WORD, Conditional, code_in, macros_of
from naraview.transforms.subtrees import expressions_in
from naraview.transforms.target_loop import TargetLoop
from naraview.transforms.terms import symbols_in

_SMALLEST_SIZE = 8
"""A macro with a smaller value is taken for a switch or an offset."""
_REAL = re.compile(r"\(?-?(?:\d*\.\d|\d+\.|\d+[eEdD])[-+\w]*\)?|float|double")
_OUTPUT = re.compile(r"\bf?printf\s*\([^;]*;|^\s*(?:print\b|write\s*\(\s*[*\d]).*", re.I | re.M)
_SWITCH = re.compile(r"([\w$]+)\s*=\s*\(?(?:\.?true|\.?false|[0-3])\b", re.I)
_STATEMENT = re.compile(r"(?:&[ \t]*\r?\n|[^;\n]|(?<=[,(])\s)*")
_ASSERTS_AN_EFFECT = re.compile(r"\bassert\s*\([^;\"]*(?:\+\+|--|[^;=!<>]=[^=])")
_SETS = re.compile(r"(?<![=!<>])=(?!=)|[<>]{2}=|\+\+|--|(?<!&)&(?!&)|\b(?:static|extern)\b")
_TYPEDEF = re.compile(r"\btypedef\s+([^;]*?)([\w$]+)\s*;")
_AROUND = {Order.BEFORE: (Order.IF, Order.LINES), Order.AFTER: (Order.RESUME, Order.ENDIF)}
_PLAIN_FORTRAN = (".f", ".for", ".f90", ".f95", ".f03", ".f08")
_JUMPS = {"goto", "go", "entry", "equivalence", "common"}


class Variant(NamedTuple):
    """Text whose meaning follows some macros."""

    span: Span
    macros: frozenset[str]
    words: set[str]
    """In lower case, with those that its macros stand for."""
    active: set[str]
    """Those outside its output statements."""
    conditional: Conditional | None
    may_set: bool
    """False for C that assigns nothing and takes no address."""
    decided: set[str]
    """The switches and types that a conditional gives to all code that names them."""
    switches: set[str]
    """Those that it sets anywhere, inside a routine too."""
    includes: bool


def confined(
    loops: Sequence[TargetLoop], callees: set[ir.Routine], edits: list[Edit], threads: bool = False
) -> tuple[list[Edit], str]:
    """Edits to some neighbouring loops, under an `#if` where they need one; and its test."""
    first, last = loops[0], loops[-1]
    builds, file = _builds_of(first.analysis.project), first.node.span.file
    causes = [each for loop in loops for each in builds.affecting(loop, callees)]
    span = first.node.span
    is_around = threads and not any(
        e.span.file is file and span.start < e.span.start < span.end for e in edits
    )
    if not causes or not (test := builds.test(first.node, causes, threads, is_around)):
        return edits, ""
    newline = "\r\n" if "\r\n" in file.text else "\n"
    opening, closing = f"#if {test}{newline}", f"#endif{newline}"
    own = [each for each in edits if each.order in _AROUND and each.text]
    if is_around:
        marks = [
            insertion(file, offset, text, order)
            for offset, side in dict.fromkeys((each.span.start, each.order) for each in own)
            for text, order in zip((opening, closing), _AROUND[side], strict=True)
        ]
        return edits + marks, test
    start = first.dialect.around(first.node, [""], [""])[0].span.start
    end = last.dialect.around(last.node, [""], [""])[1].span.start
    old = f"#else{newline}{file.text[start:end]}{closing}"
    marks = [insertion(file, start, opening, Order.IF), insertion(file, end, old, Order.ENDIF)]
    return edits + marks, test


class _Builds:
    def __init__(self, project: Project) -> None:
        self._project, self._macros = project, macros_of(project)
        self._words = cache(self._words_in)
        self._deciding: dict[str, set[str]] = {}
        """For each macro that builds may define otherwise, those that decide how."""
        for name in (WORD.findall(each)[0] for each in project.options.defines):
            self._deciding[name] = {name}
        for each in self._macros.conditionals:
            for name in each.defines:
                self._deciding.setdefault(name, set()).update(each.macros)
        for routine in project.routines if self._deciding else ():
            for name in self._deciding.keys() & WORD.findall(routine.header.text):
                if routine.name in (body.strip() for body in self._macros.bodies.get(name, ())):
                    del self._deciding[name]  # it only spells the routine's name for a linker
        self._sizes = set(filter(self._is_size, self._deciding))

    def affecting(
        self, loop: TargetLoop, callees: set[ir.Routine]
    ) -> Iterator[tuple[Span, set[str]]]:
        """The places where other builds may spoil the loop, each with the macros that decide."""
        if not (self._deciding or self._macros.conditionals):
            return
        node = loop.node
        code = [node.span, *(each.span for each in callees)]
        parts = list(expressions_in([node, *map(loop.analysis.htg, callees)]))
        is_floating = any(part.type in (ir.Type.REAL, ir.Type.COMPLEX) for part in parts)
        harmless = set() if any(map(_rests_on_a_size, parts)) else self._sizes
        for span in filter(self._is_preprocessed, code):
            for name in self._words(span).intersection(self._deciding) - harmless:
                yield span, self._deciding[name]
            if _ASSERTS_AN_EFFECT.search(code_in(span)):
                yield span, {"NDEBUG"}
        reach = _Reach(loop, callees) if self._variants else None
        spans = (node.routine.span, *code)
        visible = {word.lower() for span in spans for word in self._words(span)}
        by_file = defaultdict[SourceFile, list[Span]](list)
        for span in code:
            by_file[span.file].append(span)
        for each in self._variants:
            assert reach is not None
            if each.conditional and _holds(each.span, node.span):
                continue
            near = by_file.get(each.span.file, ())
            if (
                (near and (each.includes or any(_meets(each.span, span) for span in near)))
                or not visible.isdisjoint(each.decided)
                or (not visible.isdisjoint(each.switches) and reach.is_near(each))
                or reach.is_touched_by(each)
                or (is_floating and not each.words.isdisjoint(thread_state.NAMES))
            ):
                yield each.span, set(each.macros)

    def test(
        self, loop: Node, causes: list[tuple[Span, set[str]]], threads: bool, is_around: bool
    ) -> str:
        """That the macros are as they were when the loop was read.

        `is_around`: no `#else` is needed, so a compiler that skips the `#` lines does no harm.
        """
        file = loop.span.file
        names = set(reachable((name for _, some in causes for name in some), self._behind))
        if not names:
            return ""
        place = min(f"{span.file.path}:{span.line}" for span, some in causes if some)
        values = self._project.macros_at(file, loop.span.start, likely=is_around)
        if values is None:
            raise Refusal(
                f"other -D options change the code at {place}, and an #if cannot be used here; "
                "compile this file with -cpp, and give --flags=-cpp here"
            )
        for span in (span for span, some in causes if threads and "_OPENMP" in some):
            if "_OPENMP" not in (self._project.macros_at(span.file, span.start) or ["_OPENMP"]):
                place = f"{span.file.path}:{span.line}"
                raise Refusal(
                    f"-fopenmp changes the code at {place}; give -D_OPENMP to check that code"
                )
        names -= {"_OPENMP"} if threads else set()
        given = {
            test
            for each in self._macros.conditionals
            if _holds(each.span, loop.span) and loop.span.start < each.branches[1]
            if "||" not in each.tests[0] and each.span.text.startswith("#if ")
            for test in each.tests[0].split(" && ")
        }
        tests = (test for name in sorted(names) for test in _pinned(name, values.get(name)))
        return " && ".join(test for test in tests if test not in given)

    def _behind(self, name: str) -> set[str]:
        named = self._macros.words_behind([name]).intersection(self._deciding)
        return {each for word in named for each in self._deciding[word]}

    def _is_size(self, name: str) -> bool:
        bodies = [body.strip() for body in self._macros.bodies.get(name, [""])]
        numbers = (re.fullmatch(r"\(?(\d{1,18})[uUlL]*\)?", body) for body in bodies)
        return all(
            int(number[1]) >= _SMALLEST_SIZE if number else _REAL.fullmatch(body)
            for body, number in zip(bodies, numbers, strict=True)
        )

    def _is_preprocessed(self, span: Span) -> bool:
        """Plain Fortran may use the name of one of C's macros."""
        is_plain = span.file.language != "c" and span.file.path.endswith(_PLAIN_FORTRAN)
        return not is_plain or self._project.macros_at(span.file, span.start) is not None

    def _words_in(self, span: Span) -> set[str]:
        return self._macros.words_behind(WORD.findall(code_in(span)))

    @cached_property
    def _variants(self) -> list[Variant]:
        found = [
            self._variant(each.span, each.macros, each)
            for each in self._macros.conditionals
            if each.macros
        ]
        varying = self._deciding.keys() - self._sizes
        routines = (each for each in self._project.routines if self._is_preprocessed(each.span))
        for routine in routines if varying else ():
            code, span = code_in(routine.span), routine.span
            for use in WORD.finditer(code) if varying & self._words(span) else ():
                names = self._macros.words_behind([use[0]]) & varying
                if names and self._stays_in_statement(use, names):
                    end = _STATEMENT.match(code, use.start()) or use
                    own = Span(span.file, span.start + use.start(), span.start + end.end())
                else:  # as a test, it may decide any statement
                    own = span
                macros = {macro for name in names for macro in self._deciding[name]}
                found += [self._variant(own, macros, None)] if macros else []
        return list({(each.span, each.macros): each for each in found}.values())

    def _stays_in_statement(self, use: re.Match[str], names: set[str]) -> bool:
        macros, code = self._macros, use.string
        starts = code[max(0, use.start() - 400) : use.start()].rstrip().endswith((";", "{", "}"))
        if starts and use[0] in macros.bodies:
            if macros.takes_arguments(use[0]) or code.startswith(";", use.end()):
                return True
        return all(map(macros.takes_arguments, names & {*macros.bodies}))

    def _variant(self, span: Span, macros: set[str], conditional: Conditional | None) -> Variant:
        def lowered(text: str) -> set[str]:
            return {word.lower() for word in self._macros.words_behind(WORD.findall(text))}

        code = code_in(span)
        if conditional:  # a definition counts where it is used
            code = re.sub(r"(?m)^[ \t]*#(?:\\\r?\n|.)*", "", code)
        words, active = lowered(code), lowered(_OUTPUT.sub("", code))
        bodies = (
            self._macros.bodies.get(w, ()) for w in self._macros.words_behind(WORD.findall(code))
        )
        may_set = span.file.language != "c" or _SETS.search(" ".join([code, *chain(*bodies)]))
        switches = set(_SWITCH.findall(code_in(span).lower()) if conditional else ())
        is_local = switches and any(_holds(each.span, span) for each in self._project.routines)
        decided = (_retyped(code_in(span)) if conditional else set()) | (
            set() if is_local else switches
        )
        return Variant(
            span,
            frozenset(macros),
            words,
            active,
            conditional,
            bool(may_set),
            decided,
            switches,
            '#include "' in span.text,
        )


_builds_of = lru_cache(maxsize=2)(_Builds)


class _Reach:
    """The names by which code outside a loop could change what it works on, or see its copies."""

    def __init__(self, loop: TargetLoop, callees: set[ir.Routine]) -> None:
        routine, graph = loop.node.routine, loop.analysis.call_graph
        indices = {node.counter.index.symbol for node in loop.node.loops() if node.counter}
        copied = indices | loop.remedies.keys()
        summed = {each for each, kinds in loop.remedies.items() if "reduction" in kinds}
        shared = {*loop.touched, *(ref.symbol.root for ref in loop.all_references)}
        shared = {each for each in shared if not each.traits & ir.Trait.UNSEEN}
        lasting = {each for each in copied | shared if each.owner != routine.key or each.placement}
        routines = loop.analysis.project.routines if lasting & copied else ()
        readers = {each for each in routines if _declares(each, lasting & copied)}
        above = graph.above([routine])
        self._copied, self._shared = _names(lasting & copied), _names(lasting)
        # Where some callers are unseen already, the verdict allows for one more.
        callers = above if loop.analysis.summaries.is_closed(routine) else {routine: None}
        self._copied |= {each.name.lower() for each in callers | graph.above(readers)}
        self._shared |= {each.name.lower() for each in callees}
        locals_of = {routine: (_names(copied) | _JUMPS, _names(shared))}
        for caller, call in (pair for each in above for pair in graph.calls_to(each)):
            refs = (e for e in ir.subexpressions(*call.arguments) if isinstance(e, ir.Ref))
            given = _names({ref.symbol.root for ref in refs})
            own = locals_of.setdefault(caller, (set(), set()))
            own[not any(each.storage is ir.Storage.DUMMY for each in copied - summed)].update(given)
        self._by_file = defaultdict[SourceFile, dict[ir.Routine, tuple[set[str], set[str]]]](dict)
        for each, (_, names) in locals_of.items():
            self._by_file[each.span.file][each] = locals_of[each]
            names.update(reachable(names, _feeding(each).__getitem__))
            outer = (s for s in each.symbols.values() if s.owner != each.key or s.placement)
            self._shared |= names & _names(set(filter(is_global, outer)))
        self._routine = routine

    def is_near(self, variant: Variant) -> bool:
        return _meets(variant.span, self._routine.span)

    def is_touched_by(self, variant: Variant) -> bool:
        near = [
            (copied, shared if variant.may_set or each is self._routine else shared - _flat(each))
            for each, (copied, shared) in self._by_file[variant.span.file].items()
            if _meets(variant.span, each.span)
        ]
        return any(
            variant.words & copied or variant.active & shared
            for copied, shared in [(self._copied, self._shared), *near]
        )


def _flat(routine: ir.Routine) -> set[str]:
    """A C call that gets these can change no address and no integer."""
    symbols = set(routine.symbols.values())
    deep = {s for s in symbols if s.dimensions and s.type is not ir.Type.REAL}
    return _names(symbols) - _names(deep | {s for s in symbols if s.type is ir.Type.DERIVED})


@lru_cache(maxsize=1024)
def _feeding(routine: ir.Routine) -> dict[str, set[str]]:
    """For each integer or pointer, by name, those that it is worked out from."""
    found = defaultdict[str, set[str]](set)
    for each in ir.walk(routine.body):
        if isinstance(each, ir.Assign) and each.target.type in (ir.Type.INTEGER, ir.Type.LOGICAL):
            for name in _names({each.target.symbol.root}):
                found[name] |= _names(set(symbols_in(each.value)))
    return found


def _retyped(code: str) -> set[str]:
    """The types that some C defines, but for those that only choose a precision."""
    found = _TYPEDEF.findall(code)
    return {name.lower() for text, name in found if not re.search(r"\b(float|double)\b", text)}


def _declares(routine: ir.Routine, symbols: set[ir.Symbol]) -> bool:
    blocks = {each.placement.block for each in symbols if each.placement}
    return any(
        each in symbols or (each.placement and each.placement.block in blocks)
        for each in routine.symbols.values()
    )


def _names(symbols: set[ir.Symbol]) -> set[str]:
    return {word.lower() for each in symbols for word in WORD.findall(each.name)[:1]}


def _rests_on_a_size(part: ir.Expr) -> bool:
    """As `a[i + 100]` does, which is safe only while the loop is short."""
    inside = ir.subexpressions(*ir.operands_of(part)) if isinstance(part, ir.Ref) else ()
    return any(
        isinstance(operand, ir.Constant) and abs(float(operand.value)) >= _SMALLEST_SIZE
        for each in inside
        if each.type is ir.Type.INTEGER
        if getattr(each, "operator", getattr(each, "name", "")) in ("+", "-", "mod", "iand")
        for operand in ir.operands_of(each)
    )


def _is_truth(body: str) -> bool:
    return body.strip().lower() in (".true.", ".false.")


def _pinned(name: str, value: str | None) -> list[str]:
    if value is None:
        return [f"!defined({name})"]
    if _is_truth(value):
        raise Refusal(f"other builds may give {name} another value, which no #if can test")
    is_testable = re.fullmatch(r"\(?-?(?:\d+[uUlL]*|[A-Za-z_]\w*)\)?", value)
    if name.startswith("__") or not is_testable:
        return [f"defined({name})"]
    is_evident = value.isdecimal() and int(value)  # an undefined name counts as 0
    return [f"defined({name})"] * (not is_evident) + [f"{name}+0 == {value}"]


def _holds(outer: Span, inner: Span) -> bool:
    return outer.file is inner.file and outer.start <= inner.start and inner.end <= outer.end


def _meets(one: Span, other: Span) -> bool:
    return one.file is other.file and one.start < other.end and other.start < one.end
