"""Confines a change to the builds that it was proved for.

The analysis sees one build. Another `-D` may turn on code in the loop, in a callee or around them.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import chain

from naraview.analysis.graphs import reachable
from naraview.analysis.htg import Node
from naraview.analysis.judging import thread_state
from naraview.analysis.variables import is_global
from naraview.frontends import ir
from naraview.frontends.project import Project
from naraview.frontends.source import SourceFile, Span
from naraview.transforms.choices import choices_of
from naraview.transforms.edits import Edit, Order, Refusal, insertion, lines_of
from naraview.transforms.growing_arrays import choosing_bounds, largest_sizes, on_stacks
from naraview.transforms.macros import (
    WORD,
    Conditional,
    code_in,
    enumerators_around,
    macros_of,
)
from naraview.transforms.pinning import is_truth, pinned
from naraview.transforms.size_macros import SMALLEST_OFFSET, SizesIn
from naraview.transforms.subtrees import expressions_in
from naraview.transforms.target_loop import TargetLoop
from naraview.transforms.variants import Reach, Variant, meets

_OUTPUT = re.compile(r"\bf?printf\s*\([^;]*;|^\s*(?:print\b|write\s*\(\s*[*\d]).*", re.I | re.M)
_SWITCH = re.compile(r"([\w$]+)\s*=\s*\(?(?:\.?true|\.?false|[0-3])\b", re.I)
_STATEMENT = re.compile(r"(?:&[ \t]*\r?\n|[^;\n]|(?<=[,(])\s)*")
_ASSERTS_AN_EFFECT = re.compile(r"\bassert\s*\([^;\"]*(?:\+\+|--|[^;=!<>]=[^=])")
_SETS = re.compile(r"(?<![=!<>])=(?!=)|[<>]{2}=|\+\+|--|(?<!&)&(?!&)|\b(?:static|extern)\b")
_TYPEDEF = re.compile(r"\btypedef\s+([^;]*?)([\w$]+)\s*;")
_STORAGE = re.compile(r"(?i)\b(?:union|volatile|_Thread_local|__thread|pointer|target)\b")
_USE = re.compile(r"(?m)^\s*use\b[\s:]*([\w$]+)")
_ROUTINE = re.compile(
    r"(?ms)^[\w \t()=*]*\b(subroutine|function)[ \t]+(\w+)\b.*?^[ \t]*end[ \t]*\1[ \t]+\2\b"
)
_OPTIONAL_END = re.compile(r"(?i)\s*!\$omp end parallel do\s*")
"""It would need an `#if` of its own."""
_AROUND = {Order.BEFORE: (Order.IF, Order.LINES), Order.AFTER: (Order.RESUME, Order.ENDIF)}


def confined(
    loops: Sequence[TargetLoop], callees: set[ir.Routine], edits: list[Edit], threads: bool = False
) -> tuple[list[Edit], str]:
    """Edits to some neighbouring loops, under an `#if` where they need one; and its test."""
    first, last = loops[0], loops[-1]
    builds, file = _builds_of(first.analysis.project), first.node.span.file
    causes = [each for loop in loops for each in builds.affecting(loop, callees)]
    for array in on_stacks(first, callees) if threads else ():
        if array.declared and (macros := choosing_bounds(first.analysis.project, array)):
            causes.append((array.declared, macros))
    span = first.node.span
    is_around = threads and not any(
        e.span.file is file and span.start < e.span.start < span.end for e in edits
    )
    tests = [builds.test(first.node, causes, threads, is_around)] if causes else []
    tests += largest_sizes(first, callees) if threads and is_around else ()
    if not (test := " && ".join(filter(None, tests))):
        return edits, ""
    newline = "\r\n" if "\r\n" in file.text else "\n"
    opening, closing = f"#if {test}{newline}", f"#endif{newline}"
    if is_around:
        edits = [each for each in edits if not _OPTIONAL_END.fullmatch(each.text)]
        own = [each for each in edits if each.order in _AROUND and each.text]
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
        self._choices = choices_of(project)

    def affecting(
        self, loop: TargetLoop, callees: set[ir.Routine]
    ) -> Iterator[tuple[Span, set[str]]]:
        """The places where other builds may spoil the loop, each with the macros that decide."""
        if not (self._choices.deciding or self._macros.conditionals):
            return
        node = loop.node
        code = [node.span, *(each.span for each in callees)]
        parts = list(expressions_in([node, *map(loop.analysis.htg, callees)]))
        is_floating = any(part.type in (ir.Type.REAL, ir.Type.COMPLEX) for part in parts)
        is_sized = any(map(self._choices.sizes_in, code))
        is_decided = is_sized and SizesIn(loop, callees, self._choices.sizes_in).may_decide()
        harmless = set() if is_decided else self._choices.sizes
        for span in filter(self._choices.is_preprocessed, code):
            for name in self._choices.words(span).intersection(self._choices.deciding) - harmless:
                yield span, self._choices.deciding[name]
            if _ASSERTS_AN_EFFECT.search(code_in(span)):
                yield span, {"NDEBUG"}
        declared = {each.declared for each in loop.touched if is_global(each) and each.declared}
        for span in filter(self._choices.is_preprocessed, map(lines_of, declared)):
            for name in (
                self._choices.words(span).intersection(self._choices.deciding) - self._choices.sizes
            ):
                if any(_STORAGE.search(body) for body in self._macros.bodies.get(name, ())):
                    yield span, self._choices.deciding[name]
        used = self._macros.words_in_constants(
            w for span in code for w in self._choices.words(span)
        )
        for name in used.intersection(self._choices.deciding) - harmless:
            if all(map(_is_switch, self._macros.bodies.get(name, ["?"]))):
                yield node.span, self._choices.deciding[name]
        yield from self._against_directives(loop)
        yield from self._through_sizes(loop, callees, code)
        reach = Reach(loop, callees) if self._variants else None
        spans = (node.routine.span, *code, *map(lines_of, declared))
        visible = {word.lower() for span in spans for word in self._choices.words(span)}
        visible.update(word.lower() for word in used)
        visible.update(f"use {each.key.partition('::')[0]}" for each in callees)
        visible.update(f"use {each.owner}" for each in loop.touched)
        by_file = defaultdict[SourceFile, list[Span]](list)
        for span in code:
            by_file[span.file].append(span)
        if reach is None:
            return
        keys = [*by_file, *reach.files, *reach.names, *thread_state.NAMES]
        keys += (f"sets {word}" for word in visible)
        for place in sorted({place for key in keys for place in self._index.get(key, ())}):
            each = self._variants[place]
            if each.conditional and _holds(each.span, node.span):
                continue
            near = by_file.get(each.span.file, ())
            if (
                (near and (each.includes or any(meets(each.span, span) for span in near)))
                or not visible.isdisjoint(each.decided)
                or (not visible.isdisjoint(each.switches) and reach.is_near(each))
                or reach.is_touched_by(each)
                or (is_floating and not each.words.isdisjoint(thread_state.NAMES))
            ):
                yield each.span, set(each.macros)

    def _against_directives(self, loop: TargetLoop) -> Iterator[tuple[Span, set[str]]]:
        """Other builds may make the routine PURE, or have directives of their own."""
        choices, node, routine = self._choices, loop.node, loop.node.routine
        if {"pure", "elemental"} & self._macros.prefixes_of(routine):
            for name in choices.words(lines_of(routine.header)).intersection(choices.deciding):
                yield routine.header, choices.deciding[name]
        for hidden in choices.directed.get(node.span.file, ()):
            if routine.span.start < hidden.span.start < hidden.span.end < node.span.end:
                yield hidden.span, hidden.macros
        if choices.storing:
            symbols = {*loop.touched, *(ref.symbol for ref in loop.all_references)}
            names = {word.lower() for each in symbols for word in WORD.findall(each.name)}
            yield from ((c.span, c.macros) for c, words in choices.storing if words & names)

    def _through_sizes(
        self, loop: TargetLoop, callees: set[ir.Routine], code: list[Span]
    ) -> Iterator[tuple[Span, set[str]]]:
        """A size may reach the loop as a named constant or in a variable."""
        choices = self._choices
        if any(map(choices.choosing, code)):
            if SizesIn(loop, callees, choices.choosing, SMALLEST_OFFSET).may_decide():
                yield from ((span, choices.choosing(span)) for span in code)
        if choices.sizes or choices.chosen:
            for span in SizesIn(loop, callees, choices.sizes_in).relied_on():
                choices.check_testable(span)
                yield span, choices.sizing(span)

    def test(
        self, loop: Node, causes: list[tuple[Span, set[str]]], threads: bool, is_around: bool
    ) -> str:
        """That the macros are as they were when the loop was read.

        `is_around`: no `#else` is needed, so a compiler that skips the `#` lines does no harm.
        """
        file = loop.span.file
        names = set(reachable((name for _, some in causes for name in some), self._choices.behind))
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
        given = {
            test
            for each in self._macros.conditionals
            if _holds(each.span, loop.span) and loop.span.start < each.branches[1]
            if "||" not in each.tests[0] and each.span.text.startswith("#if ")
            for test in each.tests[0].split(" && ")
        }
        given |= {"defined(_OPENMP)", "!defined(_OPENMP)"} if threads else set()
        tests = (test for name in sorted(names) for test in pinned(name, values, self._macros))
        return " && ".join(test for test in dict.fromkeys(tests) if test not in given)

    @cached_property
    def _variants(self) -> list[Variant]:
        found = [
            self._variant(each.span, each.macros, each)
            for each in self._macros.conditionals
            if each.macros
        ]
        varying = self._choices.deciding.keys() - self._choices.sizes
        routines = (
            each for each in self._project.routines if self._choices.is_preprocessed(each.span)
        )
        for routine in routines if varying else ():
            code, span = code_in(routine.span), routine.span
            for use in WORD.finditer(code) if varying & self._choices.words(span) else ():
                names = self._macros.words_behind([use[0]]) & varying
                if names and self._stays_in_statement(use, names):
                    end = _STATEMENT.match(code, use.start()) or use
                    own = Span(span.file, span.start + use.start(), span.start + end.end())
                else:  # as a test, it may decide any statement
                    own = span
                macros = {macro for name in names for macro in self._choices.deciding[name]}
                found += [self._variant(own, macros, None)] if macros else []
        return list({(each.span, each.macros): each for each in found}.values())

    @cached_property
    def _index(self) -> dict[object, list[int]]:
        """The places in `_variants` by file and by word, so that no loop looks at them all."""
        index = defaultdict[object, list[int]](list)
        for place, each in enumerate(self._variants):
            settings = (f"sets {word}" for word in each.decided | each.switches)
            for key in (each.span.file, *each.words, *each.active, *settings):
                index[key].append(place)
        return index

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
            set() if is_local else switches & {*_SWITCH.findall(_outside_routines(span))}
        )
        if conditional:
            decided |= {word.lower() for word in enumerators_around(span)}
            used = _USE.findall(code.lower())
            decided |= {f"use {name}" for name in used if len(set(used)) > 1}  # one or the other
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


def _outside_routines(span: Span) -> str:
    """In lower case, without the Fortran routines that it holds whole."""
    code = code_in(span).lower()
    return code if span.file.language == "c" else _ROUTINE.sub("", code)


def _retyped(code: str) -> set[str]:
    """The types that some C defines, but for those that only choose a precision."""
    found = _TYPEDEF.findall(code)
    return {name.lower() for text, name in found if not re.search(r"\b(float|double)\b", text)}


def _is_switch(body: str) -> bool:
    """A kind is 4 or more."""
    return is_truth(body) or body.strip(" ()") in ("-1", "0", "1", "2", "3")


def _holds(outer: Span, inner: Span) -> bool:
    return outer.file is inner.file and outer.start <= inner.start and inner.end <= outer.end
