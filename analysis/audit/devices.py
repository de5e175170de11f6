"""Data that a region on a device uses, against what its clauses map."""

from collections.abc import Iterator, Set

from naraview.analysis.accesses.exposed_uses import may_meet
from naraview.analysis.audit.copies import is_read_after, leaves
from naraview.analysis.audit.region import Mend, Region, where
from naraview.analysis.audit.threads.records import Frame, Touch
from naraview.frontends import ir
from naraview.frontends.ir import Clause, Item, Storage, Symbol, Trait

_DIRECTIONS = {
    "to": "in",
    "from": "out",
    "tofrom": "in out",
    "alloc": "",
    "copyin": "in",
    "copyout": "out",
    "copy": "in out",
    "create": "",
}


def moved_by(routine: ir.Routine, with_data_regions: bool) -> Iterator[str]:
    """The names that its directives put on a device, or bring back, apart from any region."""
    for construct in (each for top in routine.constructs for each in top.walk()):
        if {"data", "update"} & {*construct.words} and (
            construct.is_standalone or with_data_regions
        ):
            yield from (item.name for clause in construct.clauses for item in clause.items)


def examine_mapping(region: Region, root: Symbol, resident: Set[str]) -> None:
    """`resident` names what the routine, its callers or its callees keep on the device."""
    name = region.sharing.name(root)
    for frame in (f for f in region.frames if f.block.is_device and f.run):
        touches = [t for t in region.touches(root) if frame in t.frames and not t.owner]
        if not touches:
            continue
        named = list(region.sharing.naming(frame.block.construct, root))
        mapped = [(c, item) for c, item in named if _direction(c) is not None]
        is_pointer = (
            root.rules.has_free_pointers and Trait.ADDRESS in root.traits and not root.dimensions
        )
        if name in resident or is_pointer or root not in region.run.names:
            continue
        held = [
            (outer, clause, item)
            for outer in frame.outer
            for clause, item in region.sharing.naming(outer.block.construct, root)
            if outer.block.has("data")
        ]
        if held:
            _examine_held(region, frame, root, *held[0])
        elif mapped:
            _examine_mapped(region, frame, root, touches, touches, *mapped[0])
        elif not any(clause.name not in ("shared", "depend") for clause, _ in named):
            _examine_unmapped(region, frame, root, touches)


def _direction(clause: Clause) -> str | None:
    if clause.name == "map":
        return _DIRECTIONS.get(clause.modifiers[-1] if clause.modifiers else "tofrom", "in out")
    return _DIRECTIONS.get(clause.name.removeprefix("present_or_").removeprefix("p"))


def _examine_held(
    region: Region, frame: Frame, root: Symbol, data: Frame, clause: Clause, item: Item
) -> None:
    """The outermost data region that names a variable decides what is copied, and when."""
    if _direction(clause) is None:
        return
    touches = [t for t in region.trace.touches(root, data.start[0], data.end[0]) if not t.owner]
    on_device = [t for t in touches if any(each.block.is_device for each in t.frames)]
    own = [touch for touch in on_device if frame in touch.frames]
    _examine_mapped(region, data, root, own, on_device, clause, item)
    writes = [touch for touch in own if touch.access.write]
    for touch in (t for t in touches if writes and t.position > frame.end and t not in on_device):
        if not touch.access.write and any(may_meet(w.access, touch.access) for w in writes):
            what = f"{where(touch.access, region.run.scope.routine)} may read the host's old"
            what += f" {item.name}, inside the data region; update it from the device first"
            region.note("doubt", touch.access.span, what, writes[0].frames)
            return


def _examine_mapped(
    region: Region,
    frame: Frame,
    root: Symbol,
    touches: list[Touch],
    on_device: list[Touch],
    clause: Clause,
    item: Item,
) -> None:
    """`touches` are those of one region, and `on_device` all while the mapping lasts."""
    direction, name, routine = _direction(clause) or "", item.name, region.run.scope.routine
    both = "copy" if frame.block.is_acc else "map(tofrom:)"
    for touch in touches if item.subscripts else ():
        if (is_outside := leaves(region, frame, item, touch.access)) is not False:
            verb = "touches" if is_outside else "may touch"
            what = f"{where(touch.access, routine)} {verb} '{name}' outside the mapped {item.text}"
            region.note("clause" if is_outside else "doubt", touch.access.span, what, touch.frames)
            break
    reads = (each for each in region.exposed(on_device, frame) if each.touch in touches)
    if "in" not in direction and (exposed := next(reads, None)):
        read = exposed.touch
        is_sure = exposed.is_sure and not any(
            t.access.write and t.position < read.position for t in on_device
        )
        verb = "reads" if is_sure else "may read"
        what = f"{where(read.access, routine)} {verb} '{name}', which is not copied in"
        what += f"; it needs {both}"
        region.note("clause" if is_sure else "doubt", read.access.span, what, read.frames)
    write = next((touch for touch in touches if touch.access.write), None)
    if (
        write
        and "out" not in direction
        and (is_read := is_read_after(region, frame, root)) is not False
    ):
        verb = "is" if is_read else "may be"
        what = f"'{name}' is not copied back from the device, though it {verb}"
        what += f" read afterwards; it needs {both}"
        region.note("clause" if is_read else "doubt", write.access.span, what, write.frames)


def _examine_unmapped(region: Region, frame: Frame, root: Symbol, touches: list[Touch]) -> None:
    name, block, first = region.sharing.name(root), frame.block, touches[0]
    if root.dimensions and root.traits & (Trait.POINTEE | Trait.ASSUMED_SIZE):
        # Memory that the routine has just allocated cannot be on the device already.
        is_sure = root.storage is Storage.LOCAL and not block.is_acc
        what = f"no clause maps what '{name}' points to, whose size is not declared; map a section"
        region.note("clause" if is_sure else "doubt", first.access.span, what, first.frames)
        return
    write = next((touch for touch in touches if touch.access.write), None)
    is_scalar = (
        not root.dimensions
        and root.type is not ir.Type.DERIVED
        and Trait.POINTEE not in root.traits
    )
    is_copied = not (block.construct.named("defaultmap") or block.has("kernels"))
    if (
        write
        and is_scalar
        and is_copied
        and (is_read := is_read_after(region, frame, root)) is not False
    ):
        clause = Clause(
            "copy" if block.is_acc else "map",
            (Item(name),),
            (),
            () if block.is_acc else ("tofrom",),
        )
        what = f"the device has its own '{name}', so its new value is lost; map it both ways"
        mend = Mend(block.construct, (clause,)) if is_read else None
        region.note("clause" if is_read else "doubt", write.access.span, what, write.frames, mend)
