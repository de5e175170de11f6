"""What a construct's copies do to the result: lost inputs and outputs, and wrong reductions."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal

from naraview.analysis.accesses.exposed_uses import exposed_part, may_meet
from naraview.analysis.accesses.extents import inside
from naraview.analysis.accesses.records import Access, Bounds
from naraview.analysis.audit.region import Exposed, Mend, Region, is_share, where
from naraview.analysis.audit.threads.blocks import ASSUMED, Block
from naraview.analysis.audit.threads.records import Frame, Touch
from naraview.analysis.audit.threads.sharing import REDUCING
from naraview.analysis.dependence.tester import DependenceTester
from naraview.analysis.idioms.searches import search_of
from naraview.analysis.symbolic.formulas import FALSE, Formula, Known, all_of
from naraview.analysis.symbolic.solver import Answer
from naraview.analysis.symbolic.substitution import Point
from naraview.analysis.symexec.runs import END, between
from naraview.analysis.variables import is_shape
from naraview.analysis.verdict import FindingKind
from naraview.frontends import ir
from naraview.frontends.ir import Clause, Item, Storage, Symbol, Trait
from naraview.frontends.ir.directives import clause_text

_MANY_TOUCHES = 30
_ARITHMETIC = {"+": "+", "-": "+", "*": "*", "/": "*", "**": "**", "max": "max", "min": "min"}


def examine_copies(region: Region, root: Symbol) -> None:
    copies: dict[Frame, list[Touch]] = {}
    touches = region.touches(root)
    for touch in touches:
        if touch.owner:
            copies.setdefault(touch.owner, []).append(touch)
    for frame, own in copies.items():
        _Copy(region, frame, root, own).examine()
    if Trait.THREADPRIVATE in root.traits:
        _examine_threadprivate(region, root, [touch for touch in touches if not touch.owner])
    for touch in touches:
        if touch.access.by_callee and not touch.owner:
            _examine_original(region, root, touch)


class _Copy:
    def __init__(self, region: Region, frame: Frame, root: Symbol, touches: list[Touch]) -> None:
        self._region, self._frame, self._root, self._touches = region, frame, root, touches
        self._kinds, self._name = touches[0].kinds, region.sharing.name(root)
        self._construct = frame.block.construct
        self._routine = region.run.scope.routine
        self._clauses = list(region.sharing.naming(self._construct, root))

    def examine(self) -> None:
        kinds, region = self._kinds, self._region
        self._associate_names()
        if any(kind in REDUCING for kind in kinds):
            self._reduction()
        elif "linear" in kinds and "index" not in kinds:
            self._linear()
        elif Trait.SYNTHETIC not in self._root.traits:
            if not self._is_beyond_proof():
                is_carried = _examine_carried(region, self._frame, self._root, self._touches)
                if not is_carried and not {"firstprivate", "local"} & {*kinds}:
                    self._lost_input()
            if "lastprivate" in kinds:
                self._last_value()
            elif "local" not in kinds and any(touch.access.write for touch in self._touches):
                self._lost_output()

    def _is_beyond_proof(self) -> bool:
        """A large structure that callees fill gives only doubts, and one is known already."""
        is_large = sum(touch.access.origin is not None for touch in self._touches) > _MANY_TOUCHES
        frames = {frame for touch in self._touches for frame in touch.frames}
        return is_large and self._region.has_all_doubts(frames, most=1)

    def _associate_names(self) -> None:
        """An ASSOCIATE around the construct still leads to the original."""
        extent, routine = self._construct.extent, self._routine
        if "local" in self._kinds or extent.file.language != "fortran":
            return
        before = extent.file.text[routine.span.start : extent.start]
        for touch in self._touches if "=>" in before else ():
            alias = re.split(r"\W", touch.access.span.text.lower())[0]
            binding = re.compile(rf"\b{alias}\s*=>", re.IGNORECASE)
            if alias not in ("", self._name) and not binding.search(extent.text):
                if binding.search(before):
                    what = f"'{alias}' is the original '{self._name}', not the thread's own copy"
                    self._say(False, touch, f"{what}; move the ASSOCIATE into the construct")
                    return

    def _say(
        self, is_sure: bool, touch: Touch, message: str, *clauses: Clause, keeps: bool = False
    ) -> None:
        mend = Mend(self._construct, clauses, "" if keeps else self._name)
        kind: FindingKind = "clause" if is_sure else "doubt"
        frames = (*self._frame.path, *touch.frames)
        self._region.note(
            kind, touch.access.span, message, frames, mend if clauses and is_sure else None
        )

    def _clause(self, kind: str, *modifiers: str) -> Clause:
        return Clause(kind, (Item(self._name),), (), modifiers)

    def _lost_input(self) -> None:
        region, frame, name = self._region, self._frame, self._name
        touches = [t for t in self._touches if not is_shape(t.access.symbol)]
        if Trait.POINTER in self._root.traits:
            touches = [t for t in self._touches if t.access.symbol.parent is self._root]
        found = list(region.exposed(touches, frame))
        sure = next((each for each in found if _is_unset(region, each, touches)), None)
        if not found:
            return
        read = (sure or found[0]).touch
        place = where(read.access, self._routine)
        if not sure:
            self._say(False, read, f"{place} may read the private '{name}' before it is set")
        elif any(
            t.access.write and t.position < read.position and _is_elsewhere(t, read, frame)
            for t in touches
        ):
            what = f"{place} reads the private '{name}' on threads that have not set it"
            self._say(True, read, f"{what}; share it, or use copyprivate")
        else:
            what = (
                f"{place} reads '{name}' before its private copy is set, so it needs firstprivate"
            )
            self._say(
                True, read, what, self._clause("firstprivate"), keeps="private" not in self._kinds
            )

    def _lost_output(self) -> None:
        frame, name, block = self._frame, self._name, self._frame.block
        is_simd_index = "index" in self._kinds and block.has("simd", "loop") and not block.is_acc
        is_read = False if is_simd_index else is_read_after(self._region, frame, self._root)
        write = next(touch for touch in self._touches if touch.access.write)
        if is_read is False:
            return
        what = f"'{name}' is private, so the value that it gets here is lost, though it"
        if not is_read:
            self._say(False, write, f"{what} may be read afterwards")
            return
        operators = {touch.access.update for touch in self._touches}
        what += " is read afterwards"
        if len(operators) == 1 and (operator := operators.pop()) and not block.is_task:
            clause = self._clause("reduction", operator)
            self._say(True, write, f"{what}; it needs {self._text(clause)}", clause)
        elif frame.loops and not block.is_acc and is_set_last(self._region, frame, self._touches):
            clause, keeps = self._clause("lastprivate"), "firstprivate" in self._kinds
            self._say(True, write, f"{what}; it needs lastprivate", clause, keeps=keeps)
        else:
            self._say(True, write, f"{what}; share it, or keep the result in another variable")

    def _last_value(self) -> None:
        frame, root = self._frame, self._root
        if any("conditional" in clause.modifiers for clause, _ in self._clauses):
            return
        writes = [touch for touch in self._touches if touch.access.write]
        if not writes or is_set_last(self._region, frame, self._touches):
            return
        if (is_read := is_read_after(self._region, frame, root)) is not False:
            what = f"'{self._name}' is lastprivate, but the last iteration may not set"
            if root.dimensions or not frame.loops:
                self._say(False, writes[0], f"{what} all that the others do")
            else:
                clause = self._clause("lastprivate", "conditional")
                self._say(
                    bool(is_read), writes[0], f"{what} it; it needs {self._text(clause)}", clause
                )

    def _linear(self) -> None:
        (clause, _), *_ = self._clauses
        loops, step = self._frame.loops, clause.value if clause.arguments else 1
        induction = loops[0].inductions.get(self._root) if len(loops) == 1 else None
        is_written = any(touch.access.write for touch in self._touches)
        found = induction.step.constant if induction and not induction.growth else None
        if induction and step is None and loops:
            thread, at = self._region.trace.thread, self._construct.span
            if (
                thread.integer(self._region.run, loops[0].entry, clause.arguments[0], at)
                == induction.step
            ):
                return
        if None in (step, found) or not is_written:
            self._say(
                False, self._touches[0], f"it is not known whether '{self._name}' has that step"
            )
        elif step != found:
            right = Clause("linear", (Item(self._name),), (str(found),))
            what = f"each iteration adds {found} to '{self._name}', so it needs {self._text(right)}"
            self._say(True, self._touches[0], what, right)

    def _is_ruled_out(self, touch: Touch) -> bool:
        """By the tests around the construct. Its `if` clause would only leave it to one thread."""
        condition = touch.access.condition
        return FALSE in map(Known(self._frame.condition).settle, condition)

    def _reduction(self) -> None:
        clause, item = next(pair for pair in self._clauses if pair[0].name in REDUCING)
        operator, name = clause.modifiers[-1] if clause.modifiers else "", self._name
        updates = {touch.access.update for touch in self._touches}
        said = f"the reduction of '{name}' uses '{operator}', but"
        for touch in self._touches:
            access = touch.access
            place = where(access, self._routine)
            if (
                item.subscripts
                and (is_sure := leaves(self._region, self._frame, item, access)) is not False
            ):
                self._say(
                    bool(is_sure),
                    touch,
                    f"{place} touches '{name}' outside the section {item.text}; widen it",
                )
                return
            if (
                access.update == operator
                or "inscan" in clause.modifiers
                or _is_ours(access, operator)
            ):
                continue
            if access.update and _is_other(access.update, operator):
                right = [self._clause("reduction", access.update)] * (len(updates) == 1)
                self._say(True, touch, f"{said} {place} updates it with '{access.update}'", *right)
            elif _misuses(touch, operator, self._frame, self._region):
                self._say(
                    True,
                    touch,
                    f"{said} {place} uses it in another way; that needs a serial loop",
                )
            elif _is_whole_share(touch, self._touches) or self._is_ruled_out(touch):
                continue
            else:
                self._say(False, touch, f"{said} {place} is not known to be such an update")
            return

    def _text(self, clause: Clause) -> str:
        return clause_text(clause, self._routine.span.file.language)


def _is_other(update: str, operator: str) -> bool:
    known = ("+", "*", "max", "min", "and", "or", "eqv", "neqv", "iand", "ior", "ieor")
    is_flag = {update, operator} in ({"or", "ior"}, {"and", "iand"}, {"or", "max"}, {"and", "min"})
    return operator in known and not is_flag


def _operators_above(access: Access) -> list[list[str]]:
    """In `x = ...`, for each `x` on the right: the arithmetic that is done to it."""
    statement = access.node.statement
    if (
        not isinstance(statement, ir.Assign)
        or access.origin
        or statement.target.symbol is not access.symbol
    ):
        return []

    def paths(part: ir.Expr) -> Iterator[list[str]]:
        if isinstance(part, ir.Ref):
            yield from [[]] * (part.symbol is access.symbol)
            return
        name = getattr(part, "operator", None) or getattr(part, "name", "")
        for place, operand in enumerate(ir.operands_of(part)):
            is_neutral = name in ("paren", "real", "dble", "int", "wrap", "borrow", "cast")
            sign = "reversed" if name in ("-", "/") and place else _ARITHMETIC.get(name, "?")
            yield from ([*path, *[sign] * (not is_neutral)] for path in paths(operand))

    return list(paths(statement.value))


def _is_ours(access: Access, operator: str) -> bool:
    """An update, but for a change of type."""
    paths = _operators_above(access)
    return len(paths) == 1 and {*paths[0]} == {operator} and not access.subscripts


def _misuses(touch: Touch, operator: str, frame: Frame, region: Region) -> bool:
    """Whether a statement surely needs the value so far, or throws it away."""
    access, statement = touch.access, touch.access.node.statement
    if paths := _operators_above(access):
        return operator in _ARITHMETIC and any({*path} - {operator, "?"} for path in paths)
    if (
        not isinstance(statement, ir.Assign)
        or access.origin
        or not any(f.iterations for f in touch.frames[len(frame.outer) :])
    ):
        return False
    if access.write:
        is_read = any(
            not t.access.write for t in region.touches(access.symbol.root) if t.owner is frame
        )
        return (
            _is_in_each_iteration(touch)
            and not is_read
            and not access.subscripts
            and not isinstance(statement.value, ir.Constant)
        )
    blocks = tuple(each.block for each in touch.frames)
    return region.sharing.is_shared(blocks, statement.target.symbol.root)


def _is_whole_share(touch: Touch, touches: Sequence[Touch]) -> bool:
    """A thread may simply set its part of the result, outside any loop."""
    return touch.access.write and all(
        t.access.write and not any(map(is_share, t.frames)) for t in touches
    )


def _is_in_each_iteration(touch: Touch) -> bool:
    loops = [loop for frame in touch.frames for loop in frame.loops]
    return bool(loops) and {*touch.access.condition} <= {*loops[-1].head.condition}


def leaves(region: Region, frame: Frame, item: Item, access: Access) -> bool | None:
    """Whether an access goes outside the section that a clause gives. None if that is not known."""
    assert frame.run is not None
    thread, span, limits = region.trace.thread, frame.block.header, list[Formula]()
    holder = access.symbol.holder
    if holder and holder.dimensions:
        return None
    base = region.run.scope.value(frame.run.entry, holder) if holder else 0
    for texts, subscript, bounds in zip(
        item.subscripts, access.subscripts, access.bounds, strict=False
    ):
        start, end = (
            thread.integer(region.run, frame.run.entry, text, span) if text else default
            for text, default in ((texts[0], bounds.lower), (texts[-1], None))
        )
        if start is None or (end is None and texts[-1]):
            return None
        if end is not None and len(texts) > 1 and access.symbol.is_c:
            end = start + end - 1
        limits += inside(subscript - base, Bounds(start, end))
        base = 0
    outside = access.condition + all_of(limits).negation.conjuncts
    answer = region.solver.solve(outside, region.stated)
    is_fixed = (
        all(
            isinstance(a, type(access.counts[0]))
            for f in limits
            for p in f.polys()
            for a in p.support
        )
        if access.counts
        else True
    )
    if isinstance(answer, Point) and access.shown:
        is_always = region.solver.refutes(all_of(limits).conjuncts, access.condition)
        own = {*access.counts}
        has_inputs = any(
            not f.support <= own for f in access.condition if not f.support.isdisjoint(own)
        )
        return True if is_always or (is_fixed and not has_inputs) else None
    return False if answer is Answer.NEVER else None


def _is_unset(region: Region, exposed: Exposed, touches: Sequence[Touch]) -> bool:
    """Whether it is exposed in an ordinary run, and not only where some loop has no trips."""
    read = exposed.touch
    writes = [t for t in touches if t.access.write and may_meet(t.access, read.access)]
    earlier = [t for t in writes if t.position < read.position]
    if not exposed.is_sure or _may_be_set_by_call(region, read, writes):
        return False
    if not earlier:
        inner = {*read.access.counts[read.owner.depth if read.owner else 0 : read.access.depth]}
        is_looped = any(not inner.isdisjoint(t.access.counts) for t in writes)
        return not (is_looped and read.access.subscripts)
    counts = read.access.counts
    is_plain = all(t.access.counts == counts[: len(t.access.counts)] for t in earlier)
    if not is_plain or read.access.subscripts or any(t.access.origin for t in earlier):
        return False
    tests = {f for t in earlier for f in t.access.condition} - {*read.access.condition}
    is_free = not {*read.access.condition[len(read.frames[-1].condition) :]} - {
        f for t in earlier for f in t.access.condition
    }
    return is_free and (
        not tests
        or isinstance(region.solver.solve(read.access.condition + exposed.condition), Point)
    )


def _may_be_set_by_call(region: Region, read: Touch, writes: Sequence[Touch]) -> bool:
    """A callee that sets it under one test, and reads it under another, may tie the two."""
    if not read.access.origin or not any(t.access.node is read.access.node for t in writes):
        return False
    sites = between(region.run.calls, read.position[0], read.position[0] + 1)
    return not all({*read.access.condition} <= {*site.state.condition} for site in sites)


def _is_elsewhere(write: Touch, read: Touch, frame: Frame) -> bool:
    inner = write.frames[len(frame.path) :]
    return any(
        f not in read.frames and (is_share(f) or f.block.has("master", "masked")) for f in inner
    )


def _examine_carried(
    region: Region, owner: Frame | None, root: Symbol, touches: list[Touch]
) -> bool:
    """A thread's copy takes a value from the thread's last iteration, and not from the loop's."""
    level = len(owner.outer) if owner else 0
    loops = dict.fromkeys(f for t in touches if t.access.write for f in t.frames[level:] if f.loops)
    is_found = False
    for frame in (each for each in loops if is_share(each) or each.block.has_lanes):
        own = [t for t in touches if frame in t.frames and frame.iterations[0] in t.access.counts]
        is_partial = all(touch.access.update for touch in own) or _is_searched(frame, own)
        is_handed_out = owner is frame and "lastprivate" in touches[0].kinds
        if (is_partial and not is_handed_out) or not (flow := _flow(region, frame, own)):
            continue
        read, is_sure = flow
        name, place = region.name(root), where(read.access, region.run.scope.routine)
        what = f"each thread has its own '{name}', but {place} {'takes' if is_sure else 'may take'}"
        what += " its value from an earlier iteration" + "; that needs a serial loop" * is_sure
        region.note("clause" if is_sure else "doubt", read.access.span, what, read.frames)
        is_found |= is_sure
    return is_found


def _is_searched(frame: Frame, touches: list[Touch]) -> bool:
    """Each thread finds the best of its own share, as it would add up a partial sum."""
    tests = (each for each in ir.walk(frame.block.body) if isinstance(each, ir.If))
    return any(
        {touch.access.span for touch in touches}
        <= {tested.span, *(each.target.span for each in search.kept)}
        for search, tested in filter(None, map(search_of, tests))
    )


def _flow(region: Region, frame: Frame, touches: list[Touch]) -> tuple[Touch, bool] | None:
    writes, vague = [touch for touch in touches if touch.access.write], None
    for exposed in region.exposed(touches, frame):
        read = exposed.touch
        for loop in frame.loops:
            given = loop.entry.condition + region.threaded  # one thread has every iteration
            tester = DependenceTester.carried_by(loop, region.solver, given)
            for write in (each for each in writes if may_meet(each.access, read.access)):
                narrowed = ((), exposed.condition)
                if meeting := tester.meet(write.access, read.access, region.columns.fit, narrowed):
                    is_plain = _is_in_each_iteration(read) and _is_in_each_iteration(write)
                    is_plain &= not _may_be_filled(read, writes)
                    if meeting.point and exposed.is_sure and is_plain:
                        return read, True
                    vague = vague or (read, False)
                    break
    return vague


def _may_be_filled(read: Touch, writes: Sequence[Touch]) -> bool:
    """Whether an inner loop comes first that sets the element, unless the sizes are tiny."""
    return any(
        write.position < read.position
        and not {*write.access.counts} <= {*read.access.counts}
        and may_meet(write.access, read.access)
        for write in writes
    )


def _examine_threadprivate(region: Region, root: Symbol, touches: list[Touch]) -> None:
    routine, name = region.run.scope.routine, region.name(root)
    for team in (f for f in region.frames if f.thread and f.run):
        own = [touch for touch in touches if team in touch.frames]
        _examine_carried(region, team, root, own)
        construct = team.block.construct
        if team.block.has(ASSUMED) or any(region.sharing.naming(construct, root)):
            continue
        if any(touch.access.write and is_shape(touch.access.symbol) for touch in own):
            own = [t for t in own if not is_shape(t.access.symbol)]  # each thread allocates its own
        elif use := _unallocated_use(region, root, team, own):
            what = f"{where(use.access, routine)} uses the threadprivate '{name}'"
            what += ", which only the first thread has allocated; allocate it in a parallel region"
            region.note("clause", use.access.span, what, use.frames)
            continue
        if not (exposed := next(region.exposed(own, team), None)):
            continue
        before = [t for t in region.trace.touches(root, 0, team.start[0]) if t.access.write]
        is_serial = bool(before) and not any(frame.thread for frame in before[-1].frames)
        read = exposed.touch
        place = where(read.access, routine)
        if is_serial and _is_unset(region, exposed, own) and before[-1].access.shown:
            item = Item(
                root.placement.block if root.placement and root.rules.has_common_blocks else name
            )
            is_named = root in region.run.names and item.name != "//"
            mend = Mend(construct, (Clause("copyin", (item,)),)) if is_named else None
            what = f"{place} reads the threadprivate '{name}', which only the first thread has set"
            region.note("clause", read.access.span, f"{what}; it needs copyin", read.frames, mend)
        elif is_serial or (not before and routine.kind != "program"):
            what = f"{place} may read the threadprivate '{name}' before each thread has set it"
            region.note("doubt", read.access.span, what, read.frames)


def _unallocated_use(region: Region, root: Symbol, team: Frame, own: list[Touch]) -> Touch | None:
    """Of an array that this routine allocates outside all regions, and nothing else does."""
    before = region.trace.touches(root, 0, team.start[0])
    made = [t for t in before if t.access.write and is_shape(t.access.symbol)]
    if not made or any(t.access.origin or any(f.thread for f in t.frames) for t in made):
        return None
    uses = (t for t in own if t.access.symbol is root and t.access.shown)
    return next((t for t in uses if any(frame.loops for frame in t.frames)), None)


def _examine_original(region: Region, root: Symbol, touch: Touch) -> None:
    """A clause reaches only the construct's own text."""
    frames = [frame for frame in touch.frames if frame.run]
    copy = region.sharing.copy(tuple(frame.block for frame in frames), root)
    if not copy or "local" in copy.kinds or root.traits & (Trait.POINTER | Trait.HOLDS_POINTERS):
        return
    is_changed = any(t.access.write for t in region.touches(root) if t.owner is frames[copy.level])
    if is_changed or touch.access.write:
        place = where(touch.access, region.run.scope.routine)
        what = f"{place} uses the original '{region.name(root)}', and not the thread's own"
        kind: FindingKind = "clause" if touch.access.shown else "doubt"
        region.note(kind, touch.access.span, f"{what}; pass it as an argument", touch.frames)


def is_set_last(region: Region, frame: Frame, touches: Sequence[Touch]) -> bool:
    """Whether the last iteration, or the last section, sets all that any sets."""
    writes = [touch.access for touch in touches if touch.access.write]
    if not frame.loops:
        last = [f for f in region.frames if f.outer == frame.path][-1:]
        return any(
            t.access.write and t.frames[-1:] == (*last,) and t.access.condition == frame.condition
            for t in touches
        )
    head = frame.loops[-1].head
    fixed = {loop.count: loop.count.last for loop in frame.loops if loop.count.last is not None}
    depth = frame.loops[0].entry.depth
    return all(
        write.sets_index
        or not exposed_part(
            replace(write, order=END, depth=depth),
            writes,
            depth,
            region.solver,
            region.stated,
            fixed,
            len(head.condition),
        )
        for write in writes
    )


def is_read_after(region: Region, frame: Frame, root: Symbol) -> bool | None:
    """Whether a value that the construct left in a variable would be read. None for perhaps."""
    copy = region.sharing.copy(tuple(each.block for each in frame.outer), root)
    owner = frame.outer[copy.level] if copy else None
    touches = [
        touch
        for touch in region.trace.touches(root)
        if touch.owner is owner and touch.implied_by is not frame
        if not is_shape(touch.access.symbol)
        if not any(each.is_dead and each not in frame.path for each in touch.frames)
    ]
    onward = [touch for touch in touches if touch.position > frame.end]
    answers = [_is_read_first(region, frame, onward)]
    for loop in region.run.loops.values():
        if loop.count in frame.counts and not isinstance(loop.node.statement, Block):
            rest = [touch for touch in onward if touch.position[0] < loop.last]
            again = [t for t in touches if loop.first <= t.position[0] < frame.start[0]]
            answers.append(_is_read_first(region, frame, rest + again, is_repeat=True))
    if "read" in answers or "perhaps" in answers:
        return "read" in answers or None
    routine = region.run.scope.routine
    if answers[0] == "set" or routine.kind == "program" or (owner and not owner.block.has(ASSUMED)):
        return False
    is_result = root.storage is Storage.RESULT or Trait.INTENT_OUT in root.traits
    if is_result and not onward:
        return True
    is_kept = is_result or not region.sharing.is_local(root)
    return None if is_kept and region.is_live_on_return(root) else False


def _is_read_first(
    region: Region, frame: Frame, touches: list[Touch], is_repeat: bool = False
) -> Literal["read", "perhaps", "set", "neither"]:
    writes: list[Access] = []
    is_possible, known = False, Known(frame.condition)
    for number, touch in enumerate(touches, 1):
        access = replace(touch.access, order=number)
        if not is_repeat and FALSE in map(known.settle, access.condition):
            continue
        if access.write:
            is_whole = access.must and not (access.subscripts or access.symbol.parent)
            if is_whole and {*access.condition} <= {*frame.condition}:
                return "perhaps" if is_possible else "set"
            writes.append(access)
        elif access.shown and not any(may_meet(write, access) for write in writes):
            # With both firstprivate and lastprivate, it may only be kept for a loop of no trips.
            ends = (t for t in touches if touch.implied_by and t.implied_by is touch.implied_by)
            is_kept = not access.update and any(end.access.write for end in ends)
            # An array or a structure may be copied for other parts than those that were lost.
            has_parts = access.symbol.dimensions or access.symbol.type is ir.Type.DERIVED
            is_kept |= bool(touch.implied_by and has_parts and not access.update)
            return "perhaps" if is_kept else "read"
        elif not is_possible:
            floor = sum(count in frame.counts for count in access.counts)
            is_possible = bool(exposed_part(access, writes, floor, region.solver, frame.condition))
    return "perhaps" if is_possible else "neither"
