"""Gives one loop its directive."""

from collections.abc import Collection, Mapping
from functools import cached_property
from typing import NamedTuple

from naraview.analysis.htg import Node
from naraview.analysis.verdict import LoopReport, Verdict
from naraview.frontends import ir
from naraview.transforms.builds import confined
from naraview.transforms.dialect import language_of
from naraview.transforms.edits import Edit, Refusal, Untidy
from naraview.transforms.macros import macros_of
from naraview.transforms.obstacles import Obstacle, described
from naraview.transforms.parallel.conditions import may_start_as_nan
from naraview.transforms.parallel.cost import Costs, is_uneven
from naraview.transforms.parallel.data_sharing import Sharing, Unit, unit_of
from naraview.transforms.parallel.stack import Stack
from naraview.transforms.parallel.threaded_routines import Program
from naraview.transforms.subtrees import expressions_in
from naraview.transforms.target_loop import Change, TargetLoop


class Unapproved(Refusal):
    pass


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


class Director:
    def __init__(self, program: Program, reorder_floats: bool, costs: Costs | None) -> None:
        """Without costs, no loop is too small."""
        self.program, self.reorder_floats, self.costs = program, reorder_floats, costs
        self.stack = Stack(program)

    def direct(
        self, node: Node, threadprivate: Mapping[Unit, ir.Symbol], directed: Collection[ir.Routine]
    ) -> Directed:
        """`directed` holds the routines that are being given directives."""
        program = self.program
        self._check_verdict(program.analysis.report(node))
        callees = program.reached_from([node])
        for routine in callees:
            if routine in program.regions or routine in directed or routine is node.routine:
                raise Refusal(f"it calls {routine.name}, which would start threads inside threads")
            program.dialect(routine).check_threaded(routine.calls)
        loop = program.subject(node)
        loop.dialect.check_threaded(e for e in expressions_in([node]) if isinstance(e, ir.Call))
        loop.dialect.name_anew(node)
        loop.check_no_exit(stop=False)
        _check_truths(loop)
        if not self.reorder_floats:
            _check_nans(loop)
        sharing = Sharing(loop, threadprivate)
        room = self.stack.room_in(node, {*threadprivate, *sharing.needs})
        for symbol in sharing.needs.values():
            self.threadprivate(symbol)
        sharing.settle(room)
        test = self.costs.size_test(loop, sharing.copied) if self.costs else None
        sharing.clauses.cyclic = is_uneven(loop)
        edits, builds = confined([loop], callees, sharing.edits(test), threads=True)
        untested = confined([loop], callees, sharing.edits(None), threads=True)[0] if test else None
        self.stack.check_main()
        if self._silencing:
            raise Untidy(self._silencing)
        return Directed(node, edits, sharing.needs, untested, builds)

    @cached_property
    def _silencing(self) -> list[Edit]:
        project = self.program.project
        files = () if self.program.regions else project.files.values()
        edits = [edit for file in files for edit in language_of(file).silenced(project, file)]
        for span in (edit.span for edit in edits if edit.span.file not in project.sources):
            raise Refusal(f"OpenMP makes code of the comment at {span.file.path}:{span.line}")
        return edits

    def threadprivate(self, symbol: ir.Symbol) -> list[Edit]:
        program = self.program
        if not program.is_whole and symbol.storage is not ir.Storage.SAVED:
            raise Refusal(f"'{symbol.name}' must be threadprivate, which takes the whole program")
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

    def _check_verdict(self, report: LoopReport) -> None:
        if not report.verdict.approved:
            blocking = [each for each in report.dependences if not each.removable]
            shown = [each for each in blocking if each.witness and report.verdict is Verdict.SERIAL]
            causes: list[Obstacle] = [*shown, *report.reasons, *blocking]
            raise Unapproved(
                f"it is {report.verdict}" + "".join(f": {described(c)}" for c in causes[:1])
            )
        for remedy in report.remedies:
            if remedy.reorders_floats and not self.reorder_floats:
                if remedy.operator in ("max", "min"):
                    raise ReordersFloats(f"'{remedy.variable}' depends on where a NaN stands")
                raise ReordersFloats(f"threads would round '{remedy.variable}' differently")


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
                raise Refusal(f"'{symbol.name}' may start as neither 0 nor 1; make it a _Bool")


def openmp(subject: TargetLoop, index: str | None, reorder_floats: bool) -> Change:
    """The step: this loop, or another of its nest, gets a directive whatever its size."""
    loop = subject.relative(index) if index else subject
    program = Program(loop.analysis)
    if loop.node.routine in program.threaded:
        raise Refusal(f"a loop that has a directive calls {loop.node.routine.name}")
    director = Director(program, reorder_floats, None)
    try:
        directed = director.direct(loop.node, {}, ())
    except ReordersFloats as refusal:
        raise Refusal(f"{refusal}; to allow that, use openmp(reorder-floats)") from None
    except Unapproved as refusal:
        nest = (*loop.node.enclosing_loops, *loop.node.loops())
        others = (n.index for n in nest if n.index and loop.analysis.report(n).verdict.approved)
        if other := next(others, None):
            raise Refusal(f"{refusal}; for the loop over {other}, write openmp({other})") from None
        raise
    shared = [edit for symbol in directed.needs.values() for edit in director.threadprivate(symbol)]
    static = director.stack.kept_static(program.threaded | program.reached_from([loop.node]))
    return Change(directed.edits + shared + static)
