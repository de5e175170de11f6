"""How gfortran builds a program that needs nothing else."""

import os
import re
from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter

from naraview.frontends.options import ReadOptions
from naraview.frontends.source import SourceFile

_DEFINES = re.compile(r"^\s*module\s+(\w+)\s*(?:[!;]|$)", re.IGNORECASE | re.MULTILINE)
_INCLUDES = re.compile(r"""^[\s#]*include\s*['"]([^'"]+)""", re.IGNORECASE | re.MULTILINE)
_STRUCTURE = re.compile(r"^\s*(structure|record)\s*/", re.IGNORECASE | re.MULTILINE)
_LONG_LINE = re.compile(r"^[^!\r\n]{133}", re.MULTILINE)
_USES = re.compile(
    r"(?:^|;)\s*(?:use\b\s*(?:,\s*\w+\s*)?(?:::)?|submodule\s*\()\s*(\w+)",
    re.IGNORECASE | re.MULTILINE,
)


class Gfortran:
    compiler = "gfortran"
    static_bytes: int | None = 65536

    def arguments(self, sources: Sequence[SourceFile], options: ReadOptions) -> list[str]:
        included = {os.path.basename(n) for file in sources for n in _INCLUDES.findall(file.text)}
        sources = [file for file in sources if os.path.basename(file.path) not in included]
        flags = ["-std=legacy"] if any(file.fixed_form for file in sources) else []
        flags += [f"-I{os.path.abspath(folder)}" for folder in options.include_dirs]
        flags += [f"-D{define}" for define in options.defines]
        if options.preprocess or any("\n#" in f"\n{file.text}" for file in sources):
            flags.append("-cpp")
        if any(not file.fixed_form and _LONG_LINE.search(file.text) for file in sources):
            flags.append("-ffree-line-length-none")
        if any(_STRUCTURE.search(file.text) for file in sources):
            flags.append("-fdec-structure")
        if options.form:
            flags += [f"-f{options.form}-form"]
        if options.line_length is not None:
            flags.append(f"-ffixed-line-length-{options.line_length or 'none'}")
        if options.debug_lines == "code":
            flags.append("-fd-lines-as-code")
        elif any(file.fixed_form and re.search(r"(?im)^d", file.text) for file in sources):
            flags.append("-fd-lines-as-comments")
        return [*flags, *options.dialect, *(file.path for file in _modules_first(sources))]


def _modules_first(sources: Sequence[SourceFile]) -> Sequence[SourceFile]:
    homes = {name.lower(): file for file in sources for name in _DEFINES.findall(file.text)}
    needs = {
        file: {homes.get(name.lower(), file) for name in _USES.findall(file.text)} - {file}
        for file in sources
    }
    try:
        return list(TopologicalSorter(needs).static_order())
    except CycleError:
        return sources
