"""Fortran's OpenMP directives, and what they demand of declarations."""

import re
from abc import ABC
from collections.abc import Callable, Iterable, Sequence
from itertools import chain

from naraview.analysis.htg import Node
from naraview.frontends import ir
from naraview.frontends.fortran.declarations.records import runs_hooks
from naraview.frontends.fortran.names.entities import Variable
from naraview.frontends.ir.directives import directive_text
from naraview.frontends.project import Project
from naraview.transforms.clauses import Clauses
from naraview.transforms.dialect import Code
from naraview.transforms.edits import Edit, Order, Refusal, insertion, lines_of
from naraview.transforms.fortran.declarations import components_in, too_long
from naraview.transforms.fortran.empty_arrays import EmptyArrays
from naraview.transforms.fortran.layout import SENTINEL, laid_out
from naraview.transforms.fortran.listing import listing_of
from naraview.transforms.fortran.loop_text import hints_above
from naraview.transforms.fortran.sizes import bytes_of
from naraview.transforms.fortran.thread_arrays import ThreadArrays
from naraview.transforms.macros import WORD, macros_of
from naraview.transforms.subtrees import is_declared_in, references_in

_ADDRESSED = ir.Trait.TARGET | ir.Trait.POINTER
_ASSIGN = re.compile(r"(?:^|\))assign\d+to[\w$]+$")
_BINDING = re.compile(r"(?i)\bbind\s*\(\s*c\b\W*?(?:name\W+(\w+)|\))")


class Directives(ThreadArrays, EmptyArrays, ABC):
    def check_private(self, symbol: ir.Symbol) -> None:
        if _has_deferred_length(symbol):
            raise Refusal(f"gfortran would let threads share the length of '{symbol.name}'")
        for part in components_in(symbol):
            if _has_deferred_length(part) or part in components_in(part):
                raise Refusal(f"gfortran cannot copy '{symbol.name}' with its '{part.name}'")
        if isinstance(symbol, Variable) and symbol.spec.polymorphic:
            raise Refusal(
                f"compilers cannot make a correct private copy of the polymorphic '{symbol.name}'"
            )
        if isinstance(symbol, Variable) and runs_hooks(symbol):
            raise Refusal(f"each thread's copy of '{symbol.name}' would run its type's routines")

    def check_heap_copies(self, symbol: ir.Symbol) -> None:
        if symbol.type is ir.Type.CHARACTER and symbol.element_bytes is None:
            raise Refusal(too_long(symbol))

    def check_threaded(self, call: ir.Call, callees: Iterable[ir.Routine]) -> None:
        if any(each.result and _has_deferred_length(each.result) for each in callees):
            raise Refusal(
                f"gfortran would let threads share the length of the result of {call.name} "
                f"at {call.span.file.path}:{call.span.line}"
            )

    def fit_for_threads(self, loop: Node, varies: Callable[[ir.Expr], bool]) -> list[Edit]:
        """gfortran makes up variables for some statements, and lets the threads share them."""
        shared = "gfortran would let threads share"
        for node in loop.walk():
            if node.counter and ir.Trait.ALLOCATABLE in node.counter.index.symbol.traits:
                raise Refusal(f"compilers cannot copy the index '{node.index}', an allocatable")
            if isinstance(node.statement, ir.Invoke) and node.statement.jumps:
                raise Refusal(f"{shared} the alternate return at line {node.line}")
            for each in node.statement.symbols if isinstance(node.statement, ir.Declare) else ():
                is_text = each.dimensions and each.type is ir.Type.CHARACTER
                lengths = node.expressions if is_text else ()
                if any(map(varies, filter(None, chain(*each.dimensions, lengths)))):
                    raise Refusal(f"{shared} the bounds of '{each.name}'; allocate it")
        for line in self.listing.touching(loop.span):
            if _ASSIGN.search(line.code):
                raise Refusal(f"{shared} the label that line {line.span.line} assigns")
        used = dict.fromkeys(ref.symbol for ref in references_in([loop]))
        nest = (node.statement for node in loop.loops() if isinstance(node.statement, ir.Loop))
        own = {each.counter.index.symbol for each in nest if each.concurrent and each.counter}
        others = {self.name_of(each).lower() for each in used.keys() - own}
        for name in others.intersection(each.name for each in own):
            raise Refusal(f"'{name}' is both a variable and a DO CONCURRENT's index; rename one")
        strings = (each for each in used if not is_declared_in(loop.span, each))
        return [self._target(each) for each in strings if self._is_lost_to_threads(each)]

    def _is_lost_to_threads(self, symbol: ir.Symbol) -> bool:
        """As a local allocatable string is, unless it is a TARGET."""
        is_own = symbol.owner == self.routine.key and symbol.storage is not ir.Storage.DUMMY
        is_plain = not (symbol.dimensions or symbol.parent or symbol.traits & _ADDRESSED)
        return is_own and is_plain and _has_deferred_length(symbol)

    def _target(self, symbol: ir.Symbol) -> Edit:
        if self.in_block(symbol):
            raise Refusal(f"gfortran's threads can read '{symbol.name}' only if it is a TARGET")
        return self._attribute("target", symbol)

    def check_directive(self, clauses: Clauses) -> None:
        if self.routine.pure or self.routine.elemental:
            raise Refusal(
                "a PURE or ELEMENTAL routine cannot hold a directive; drop that word, "
                "or give the directive to a loop that calls the routine"
            )
        for operator in {"max", "min", "iand", "ior", "ieor"}.intersection(clauses.reductions):
            if self.intrinsic_name(operator).lower() != operator:
                raise Refusal(f"the program's own '{operator}' hides the reduction's operator")

    def construct(self, words: str, clauses: Sequence[ir.Clause] = ()) -> tuple[Code, Code]:
        opening = self._omp(words, [each for each in clauses if each.name != "nowait"])
        closing = self._omp(f"end {words}", [each for each in clauses if each.name == "nowait"])
        return [opening], [closing] * (not words.startswith("atomic"))

    def above(self, statement: ir.Statement, code: Code) -> Edit:
        return self._beside(statement, code, lines_of(statement.span).start, Order.LINES)

    def below(self, statement: ir.Statement, code: Code) -> Edit:
        return self._beside(statement, code, lines_of(statement.span).end, Order.AFTER)

    def _beside(self, statement: ir.Statement, code: Code, offset: int, order: Order) -> Edit:
        line, lines = self.listing.at(statement.span.start), lines_of(statement.span)
        if line.label or line.span != statement.span or self.listing.touching(lines) != [line]:
            raise Refusal(f"the statement at line {line.span.line} needs a line of its own")
        text = laid_out(self.listing, code, self.listing.margin(line))
        return insertion(self.file, offset, text, order)

    def above_fixed(self, loop: Node, code: Code) -> Edit:
        is_written = (
            loop.counter
            and loop.counter.index.span.exact
            and re.match(r"(?i)[ \t]*do[ \t]+\w+[ \t]*=", lines_of(loop.span).text)
        )
        is_first = (
            is_written and not self.file.text[lines_of(loop.span).start : loop.span.start].strip()
        )
        hints = hints_above(loop.span)
        if not (is_first or macros_of(self.project).always_starts(loop.span, r"(?i:do)\b")):
            cause = "has a compiler's hint" if hints else "comes from a macro or an #if"
            raise Refusal(f"the loop {cause}, and its line does not start with a plain DO")
        text = laid_out(self.listing, code, self.listing.margin(self.listing.at(loop.span.start)))
        return insertion(self.file, (hints or lines_of(loop.span)).start, text, Order.BEFORE)

    def clause_reaches(self, ref: ir.Ref) -> bool:
        """Macros are expanded where the clause holds, unlike statement functions and aliases."""
        macros, words = macros_of(self.project), WORD.findall(ref.span.text)
        if ref.span.exact or not (words and words[0] in macros.bodies):
            return ref.span.exact
        return ref.symbol.root.name in map(str.lower, macros.words_behind(words))

    def copied_in(self, symbol: ir.Symbol) -> list[str]:
        if not (place := symbol.placement):
            return [self.name_of(symbol)]
        if symbol.owner != self.routine.key:
            raise Refusal(f"gfortran cannot copy the host's COMMON {place.block} to the threads")
        for other in self.project.routines:
            if _block_end(other, place.block) > _block_end(self.routine, place.block):
                raise Refusal(f"COMMON {place.block} is longer in {other.name} than it is here")
        members = (each for each in self.routine.symbols.values() if each.placement)
        return [  # flang ignores the block's name, and in a BLOCK gfortran cannot find it
            self.name_of(each)
            for each in members
            if each.placement and each.placement.block == place.block and not each.parent
        ]

    def _omp(self, words: str, clauses: Sequence[ir.Clause] = ()) -> str:
        return directive_text("omp", words.split(), clauses, "fortran", self.keyword, self.listed)

    def threadprivate(self, symbol: ir.Symbol) -> list[Edit]:
        if _is_named_in_c(self.project, symbol):
            raise Refusal(f"'{symbol.name}' must be threadprivate, but C declares it too")
        name = re.escape(symbol.placement.block.strip("/") if symbol.placement else symbol.name)
        for each in macros_of(self.project).conditionals:
            if re.search(rf"(?i)threadprivate\s*\([^)]*\b{name}\b", each.span.text):
                raise Refusal(f"only other builds make '{symbol.name}' threadprivate; check those")
        if symbol.placement:
            return self._threadprivate_common(symbol.placement.block)
        if symbol.storage is ir.Storage.MODULE and symbol.declared:
            declared = self.project.current(symbol.declared)
            listing = listing_of(self.project, declared.file)
            if (
                listing.preprocessor_line(declared)
                or listing.at(lines_of(declared).end - 1).span != declared
            ):
                raise Refusal(f"the declaration of '{symbol.name}' shares its line")
            margin = listing.margin(listing.at(declared.start))
            text = laid_out(listing, [self._threadprivate(symbol.name)], margin)
            return [insertion(listing.file, lines_of(declared).end, text, Order.DECLARATION)]
        owners = [
            routine
            for routine in self.project.routines
            if routine.key == symbol.owner and symbol in routine.symbols.values()
        ]
        if symbol.storage is not ir.Storage.SAVED or not owners:
            raise Refusal(
                f"a called routine uses '{symbol.name}', so no clause can make it private"
            )
        owner = type(self)(self.project, owners[0])
        if owner.in_block(symbol):
            raise Refusal(f"'{symbol.name}' must be threadprivate, but it belongs to a BLOCK")
        return [*owner._saved(symbol), self._declared_threadprivate(owners[0], symbol.name)]

    def _saved(self, symbol: ir.Symbol) -> list[Edit]:
        """A SAVE for what only the build's flags keep, as `threadprivate` needs it written."""
        lines = self.listing.touching(self.routine.span)
        naming = (each for each in lines if symbol.name in WORD.findall(each.written.lower()))
        if symbol.initial or any(line.code == "save" for line in lines):
            return []
        if any(line.kind in ("save", "data") or ",save" in line.code for line in naming):
            return []
        return [self.declaration(f"{self.keyword('save')} {self.name_of(symbol)}", Order.ATTRIBUTE)]

    def keep_static(self, symbol: ir.Symbol) -> Edit:
        own = self.listing.between(self.routine.span.start, self.routine.declarations_end)
        lines = (each for each in own if re.search(r"^automatic|,automatic\b.*::", each.code))
        is_automatic = any(self.mentions(line.span, symbol) for line in lines)
        if self.routine.pure or self.in_block(symbol) or is_automatic:
            raise Refusal("SAVE is not allowed there")
        if symbol.storage is ir.Storage.SAVED:
            raise Refusal(
                "gfortran needs it named in a SAVE, but the routine has a SAVE without a list"
            )
        if self.routine.kind != "program" and _is_reset(symbol):
            raise Refusal("SAVE would stop each call from setting its components to their defaults")
        return self._attribute("save", symbol)

    def _attribute(self, word: str, symbol: ir.Symbol) -> Edit:
        """Inside any `#if` that declares the variable, since other builds may do so otherwise."""
        text = f"{self.keyword(word)} {self.name_of(symbol)}"
        if not (symbol.declared and self.conditionals_around(symbol.declared)):
            return self.declaration(text, Order.ATTRIBUTE)
        line = self.listing.at(self.project.current(symbol.declared).start)
        code = laid_out(self.listing, [text], self.listing.margin(line))
        return insertion(self.file, lines_of(line.span).end, code, Order.ATTRIBUTE)

    def all_of(self, tests: Sequence[str]) -> str:
        if len(tests) > 1:
            tests = [f"({t})" if ".or." in t.lower() or "eqv." in t.lower() else t for t in tests]
        return self.keyword(" .and. ").join(tests)

    def any_of(self, tests: Sequence[str]) -> str:
        return self.keyword(" .or. ").join(f"({t})" if "eqv." in t.lower() else t for t in tests)

    def _threadprivate(self, name: str) -> str:
        return self.keyword(f"{SENTINEL} threadprivate({name})")

    def _declared_threadprivate(self, routine: ir.Routine, name: str) -> Edit:
        if routine.span.file not in self.project.sources or routine.doubts or routine.pure:
            raise Refusal(f"{name} cannot be declared threadprivate in {routine.name}")
        owner = type(self)(self.project, routine)
        return owner.declaration(owner._threadprivate(name), Order.ATTRIBUTE)

    def _threadprivate_common(self, block: str) -> list[Edit]:
        if block == "//" or not block.startswith("/"):
            raise Refusal("blank COMMON and EQUIVALENCE cannot be threadprivate")
        if any(s.placement and s.placement.block == block for s in self.project.module_variables):
            raise Refusal(f"COMMON {block} is declared in a module")
        edits = []
        for routine in self.project.routines:
            offsets = [
                symbol.placement.offset
                for symbol in routine.symbols.values()
                if symbol.placement and symbol.placement.block == block
                if symbol.owner == routine.key
            ]
            if offsets and block in self._equivalenced_blocks(routine):
                raise Refusal(f"COMMON {block} has an EQUIVALENCE in {routine.name}")
            if offsets and type(self)(self.project, routine)._has_optional_common(block):
                raise Refusal(f"only some builds declare COMMON {block} in {routine.name}")
            if offsets:
                edits.append(self._declared_threadprivate(routine, block))
        return edits

    def _has_optional_common(self, block: str) -> bool:
        own = self.listing.between(self.routine.span.start, self.routine.declarations_end)
        lines = [each for each in own if each.kind == "common" and block in each.code]
        return bool(lines) and all(self.conditionals_around(each.span) for each in lines)

    def _equivalenced_blocks(self, routine: ir.Routine) -> set[str]:
        own = listing_of(self.project, routine.span.file).touching(routine.span)
        homes = {symbol.declared.file for symbol in routine.symbols.values() if symbol.declared}
        included = homes - set(self.project.sources)
        lines = [*own, *(s for file in included for s in listing_of(self.project, file).statements)]
        code = ",".join(line.code for line in lines if line.kind == "equivalence")
        names = code.replace("(", ",").replace(")", ",").split(",")
        placed = (routine.symbols[name].placement for name in names if name in routine.symbols)
        return {placement.block for placement in placed if placement}


def _has_deferred_length(symbol: ir.Symbol) -> bool:
    is_movable = symbol.traits & (ir.Trait.ALLOCATABLE | ir.Trait.POINTER)
    return symbol.type is ir.Type.CHARACTER and bool(is_movable) and symbol.element_bytes is None


def _block_end(routine: ir.Routine, block: str) -> int:
    """The bytes of a COMMON block, as one routine declares it."""
    members = ((s, s.placement) for s in routine.symbols.values() if not s.parent)
    ends = ((at.offset or 0) + (bytes_of(s) or 0) for s, at in members if at and at.block == block)
    return max(ends, default=0)


def _is_reset(symbol: ir.Symbol) -> bool:
    record = symbol.spec.record if isinstance(symbol, Variable) else None
    return record is not None and (record.hooked or record.initialised)


def _is_named_in_c(project: Project, symbol: ir.Symbol) -> bool:
    name = symbol.placement.block.strip("/") if symbol.placement else symbol.name
    labels = {f"{name}_", f"__{symbol.owner}_MOD_{name}"}
    for label in _BINDING.findall(symbol.declared.file.text if symbol.declared else ""):
        labels.add(label or name)
    used = (each for routine in project.routines for each in routine.symbols.values())
    return any(s.is_c and s.placement and s.placement.block[2:] in labels for s in used)
