"""Keeps new and edited lines within their columns."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence

from naraview.frontends.fortran.source.drafts import strip_comment
from naraview.frontends.project import Project
from naraview.frontends.source import SourceFile, Span, encode
from naraview.transforms.dialect import Code, Verbatim
from naraview.transforms.edits import Edit, Order, Refusal, lines_of, spliced
from naraview.transforms.fortran.listing import Listing, listing_of

SENTINEL = "!$omp"
_BREAK = re.compile(
    r"""'[^']*'|"[^"]*"|(?<=, )|(?<=,)(?! )|(?<=\S)(?= )|(?<=[\w)][-+*(])(?![*/])"""
)
_DEEPEST_MARGIN = 40
_FIXED_CONDITIONAL = re.compile(r"^[cC*!](\$)(?=[ \d]{3}|[ \d]{0,2}\t)[ \t]*[^\s!]", re.MULTILINE)
_FREE_CONDITIONAL = re.compile(r"^[ \t]*!(\$)[ \t]+[^\s!&]", re.MULTILINE)


def rewritten(project: Project, file: SourceFile, edits: Sequence[Edit]) -> str:
    listing = listing_of(project, file)
    once = dict.fromkeys(edit for edit in edits if edit.order is Order.HEADER)
    others = (edit for edit in edits if edit.order is not Order.HEADER)
    return edited(listing, Span(file, 0, len(file.text)), [*once, *others])


def silenced(project: Project, file: SourceFile) -> list[Edit]:
    pattern = _FIXED_CONDITIONAL if file.fixed_form else _FREE_CONDITIONAL
    marks = [Span(file, *found.span(1)) for found in pattern.finditer(file.text)]
    faulty = {problem.line for problem in project.problems if problem.file == file.path}
    for mark in (mark for mark in marks if mark.line in faulty):
        raise Refusal(f"-fopenmp would compile the comment at {file.path}:{mark.line}")
    prose = (m for m in marks if _code_end(listing_of(project, file), lines_of(m)) is None)
    return [Edit(mark, " $", Order.LINES) for mark in prose]


def edited(listing: Listing, lines: Span, edits: Sequence[Edit]) -> str:
    """Some whole lines, with edits."""
    whole = [edit for edit in edits if edit.order is not Order.WITHIN]
    within = sorted((e for e in edits if e.order is Order.WITHIN), key=lambda e: e.span[1:3])
    return spliced(lines, whole + [_refitted(listing, group) for group in _by_line(within)])


def laid_out(listing: Listing, code: Code, margin: str) -> str:
    """New statements as lines."""
    style, lines = listing.style, []
    for item in code:
        statement = item.lstrip("\t")
        indent = margin + style.step * (len(item) - len(statement))
        if isinstance(item, Verbatim):
            lines.append(str(item))
            continue
        if statement.lower().startswith(SENTINEL):
            broken = _directive_lines(listing, statement, indent)
        else:
            broken = _broken(listing, indent[:_DEEPEST_MARGIN] + statement, style.width)
        lines += [line + style.newline for line in broken]
    return "".join(lines)


def labelled(listing: Listing, label: str, statement: str, margin: str) -> str:
    """A short statement's line, with a label."""
    if margin.startswith("\t"):
        lead = label + margin
    elif listing.file.fixed_form:
        lead = label.rjust(5).ljust(min(len(margin), _DEEPEST_MARGIN))
    else:
        lead = f"{label} ".ljust(len(margin))
    return lead + statement + listing.style.newline


def comments_in(listing: Listing, span: Span) -> list[str]:
    """The comments that start in a span, each fit to be a line of its own."""
    found = []
    for number in range(span.line, span.end_line + 1):
        start, line = listing.file.line_starts[number - 1], listing.file.line_text(number)
        end = _code_end(listing, Span(listing.file, start, start + len(line)))
        column = start if end is None else listing.file.text.find("!", end, start + len(line))
        if span.start <= column < span.end and line.strip():
            text = line[column - start :]
            found.append(text if end is None else listing.margin(listing.at(end - 1)) + text)
    return [line + listing.style.newline for line in found]


def _by_line(edits: list[Edit]) -> Iterator[list[Edit]]:
    group: list[Edit] = []
    for edit in edits:
        if group and edit.span.line > group[-1].span.end_line:
            yield group
            group = []
        group.append(edit)
    if group:
        yield group


def _code_end(listing: Listing, line: Span) -> int | None:
    """Just past the last character of code on a line."""
    for statement in reversed(listing.touching(line)):
        last = statement.places[bisect_left(statement.places, line.end) - 1]
        if last >= line.start:
            return last + 1
    return None


def _refitted(listing: Listing, edits: list[Edit]) -> Edit:
    """One edit of whole lines, for edits that share them."""
    file = listing.file
    lines = lines_of(Span(file, edits[0].span.start, max(edits[-1].span[1] + 1, edits[-1].span[2])))
    last_start, last = file.line_starts[lines.end_line - 1], file.line_text(lines.end_line)
    end = max(_code_end(listing, lines) or 0, edits[-1].span.end)
    code = spliced(Span(file, lines.start, end), edits)
    trailer, ending = last[end - last_start :], file.text[last_start + len(last) : lines.end]
    _check_strings(listing, lines)

    first, *others = code.split("\n")
    margin = listing.margin(listing.at(edits[0].span.start))
    width = listing.limit - (0 if file.fixed_form else len(strip_comment(trailer)[0].rstrip()))
    result = [
        line
        for statement in (first, *(margin + other for other in others))
        for line in _broken(listing, statement, width)
    ]
    spare = listing.room(last, listing.limit) - (end - last_start)
    if file.fixed_form and trailer[spare:].strip() and not trailer[:spare].strip():
        # Whatever stood past the last column must stay there.
        result[-1] = result[-1].ljust(listing.room(result[-1], listing.limit))
        trailer = trailer[spare:]
    swallowed = (e.span for e in edits if e.span.line < e.span.end_line)
    comments = "".join(line for span in swallowed for line in comments_in(listing, span))
    text = comments + listing.style.newline.join(result) + trailer + ending
    return Edit(lines, text, Order.LINES)


def _check_strings(listing: Listing, lines: Span) -> None:
    """The value of a string that runs over a line's end depends on its columns."""
    for statement in listing.touching(lines):
        quotes = [p for p, c in zip(statement.places, statement.code, strict=True) if c == "'"]
        cut = any(bisect_left(quotes, edge) % 2 for edge in (lines.start, lines.end))
        if cut or any(listing.file.text[place] not in "'\"" for place in statement.strings):
            raise Refusal(f"line {lines.line} holds a continued string or a Hollerith constant")


def _broken(listing: Listing, line: str, width: int) -> list[str]:
    """A line of code, continued as often as it needs."""
    style, start = listing.style, listing.field_start(line)
    depth = min(len(line[start:]) - len(line[start:].lstrip()), _DEEPEST_MARGIN // 2)
    if listing.file.fixed_form:
        lead = (line[0] if line[0] in "dD" else "").ljust(5) + style.mark + " " * (depth + 3)
        return _filled(line, listing.room(line, width), lead, width, "")
    return _filled(line, width, " " * (depth + 4), width, " &")


def _directive_lines(listing: Listing, directive: str, indent: str) -> list[str]:
    sentinel, width = directive[: len(SENTINEL)], listing.style.width
    if listing.file.fixed_form:
        return _filled(directive, width, f"{sentinel}&  ", width, "")
    indent = indent[:_DEEPEST_MARGIN]
    return _filled(indent + directive, width, f"{indent}{sentinel}&  ", width, " &")


def _filled(line: str, room: int, lead: str, width: int, mark: str) -> list[str]:
    lines = []
    begin = len(line) - len(line[6:].lstrip()) if not mark else len(line) - len(line.lstrip())
    # Compilers count bytes, not letters.
    while len(encode(line)) > room:
        points = [
            found.start()
            for found in _BREAK.finditer(line, begin)
            if not found[0]
            and begin < found.start() < len(line)
            and len(encode(line[: found.start()].rstrip() + mark)) <= room
        ]
        if not points:
            raise Refusal(f"'{line.strip()[:30]}' cannot be broken to fit its columns")
        point = max(points, key=lambda at: (at > room // 3 and _quality(line, at), at))
        lines.append(line[:point].rstrip() + mark)
        line, room, begin = lead + line[point:].lstrip(), width, len(lead)
    return [*lines, line]


def _quality(line: str, point: int) -> int:
    """Outside parentheses is best, and then after a comma."""
    depth = line.count("(", 0, point) - line.count(")", 0, point)
    return 100 - 2 * depth + line[:point].rstrip().endswith(",")
