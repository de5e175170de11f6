"""The commands that build a program which needs nothing but its sources."""

from dataclasses import replace

from naraview.frontends.options import ReadOptions
from naraview.frontends.project import Project
from naraview.transforms.dialect import language_of

OPENMP_FLAG = "-fopenmp"
_MPI_COMPILERS = {"c": "mpicc", "fortran": "mpif90"}


def build_lines(project: Project, *flags: str) -> list[list[str]]:
    """One command; or one a file and one to link, where the files' languages or options differ."""
    sources = [file for file in project.sources if not project.includer(file)]
    options = {file: _without_openmp(project.options_for(file)) for file in sources}
    calls = (call for routine in project.routines for call in routine.calls)
    uses_mpi = any(call.name.lower().startswith("mpi_init") for call in calls)
    uses_mpi &= not any(routine.name.lower().startswith("mpi_init") for routine in project.routines)
    lines, objects, libraries = list[list[str]](), list[str](), list[str]()
    languages = sorted({file.language for file in project.sources})  # gfortran links both
    for language in languages:
        files = {file.path: file for file in sources if file.language == language}
        first = next(iter(files.values()))
        toolchain = language_of(first).TOOLCHAIN
        start = [_MPI_COMPILERS[language] if uses_mpi else toolchain.compiler, "-O2", *flags]
        whole = toolchain.arguments([*files.values()], options[first])
        if len(set(options.values())) == len(languages) == 1:
            return [[*start, *whole]]
        libraries += (word for word in whole if word.startswith("-l"))
        for file in (files[word] for word in whole if word in files):
            objects.append(f"{len(objects)}.o")
            own = toolchain.arguments([file], options[file])
            lines.append([*start, "-c", *own, "-o", objects[-1]])
    return [*lines, [*start, *objects, *libraries]]


def _without_openmp(options: ReadOptions) -> ReadOptions:
    """The flag defines it, in the builds that have the flag."""
    return replace(options, defines=tuple(d for d in options.defines if d != "_OPENMP=201511"))
