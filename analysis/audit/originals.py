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
    owned = [t for t in touches if t.owner or Trait.THREADPRIVATE in root.traits]
    for touch in owned[:1] if root.traits & (Trait.TARGET | Trait.POINTED_AT) else ():
        blocks = tuple(frame.block for frame in touch.frames if frame.run)
        for pointer in _pointers_to(name, touch.owner or region.frame):
            if region.sharing.is_shared(blocks, pointer.root):
                message = f"other threads may reach this thread's '{name}' through '{pointer.name}'"
                region.note("doubt", touch.access.span, message, region.frames)
                return
    for touch in (each for each in owned if "local" not in each.kinds):
        if (alias := _alias(touch, name)) and alias not in (
            each.name for each in _pointers_to(name, touch.owner or region.frame)
        ):
            message = f"'{alias}' may lead to the original '{name}', not to the thread's copy"
            region.note("doubt", touch.access.span, message, touch.frames)
            return


def _alias(touch: Touch, name: str) -> str | None:
    access = touch.access
    if access.by_callee or access.origin or touch.implied_by or not access.span.exact:
        return None
    words = _words(access.span.text, access.symbol)
    return None if name in words else next(iter(words), None)


def _pointers_to(name: str, frame: Frame) -> list[Symbol]:
    """Those that the construct takes from the variable, perhaps by way of each other."""
    found: list[Symbol] = []
    for each in frame.block.statements():
        targets = [each.target] if isinstance(each, ir.Assign) else getattr(each, "targets", ())
        for pointer in (ref.symbol for ref in targets if isinstance(ref, ir.Ref)):
            if pointer.traits & (Trait.ADDRESS | Trait.POINTER):
                if {name, *(s.name for s in found)} & set(_words(each.span.text, pointer)):
                    found.append(pointer)
    return found


def _words(text: str, symbol: Symbol) -> list[str]:
    return re.findall(r"[A-Za-z_]\w*", text if symbol.is_c else text.lower())
