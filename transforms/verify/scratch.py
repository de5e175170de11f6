"""One build of a program, in a folder of its own."""

import mmap
import os
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from naraview.errors import NaraViewError, UsageError
from naraview.frontends.project import Project
from naraview.frontends.source import decode, encode
from naraview.transforms.dialect import language_of
from naraview.transforms.verify.settings import VerifyOptions

OPENMP_FLAG = "-fopenmp"
PROGRAM = "./program"
MAX_COPIED_BYTES = 2**30
MAX_OUTPUT_BYTES = 2**28
_RUNTIME_ENTRIES = (b"GOMP_parallel", b"__kmpc_fork_call")
_NOT_COPIED = shutil.ignore_patterns(".git", ".hg", ".svn", ".venv")


class Finished(NamedTuple):
    status: int | None
    """None if it ran past the time limit."""
    seconds: float
    output: dict[str, bytes]
    complaint: str
    """The end of what it printed, errors last."""

    @property
    def failure(self) -> str:
        if self.status is None:
            return f"ran past the time limit of {self.seconds:.0f} s"
        killed = self.status < 0 and signal.strsignal(-self.status)
        return f"{f'died ({killed})' if killed else f'exited with {self.status}'}{self.complaint}"


def build_line(project: Project, *flags: str) -> list[str]:
    """The command that builds a program which needs nothing but its sources."""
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


class Scratch:
    def __init__(self, folder: Path, project: Project, options: VerifyOptions) -> None:
        self.folder, self.project, self.options = folder, project, options
        paths = [Path(os.path.abspath(file.path)) for file in project.sources]
        here = all(path.is_relative_to(Path.cwd()) for path in paths)
        around = os.path.commonpath([path.parent for path in paths])
        self.root = Path(os.path.abspath(options.root or ("." if here else around)))
        if outside := [path for path in paths if not path.is_relative_to(self.root)]:
            raise UsageError(f"{outside[0]} is not in the --root folder {self.root}")
        try:
            if options.run or options.root:
                self._copy_root()
            for file in project.sources:
                self._write(self._place(file.path), file.text)
        except OSError as error:
            raise NaraViewError(f"cannot copy {self.root}: {error}") from error

    def build(self, openmp: bool) -> Finished:
        flags = [OPENMP_FLAG] if openmp else []
        command = self.options.build or shlex.join(self._compile(flags))
        return self._execute(command, {"OPENMP": " ".join(flags)})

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
                finished.output[f"the file {name}"] = _read(path)
                path.unlink()
                if path in before and (self.root / name).is_file():
                    shutil.copy2(self.root / name, path)
        return finished

    def _compile(self, flags: list[str]) -> list[str]:
        project = self.project
        compiler, *arguments = build_line(project, "-ffp-contract=off", *flags)
        if not shutil.which(compiler):
            raise NaraViewError(f"{compiler} is not on PATH; install it, or give --build and --run")
        if sum(routine.kind == "program" for routine in project.routines) != 1:
            raise UsageError(
                "the sources do not hold exactly one main program; give --build and --run"
            )
        copies = {file.path: str(self._place(file.path)) for file in project.sources}
        folders = dict.fromkeys(os.path.dirname(os.path.abspath(path)) for path in project.files)
        words = [copies.get(argument, argument) for argument in arguments]
        return [compiler, *words, *(f"-I{folder}" for folder in folders), "-o", PROGRAM]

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
            return _NOT_COPIED(folder, names) | {
                n for n, odd in zip(names, special, strict=True) if odd
            }

        shutil.copytree(self.root, self.folder, symlinks=True, ignore=skipped)

    def _files(self) -> dict[Path, tuple[float, int]]:
        paths = (
            path for path in self.folder.rglob("*") if path.is_file() and not path.is_symlink()
        )
        return {path: (path.stat().st_mtime, path.stat().st_size) for path in paths}

    def _execute(self, command: str, variables: dict[str, str]) -> Finished:
        with tempfile.TemporaryDirectory() as streams:
            out, err = Path(streams, "out"), Path(streams, "err")
            started, status = time.perf_counter(), None
            with out.open("wb") as stdout, err.open("wb") as stderr:
                process = subprocess.Popen(
                    command,
                    shell=True,
                    cwd=self.folder,
                    env=os.environ | variables | {"PWD": str(self.folder)},
                    stdin=subprocess.DEVNULL,
                    stdout=stdout,
                    stderr=stderr,
                    start_new_session=True,
                )
            try:
                status = _wait(process, started + self.options.time_limit, (out, err))
            finally:
                seconds = time.perf_counter() - started
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
            printed = _read(out)
            tail = decode(printed[-1000:] + _read(err)[-2000:]).strip().splitlines()[-12:]
        complaint = "".join(f"\n  {line}" for line in tail)
        return Finished(status, seconds, {"standard output": printed}, complaint)


def _wait(
    process: "subprocess.Popen[bytes]", deadline: float, streams: tuple[Path, ...]
) -> int | None:
    while process.poll() is None and time.perf_counter() < deadline:
        for path in streams:
            _check_size(path)
        time.sleep(0.002)
    return process.returncode


def _check_size(path: Path) -> None:
    if path.stat().st_size > MAX_OUTPUT_BYTES:
        raise NaraViewError(f"a run wrote over {MAX_OUTPUT_BYTES >> 20} MiB; try a smaller input")


def _read(path: Path) -> bytes:
    _check_size(path)
    return path.read_bytes()
