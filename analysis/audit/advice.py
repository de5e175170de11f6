"""What would mend a race, and the patch where a clause does."""

import re
from collections.abc import Sequence

from naraview.analysis.audit.copies import is_read_after, is_set_last
from naraview.analysis.audit.races import Clash
from naraview.analysis.audit.region import Mend, Region, is_share, where
from naraview.analysis.audit.threads.blocks import ASSUMED, CONCURRENT
from naraview.analysis.audit.threads.records import Frame, Touch
from naraview.analysis.audit.witnesses import variable_of
from naraview.analysis.variables import is_global, pointer_of
from naraview.frontends import ir
from naraview.frontends.ir import Clause, Item, Storage, Symbol, Trait
from naraview.frontends.ir.directives import clause_text

_WIDTHS = {True: 72, False: 100}
"""Of a directive's lines, by whether the form is fixed."""
_CONTEXT = 3
_SHARING = r"\b(shared|(first|last)?private|reduction|linear)\s*\([^()]*\)"


def advice_on(region: Region, clash: Clash) -> tuple[str, Mend | None]:
    """A sentence that names the race, and says what to change."""
    first, second, occasion, _ = clash
    name, routine = f"'{variable_of(region, first.access)}'", region.run.scope.routine
    if first.access.symbol.root is second.access.symbol.root:
        clauses, frame = _clauses_for(region, clash)
        language = routine.span.file.language
        needed = " ".join(clause_text(clause, language) for clause in clauses)
        if frame and frame.block.has(CONCURRENT):
            return f"{name} is shared, and needs {needed.replace('reduction', 'reduce')}", None
        if frame:
            added = Mend(frame.block.construct, clauses, clauses[0].items[0].name)
            if frame.block.construct.name == "simd":
                what = f"the lanes of the simd loop at line {frame.line} share {name}"
                return f"{what}, so that directive needs {needed}", added
            return f"{name} is shared, and needs {needed}", added
    else:
        name += f", which is also '{variable_of(region, second.access)}',"
    writer, other = (first, second) if first.access.write else (second, first)
    places = [where(touch.access, routine) for touch in (writer, other)]
    verb = "writes" if other.access.write else "reads"
    agent = "iteration" if occasion.share else occasion.agents[:-1]
    if occasion.agents == "tasks":
        what = f"{places[0]} writes {name} and {places[1]} {verb} it"
        what += f", while the task at line {occasion.fork.line} may still be running"
    else:
        what = f"one {agent} writes {name} at {places[0]} while another {verb} it"
        what += f" at {places[1]}" * (places[0] != places[1])
    cure, mend = _cure(region, clash)
    return f"{what}; {cure}", mend


def _cure(region: Region, clash: Clash) -> tuple[str, Mend | None]:
    first, second, occasion, meeting = clash
    root, block = first.access.symbol.root, occasion.fork.block
    guards = [[f for f in t.frames if f.block.is_exclusive] for t in (first, second)]
    if occasion.agents == "tasks":
        return "add a taskwait, or depend clauses", None
    if occasion.agents == "teams" and all(guards):
        return "critical sections and locks hold within one team only, so use atomic", None
    if any(guards):
        return "both need atomic, or critical sections with the same name", None
    if first.access.by_callee and (is_global(root) or root.storage is Storage.SAVED):
        if not any(region.exposed(region.touches(root), occasion.share or occasion.fork)):
            return "a callee uses it as scratch space, so make it threadprivate or local", None
        return "a callee keeps state in it, so set it before the region, or use critical", None
    if pointer_of(first.access.symbol) and any(region.sharing.naming(block.construct, root)):
        return "a clause copies the pointer and not its target, so allocate one in the region", None
    if occasion.share:
        if occasion.agents == "lanes" and block.has("simd") and meeting.point:
            return "remove simd, or give a safelen no greater than the distance", None
        if first.access.update and second.access.update:
            return "make the update atomic", None
        return (
            "the iterations depend on each other, so restructure the loop or run it in order",
            None,
        )
    shares = [
        [f for f in t.frames[len(occasion.fork.outer) :] if is_share(f)] for t in (first, second)
    ]
    if occasion.agents == "teams":
        return "teams cannot wait for each other, so use two regions", None
    if shares[0] and (early := shares[0][0]).block.construct.named("nowait"):
        if early not in shares[1] or occasion.tester.gap:
            mend = Mend(early.block.construct, (), "nowait")
            return f"remove the nowait of the construct at line {early.line}", mend
    if shares[0][:1] == shares[1][:1] != []:
        return "put both in one section, or in critical sections", None
    if first.access.node is second.access.node:
        return "leave it to one thread with single, or protect it with atomic or critical", None
    return "put a barrier between them", None


def _clauses_for(region: Region, clash: Clash) -> tuple[tuple[Clause, ...], Frame | None]:
    """Those that remove every race on the variable, and the construct that should have them."""
    root, fork = clash.first.access.symbol.root, clash.occasion.fork
    touches = [t for t in region.touches(root) if t.owner is clash.first.owner and fork in t.frames]
    if clash.occasion.agents == "tasks" or not touches or not _can_be_copied(root, touches):
        return (), None
    around = (f for f in touches[0].frames[len(fork.outer) :] if f.run and f.block.is_parallel)
    holders = [
        f for f in around if all(f in t.frames for t in touches) and not f.block.has(ASSUMED)
    ]
    frame = clash.occasion.share if clash.occasion.share in holders else next(iter(holders), None)
    if frame is None or frame.run is None:
        return (), None
    items, operators = (Item(region.sharing.name(root)),), {t.access.update for t in touches}
    if len(operators) == 1 and (operator := operators.pop()):
        return (Clause("reduction", items, modifiers=(operator,)),), frame
    loop = frame.loops[0] if len(frame.loops) == 1 else None
    if frame.block.is_acc or frame.block.has(CONCURRENT):
        loop = None
    if loop and (step := loop.inductions.get(root)) and not step.growth and step.step.constant:
        return (Clause("linear", items, (str(step.step.constant),)),), frame
    if any(region.exposed(touches, frame)) or (root.dimensions and not _is_scratch(clash, frame)):
        return (), None
    if is_read_after(region, frame, root) is False:
        return (Clause("private", items),), frame
    is_last = loop and not root.dimensions and is_set_last(region, frame, touches)
    return ((Clause("lastprivate", items),), frame) if is_last else ((), None)


def _is_scratch(clash: Clash, frame: Frame) -> bool:
    """A result that goes by the index is meant to be shared."""
    subscripts = (*clash.first.access.subscripts, *clash.second.access.subscripts)
    return not any(subscript.depends_on({*frame.iterations}) for subscript in subscripts)


def _can_be_copied(root: Symbol, touches: Sequence[Touch]) -> bool:
    barred = Trait.POINTEE | Trait.POINTED_AT | Trait.ASSUMED_SIZE | Trait.POINTER | Trait.UNSEEN
    barred |= Trait.HOLDS_POINTERS | Trait.NAMELIST | Trait.CRAY_POINTEE | Trait.SYNTHETIC
    at, frames = root.declared, touches[0].frames
    is_hidden = at and any(
        f.block.span.file is at.file
        and f.start
        and f.block.span.start < at.start < f.block.span.end
        for f in frames
        if not f.block.has(ASSUMED)
    )
    is_plain = all(not (t.access.by_callee or t.implied_by or t.is_atomic) for t in touches)
    is_whole = all(touch.access.symbol is root for touch in touches) or not touches[0].access.update
    return is_plain and is_whole and not (root.traits & barred or is_hidden)


def patch_of(construct: ir.Construct, mends: Sequence[Mend]) -> str:
    """A unified diff that makes all these changes to one directive. Empty if it needs a hand."""
    span, file = construct.span, construct.span.file
    text: str | None = span.text
    added = dict.fromkeys(clause for mend in mends for clause in mend.added)
    for name in dict.fromkeys(mend.dropped for mend in mends if mend.dropped):
        if name == "nowait" and file.language == "fortran":
            if added:
                continue
            start = file.line_starts[construct.extent.end_line - 1]
            span = span._replace(start=start, end=construct.extent.end)
            text = span.text
        is_listed = any(item.name == name for c in construct.clauses for item in c.items)
        text = _without(text, name) if text and (is_listed or name == "nowait") else text
    if not span.exact or text is None:
        return ""
    keyword = str.upper if "OMP" in span.text[:6] or "ACC" in span.text[:6] else str
    first, last = file.line_starts[span.line - 1], span.end_line
    newline = "\r\n" if "\r\n" in file.text[span.end : span.end + 200] else "\n"
    text = file.text[first : span.start] + text
    for clause in added:
        more = clause_text(clause, file.language, keyword)
        is_long = len(text.rpartition("\n")[2]) + len(more) >= _WIDTHS[file.fixed_form]
        text += (_continuation(construct, newline) if is_long else " ") + more
    if re.search(r"\n\s*\S\$\w{3}\S?\s*&?\s*(\n|$)|\\\s*$", text):
        return ""  # a continuation line would be left empty
    lines = re.findall(r"[^\n]*\n|[^\n]+", file.text)
    if len(lines) < last or not lines[min(last + _CONTEXT, len(lines)) - 1].endswith("\n"):
        lines[-1] += "\n\\ No newline at end of file\n"
    before, old = (
        lines[max(0, span.line - 1 - _CONTEXT) : span.line - 1],
        lines[span.line - 1 : last],
    )
    after = lines[last : last + _CONTEXT]
    new = re.findall(r"[^\n]*\n", text + "".join(old)[span.end - first :])
    sizes = [
        f"{span.line - len(before)},{len(before) + len(part) + len(after)}" for part in (old, new)
    ]
    marked = ((" ", before), ("-", old), ("+", new), (" ", after))
    body = "".join(mark + line for mark, part in marked for line in part)
    return f"--- {file.path}\n+++ {file.path}\n@@ -{sizes[0]} +{sizes[1]} @@\n{body}"


def _continuation(construct: ir.Construct, newline: str) -> str:
    span = construct.span
    margin = span.file.text[span.file.line_starts[span.line - 1] : span.start]
    if span.file.language == "c":
        return f" \\{newline}{margin}    "
    return f"{'' if span.file.fixed_form else ' &'}{newline}{margin}{span.text[:5]}& "


def _without(text: str, name: str) -> str | None:
    """None where a macro holds the name."""
    word = rf"(?<![\w%.]){re.escape(name)}\b"
    if name == "nowait":
        shorter = re.sub(rf"[ \t,]*{word}", "", text, flags=re.IGNORECASE)
    else:

        def drop(clause: re.Match[str]) -> str:
            if re.fullmatch(rf"[^(]*\(([^:]*:)?\s*{word}\s*(:[^:]*)?\)", clause[0], re.IGNORECASE):
                return ""
            return re.sub(
                rf"{word}[ \t]*,[ \t]*|[ \t]*,[ \t]*{word}", "", clause[0], count=1, flags=re.I
            )

        shorter = re.sub(rf"(?:[ \t]*,)?[ \t]*{_SHARING}", drop, text, flags=re.IGNORECASE)
    return None if shorter == text else shorter
