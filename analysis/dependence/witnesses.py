"""Turns a meeting of two accesses into what the user is told."""

from naraview.analysis.accesses.records import Access
from naraview.analysis.accesses.rows import as_written, is_row
from naraview.analysis.dependence.elements import spelled, subscripts_at
from naraview.analysis.dependence.naming import Naming
from naraview.analysis.dependence.tester import DependenceTester, Meeting
from naraview.analysis.symbolic.arithmetic import free_atoms
from naraview.analysis.symbolic.atoms import Hidden, Input, Term
from naraview.analysis.symbolic.polynomials import Atom
from naraview.analysis.symbolic.substitution import Point, Substitution
from naraview.analysis.symexec.runs import Run, between
from naraview.analysis.variables import EVERYTHING, OUTSIDE, SHAPE, UNLISTED, is_shape, pointer_of
from naraview.analysis.verdict import Dependence, DependenceKind, Reason, Site, Witness
from naraview.frontends.source import Span


def kind_of(source: Access, sink: Access) -> DependenceKind:
    return "anti" if not source.write else "output" if sink.write else "flow"


def _site(access: Access) -> Site:
    span, own = access.span, access.origin or access.span
    is_elsewhere = access.origin or span.file is not access.node.routine.span.file
    elsewhere = f"{own.file.path}:{own.line}" if is_elsewhere else ""
    return Site(access.node.id, span.file.path, span.line, span.start, span.end, elsewhere)


def _variable(access: Access, naming: Naming) -> str:
    symbol = access.symbol
    return naming.name(symbol.parent if symbol.parent and is_shape(symbol) else symbol)


def dependence_of(
    meeting: Meeting, run: Run, naming: Naming, tester: DependenceTester, removable: bool = False
) -> Dependence:
    source, sink, point, goals, _ = meeting
    witness = distance = None
    vector: tuple[int, ...] = ()
    if point:
        relevant = frozenset().union(*[subscript.support for subscript in source.subscripts])
        relevant = relevant.union(*[goal.support for goal in goals + tester.outer])
        indices = _indices(source, run, naming, point, Substitution({}))
        later = _indices(sink, run, naming, point, tester.later)
        inputs = naming.inputs.items()
        values = {name: point.value(value) for name, value in inputs if value.depends_on(relevant)}
        element = subscripts_at(source, point)
        text, tests = (
            spelled(source.symbol, element, naming),
            _tests_of_data(meeting, run, naming, tester),
        )
        witness = Witness(values, indices, later, element, text, tests)
        distance = point.value(tester.gap.poly) + 1 if tester.gap else None
        floor = naming.loop.entry.depth
        pairs = zip(source.counts[floor : source.depth], sink.counts[floor:], strict=False)
        common = [count.poly for count, other in pairs if count is other and tester.gap]
        vector = tuple(point.value(tester.later.poly(count) - count) for count in common)
    variable, kind = _variable(source, naming), kind_of(source, sink)
    return Dependence(
        variable, kind, _site(source), _site(sink), distance, witness, removable, vector
    )


def _tests_of_data(
    meeting: Meeting, run: Run, naming: Naming, tester: DependenceTester
) -> tuple[int, ...]:
    """The lines of the tests that the witness takes to come out its way, though data decide."""
    polys = [poly for goal in meeting.goals for poly in goal.polys()]
    data = {atom for atom in free_atoms(*polys) if isinstance(atom, Term)}
    if not data:
        return ()
    later, lines = Substitution({c: tester.later.poly(c.poly) for c in meeting.sink.counts}), set()
    tested = set[Atom]()
    for test in between(run.tests, naming.loop.first, naming.loop.last + 1):
        sides = [side for poly in test.formula.polys() for side in (poly, later.poly(poly))]
        lines |= set() if data.isdisjoint(free_atoms(*sides)) else {test.line}
        tested.update(free_atoms(*sides))
    if not data <= tested:  # by a routine that is called there
        lines.update(each.span.line for each in (meeting.source, meeting.sink) if each.origin)
    return tuple(sorted(lines))


def _indices(
    access: Access, run: Run, naming: Naming, point: Point, renaming: Substitution
) -> dict[str, int]:
    indices = {}
    for count in access.counts[: access.depth]:
        loop = run.loops_by_count[count]
        if loop.index:
            value = renaming.poly(loop.head.values[loop.index])
            indices[naming.name(loop.index)] = point.value(value)
        elif count is naming.loop.count:
            indices["iteration"] = point.value(renaming.poly(count.poly)) + 1
    return indices


def doubt_of(meeting: Meeting, naming: Naming, is_covered_in_part: bool = False) -> Reason:
    """What is unseen, and what would settle it."""
    source, sink, _, _, cause = meeting
    name, other = _variable(source, naming), _variable(sink, naming)
    vague = next((a for a in (source, sink) if not a.shown), source if source.write else sink)
    span = vague.span
    if EVERYTHING in (source.symbol, sink.symbol):
        return Reason.at(span, "this line may touch any variable")
    if UNLISTED in (source.symbol, sink.symbol):
        return Reason.at(span, "this call reaches too many global variables to follow each of them")
    if OUTSIDE in (source.symbol, sink.symbol):
        own = other if source.symbol is OUTSIDE else name
        return Reason.at(
            span, f"a routine that is not among the sources may use '{own}'; add its file"
        )
    if source.symbol is not sink.symbol and source.symbol.root is not sink.symbol.root:
        name, other = sorted((name, other))
        return unless(
            span, f"'{name}' and '{other}' may share storage; if not", f"noalias({name}, {other})"
        )
    rows = [as_written(access.symbol, access.subscripts) for access in (source, sink)]
    if rows[0] not in (None, source.subscripts) and rows[1] and is_row(cause, source.symbol):
        name = source.symbol.root.name
        return unless(span, f"two rows of '{name}' may overlap; if not", f"noalias({name})")
    if cause is not None:
        return _unfollowed(span, name, cause, naming)
    if pointer_of(source.symbol) and source.symbol.parent:
        doubt = f"two of the pointers '{name}' may have the same target; if not"
        return unless(span, doubt, f"noalias({name})")
    if not vague.shown:
        return Reason.at(span, f"it is not known which parts of '{name}' this line touches")
    if is_covered_in_part:
        message = f"it is not known whether each iteration sets all of '{name}' that is read"
        return Reason.at(sink.span, message)
    return Reason.at(span, f"the subscripts of '{name}' are too hard to compare")


def unless(span: Span, doubt: str, fact: str) -> Reason:
    return Reason.at(span, f"{doubt}, --assume '{fact}'", fact)


def _unfollowed(span: Span, array: str, atom: Atom, naming: Naming) -> Reason:
    doubt = f"which element of '{array}' is used depends on"
    origin: Atom | None = atom
    while isinstance(origin, Term) and origin.arguments:
        origin = next(origin.arguments[0].atoms(), None)
    if not isinstance(origin, Input | Hidden):
        origin = min((a for a in atom.support if isinstance(a, Input | Hidden)), default=None)
    if not isinstance(origin, Input | Hidden):
        return Reason.at(span, f"{doubt} a power or a function, whose value is not known")
    name = naming.name(origin.symbol) if isinstance(origin, Input) else origin.origin
    if isinstance(atom, Term) and atom.operator == "element":
        doubt += f" the values in '{name}'; if they all differ"
        return unless(span, doubt, f"unique({name})")
    whole = name.removesuffix(f"%{SHAPE}")
    value = f"the value of '{name}'" if whole == name else f"the shape of '{whole}'"
    value = "a value" if "=" in name or name.count(" ") > 1 else value  # C's text of a statement
    place = f" after line {origin.line}" if isinstance(origin, Hidden) and origin.line else ""
    return Reason.at(span, f"{doubt} {value}{place}, which is not known")
