"""Turns edits into texts, and reads those again."""

import os
from collections import Counter
from collections.abc import Iterable

from naraview.analysis.program import Analysis
from naraview.frontends.project import Project
from naraview.frontends.source import SourceFile
from naraview.transforms.dialect import language_of
from naraview.transforms.diffs import diff
from naraview.transforms.edits import Edit, Refusal


def edited_texts(project: Project, edits: Iterable[Edit]) -> dict[str, str]:
    """The new text of each file that changes, by path."""
    by_file: dict[SourceFile, list[Edit]] = {}
    for edit in edits:
        by_file.setdefault(edit.span.file, []).append(edit)
    for file in by_file.keys() - set(project.sources):
        raise Refusal(f"it would change {file.path}, which other files may include too")
    return {
        file.path: language_of(file).rewritten(project, file, own) for file, own in by_file.items()
    }


def reanalysed(analysis: Analysis, edits: Iterable[Edit]) -> Analysis:
    """The program after some edits, which must read as well as it did."""
    edited = analysis.with_texts(edited_texts(analysis.project, edits))
    known = Counter(problem.file for problem in analysis.project.problems)
    for problem in edited.project.problems:
        known[problem.file] -= 1
        if known[problem.file] < 0:
            raise Refusal(f"the result would not be readable: {problem.message}")
    return edited


def changed_texts(old: Project, new: Project) -> dict[str, str]:
    """What steps have changed, by path."""
    pairs = zip(old.sources, new.sources, strict=True)
    return {before.path: after.text for before, after in pairs if before.text != after.text}


def unified_diff(old: Project, new: Project) -> str:
    return diff_of_texts(old, changed_texts(old, new))


def diff_of_texts(old: Project, texts: dict[str, str]) -> str:
    """No tool patches a file outside its folder, so a first line may name another to work in."""
    real, here = {path: os.path.realpath(path) for path in texts}, os.path.realpath(os.curdir)
    root = here
    if os.path.commonpath([here, *real.values()]) != here:
        root = os.path.commonpath([os.path.dirname(path) for path in real.values()])
    diffs = (diff(os.path.relpath(real[p], root), old.files[p].text, texts[p]) for p in texts)
    return f"Apply this in {root}\n" * (root != here) + "".join(diffs)
