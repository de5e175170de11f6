"""How gcc builds a program that needs nothing else."""

import os
from collections.abc import Sequence

from naraview.frontends.options import ReadOptions
from naraview.frontends.source import SourceFile


class Gcc:
    compiler = "gcc"
    static_bytes: int | None = None

    def arguments(self, sources: Sequence[SourceFile], options: ReadOptions) -> list[str]:
        flags = [f"-I{os.path.abspath(folder)}" for folder in options.include_dirs]
        flags += [f"-D{define}" for define in options.defines]
        return [*flags, *options.dialect, *(file.path for file in sources), "-lm"]
