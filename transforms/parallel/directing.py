"""Gives one loop its directive."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import pairwise
from typing import NamedTuple

from naraview.analysis.dependence.findings import Findings
from naraview.analysis.htg import Node
from naraview.analysis.program import Analysis
from naraview.frontends import ir
from naraview.transforms.builds import confined
from naraview.transforms.dialect import language_of, nested
from naraview.transforms.edits import Edit, Refusal, Untidy
from naraview.transforms.macros import WORD, code_in, macros_of
from naraview.transforms.parallel.approaches import (
    Allowed,
    Approach,
    ReordersErrors,
    Unapproved,
    approach_to,
)
from naraview.transforms.parallel.conditions import may_start_as_nan
from naraview.transforms.parallel.cost import Costs, SizeTest, has_constant_range
from naraview.transforms.parallel.data_sharing import Clash, Sharing, Unit, unit_of
from naraview.transforms.parallel.regions import Member, runs_of
from naraview.transforms.parallel.repeats import guard_against_repeats
from naraview.transforms.parallel.searches import merge
from naraview.transforms.parallel.shapes import (
    INTERCHANGES,
    better_order,
    better_order_inside,
    collapses,
    schedule_of,
    shortness_of,
)
from naraview.transforms.parallel.slices import guard_slices
from naraview.transforms.parallel.stack import Stack
from naraview.transforms.parallel.threaded_routines import Program
from naraview.transforms.parallel.vectors import simd_marks
from naraview.transforms.parallel.wavefronts import Wavefront
from naraview.transforms.subtrees import expressions_in
from naraview.transforms.target_loop import Change, TargetLoop


class ReordersFloats(Refusal):
    pass


class Directed(NamedTuple):
    node: Node
    edits: list[Edit]
    needs: dict[Unit, ir.Symbol]
    untested: list[Edit] | None = None
    """The edits without their size test, if they have one."""
    builds: str = ""
    """The test of the `#if` that confines it."""
    reordered: tuple[str, ...] = ()
    how: tuple[str, ...] = ()
    """What it does beyond the remedies of a verdict, in words."""
    member: Member | None = None
    is_collapsed: bool = False
    piped: Collection[ir.Routine] = ()
    """The callees that hold some of its directives."""
    elsewhere: Sequence[Edit] = ()


class Director:
    def __init__(
        self, program: Program, allowed: Allowed, costs: Costs | None, is_planned: bool = True
    ) -> None:
        """Without costs, no loop is too small. Without a plan, the verdict must approve it."""
        self.is_planned = is_planned
        self.program, self.allowed, self.costs = program, allowed, costs
        self.stack = Stack(program)

    def direct(
        self, node: Node, threadprivate: Mapping[Unit, ir.Symbol], directed: Collection[ir.Routine]
    ) -> Directed:
        """`directed` holds the routines that are being given directives."""
        approach = approach_to(self.program, node, self.allowed, self.is_planned)
        try:
            return self._directed(node, approach, threadprivate, directed)
        except Refusal:
            if not approach.pipeline:
                raise
        self.program.unpiped.add(node)
        return self.direct(node, threadprivate, directed)

    def _directed(
        self,
        node: Node,
        approach: Approach,
        threadprivate: Mapping[Unit, ir.Symbol],
        directed: Collection[ir.Routine],
    ) -> Directed:
        program = self.program
        reordered = self._reordered(approach.findings)
        callees = program.reached_from([node])
        for routine in callees:
            if routine in program.regions or routine in directed or routine is node.routine:
                raise Refusal(f"it calls {routine.name}, which would start threads inside threads")
            program.check_threaded(routine, routine.calls)
        loop = program.subject(node).under(approach.findings)
        program.check_threaded(node.routine, expressions_in([node]))
        loop.dialect.name_anew(node)
        loop.check_no_exit(stop=False)
        if ir.Trait.UNSIGNED in loop.index.traits and has_constant_range(loop.statement):
            if not program.analysis.work.trips(loop.statement):
                raise Refusal("it runs no iterations")  # gcc rejects a directive on `i < 0u`
        _check_truths(loop)
        _check_no_alloca(loop)
        _check_addresses(loop, callees, threadprivate)
        if not self.allowed.floats:
            _check_nans(loop)
        sharing = Sharing(loop, threadprivate, approach.unsure(program.subject(node)))
        varies = partial(program.analysis.ordering.may_change, [node])
        sharing.code.elsewhere += loop.dialect.fit_for_threads(node, varies)
        if not approach.pipeline:
            sharing.make_countable()
        room = self.stack.room_in(node, {*threadprivate, *sharing.needs})
        for symbol in sharing.needs.values():
            self.threadprivate(symbol)
        sharing.settle(room)
        if approach.wavefront:
            test, how = None, approach.how
            write = _fronts(approach.wavefront, sharing, bool(self.costs))
        elif approach.pipeline:
            test = self.costs.size_test(loop, 0, is_piped=True) if self.costs else None
            how = approach.how
            write = partial(_with_test, partial(approach.pipeline.written, sharing.code), test)
        else:
            how = approach.how + self._shape(approach, sharing, callees)
            test = self.costs.size_test(loop, sharing.copied) if self.costs else None
            write = partial(_with_test, sharing.code.written, test)
        is_sized = bool(test or (approach.wavefront and self.costs))
        callees = program.reached_from([node], but=approach.findings.idle_calls)
        edits, builds = confined([loop], callees, write(is_sized), threads=True)
        untested = confined([loop], callees, write(False), threads=True)[0] if is_sized else None
        self.stack.check_main()
        if self._silencing:
            raise Untidy(self._silencing)
        is_bare = sharing.code.is_bare and not (builds or approach.wavefront or approach.pipeline)
        if is_bare and sharing.clauses.collapse == 1 and not approach.is_unusual:
            if marks := simd_marks(loop):
                edits, untested, is_bare = edits + marks, untested and untested + marks, False
                how += ("marks an inner loop `simd`, to keep its vector code",)
        member = Member(sharing.code, test) if is_bare and not (test and test.needs_copy) else None
        is_collapsed = sharing.clauses.collapse > 1
        piped = approach.pipeline.routines if approach.pipeline else ()
        return Directed(
            node,
            edits,
            sharing.needs,
            untested,
            builds,
            reordered,
            how,
            member,
            is_collapsed,
            piped,
            sharing.code.elsewhere,
        )

    def _shape(
        self, approach: Approach, sharing: Sharing, callees: set[ir.Routine]
    ) -> tuple[str, ...]:
        loop, code, how = sharing.loop, sharing.code, []
        if not sharing.code.edits and not approach.is_unusual and collapses(loop, bool(self.costs)):
            code.clauses.collapse = 2
            how.append("is collapsed with the loop inside it")
        elif schedule := schedule_of(loop, callees):
            code.clauses.schedule = schedule
            how += ["uses schedule(dynamic) for its uneven iterations"] * (not approach.searches)
        is_plain = code.clauses.collapse == 1 and not (code.edits or approach.is_unusual)
        if (
            is_plain
            and not (code.sums and code.sums.edits)
            and (edits := better_order_inside(loop))
        ):
            code.edits += edits
            how.append("interchanges two loops inside it, for unit stride")
        for search in approach.searches:
            merge(search, code)
        guards, known = list(code.clauses.conditions), len(code.first)
        if self.costs and approach.tested:
            self.costs.check_outweighs(loop, [loop.statement])
        for ref in approach.tested:
            guard_against_repeats(ref, code)
        for each in approach.slices:
            guard_slices(each, code)
        if code.first[known:] and approach.findings.is_conditional and _may_stop(loop, callees):
            # Where a guard fails, the loop may stop before it comes to the table.
            guarded = loop.dialect.when(loop.dialect.all_of(guards))
            code.first[known:] = nested(guarded, code.first[known:])
        if sharing.atomics:
            how.append("updates an array atomically")
        if self.costs and sharing.atomics:
            self.costs.check_outweighs(loop, sharing.atomics)
        return tuple(how)

    def _reordered(self, findings: Findings) -> tuple[str, ...]:
        remedies = [remedy for remedy, _ in findings.remedies if remedy.reorders_floats]
        for remedy in () if self.allowed.floats else remedies:
            if remedy.operator in ("max", "min"):
                raise ReordersFloats(f"'{remedy.variable}' depends on the position of any NaN")
            raise ReordersFloats(f"threads would round '{remedy.variable}' differently")
        return tuple(str(remedy.variable) for remedy in remedies)

    @cached_property
    def _silencing(self) -> list[Edit]:
        project = self.program.project
        files = () if self.program.regions else project.files.values()
        edits = [edit for file in files for edit in language_of(file).silenced(project, file)]
        for span in (edit.span for edit in edits if edit.span.file not in project.sources):
            raise Refusal(f"-fopenmp would compile the comment at {span.file.path}:{span.line}")
        return edits

    def threadprivate(self, symbol: ir.Symbol) -> list[Edit]:
        program = self.program
        if not program.is_whole and symbol.storage is not ir.Storage.SAVED:
            raise Refusal(f"'{symbol.name}' must be threadprivate, which needs the whole program")
        for node in program.threaded_nodes:
            if unit_of(symbol) in map(unit_of, program.analysis.ordering.touched(node)):
                raise Refusal(
                    f"'{symbol.name}' must be threadprivate, but line {node.line} shares it"
                )
        owners = (r for r in program.project.routines if symbol.root in r.symbols.values())
        edits = program.dialect(next(owners)).threadprivate(symbol.root)
        if any(edit.span.file not in program.project.sources for edit in edits):
            raise Refusal(f"'{symbol.name}' must be threadprivate, but an include declares it")
        if "threadprivate" in macros_of(program.project).bodies:
            raise Refusal("the program's macro 'threadprivate' would change the directive")
        return edits


def _may_stop(loop: TargetLoop, callees: set[ir.Routine]) -> bool:
    bodies = (loop.statement.body, *(each.body for each in callees))
    return any(isinstance(each, ir.Stop) for body in bodies for each in ir.walk(body))


def _with_test(
    write: Callable[[SizeTest | None], list[Edit]], test: SizeTest | None, is_sized: bool
) -> list[Edit]:
    return write(test if is_sized else None)


def _fronts(wavefront: Wavefront, sharing: Sharing, is_sized: bool) -> Callable[[bool], list[Edit]]:
    code = sharing.code
    if code.team_start or code.needs_copy or code.in_last_iteration or code.clauses.firstprivate:
        raise Refusal(
            "it could run as a wavefront, but `private` is not enough for its temporaries"
        )
    names = [sharing.dialect.fresh_name(sharing.loop.index.name, end) for end in ("front", "band")]
    return partial(wavefront.written, code, names, wavefront.side(is_sized))


def _check_nans(loop: TargetLoop) -> None:
    """Only a scalar gets back the NaN that it starts as."""
    for symbol, kinds in loop.remedies.items():
        if (remedy := kinds.get("reduction")) and remedy.operator in ("max", "min"):
            if symbol.dimensions and not remedy.part and may_start_as_nan(loop, symbol):
                raise ReordersFloats(f"'{symbol.name}' would lose a NaN that it starts with")


def _check_truths(loop: TargetLoop) -> None:
    """Joining C's `&&` or `||` turns a 5 into a 1, even where no iteration has assigned it."""
    for symbol, kinds in loop.remedies.items():
        is_logical = "reduction" in kinds and kinds["reduction"].operator in ("and", "or")
        if is_logical and symbol.type is ir.Type.INTEGER:
            if loop.analysis.entry_values(loop.node, {}).get(symbol.name) not in (0, 1):
                raise Refusal(f"'{symbol.name}' may not start as 0 or 1; make it a _Bool")


def openmp(subject: TargetLoop, index: str | None, allowed: Allowed) -> Change:
    """The step: this loop, or another of its nest, gets a directive whatever its size."""
    loop = subject.relative(index) if index else subject
    program = Program(loop.analysis)
    if loop.node.routine in program.threaded:
        raise Refusal(f"a loop that has a directive calls {loop.node.routine.name}")
    director = Director(program, allowed, None, is_planned=False)
    try:
        directed = director.direct(loop.node, {}, ())
    except ReordersFloats as refusal:
        raise Refusal(f"{refusal}; to allow that, use openmp(reorder-floats)") from None
    except ReordersErrors as refusal:
        raise Refusal(f"{refusal}; to allow that, use openmp(reorder-errors)") from None
    except Unapproved as refusal:
        nest = (*loop.node.enclosing_loops, *loop.node.loops())
        others = (n.index for n in nest if n.index and loop.analysis.report(n).verdict.approved)
        if other := next(others, None):
            raise Refusal(f"{refusal}; for the loop over {other}, write openmp({other})") from None
        raise
    shared = [edit for symbol in directed.needs.values() for edit in director.threadprivate(symbol)]
    static = director.stack.kept_static(program.threaded | program.reached_from([loop.node]))
    return Change([*directed.edits, *dict.fromkeys(directed.elsewhere), *shared, *static])


def ways_of(analysis: Analysis, node: Node) -> tuple[str, ...]:
    """What `parallelize` would do for a loop beyond its verdict's remedies, if it chose it."""
    program, ways = Program(analysis), tuple[str, ...]()
    with suppress(Refusal, Untidy):
        if better_order(program.subject(node)):
            return (INTERCHANGES,)
        ways = approach_to(program, node, Allowed(True, True), True).how
        director = Director(program, Allowed(True, True), None)
        directed = director.direct(node, {}, ())
        ways = directed.how + _beside_neighbours(director, directed)
    return ways


def _beside_neighbours(director: Director, directed: Directed) -> tuple[str, ...]:
    node, own = directed.node, directed.member
    siblings = node.parent.children if node.parent and own else []
    for first, second in pairwise(siblings):
        if node in (first, second) and first.counter and second.counter:
            other = second if first is node else first
            with suppress(Refusal, Untidy):
                members = {node: own, other: director.direct(other, {}, ()).member}
                pair = list(filter(None, (members[first], members[second])))
                if pair in runs_of(pair) and len(pair) == 2:
                    return (f"shares one parallel region with the loop at line {other.line}",)
    return ()


def why_inner_first(analysis: Analysis, node: Node) -> str | None:
    """If `parallelize` would try the loops in an approved one, and in its callees, before it."""
    program = Program(analysis)
    levels = [node, *map(analysis.htg, program.reached_from([node]))]
    has_inner = any(each is not node for level in levels for each in level.loops())
    with suppress(Refusal, Untidy):
        if has_inner and not collapses(loop := program.subject(node), True):
            return shortness_of(loop)
    return None


def _check_addresses(
    loop: TargetLoop, callees: set[ir.Routine], threadprivate: Collection[Unit]
) -> None:
    """`&b[i]` touches nothing, but is another address in each thread if `b` is threadprivate."""
    own = loop.node.routine
    for routine in (each for each in (own, *callees) if each.flows):
        taken = (flow.source.root for flow in routine.flows if isinstance(flow.source, ir.Symbol))
        for symbol in (each for each in taken if each not in loop.touched):
            is_marked = ir.Trait.THREADPRIVATE in symbol.traits
            if is_marked or unit_of(symbol) in threadprivate:
                if routine is not own or symbol.name in _words_behind(loop):
                    why = f"it takes the address of '{symbol.name}', which differs in each thread"
                    raise Refusal(why) if is_marked else Clash(unit_of(symbol), symbol)


def _words_behind(loop: TargetLoop) -> set[str]:
    return macros_of(loop.analysis.project).words_behind(WORD.findall(code_in(loop.node.span)))


def _check_no_alloca(loop: TargetLoop) -> None:
    if loop.node.span.file.language == "c" and {"alloca", "__builtin_alloca"} & _words_behind(loop):
        raise Refusal("memory from alloca would not outlast its thread; declare an array instead")
