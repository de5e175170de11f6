"""States a long `#if` test once in its file, and gives it a name for the directives to use."""

import re
from collections.abc import Iterator
from itertools import chain, count

from naraview.frontends.project import Project
from naraview.frontends.source import SourceFile, Span
from naraview.transforms.edits import Edit, Order, insertion, lines_of
from naraview.transforms.macros import DIRECTIVE, WORD, code_in, macros_of

NAME = "CHECKED_BUILD"
LONGEST_TEST = 50
_WIDTH = 76
_REMARK = "The OpenMP directives below were checked for these options only."


def with_named_builds(project: Project, edits: list[Edit]) -> list[Edit]:
    groups: dict[tuple[SourceFile, int], dict[Edit, list[str]]] = {}
    for edit in edits:
        if edit.order in (Order.IF, Order.RESUME) and len(edit.text.strip()) > LONGEST_TEST + 4:
            tests = edit.text.strip().removeprefix("#if ").split(" && ")
            place = _settled_from(project, edit.span, set(WORD.findall(edit.text)))
            groups.setdefault((edit.span.file, place), {})[edit] = tests
    texts, definitions = {}, []
    units = {file: project.includer(file) or file for file, _ in groups}
    names = {unit: _fresh_names(project) for unit in units.values()}
    for (file, place), marks in groups.items():
        name, newline = next(names[units[file]]), "\r\n" if "\r\n" in file.text else "\n"
        # The limit on a size is each directive's own.
        every = dict.fromkeys(chain(*marks.values()))
        shared = [test for test in every if "<=" not in test]
        lines = _definition(name, shared, file.language == "c") if shared else []
        definitions.append(insertion(file, place, newline.join([*lines, ""]), Order.HEADER))
        for edit, tests in marks.items() if shared else ():
            own = " && ".join(test for test in tests if test not in shared)
            texts[edit] = (f"#if defined({name}) && {own}" if own else f"#ifdef {name}") + newline
    return [edit._replace(text=texts.get(edit, edit.text)) for edit in edits] + definitions


def _fresh_names(project: Project) -> Iterator[str]:
    names = (f"{NAME}{number if number > 1 else ''}" for number in count(1))
    texts = [*project.options.defines, *(file.text for file in project.files.values())]
    return (name for name in names if not any(name in text for text in texts))


def _settled_from(project: Project, mark: Span, words: set[str]) -> int:
    """The start of the line from which, in any build, no macro of a test changes up to its mark."""
    macros, file, place = macros_of(project), mark.file, 0
    words = macros.words_behind(words)
    for line in DIRECTIVE.finditer(code_in(Span(file, 0, mark.start))):
        is_read = line[1] in ("define", "undef") and words.intersection(WORD.findall(line[2])[:1])
        if is_read or line[1].startswith(("include", "import")) or "pop_macro" in line[2]:
            place = line.end()
    for each in (each.span for each in macros.conditionals if each.span.file is file):
        place = each.end if each.start < place < each.end <= mark.start else place
    if not place:
        return 0 if file.text[:1] != "\ufeff" and not file.text.startswith("#!") else mark.start
    last = lines_of(Span(file, place - 1, place))
    is_open = re.search(r"/\*(?!.*\*/)|\\\s*$", last.text) or any(
        each.span.file is file and any(place < branch < mark.start for branch in each.branches)
        for each in macros.conditionals
        if each.span.start < place
    )
    return mark.start if is_open else last.end


def _definition(name: str, tests: list[str], is_c: bool) -> list[str]:
    """Fortran gets no continuation lines, which a compiler that skips `#` lines would read."""
    lines = [f"#if {tests[0]}"]
    for test in tests[1:]:
        if is_c and len(lines[-1]) + len(test) + 4 > _WIDTH:
            lines[-1:] = [f"{lines[-1]} \\", "   "]
        lines[-1] += f" && {test}"
    remark = f"/* {_REMARK} */" if is_c else f"! {_REMARK}"
    return ["", remark, *lines, f"#define {name}", "#endif"]
