"""The commands that build a program which needs nothing but its sources."""

from dataclasses import replace

from naraview.errors import UsageError
from naraview.frontends.options import ReadOptions
from naraview.frontends.project import Project
from naraview.transforms.dialect import language_of

OPENMP_FLAG = "-fopenmp"


def build_lines(project: Project, *flags: str) -> list[list[str]]:
    """One command; or one a file and one to link, where the files' own options differ."""
    toolchains = {language_of(file).TOOLCHAIN for file in project.sources}
    if len(toolchains) != 1:
        raise UsageError("the sources are in several languages; give --build and --run")
    toolchain = toolchains.pop()
    options = {file: _without_openmp(project.options_for(file)) for file in project.sources}
    start = [toolchain.compiler, "-O2", *flags]
    whole = toolchain.arguments(project.sources, options[project.sources[0]])
    if len(set(options.values())) == 1:
        return [[*start, *whole]]
    files = {file.path: file for file in project.sources}
    objects = {word: f"{place}.o" for place, word in enumerate(whole) if word in files}
    return [
        *(
            [*start, "-c", *toolchain.arguments([files[path]], options[files[path]]), "-o", name]
            for path, name in objects.items()
        ),
        [*start, *objects.values(), *(word for word in whole if word.startswith("-l"))],
    ]


def _without_openmp(options: ReadOptions) -> ReadOptions:
    """The flag defines it, in the builds that have the flag."""
    return replace(options, defines=tuple(d for d in options.defines if d != "_OPENMP=201511"))
