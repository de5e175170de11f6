"""Confines a change to the builds that it was proved for.

The analysis sees one build. Another `-D` may turn on code in the loop, in a callee or around them.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, cached_property, lru_cache
from itertools import chain

from naraview.analysis.graphs import reachable
from naraview.analysis.htg import Node
from naraview.analysis.judging import thread_state
from naraview.analysis.variables import is_global
from naraview.frontends import ir
from naraview.frontends.project import Project
from naraview.frontends.source import SourceFile, Span
from naraview.transforms.edits import Edit, Order, Refusal, insertion, lines_of
from naraview.transforms.macros import (
    WORD,
    Conditional,
    code_in,
    constants_in,
    enumerators_around,
    macros_of,
)
from naraview.transforms.pinning import DEFINED, is_truth, pinned, value_of
from naraview.transforms.size_macros import SMALLEST_OFFSET, SMALLEST_SIZE, SizesIn
from naraview.transforms.subtrees import expressions_in
from naraview.transforms.target_loop import TargetLoop
from naraview.transforms.variants import Reach, Variant, meets

_MOST_COPIED = 2**20
"""Bytes, for a thread's stack."""
_REAL = re.compile(r"\(?-?(?:\d*\.\d|\d+\.|\d+[eEdD])[-+\w]*\)?|float|double")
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
_OPENMP_LINE = re.compile(
    r"(?im)^[ \t]*(?:[!c*]\$|#[ \t]*pragma[ \t]+)omp[ \t]*(?:parallel|do|for|simd|target|teams)"
)
_CHANGES_STORAGE = re.compile(r"(?i)\b(?:threadprivate|_Thread_local|__thread)\b|\bunion\s*#")
_INTEGERS = re.compile(r"(?m)^[ \t]*integer\b(?:[^!\n]*::)?((?:&[^\n]*\n|\n {5}[^\s0]|[^!\n])*)")
_DECLARED = re.compile(r"(?:^|,)[\s&]*(\w+)")
_OPTIONAL_END = re.compile(r"(?i)\s*!\$omp end parallel do\s*")
"""It would need an `#if` of its own."""
_AROUND = {Order.BEFORE: (Order.IF, Order.LINES), Order.AFTER: (Order.RESUME, Order.ENDIF)}
_PLAIN_FORTRAN = (".f", ".for", ".f90", ".f95", ".f03", ".f08")


def confined(
    loops: Sequence[TargetLoop], callees: set[ir.Routine], edits: list[Edit], threads: bool = False
) -> tuple[list[Edit], str]:
    """Edits to some neighbouring loops, under an `#if` where they need one; and its test."""
    first, last = loops[0], loops[-1]
    builds, file = _builds_of(first.analysis.project), first.node.span.file
    causes = [each for loop in loops for each in builds.affecting(loop, callees)]
    for array in _on_stacks(first, callees) if threads else ():
        if array.declared and (macros := builds.choosing_bounds(array)):
            causes.append((array.declared, macros))
    span = first.node.span
    is_around = threads and not any(
        e.span.file is file and span.start < e.span.start < span.end for e in edits
    )
    tests = [builds.test(first.node, causes, threads, is_around)] if causes else []
    tests += builds.largest_sizes(first, callees) if threads and is_around else ()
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


def _bounds_text(project: Project, array: ir.Symbol) -> str:
    text = code_in(lines_of(project.current(array.declared))) if array.declared else ""
    shape = re.search(
        rf"(?i)\b{re.escape(array.name)}\s*((?:\[[^]]*\]\s*)+|\([^=]*?\)(?=\s*(?:,|$|!)))", text
    )
    return shape[1] if shape else text.partition("::")[0]


def _on_stacks(loop: TargetLoop, callees: set[ir.Routine]) -> list[ir.Symbol]:
    """The arrays of which each thread has its own."""
    own = (s for r in callees for s in r.symbols.values() if s.storage is ir.Storage.LOCAL)
    return [each for each in (*loop.remedies, *own) if each.dimensions and not each.parent]


class _Builds:
    def __init__(self, project: Project) -> None:
        self._project, self._macros = project, macros_of(project)
        self._words, self._has_cpp = cache(self._words_in), cache(project.is_preprocessed)
        self._choosing = cache(self._choosing_in)
        self._deciding: dict[str, set[str]] = {}
        """For each macro that builds may define otherwise, those that decide how."""
        for name in (WORD.findall(each)[0] for each in project.options.defines):
            self._deciding[name] = {name}
        for each in self._macros.conditionals:
            for name in each.defines | self._macros.included_by(each):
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
        is_sized = any(map(self._sizes_in, code))
        is_decided = is_sized and SizesIn(loop, callees, self._sizes_in).may_decide()
        harmless = set() if is_decided else self._sizes
        for span in filter(self._is_preprocessed, code):
            for name in self._words(span).intersection(self._deciding) - harmless:
                yield span, self._deciding[name]
            if _ASSERTS_AN_EFFECT.search(code_in(span)):
                yield span, {"NDEBUG"}
        declared = {each.declared for each in loop.touched if is_global(each) and each.declared}
        for span in filter(self._is_preprocessed, map(lines_of, declared)):
            for name in self._words(span).intersection(self._deciding) - self._sizes:
                if any(_STORAGE.search(body) for body in self._macros.bodies.get(name, ())):
                    yield span, self._deciding[name]
        used = self._macros.words_in_constants(w for span in code for w in self._words(span))
        for name in used.intersection(self._deciding) - harmless:
            if all(map(_is_switch, self._macros.bodies.get(name, ["?"]))):
                yield node.span, self._deciding[name]
        if {"pure", "elemental"} & self._macros.prefixes_of(node.routine):
            for name in self._words(lines_of(node.routine.header)).intersection(self._deciding):
                yield node.routine.header, self._deciding[name]
        for hidden in self.directed.get(node.span.file, ()):
            if node.routine.span.start < hidden.span.start < hidden.span.end < node.span.end:
                yield hidden.span, hidden.macros
        if self._storing:
            symbols = {*loop.touched, *(ref.symbol for ref in loop.all_references)}
            names = {word.lower() for each in symbols for word in WORD.findall(each.name)}
            yield from ((each.span, each.macros) for each, words in self._storing if words & names)
        spans = (node.routine.span, *code)
        if any(map(self._choosing, code)):
            if SizesIn(loop, callees, self._choosing, SMALLEST_OFFSET).may_decide():
                yield from ((span, self._choosing(span)) for span in code)
        if self._sizes or self._chosen:
            for span in SizesIn(loop, callees, self._sizes_in).relied_on():
                self._check_testable(span)
                yield span, self._sizing(span)
        reach = Reach(loop, callees) if self._variants else None
        spans += tuple(map(lines_of, declared))
        visible = {word.lower() for span in spans for word in self._words(span)}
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

    def sizes_of(self, array: ir.Symbol) -> set[str]:
        """The macros in its declared bounds that other builds may make larger."""
        sizes = self.words_in_bounds(array) & self._sizes
        return {name for name in sizes if not any(map(_REAL.search, self._macros.bodies[name]))}

    def choosing_bounds(self, array: ir.Symbol) -> set[str]:
        """The macros that pick a named constant in its declared bounds."""
        chosen = (self._chosen.get(word.lower(), ()) for word in self.words_in_bounds(array))
        return set().union(*chosen)

    def words_in_bounds(self, array: ir.Symbol) -> set[str]:
        if not ((self._sizes or self._chosen) and array.dimensions and array.declared):
            return set()
        bounds = WORD.findall(_bounds_text(self._project, array))
        return self._macros.words_behind(bounds) | self._macros.words_in_constants(bounds)

    def largest_sizes(self, loop: TargetLoop, callees: set[ir.Routine]) -> list[str]:
        """Tests that the threads' copies of arrays still fit their stacks."""
        arrays = list(filter(self.sizes_of, _on_stacks(loop, callees)))
        size = sum(loop.dialect.bytes_of(each) or 0 for each in arrays)
        values = size and self._project.macros_at(loop.node.span.file, loop.node.span.start)
        if not values:
            return []
        factors = (
            len(each.dimensions) + _bounds_text(self._project, each).count("*") for each in arrays
        )
        growth = max(1, _MOST_COPIED / size) ** (1 / max(factors))
        names = sorted(set().union(*map(self.sizes_of, arrays)))
        given = {name: value_of(values.get(name, "")) for name in names}
        return [f"{name}+0 <= {int(n * growth)}" for name, n in given.items() if n]

    def _sizes_in(self, span: Span) -> set[str]:
        return self._words(span) & self._sizes

    def _check_testable(self, span: Span) -> None:
        """A real that `-D` sets, and that a test in the loop compares."""
        name = span.text
        if name in self._sizes and name in self._deciding[name]:
            if any(_REAL.fullmatch(body.strip()) for body in self._macros.bodies[name]):
                raise Refusal(f"other builds may give {name} another value, which no #if can test")

    def _sizing(self, span: Span) -> set[str]:
        """The macros that decide its sizes."""
        return self._choosing(span).union(*(self._deciding[name] for name in self._sizes_in(span)))

    def _choosing_in(self, span: Span) -> set[str]:
        """The macros that decide the values of its named constants."""
        behind = self._macros.words_in_constants(self._words(span))
        chosen = (self._chosen.get(word.lower(), ()) for word in self._words(span) | behind)
        return set().union(*chosen, *(self._deciding[name] for name in behind & self._sizes))

    @cached_property
    def directed(self) -> dict[SourceFile, list[Conditional]]:
        """The conditionals that hold a directive which this build leaves out."""
        seen = {
            (each.span.file, each.span.line)
            for r in self._project.routines
            for each in r.directives
        }
        found = defaultdict[SourceFile, list[Conditional]](list)
        for each in self._macros.conditionals:
            file, starts = each.span.file, _OPENMP_LINE.finditer(each.span.text)
            if any((file, file.line_of(each.span.start + it.end())) not in seen for it in starts):
                found[file].append(each)
        return found

    @cached_property
    def _storing(self) -> list[tuple[Conditional, set[str]]]:
        """Those that make variables thread-local or overlapping, with the words they bear on."""
        found = []
        for each in (each for each in self._macros.conditionals if each.macros):
            text = each.span.file.text
            for mark in _CHANGES_STORAGE.finditer(code_in(each.span)):
                start = each.span.start + mark.end()
                end = text.find(")" if mark[0].lower() == "threadprivate" else ";", start)
                found.append((each, set(WORD.findall(text[start:end].lower()))))
        return found

    @cached_property
    def variable_elsewhere(self) -> set[str]:
        """The named constants of one branch that another declares as variables."""
        found = set[str]()
        for each in self._macros.conditionals:
            constants = Counter(name for name, _ in constants_in(each.span))
            lists = _INTEGERS.findall(each.span.text.lower()) if constants else ()
            declared = Counter(name for text in lists for name in _DECLARED.findall(text))
            found.update(name for name in constants if declared[name] > constants[name])
        return found

    @cached_property
    def _chosen(self) -> dict[str, set[str]]:
        """The named constants that an `#if` defines, each with its macros."""
        found = defaultdict[str, set[str]](set)
        for each in self._macros.conditionals:
            for name, _ in constants_in(each.span):
                found[name] |= each.macros
        return found

    def _behind(self, name: str) -> set[str]:
        named = self._macros.words_behind([name]).intersection(self._deciding)
        deciding = {each for word in named for each in self._deciding[word]}
        return deciding | (self._macros.tested_through(name) if name in self._tested else set())

    @cached_property
    def _tested(self) -> set[str]:
        """The macros whose values some `#if` uses."""
        tests = (DEFINED.sub("", test) for each in self._macros.conditionals for test in each.tests)
        return self._macros.words_behind(WORD.findall(" ".join(tests)))

    def _is_size(self, name: str) -> bool:
        bodies = [body.strip() for body in self._macros.bodies.get(name, [""])]
        return all(
            (value_of(body) or 0) >= SMALLEST_SIZE or _REAL.fullmatch(body) for body in bodies
        )

    def _is_preprocessed(self, span: Span) -> bool:
        """Plain Fortran may use the name of one of C's macros."""
        is_plain = span.file.language != "c" and span.file.path.endswith(_PLAIN_FORTRAN)
        return not is_plain or self._has_cpp(span.file)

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


def may_grow(project: Project, array: ir.Symbol) -> bool:
    """Whether other builds may declare it larger."""
    builds = _builds_of(project)
    return bool(builds.sizes_of(array) or builds.choosing_bounds(array))


def check_savable(project: Project, routine: ir.Routine, array: ir.Symbol) -> None:
    """Refuse a SAVE that another build would reject, or that its threads would share."""
    builds = _builds_of(project)
    if "recursive" in macros_of(project).prefixes_of(routine):
        raise Refusal("another build makes the routine RECURSIVE")
    if any(word.lower() in builds.variable_elsewhere for word in builds.words_in_bounds(array)):
        raise Refusal("another build sizes it at run time")


def threaded_elsewhere(project: Project) -> list[ir.Routine]:
    """The routines in which other builds have directives of their own."""
    hidden = _builds_of(project).directed
    return [
        routine
        for routine in project.routines
        if any(meets(each.span, routine.span) for each in hidden.get(routine.span.file, ()))
    ]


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
