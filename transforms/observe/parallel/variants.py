"""The versions of a program that race on threads."""

import re
from collections.abc import Iterator, Sequence

from naraview.analysis.htg import Node
from naraview.analysis.program import Analysis
from naraview.errors import UsageError
from naraview.frontends import ir
from naraview.frontends.source import Span
from naraview.transforms.chains import apply_steps
from naraview.transforms.edits import Edit, spliced
from naraview.transforms.parallel.plan import plan_directives

_SCHEDULE = re.compile(r"(static|dynamic|guided)(,[1-9]\d{0,8})?")
_CLAUSE = re.compile(r",?\s*\bschedule\s*\((?:[^()]|\([^()]*\))*\)", re.IGNORECASE)
_LOOP_WORDS = re.compile(r"(?:\b|(?<=parallel))(do|for)(\s*simd)?\b", re.IGNORECASE)


def _checked(schedules: Sequence[str]) -> list[str]:
    plain = ["".join(schedule.lower().split()) for schedule in schedules]
    for wrong in (each for each in plain if not _SCHEDULE.fullmatch(each)):
        raise UsageError(
            f"--schedule takes static, dynamic or guided, or one like dynamic,4; not '{wrong}'"
        )
    return plain


def variants(
    analysis: Analysis, schedules: Sequence[str], loops: Sequence[Node], steps: Sequence[str]
) -> dict[str, Analysis]:
    """By what tells them apart. A program without directives gets those of `parallelize`."""
    versions = {"": analysis}
    if steps:
        versions = {
            "before": analysis,
            f"after {', '.join(steps)}": apply_steps(analysis, loops[0], steps)[1],
        }
    elif not any(each.tool == "omp" for each in constructs(analysis)):
        texts = plan_directives(analysis, reorder_floats=True).texts
        versions = (
            {"with the directives of parallelize": analysis.with_texts(texts)}
            if texts
            else versions
        )
    if not schedules:
        return versions
    return {
        ", ".join(filter(None, (name, f"schedule({schedule})"))): _scheduled(version, schedule)
        for name, version in versions.items()
        for schedule in _checked(schedules)
    }


def constructs(analysis: Analysis) -> Iterator[ir.Construct]:
    pending = [each for routine in analysis.project.routines for each in routine.constructs]
    for construct in pending:
        pending += construct.children
        yield construct


def _scheduled(analysis: Analysis, schedule: str) -> Analysis:
    loops = {
        each.span
        for each in constructs(analysis)
        if each.tool == "omp" and {"do", "for"} & {*each.words}
    }
    texts = {}
    for file in analysis.project.sources:
        spans = (span for span in loops if span.file is file and span.exact)
        if edits := [Edit(span, _with_schedule(span, schedule)) for span in spans]:
            texts[file.path] = spliced(Span(file, 0, len(file.text)), edits)
    return analysis.with_texts(texts)


def _with_schedule(span: Span, schedule: str) -> str:
    """In Fortran the rest of the line moves to a line of its own, in the columns that it had."""
    text = _CLAUSE.sub(lambda found: re.sub(r"[^\r\n]", " ", found[0]), span.text)
    if (words := _LOOP_WORDS.search(text)) is None:
        return span.text
    head, rest = f"{text[: words.end()]} schedule({schedule})", text[words.end() :]
    if span.file.language == "c" or not re.match(r"[ \t]*[\w,]", rest):
        return head + rest
    if not span.file.fixed_form:
        return f"{head} &\n!$omp {rest}"
    line_start = span.file.line_starts[span.file.line_of(span.start + words.end()) - 1]
    return f"{head}\n{'!$omp&':{span.start + words.end() - line_start}}{rest}"
