"""The command that builds a program which needs nothing but its sources."""

from naraview.errors import UsageError
from naraview.frontends.project import Project
from naraview.transforms.dialect import language_of

OPENMP_FLAG = "-fopenmp"


def build_line(project: Project, *flags: str) -> list[str]:
    toolchains = {language_of(file).TOOLCHAIN for file in project.sources}
    if len(toolchains) != 1:
        raise UsageError("the sources are in several languages; give --build and --run")
    toolchain = toolchains.pop()
    return [
        toolchain.compiler,
        "-O2",
        *flags,
        *toolchain.arguments(project.sources, project.options),
    ]
