"""A loop that may be rewritten, with what the analysis and its text say of it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import pairwise, takewhile
from typing import NamedTuple

from naraview.analysis.dependence.findings import Findings
from naraview.analysis.htg import Edge, End, Node
from naraview.analysis.program import Analysis
from naraview.analysis.reordering import Touched
from naraview.analysis.verdict import Dependence, LoopReport, Remedy, Verdict
from naraview.frontends import ir
from naraview.frontends.source import Span
from naraview.transforms.dialect import Code, Dialect, dialect_for
from naraview.transforms.edits import Edit, FixedText, Refusal, Untidy
from naraview.transforms.macros import lines_in, macros_of
from naraview.transforms.magnitudes import magnitudes_of
from naraview.transforms.subtrees import is_declared_in, references_in
from naraview.transforms.terms import Range, Term, symbols_in

_NAME = re.compile(r"(?<![\w$%.>])[A-Za-z_$][\w$]*")
"""Not that of a component."""
_MANY_TRIPS = 2**12
"""A long stride shows that bounds which come from input may be large."""


class Change(NamedTuple):
    edits: list[Edit]
    focus: Sequence[int] = (0,)
    """Where the loop will be, in loops from where it is. Of several, a parallel one wins."""


class TargetLoop:
    def __init__(self, analysis: Analysis, node: Node, dialect: Dialect | None = None) -> None:
        self.analysis, self.node = analysis, node
        self.dialect = dialect or dialect_for(analysis.project, node.routine)
        if not isinstance(node.statement, ir.Loop) or node.counter is None:
            raise Refusal(f"the loop at line {node.line} has no trip count")
        self.statement, self.counter = node.statement, node.counter
        self.index = node.counter.index.symbol
        self._others = {node: self}
        self.fixed_text: FixedText | None = None
        """Why its text is out of reach, if it is. It may still have a directive."""
        self.covers_switches = False
        """Its remedies hold whichever way its constant tests come out."""
        self.findings = Findings()
        """Those that it has been put `under`."""
        self._check()

    def of(self, other: Node) -> TargetLoop:
        """Another loop of the routine."""
        if other not in self._others:
            self._others[other] = TargetLoop(self.analysis, other, self.dialect)
        return self._others[other]

    def under(self, findings: Findings) -> TargetLoop:
        """The same loop, with the remedies that hold under some guards or leeway."""
        loop = TargetLoop(self.analysis, self.node, self.dialect)
        loop.each_remedy, loop.remedies = findings.remedies, _by_variable(findings.remedies)
        loop.covers_switches, loop.findings = findings.covers_dead_code, findings
        return loop

    @property
    def report(self) -> LoopReport:
        return self.analysis.report(self.node)

    @cached_property
    def range(self) -> Range:
        """For new arithmetic."""
        over = self.written_range
        if test := self.dialect.entry_test(self.node):
            raise Refusal(
                f"only one of the index and the bound at line {self.node.line} is signed, "
                f"so the loop runs only if {test}"
            )
        self.check_room()
        return over

    @cached_property
    def reach(self) -> int:
        """The most that the ends of the range, and its length, may come to."""
        start = self.counter.start
        is_count = isinstance(start, ir.Constant) and int(start.value) >= 0 and self.stride == 1
        return self._reach(1) if is_count else self.extent

    @cached_property
    def extent(self) -> int:
        """The most that the index may come to, which counts where it is added to another."""
        return self._reach(self.largest_input(self.index))

    def largest_input(self, integer: ir.Symbol) -> int:
        """What input may give it, unless it is a subscript and so no larger than an array."""
        subscripts = (each for ref in self.all_references for each in ref.subscripts)
        is_position = any(_grows_with(each, integer) for each in subscripts)
        return 1 if is_position or (integer.element_bytes or 4) > 4 else 2**31

    def _reach(self, from_input: int) -> int:
        bounds = ir.counter_expressions(self.counter)[1:]
        if (self.index.element_bytes or 4) < 4 and symbols_in(*bounds):
            return 2**31  # any input may fill so narrow a type
        magnitudes = magnitudes_of(self.analysis.project)
        reach = sum(magnitudes.of(each, from_input) for each in bounds) + (len(bounds) < 3)
        is_open = symbols_in(*bounds) and isinstance(bounds[-1], ir.Constant)
        return max(reach, self.stride * _MANY_TRIPS if is_open else 0)

    @property
    def has_known_bounds(self) -> bool:
        """Whether the program's constants alone decide them."""
        limit = magnitudes_of(self.analysis.project).limit
        return None not in (limit(self.counter.start), limit(self.counter.stop))

    @property
    def stride(self) -> int:
        return (
            magnitudes_of(self.analysis.project).of(self.counter.step) if self.counter.step else 1
        )

    def has_room(self, more: int = 0) -> bool:
        return bool(self.reach + more < 256 ** (self.index.element_bytes or 4) // 2)

    def check_room(self, more: int = 0) -> None:
        """New bounds will lie up to `more` beyond the old ones."""
        if not self.has_room(more):
            raise Refusal(
                f"arithmetic on the range at line {self.node.line} may overflow; "
                f"give '{self.index.name}' and its bounds a wider type"
            )

    @cached_property
    def written_range(self) -> Range:
        """Its terms have one value before, in and after the loop."""
        self.check_steady()
        if self.fixed_text:
            raise self.fixed_text
        return self.dialect.range_of(self.node)

    def check_steady(self) -> None:
        for bound in ir.counter_expressions(self.counter)[1:]:
            if any(isinstance(each, ir.Call) for each in ir.subexpressions(bound)):
                raise Refusal(f"the bounds at line {self.node.line} call a function")
            if self.analysis.ordering.may_change([self.node], bound):
                raise Refusal(f"the loop at line {self.node.line} may change its own bounds")

    @property
    def runs(self) -> str:
        """The condition that there is an iteration."""
        over = self.range
        if not over.step.value:
            return self.dialect.compare(over.trips, ">", Term(0))
        low, high = (over.start, over.stop) if over.step.value > 0 else (over.stop, over.start)
        return self.dialect.compare(low, "<=", high)

    @property
    def trip_count(self) -> Term:
        return self.dialect.extreme("max", [Term(0), self.range.trips])

    def final_index(self) -> Code:
        """What gives the index the value that the loop leaves in it, if that is ever read."""
        if not self.is_live_after(self.index):
            return []
        over = self.range
        if not over.unit:
            return self.dialect.assign(over.index, over.start + self.trip_count * over.step)
        ends = [over.start, over.stop + over.step]
        final = self.dialect.extreme("max" if over.step.value == 1 else "min", ends)
        return self.dialect.assign(over.index, final)

    def is_live_after(self, symbol: ir.Symbol) -> bool:
        return self.analysis.ordering.is_live_after(self.node, symbol)

    def relative(self, index: str) -> TargetLoop:
        """The nearest loop with this index: this one, one inside it, or one around it."""
        for node in (*self.node.loops(), *reversed(self.node.enclosing_loops)):
            if node.counter and self._is_called(node.counter.index.symbol, index):
                return self.of(node)
        raise Refusal(f"no loop in or around this one has the index '{index}'")

    def name_of(self, symbol: ir.Symbol) -> str:
        """As reports and steps spell it."""
        names = (name for name, each in self.node.routine.symbols.items() if each is symbol)
        return next(names, symbol.name).partition("#")[0]

    def variable(self, name: str) -> ir.Symbol:
        roots = (ref.symbol.root for ref in self.all_references)
        named = list(dict.fromkeys(root for root in roots if self._is_called(root, name)))
        if not named:
            raise Refusal(f"the loop's body has no variable '{name}'")
        # In C, a pointer and its memory have one name, and an inner block may hide a variable.
        return max(named, key=lambda root: len(named) > 1 and root in self.remedies)

    @cached_property
    def each_remedy(self) -> list[tuple[Remedy, ir.Symbol | None]]:
        """Asking the analysis judges the loop again."""
        return self.analysis.remedies(self.node)

    @cached_property
    def remedies(self) -> dict[ir.Symbol, dict[str, Remedy]]:
        """By variable and kind, whatever the verdict."""
        return _by_variable(() if self.report.verdict is Verdict.PARALLEL else self.each_remedy)

    @cached_property
    def touched(self) -> dict[ir.Symbol, Touched]:
        return self.analysis.ordering.touched(self.node)

    def is_hidden(self, symbol: ir.Symbol) -> bool:
        """Whether the loop may reach a variable without naming it."""
        by_callee = symbol in self.touched and self.touched[symbol].by_callee
        return by_callee or self.analysis.ordering.is_aliased(self.node, symbol)

    def dependences_on(self, symbol: ir.Symbol) -> list[Dependence]:
        """Those that are carried, flows first."""
        found = (d for d in self.report.dependences if self._is_called(symbol, d.variable))
        return sorted(found, key=lambda dependence: dependence.kind != "flow")

    @cached_property
    def all_references(self) -> list[ir.Ref]:
        return references_in(self.node.children)

    def references(self, symbol: ir.Symbol) -> list[ir.Ref]:
        """Every way in which the body reaches a variable, each of which may be edited."""
        if self.is_hidden(symbol) or symbol.traits & ir.Trait.NAMELIST:
            raise Refusal(f"the loop may reach '{symbol.name}' through a call or another name")
        refs = {ref.span: ref for ref in self.all_references if ref.symbol.root is symbol}
        body = Span(self.node.span.file, self.statement.header.end, self.node.span.end)
        doubtful = self.dialect.mentions(body, symbol) ^ {span.start for span in refs}
        doubtful = {at for at in doubtful if not self._is_switched_off(at)}
        doubtful.update(span.start for span in refs if not span.exact)
        if doubtful:
            line = body.file.line_of(min(doubtful))
            raise Refusal(f"line {line} uses '{symbol.name}' in a way that cannot be rewritten")
        return list(refs.values())

    def _is_switched_off(self, offset: int) -> bool:
        """Whether an `#if` in the loop leaves it out. A change is confined to this build."""
        span, conditionals = self.node.span, macros_of(self.analysis.project).conditionals
        inside = (c for c in conditionals if c.span.file is span.file and span.start < c.span.start)
        starts = [each.span.start for each in self.node.walk()]
        starts += (each.span.start for each in self.all_references)
        return any(
            start < offset < end and not any(start <= at < end for at in starts)
            for each in inside
            for start, end in pairwise(each.branches)
        )

    def replace(self, refs: Iterable[ir.Ref], value: Term) -> list[Edit]:
        """Put an integer in the place of scalars, in parentheses only where they matter."""
        self.check_visible(value)
        bare: set[ir.Expr] = set()
        leading: set[ir.Expr] = set()
        for expression in (e for node in self.node.walk() for e in node.expressions):
            bare.add(expression)
            for each in ir.subexpressions(expression):
                if not isinstance(each, ir.Operation):
                    bare.update(ir.operands_of(each))
                elif each.operator in ("+", "-") and each.type is ir.Type.INTEGER:
                    leading.update(each.operands if each.operator == "+" else each.operands[:1])
        bare |= set() if str(value).startswith("-") else leading
        plain = {ref: self.dialect.needs_no_brackets(ref, ref in bare) for ref in refs}
        return [Edit(ref.span, str(value) if plain[ref] else value.operand) for ref in plain]

    def hidden_names(self, *code: Term | str) -> set[str]:
        """Those in some new code that would mean something else in a part of the body."""
        symbols = (symbol for each in code if isinstance(each, Term) for symbol in each.symbols)
        text = " ".join([*map(str, code), *map(self.name_of, symbols)])
        names = _NAME.findall(text.lower() if self.dialect.ignores_case else text)
        return self.dialect.inner_names(self.node).intersection(names)

    def names_index(self, code: str) -> bool:
        names = _NAME.findall(code.lower() if self.dialect.ignores_case else code)
        return self.name_of(self.index) in names

    def check_visible(self, *code: Term | str) -> None:
        if names := self.hidden_names(*code):
            raise Refusal(f"the loop at line {self.node.line} declares another '{min(names)}'")

    def check_one_build(self) -> None:
        """A step moves text, and would leave behind what only other builds hold."""
        if self.fixed_text:
            raise self.fixed_text
        for keyword, line in lines_in(self.node.span):
            if keyword != "pragma":
                raise Refusal(
                    f"line {line} is a preprocessor line, so the code differs between builds"
                )

    def check_no_exit(self, stop: bool = True) -> None:
        """Every iteration is run."""
        for child in self.node.children:
            for edge in child.edges:
                if edge.target is End.OUT or (stop and edge.target is End.STOP):
                    line = _origin(child, edge).line
                    raise Refusal(f"the loop at line {self.node.line} can be left at line {line}")

    def declares(self, symbol: ir.Symbol) -> bool:
        return symbol.storage is ir.Storage.LOCAL and is_declared_in(self.node.span, symbol)

    def only_child(self) -> TargetLoop | None:
        """The counted loop that is all of the body."""
        first, *others = self.node.children or [self.node]
        is_loop = first is not self.node and first.counter and not others
        return self.of(first) if is_loop and self.dialect.holds_only(self.node, first) else None

    def check_runs_through(self) -> None:
        """Each iteration reaches the end of the body."""
        if jump := self._escape(self.statement.body):
            raise Refusal(f"line {jump.span.line} jumps out of the body")

    def crossing_jump(self) -> ir.Statement | None:
        """One that skips, or repeats, a statement directly in the body."""
        return next(filter(None, (self._escape((each,)) for each in self.statement.body)), None)

    def check_straight(self) -> None:
        if jump := self.crossing_jump():
            raise Refusal(f"line {jump.span.line} jumps between the body's statements")

    def _escape(self, statements: tuple[ir.Statement, ...]) -> ir.Statement | None:
        inside = list(ir.walk(statements))
        labels = {statement.label for statement in inside} - {self.statement.terminal_label}
        for loop in inside:
            if isinstance(loop, ir.Loop):
                labels |= {loop.exit_label, loop.next_label, loop.terminal_label}
        for each in inside:
            jumps = each.targets if isinstance(each, ir.Jump) else getattr(each, "jumps", ())
            if isinstance(each, ir.Return) or not labels.issuperset(jumps):
                return each
        return None

    def _is_called(self, symbol: ir.Symbol, name: str) -> bool:
        return self.name_of(symbol) == (name.lower() if self.dialect.ignores_case else name)

    def _check(self) -> None:
        node = self.node
        if not (node.span.file is node.routine.span.file in self.analysis.project.sources):
            raise Refusal(
                "the loop is in an included file, which is edited only if it is given too"
            )
        if node.span.file.language == "c" and self.analysis.project.is_read_twice(node.routine):
            raise Refusal("its file is compiled more than once, perhaps with other macros")
        loops = (each.statement for each in node.enclosing_loops)
        if any(isinstance(loop, ir.Loop) and loop.concurrent for loop in loops):
            raise Refusal("the loop lies in a DO CONCURRENT, which cannot hold a directive")
        types = {each.type for each in ir.counter_expressions(self.counter)} - {ir.Type.UNKNOWN}
        if types != {ir.Type.INTEGER} or self.counter.index.type is ir.Type.UNKNOWN:
            raise Refusal(f"the index and bounds at line {node.line} are not all integers")
        if node.entered_by_jump:
            raise Refusal(f"a jump from outside enters the loop at line {node.line}")
        unread = [each.span for each in node.walk() if isinstance(each.statement, ir.Opaque)]
        for span in (*unread, *(span for span, _ in node.routine.doubts)):
            raise Refusal(f"{span.file.path}:{span.line} could not be read")
        if region := overlapping(self.dialect.regions() if node.routine.directives else (), node):
            raise Refusal(f"the OpenMP directives from line {region.line} on govern the loop")
        is_retested = self.statement.retested
        if doubt := is_retested and self.analysis.summaries.run(node.routine).loops[node].doubt:
            raise Refusal(doubt)
        self.fixed_text = FixedText() if self._has_an_end_in_a_branch() else None
        try:
            self.dialect.check_text(node)
        except Untidy:
            if self.fixed_text:
                raise self.fixed_text from None
            raise
        except FixedText as why:
            earlier = takewhile(lambda each: each is not self.statement, ir.walk(node.routine.body))
            if any(each.span[:2] == node.span[:2] for each in earlier):
                raise
            self.fixed_text = why

    def _has_an_end_in_a_branch(self) -> bool:
        """Whether an `#if` picks its DO or its END DO. No other line may define anything."""
        depth, line, is_picked, is_c = 0, 0, False, self.node.span.file.language == "c"
        for keyword, line in lines_in(self.node.span):
            depth += keyword.startswith("if")
            is_picked |= not depth and keyword.startswith(("el", "endif"))
            if (is_picked and is_c) or not keyword.startswith(("pragma", "if", "el", "endif")):
                raise Refusal(
                    f"line {line} is a preprocessor line whose effect goes beyond the loop"
                )
            depth -= bool(depth) and keyword == "endif"
        if depth and is_c:
            raise Refusal(f"the conditional at line {line} reaches beyond the loop")
        return is_picked or bool(depth)


def _grows_with(subscript: ir.Expr | ir.Triplet, integer: ir.Symbol) -> bool:
    match subscript:
        case ir.Operation("+" | "*", operands) | ir.Intrinsic("row" | "wrap", operands):
            return any(_grows_with(each, integer) for each in operands)
        case ir.Operation("-", (first, ir.Constant())):
            return _grows_with(first, integer)
    return isinstance(subscript, ir.Ref) and subscript.symbol is integer


def _by_variable(
    remedies: Iterable[tuple[Remedy, ir.Symbol | None]],
) -> dict[ir.Symbol, dict[str, Remedy]]:
    found: dict[ir.Symbol, dict[str, Remedy]] = {}
    for remedy, symbol in remedies:
        if symbol:
            found.setdefault(symbol, {})[remedy.kind] = remedy
    return found


def _origin(node: Node, edge: Edge) -> Node:
    """The statement, perhaps deep in an inner loop, from which control comes to an edge."""
    place = node.edges.index(edge)
    for child in node.children:
        for inner in child.edges:
            if inner.onward == place or inner.target is edge.target is End.STOP:
                return _origin(child, inner)
    return node


def overlapping(regions: Iterable[Span], loop: Node) -> Span | None:
    """One that holds the loop, or lies in it."""
    return next((s for s in regions if s.start < loop.span.end and loop.span.start < s.end), None)
