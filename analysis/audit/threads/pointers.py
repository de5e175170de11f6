"""Follows a Fortran pointer to the target that its routine has just given it."""

from naraview.analysis.accesses.places import Place, Range
from naraview.analysis.accesses.shapes import shape_at
from naraview.analysis.summaries.store import Summaries
from naraview.analysis.symbolic.polynomials import Poly
from naraview.analysis.symexec.recorder import Recorder
from naraview.analysis.symexec.runs import Run
from naraview.frontends import ir
from naraview.frontends.ir import Trait
from naraview.frontends.source import Span


def points(statement: ir.Statement) -> bool:
    """Whether it points a whole pointer, with no bounds of its own, at a variable."""
    match statement:
        case ir.Rebind(action="point", targets=(pointer,), reads=(ir.Ref() as target,)):
            is_plain = pointer.whole or not pointer.subscripts
            return is_plain and pointer.symbol.parent is None and target.part is None
    return False


class PointerRecorder(Recorder):
    def __init__(self, summaries: Summaries, run: Run) -> None:
        super().__init__(summaries, run)
        self._targets: dict[Poly, tuple[Place, bool]] = {}
        """By the value of a pointer's shape, with whether it keeps the target's bounds."""
        self._followed: dict[Span, ir.Symbol] = {}
        """What the source names, at each reference that was last led to a target."""

    def write(
        self, place: Place, value: Poly | None = None, update: str | None = None, must: bool = True
    ) -> None:
        if pointer := self._followed.get(place.span):
            self.note(place, True, update, must)
            self.scope.store(self.state, pointer)
        else:
            super().write(place, value, update, must)

    def execute(self, statement: ir.Statement) -> None:
        if not isinstance(statement, ir.Rebind):
            super().execute(statement)
        elif points(statement) and isinstance(target := statement.reads[0], ir.Ref):
            pointer, place = statement.targets[0], self.place(target)
            self._followed.pop(pointer.span, None)
            self.write(shape_at(Place(pointer.symbol, (), (), pointer.span), self.scope.parts))
            mark = self.scope.value(self.state, self.scope.parts.shape_of(pointer.symbol))
            self._targets[mark] = place, target.whole and Trait.POINTER not in target.symbol.traits
        else:
            known, targets, self._targets = len(self.run.events), self._targets, {}
            super().execute(statement)
            self._targets = targets
            if statement.action != "point" and not statement.reads:
                del self.run.events[known:]  # new memory is nobody else's

    def place(self, ref: ir.Ref) -> Place:
        own, pointer = super().place(ref), ref.symbol.root
        if Trait.POINTER not in pointer.traits:
            return own
        self._followed.pop(ref.span, None)
        shape = self.scope.parts.shape_of(pointer)
        target, keeps_bounds = self._targets.get(self.scope.value(self.state, shape), (0, 0))
        rank = len(pointer.dimensions)
        if not isinstance(target, Place) or len(target.ranges) != rank:
            return own
        self.note(Place(shape, (), (), ref.span), False)
        self._followed[ref.span] = ref.symbol
        given = iter(zip(ref.subscripts, own.subscripts, strict=True))
        subscripts = [
            _within(section, *next(given), bool(keeps_bounds))
            if isinstance(section, Range)
            else section
            for section in target.subscripts
        ]
        return own._replace(
            symbol=self.scope.parts.rebase(ref.symbol, target.symbol),
            subscripts=(*subscripts, *own.subscripts[rank:]),
            bounds=target.bounds + own.bounds[rank:],
        )


def _within(
    section: Range, written: ir.Expr | ir.Triplet, value: Poly | Range, keeps_bounds: bool
) -> Poly | Range:
    def moved(subscript: Poly) -> Poly:
        return subscript if keeps_bounds else section.start + (subscript - 1) * section.step

    if not isinstance(value, Range) or not isinstance(written, ir.Triplet):
        assert isinstance(value, Poly)
        return moved(value)
    start = moved(value.start) if written.start else section.start
    stop = moved(value.stop) if written.stop and value.stop is not None else section.stop
    return Range(start, stop, value.step * section.step)
