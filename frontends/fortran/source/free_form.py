"""Finds the statements of free-form text."""

import re
from collections.abc import Iterator

from naraview.frontends.fortran.source.drafts import SENTINELS, Draft, strip_comment
from naraview.frontends.reading import Unreadable
from naraview.frontends.source import Locate

FREE_WIDTH = 132
_NOT_COMMENT = re.compile(r"\n([ \t\f]*+)(?!!(?!\$))([^\n]+)")
_SENTINEL = re.compile(rf"!\$(?:({SENTINELS})\b|(?=[ \t&]))", re.IGNORECASE)
_FIXED_COMMENT = re.compile(r"[cC](?:\s+\w|\s*$|\s*[-*]{2}|\s*={2}|\$omp)|\*", re.IGNORECASE)
_FIXED_FORM = "this looks like fixed form; give --form fixed, or name the file .f"


def free_drafts(text: str, locate: Locate) -> Iterator[Draft]:
    """Statements and directives, in the order in which they begin."""
    drafts: list[Draft] = []
    continued: dict[str | None, Draft] = {}
    """The statement, and the directive of each tool, whose last line ended with `&`."""
    quote = ""
    for found in _NOT_COMMENT.finditer("\n" + text):
        indent, line = found.groups()
        start = offset = found.start(2) - 1
        tool, conditional = None, line[0] == "!"
        if conditional:
            if not (sentinel := _SENTINEL.match(line)):
                continue
            tool = sentinel[1].lower() if sentinel[1] else None
            offset, line = offset + sentinel.end(), line[sentinel.end() :]
        draft = continued.pop(tool, None) if continued else None
        if draft is None:
            marked = len(indent) == 5 and line[0] in "&$+*>."
            if marked or (not indent and _FIXED_COMMENT.match(line)):
                raise Unreadable(_FIXED_FORM, locate(start, start + 1))
            draft = Draft([(start, "")] if tool else [], tool, False, conditional)
            drafts.append(draft)
            quote = quote if tool else ""
        elif line.lstrip().startswith("&"):
            skipped = line.index("&") + 1
            offset, line = offset + skipped, line[skipped:]
        if tool:
            line = line.partition("!")[0]
        else:
            line, quote = strip_comment(line, quote)
        line = line.rstrip()
        if line.endswith("&"):
            line, continued[tool] = line[:-1], draft
        elif conditional and not tool and not line and draft.pieces:
            continued[tool] = draft
        draft.pieces.append((offset, line))
    if None in continued:
        continued[None].fault = "the file ends inside this statement"
    return iter(drafts)
