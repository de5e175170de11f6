"""One instrumented build of a program, and the records that its run leaves.

GCC looks for its compilers and its linker in COMPILER_PATH first. Scripts there add our flags and
our library, so any build that ends in gcc or gfortran needs no change.
"""

import mmap
import os
import shlex
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from naraview.errors import NaraViewError
from naraview.frontends.project import Project
from naraview.frontends.source import SourceFile, encode
from naraview.transforms.observe.marking import Marked
from naraview.transforms.verify.building import OPENMP_FLAG
from naraview.transforms.verify.running import Finished, execute
from naraview.transforms.verify.scratch import PROGRAM, Scratch
from naraview.transforms.verify.settings import VerifyOptions

RUNTIME = Path(__file__).with_name("runtime")
_COMMON = "-g -w -fno-optimize-sibling-calls -fno-ipa-icf -fasynchronous-unwind-tables"
_START = """#!/bin/sh
unset COMPILER_PATH
real=$("$COLLECT_GCC" -print-prog-name="${0##*/}")
"""
_C = """case " $* " in *" -E "*) exec "$real" "$@";; esac
"""
_FORTRAN = """own=$(mktemp -d {tools}/module.XXXXXX)
"$real" {marks} -quiet -fsyntax-only -J "$own" -o /dev/null
set -- "$@" -I "$own" -std=legacy -fall-intrinsics
"""


class Probe(NamedTuple):
    """What a build adds to the program."""

    libraries: Sequence[str]
    """C files in `runtime`."""
    defines: Mapping[str, object]
    """Their macros."""
    link_flags: Sequence[str] = ()
    flags: Mapping[SourceFile, str] = {}
    """For the compiler, on some of the files."""


class Instrumented:
    def __init__(
        self,
        folder: Path,
        project: Project,
        options: VerifyOptions,
        marked: Mapping[SourceFile, Marked],
        probe: Probe,
    ) -> None:
        self.project, self.marked, self._options = project, marked, options
        self._tools, self.records = folder / "tools", folder / "records"
        for each in (self._tools, self.records):
            each.mkdir(parents=True)
        texts = {file.path: each.text for file, each in marked.items()}
        self.scratch = Scratch(folder / "copy", project, options, texts)
        self._write_tools(probe)

    def build(self) -> Finished:
        """The constructs are gone, but calls of OpenMP's library need its flag."""
        self.scratch.variables = {"COMPILER_PATH": str(self._tools), "CCACHE_DISABLE": "1"}
        calls = (call for routine in self.project.routines for call in routine.calls)
        return self.scratch.build(*{OPENMP_FLAG for call in calls if call.name.startswith("omp_")})

    def run(self, time_limit: float, stdin: Path | None = None, threads: int = 1) -> Finished:
        """It has all the stack that it may, since our flags make frames larger."""
        variables = self.scratch.variables | {"NARAVIEW_RECORDS": str(self.records)}
        lines = ['ulimit -s "$(ulimit -H -s)"', self._options.run or PROGRAM]
        lines[:0] = [f"exec < {shlex.quote(str(stdin))}"] if stdin else []
        variables["OMP_NUM_THREADS"] = str(threads)
        return execute(
            "\n".join(lines), self.scratch.start, variables, time_limit, self._options.pause
        )

    def processes(self) -> list[Path]:
        """For each one that ran, the path of its records without their ending."""
        return sorted(path.with_suffix("") for path in self.records.glob("*.modules"))

    def _write_tools(self, probe: Probe) -> None:
        objects = [self._compiled(name, probe.defines) for name in probe.libraries]
        names = {
            shlex.quote(name): own
            for file, own in probe.flags.items()
            for name in (os.path.basename(file.path), *preprocessed_names(self.project, file))
        }
        cases = "".join(
            f'*[\\ /]{name}\\ *) set -- "$@" {own} -fno-lto;;\n' for name, own in names.items()
        )
        compiler = f'case " $* " in\n{cases}esac\nexec "$real" "$@" {_COMMON}\n'
        paths = {"tools": self._tools, "marks": RUNTIME / "marks.f90"}
        fortran = _FORTRAN.format_map({k: shlex.quote(str(path)) for k, path in paths.items()})
        linker = f"""case " $* " in
*" -shared "* | *" -r "*) exec "$real" {shlex.join(probe.link_flags)} "$@";;
esac
for word; do shift; [ "$word" = -s ] || set -- "$@" "$word"; done
exec "$real" {shlex.join([*probe.link_flags, *objects])} "$@"
"""
        scripts = {"cc1": _C + compiler, "f951": fortran + compiler, "collect2": linker}
        for name, script in scripts.items():
            (self._tools / name).write_bytes(encode(_START + script))
            (self._tools / name).chmod(0o700)

    def _compiled(self, name: str, defines: Mapping[str, object]) -> str:
        if missing := [tool for tool in ("gcc", "addr2line") if not shutil.which(tool)]:
            raise NaraViewError(f"observe needs {missing[0]}, which is not on PATH")
        target = str(self._tools / f"{name}.o")
        macros = (f"-D{macro}={value}" for macro, value in defines.items())
        words = ["gcc", "-O2", "-fPIE", "-fno-builtin", *macros, "-c", str(RUNTIME / name)]
        done = execute(shlex.join([*words, "-o", target]), self._tools, {}, 120)
        if done.status != 0:
            raise NaraViewError(f"observe needs Linux and GCC: gcc {done.failure}")
        return target


def preprocessed_names(project: Project, file: SourceFile) -> list[str]:
    """What a build may compile in its place, as after `cpp -P flux.F > flux.f`."""
    path = Path(file.path)
    endings = (".f", ".f90") if path.suffix.isupper() or path.suffix == ".fpp" else ()
    copies = (path.with_suffix(ending) for ending in endings)
    return [copy.name for copy in copies if str(copy) not in project.files]


def words_of(record: Path) -> Sequence[int]:
    with record.open("rb") as file:
        return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)).cast("q")
