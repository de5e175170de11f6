"""The classified statements and directives of a text, in either form."""

import re

from naraview.frontends.fortran.source.classify import classify_line
from naraview.frontends.fortran.source.drafts import assemble, directive
from naraview.frontends.fortran.source.fixed_form import fixed_drafts
from naraview.frontends.fortran.source.free_form import free_drafts
from naraview.frontends.fortran.source.lines import Line
from naraview.frontends.options import ReadOptions
from naraview.frontends.source import Locate

_LEFT_OVER = re.compile(r"^#.*", re.MULTILINE)
"""Such as a pragma."""


def statements_in(text: str, fixed: bool, options: ReadOptions, locate: Locate) -> list[Line]:
    text = with_plain_line_ends(text)
    if "#" in text:
        text = _LEFT_OVER.sub(lambda found: " " * len(found[0]), text)
    lines = []
    for draft in fixed_drafts(text, options, locate) if fixed else free_drafts(text, locate):
        if draft.tool:
            lines.append(directive(draft, locate, draft.pieces[0][0]))
            continue
        for line in assemble(draft, locate):
            classify_line(line)
            line.conditional = draft.conditional
            if line.kind != "unknown" or not line.conditional:  # else it is prose
                lines.append(line)
    return lines


def with_plain_line_ends(text: str) -> str:
    """Of the same length, so that offsets hold; the blank lines that this makes mean nothing."""
    for mark in "\r\ufeff\x1a":
        text = text.replace(mark, "\n")
    return text
