"""One build of a program, in a folder of its own."""

import mmap
import os
import shlex
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from naraview.errors import NaraViewError, UsageError
from naraview.frontends.project import Project
from naraview.frontends.source import encode
from naraview.transforms.verify.building import build_lines
from naraview.transforms.verify.running import Finished, execute, read_output
from naraview.transforms.verify.settings import VerifyOptions

PROGRAM = "./program"
MAX_COPIED_BYTES = 2**30
_RUNTIME_ENTRIES = (b"GOMP_parallel", b"__kmpc_fork_call")
_COMPILERS = ("cc", "gcc", "c++", "g++", "f77", "f95", "gfortran", "clang", "clang++", "flang")
_NOT_COPIED = shutil.ignore_patterns(".git", ".hg", ".svn", ".venv")
_CMAKE = {"CMakeFiles", "CMakeCache.txt", "Makefile", "build.ninja", "CTestTestfile.cmake"}
"""What CMake generates names the user's own folders, and would build there."""


def root_of(project: Project, options: VerifyOptions) -> Path:
    paths = [Path(os.path.abspath(file.path)) for file in project.sources]
    here = all(path.is_relative_to(Path.cwd()) for path in paths)
    around = os.path.commonpath([path.parent for path in paths])
    root = Path(os.path.abspath(options.root or ("." if here else around)))
    if outside := [path for path in paths if not path.is_relative_to(root)]:
        raise UsageError(f"{outside[0]} is not in the --root folder {root}")
    return root


def start_of(project: Project, options: VerifyOptions) -> Path:
    """Where in the root the commands run. It lies above the user if a source does: `../lib`."""
    here, root = Path.cwd(), root_of(project, options)
    is_inside = options.run and not options.root and here.is_relative_to(root)
    return here.relative_to(root) if is_inside else Path()


class Scratch:
    def __init__(
        self,
        folder: Path,
        project: Project,
        options: VerifyOptions,
        texts: Mapping[str, str] | None = None,
    ) -> None:
        """`texts` stand in for some of the sources."""
        self.folder, self.project, self.options = folder, project, options
        self.variables: dict[str, str] = {}
        """More of the environment of its commands."""
        self.root = root_of(project, options)
        self.start = folder / start_of(project, options)
        try:
            if options.run or options.root:
                self._copy_root()
            # A header may include a source, and must find its copy.
            headers = project.files.values() if any(map(project.includer, project.sources)) else ()
            inside = (f for f in headers if Path(os.path.abspath(f.path)).is_relative_to(self.root))
            for file in dict.fromkeys([*project.sources, *inside]):
                self._write(self._place(file.path), (texts or {}).get(file.path, file.text))
        except OSError as error:
            raise NaraViewError(f"cannot copy {self.root}: {error}") from error

    def build(self, *flags: str) -> Finished:
        command = self.options.build or " && ".join(map(shlex.join, self._compile([*flags])))
        variables = {"OPENMP": " ".join(flags)}
        if flags and self.options.build and "OPENMP" not in command:
            variables["PATH"] = self._path_that_adds(flags)
        return self._execute(command, variables)

    def uses_threads(self, since: float) -> bool:
        """Whether the build has made anything that calls an OpenMP library."""
        for path, (changed, size) in self._files().items():
            if size and changed >= since:
                with (
                    path.open("rb") as f,
                    mmap.mmap(f.fileno(), 0, access=mmap.ACCESS_READ) as data,
                ):
                    if any(data.find(entry) >= 0 for entry in _RUNTIME_ENTRIES):
                        return True
        return False

    def run(self, threads: int) -> Finished:
        """Files that the run makes count as its output, and are gone before the next."""
        before = self._files()
        finished = self._execute(self.options.run or PROGRAM, {"OMP_NUM_THREADS": str(threads)})
        for path, stamp in self._files().items():
            if before.get(path) != stamp:
                name = path.relative_to(self.folder)
                if not any(map(name.match, self.options.ignore_file)):
                    finished.output[f"the file {name}"] = read_output(path)
                path.unlink()
                if path in before and (self.root / name).is_file():
                    shutil.copy2(self.root / name, path)
        return finished

    def _path_that_adds(self, flags: Sequence[str]) -> str:
        """Scripts stand in for the compilers, so the build keeps its own flags."""
        scripts, path = Path(f"{self.folder}-compilers"), os.pathsep.join(os.get_exec_path())
        scripts.mkdir(exist_ok=True)
        for name in filter(shutil.which, _COMPILERS):
            call = f'PATH={shlex.quote(path)} exec {name} "$@" {shlex.join(flags)}'
            (scripts / name).write_bytes(encode(f"#!/bin/sh\n{call}\n"))
            (scripts / name).chmod(0o700)
        return f"{scripts}{os.pathsep}{path}"

    def _compile(self, flags: list[str]) -> list[list[str]]:
        project = self.project
        lines = build_lines(project, "-ffp-contract=off", *flags)
        for compiler in (line[0] for line in lines if not shutil.which(line[0])):
            raise NaraViewError(f"{compiler} is not on PATH; install it, or give --build and --run")
        if sum(routine.kind == "program" for routine in project.routines) != 1:
            raise UsageError("the sources have no main program, or several; give --build and --run")
        copies = {file.path: str(self._place(file.path)) for file in project.sources}
        folders = dict.fromkeys(os.path.dirname(os.path.abspath(path)) for path in project.files)
        lines[-1] += ["-o", PROGRAM]
        for line in lines:
            # In C, a time.h beside the sources must not hide the system's.
            ways = ("-iquote", "-idirafter") if line[0].endswith("cc") else ("-I",)
            line += (way + folder for way in ways for folder in folders)
        return [[copies.get(word, word) for word in line] for line in lines]

    def _place(self, path: str) -> Path:
        return self.folder / Path(os.path.abspath(path)).relative_to(self.root)

    def _write(self, path: Path, text: str) -> None:
        """Never through a link, which may lead back to the user's own file."""
        if not path.parent.resolve().is_relative_to(self.folder.resolve()):
            raise NaraViewError(
                f"the folder of {path.name} is a link out of {self.root}; give --root"
            )
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        path.write_bytes(encode(text))

    def _copy_root(self) -> None:
        copied = 0

        def skipped(folder: str, names: list[str]) -> set[str]:
            nonlocal copied
            paths = {name: Path(folder, name) for name in names}
            copied += sum(path.lstat().st_size for path in paths.values())
            if copied > MAX_COPIED_BYTES:
                raise UsageError(
                    f"{self.root} holds more than 1 GiB; name a smaller folder with --root"
                )
            special = (
                p.is_socket() or p.is_fifo() or p == self.folder.parent for p in paths.values()
            )
            odd = {name for name, is_odd in zip(names, special, strict=True) if is_odd}
            return _NOT_COPIED(folder, names) | odd | (_CMAKE if "CMakeFiles" in names else set())

        shutil.copytree(self.root, self.folder, symlinks=True, ignore=skipped)

    def _files(self) -> dict[Path, tuple[float, int]]:
        paths = (
            path for path in self.folder.rglob("*") if path.is_file() and not path.is_symlink()
        )
        return {path: (path.stat().st_mtime, path.stat().st_size) for path in paths}

    def _execute(self, command: str, variables: dict[str, str]) -> Finished:
        return execute(
            command,
            self.start,
            self.variables | variables,
            self.options.time_limit,
            self.options.pause,
        )
