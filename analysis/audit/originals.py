"""Pointers that lead past a thread's copy of a variable, to storage that threads share."""

import re

from naraview.analysis.audit.region import Region
from naraview.analysis.audit.threads.records import Frame, Touch
from naraview.frontends import ir
from naraview.frontends.ir import Symbol, Trait


def examine_pointers_to(region: Region, root: Symbol) -> None:
    name, touches = region.sharing.name(root), region.touches(root)
    if not any(touch.access.write for touch in touches):
        return
    for frame in (
        region.frames if root.is_c and root.traits & (Trait.POINTEE | Trait.ASSUMED_SIZE) else ()
    ):
        clauses = region.sharing.naming(frame.block.construct, root)
        if any(clause.name == "copyprivate" for clause, _ in clauses):
            message = f"copyprivate gives all threads one block '{name}', which is not checked"
            region.note("doubt", frame.block.header, message, region.frames)
    for touch in touches:
        is_copied = touch.owner and "local" not in touch.kinds
        is_marked = Trait.THREADPRIVATE in root.traits
        if (touch.owner or is_marked) and (pointer := _alias(touch, name)):
            is_foreign = not _is_set_in(touch.owner or region.frame, pointer, name)
            if (is_foreign and (is_copied or is_marked)) or _is_shared(region, touch, pointer):
                message = f"'{pointer}' may lead to another '{name}' than the thread's own"
                region.note("doubt", touch.access.span, message, touch.frames)
                return


def _is_shared(region: Region, touch: Touch, pointer: str) -> bool:
    symbol = region.trace.thread.symbol(pointer, touch.access.span)
    blocks = tuple(frame.block for frame in touch.frames if frame.run)
    is_pointer = symbol and Trait.ADDRESS in symbol.traits and not symbol.dimensions
    return bool(symbol and is_pointer and region.sharing.is_shared(blocks, symbol))


def _alias(touch: Touch, name: str) -> str | None:
    access = touch.access
    if access.by_callee or access.origin or touch.implied_by or not access.span.exact:
        return None
    words = _words(access.span.text, access.symbol)
    return None if name in words else next(iter(words), None)


def _is_set_in(frame: Frame, pointer: str, name: str) -> bool:
    """Whether the construct takes the pointer from the variable, perhaps by way of others."""
    known = {name}
    for each in ir.walk(frame.block.body):
        targets = [each.target] if isinstance(each, ir.Assign) else getattr(each, "targets", ())
        for target in (ref for ref in targets if isinstance(ref, ir.Ref)):
            if known.intersection(_words(each.span.text, target.symbol)):
                known.add(target.symbol.name)
    return pointer in known


def _words(text: str, symbol: Symbol) -> list[str]:
    return re.findall(r"[A-Za-z_]\w*", text if symbol.is_c else text.lower())
