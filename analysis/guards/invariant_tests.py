"""Guards made of tests that do not change in a loop: a flag that is off, arguments that pass a
check, or sizes at which each iteration sets all of a work array that it uses."""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import product

from naraview.analysis.accesses.exposed_uses import may_meet
from naraview.analysis.accesses.records import Access, LoopRun
from naraview.analysis.dependence.conflicts import Conflicts
from naraview.analysis.dependence.elements import spelled
from naraview.analysis.dependence.expressions import (
    Name,
    of_formula,
    of_reference,
    of_variable,
    operand,
)
from naraview.analysis.dependence.findings import Findings
from naraview.analysis.dependence.naming import Naming, Rewriting
from naraview.analysis.dependence.query import LoopQuery
from naraview.analysis.spelling import SYNTAXES, Expression, apply
from naraview.analysis.symbolic.arithmetic import at_least, free_atoms, truth
from naraview.analysis.symbolic.atoms import Count, Term, is_tracked
from naraview.analysis.symbolic.formulas import FALSE, TRUE, Condition, Formula, Known, any_of
from naraview.analysis.symbolic.polynomials import Poly, number
from naraview.analysis.symbolic.ranges import greatest, least
from naraview.analysis.symbolic.substitution import Point
from naraview.analysis.symexec.runs import END, Run, between
from naraview.analysis.variables import constant_value, is_dummy_of, is_global
from naraview.frontends import ir
from naraview.frontends.ir import Storage, Symbol, Trait
from naraview.frontends.project import Project
from naraview.frontends.source import Span

MAX_TESTS = 8
_ENDS = ((least, -1), (greatest, 1))
_MAY_BE_ABSENT = Trait.OPTIONAL | Trait.POINTER | Trait.ALLOCATABLE | Trait.BEHIND_POINTER
_WORD = re.compile(r"\w+")
_UNNAMED = _MAY_BE_ABSENT | Trait.SYNTHETIC | Trait.ADDRESS | Trait.VOLATILE | Trait.UNSEEN
_UNREAD = _UNNAMED | Trait.POINTEE | Trait.UNSIGNED
_TRUNCATIONS = (("as", ir.Type.INTEGER), ("function", "int", ()))


class InvariantTests:
    def __init__(self, project: Project, run: Run, loop: LoopRun) -> None:
        self._project, self._run, self._loop = project, run, loop
        self._tests: dict[Formula, Expression] = {}

    @property
    def guard(self) -> Condition:
        return tuple(self._tests)

    def extend(self, findings: Findings) -> bool:
        """Add a test against each thing that blocks the loop. False if one of them has none."""
        if not findings.blockers or findings.is_beyond_guards or not self._loop.index:
            return False
        known = len(self._tests)
        for blocker in findings.blockers:
            conditions, work_array = blocker
            tests = self._ruling_out(conditions) or (work_array and self._covering(work_array))
            if not tests:
                return False
            self._tests |= tests
        return known < len(self._tests) and len(self._tests) <= 3 * MAX_TESTS

    def expressions(self) -> list[Expression]:
        """Without those that follow from the rest. Empty if they turn off most of its work."""
        query, kept = LoopQuery(self._run, self._loop), list(self._tests)
        syntax = SYNTAXES[self._loop.node.span.file.language]
        for test in sorted(kept, key=lambda test: -len(syntax.text(self._tests[test]))):
            others = tuple(other for other in kept if other is not test)
            if query.solver.refutes(test.negation.conjuncts, query.context + others):
                kept.remove(test)
        given, tester = len(self._loop.entry.condition), query.tester_under(tuple(kept))
        writes = [
            access
            for root in dict.fromkeys(symbol.root for symbol in self._loop.modified)
            for access in query.accesses(root)
            if access.write and not access.sets_index
        ]
        known, stores = Known(self.guard), [w for w in writes if w.subscripts and not w.by_callee]
        idle = sum(FALSE in map(known.settle, each.condition) for each in stores)
        for write in writes if len(kept) <= MAX_TESTS and 2 * idle <= len(stores) else ():
            own = write.condition[given:]
            tester.renamed(write)
            twice = (*kept, *own, *tester.relation, *tester.later.condition(own))
            if isinstance(tester.solve(twice), Point):
                return [self._tests[test] for test in kept]
        return []

    def idle_calls(self) -> set[ir.Call]:
        known, loop = Known(self.guard), self._loop
        sites = between(self._run.calls, loop.first, loop.last)
        made = {s.call for s in sites if FALSE not in map(known.settle, s.state.condition)}
        return {site.call for site in sites} - made

    def _ruling_out(self, condition: Condition) -> dict[Formula, Expression]:
        """A flag if there is one, or else the innermost test, which is nearest to an error."""
        own = [f for f in condition if f not in self._loop.entry.condition]
        own = [f for f in own if f.relation == "or" or self._is_invariant(f)]
        known = Known(tuple(own))
        for flag, test in self._flags.items() if own else ():
            if known.implies(flag.negation):
                return {flag: test}
        for formula in sorted(own, key=lambda formula: formula.relation == "!=")[::-1]:
            if tests := self._expressed(self._possible(formula, condition).negation.conjuncts):
                return tests
        return {}

    def _possible(self, formula: Formula, condition: Condition) -> Formula:
        """Without the cases that the loop's own range rules out."""
        if formula.relation != "or":
            return formula
        query, rest = LoopQuery(self._run, self._loop), tuple(f for f in condition if f != formula)
        return any_of(
            part
            for part in formula.parts
            if self._is_invariant(part) or not query.solver.refutes(part.conjuncts, rest)
        )

    def _covering(self, conflicts: Conflicts) -> dict[Formula, Expression]:
        """That what is read lies within what the iteration's first writes set."""
        if any(s.depends_on({self._loop.count}) for w in conflicts.writes for s in w.subscripts):
            return {}
        tightest: dict[Poly, Formula] = {}
        start = END
        for read in filter(conflicts.gap, conflicts.reads):
            start = min(start, read.order)
            earlier = [w for w in conflicts.suppliers if w.order < start and may_meet(w, read)]
            if not (earlier and read.subscripts):
                return {}
            for test in (each for each in self._within(read, earlier) if each.poly):
                other = tightest.setdefault(test.poly.varying, test)
                tightest[test.poly.varying] = min(test, other, key=lambda f: f.poly.offset)
        # One that only caps a size holds for tiny inputs alone.
        tests = (f for f in tightest.values() if any(scale > 0 for _, scale in f.poly.varying))
        return self._expressed(tuple(tests))

    def _within(self, read: Access, writes: list[Access]) -> Iterator[Formula]:
        """Loops set the inside of each axis, and single statements may set its ends."""
        floor = self._loop.head.depth
        for (axis, subscript), (end, sign) in product(enumerate(read.subscripts), _ENDS):
            reached: dict[bool, dict[Poly, int]] = {False: {}, True: {}}
            for write in (each for each in writes if each.subscripts[axis:]):
                if (far := end(at := write.subscripts[axis], write.counts[floor:])) is not None:
                    ends, far = reached[far != at or at.depends_on({*write.counts})], far * sign
                    ends[far.varying] = max(far.offset, ends.get(far.varying, far.offset))
            inside = [varying + offset for varying, offset in reached[True].items()]
            edges = [varying + offset for varying, offset in reached[False].items()]
            edges = [each for each in edges if (each.constant is None) == (sign > 0)][:1]
            if (needed := end(subscript, read.counts[floor:])) is not None:
                yield from (at_least(each, needed * sign) for each in edges or inside)
                yield from (at_least(each + 1, edge) for edge in edges for each in inside)

    def _is_invariant(self, formula: Formula) -> bool:
        outer = self._loop.entry.counts
        return not any(isinstance(atom, Count) and atom not in outer for atom in formula.support)

    def _expressed(self, tests: Condition) -> dict[Formula, Expression]:
        """Empty unless each can be written before the loop."""
        found = {}
        for test in tests:
            named = self._rewriting.formula(test) if self._is_invariant(test) else None
            if not named and (entries := list(self._entries_in(test))):
                named = Rewriting([*self._integers, *entries]).formula(test)
            if test in (TRUE, FALSE) or not (named or test in self._flags):
                return {}
            found[test] = of_formula(named) if named else self._flags[test]
        return found

    @cached_property
    def _flags(self) -> dict[Formula, Expression]:
        """Each logical variable, and its negation."""
        found = dict[Formula, Expression]()
        for name, symbol, value in self._nameable:
            if symbol.type is ir.Type.LOGICAL and (flag := truth(value)) not in (TRUE, FALSE):
                found |= {flag.negation: apply("not", name), flag: name}
        return found

    @cached_property
    def _rewriting(self) -> Rewriting:
        return Rewriting(self._integers)

    @cached_property
    def _integers(self) -> list[tuple[Poly, Poly]]:
        return [
            (value, operand(symbol, name))
            for name, symbol, value in self._nameable
            if symbol.type is ir.Type.INTEGER
            if not (
                Trait.UNSIGNED in symbol.traits and symbol.element_bytes == 8
            )  # no long holds it
        ]

    def _entries_in(self, test: Formula) -> Iterator[tuple[Poly, Poly]]:
        """Those of global tables that only callees read, as a size that is kept among reals."""
        run, loop, naming = self._run, self._loop, Naming(self._run, self._loop)
        for atom in (a for a in free_atoms(*test.polys()) if isinstance(a, Term)):
            entry = atom.arguments[0].atom if atom.operator in _TRUNCATIONS else atom
            if not (isinstance(entry, Term) and entry.operator == "element"):
                continue
            at = entry.arguments[1:]
            for table in (each for each in run.names if _has_element(each, at)):
                values = {run.scope.load(state, table, at) for state in (loop.entry, loop.head)}
                is_seen = not table.rules.has_block_scope or naming.is_in_scope(table)
                if values == {entry.poly} and is_seen and not table.traits & _UNREAD:
                    text = spelled(table, tuple(each.offset for each in at), naming)
                    name = of_variable(table, text)
                    if entry is not atom:
                        yield atom.poly, Name(apply("wide", name)).poly
                    elif table.type is ir.Type.INTEGER:
                        yield atom.poly, Name(name).poly

    @cached_property
    def _nameable(self) -> list[tuple[Expression, Symbol, Poly]]:
        """The scalars and fixed elements that the loop leaves alone, and that may be read first."""
        run, loop, naming = self._run, self._loop, Naming(self._run, self._loop)
        parts = ir.subexpressions(*(each for node in loop.node.walk() for each in node.expressions))
        refs = [part for part in parts if isinstance(part, ir.Ref)]
        passed = (s for s in run.names if is_dummy_of(loop.node.routine, s) or is_global(s))
        own = [*(ref.symbol for ref in refs), *passed, *naming.visible]
        own = [
            s
            for s in own
            if s.root in run.names and (not s.rules.has_block_scope or naming.is_in_scope(s))
        ]
        places = {(s, ()): of_variable(s, naming.name(s)) for s in own if is_tracked(s)}
        for symbol in filter(is_tracked, run.scope.alias_classes.roots):
            if symbol.storage is Storage.MODULE and self._sees(symbol):
                places[symbol, ()] = of_variable(symbol, symbol.name)
        elements = {
            (ref.symbol, at): of_reference(ref) for ref in refs if (at := _fixed_element(ref))
        }
        followed = _always_used(loop.node.statement)  # so their pointers lead somewhere
        used = {ref.symbol for ref in refs if not ref.subscripts and ref.symbol.root in followed}
        return [
            (name, symbol, value)
            for (symbol, at), name in (*places.items(), *elements.items())
            if not (symbol.traits | symbol.root.traits) & _UNNAMED
            if symbol in used or not (symbol.traits | symbol.root.traits) & Trait.POINTEE
            if (value := run.scope.load(loop.entry, symbol, at))
            == run.scope.load(loop.head, symbol, at)
        ]

    def _sees(self, symbol: Symbol) -> bool:
        """Whether the routine can name a variable of a module or a file that it does not use."""
        routine, declared = self._loop.node.routine, symbol.declared
        words, modules = _named_in(routine.span)
        if routine.host or not declared or words.issuperset(_WORD.findall(symbol.name.lower())):
            return False
        if symbol.rules.has_block_scope:
            return declared.file is routine.span.file and declared.start < routine.span.start
        is_public = symbol.owner in modules and self._project.may_use(routine, symbol)
        return routine.key == f"{symbol.owner}::{routine.name}" or bool(is_public)


@lru_cache(maxsize=8)
def _named_in(routine: Span) -> tuple[set[str], set[str]]:
    """In lower case: its words, and the modules that it uses whole."""
    text = re.sub(r"(?m)^(\s*(!|#\s*pragma)|[c*]\$).*", "", routine.text.lower())
    return set(_WORD.findall(text)), set(re.findall(r"(?m)^\s*use\s+(\S+?)\s*(?:!|$)", text))


def _always_used(loop: ir.Statement | None) -> set[Symbol]:
    """The variables that a loop uses before its first iteration has taken any branch."""
    pending = list(ir.expressions_of(loop)) if loop else []
    for each in loop.body if isinstance(loop, ir.Loop) else ():
        pending += [each.arms[0].condition] if isinstance(each, ir.If) else ir.expressions_of(each)
        if any(isinstance(one, ir.Jump | ir.Return | ir.Stop) for one in ir.walk((each,))):
            break
    for part in pending:
        is_lazy = getattr(part, "operator", getattr(part, "name", "")) in ("and", "or", "merge")
        pending += () if is_lazy else ir.operands_of(part)
    return {part.symbol.root for part in pending if isinstance(part, ir.Ref)}


def _fixed_element(ref: ir.Ref) -> tuple[Poly, ...]:
    """The subscripts of a constant element, within bounds, of an array of integers."""
    if ref.type is not ir.Type.INTEGER or not ref.span.exact or "\n" in ref.span.text:
        return ()
    values = [None if isinstance(s, ir.Triplet) else constant_value(s) for s in ref.subscripts]
    at = tuple(number(each) for each in values if each is not None)
    return at if _has_element(ref.symbol, at) else ()


def _has_element(array: Symbol, at: tuple[Poly, ...]) -> bool:
    """Whether it is global, and these are constants within its constant bounds."""
    if len(at) != len(array.dimensions) or not is_global(array.root):
        return False
    for subscript, (lower, upper) in zip(at, array.dimensions, strict=True):
        low, high = constant_value(lower), constant_value(upper)
        if low is None or high is None or subscript.varying or not low <= subscript.offset <= high:
            return False
    return True
