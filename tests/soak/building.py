"""Builds many programs as one, and runs each."""

import os
import re
import subprocess
from pathlib import Path

COMMON = ["-w", "-O0", "-fwrapv", "-pipe"]
CHECKED = ["-fsanitize=address", "--param=asan-instrumentation-with-call-threshold=0"]
WRAPPED = [f"GOMP_{name}" for name in ("parallel", "barrier", "loop_end")]
WRAPPED += [f"GOMP_{lock}_{end}" for lock in ("atomic", "critical") for end in ("start", "end")]
WRAPPED += [f"GOMP_loop_ordered_static_{end}" for end in ("start", "next")]
WRAPPED += [f"__asan_{access}{size}" for access in ("load", "store") for size in (4, 8)]
ROLES = ("module", "library", "kernel", "main")
SCHEDULER = Path(__file__).with_name("scheduler.c")


class BuildFailure(Exception):
    pass


class Build:
    """The files that play one role in each program are compiled as one."""

    def __init__(self, folder, programs, flags=(), reusing=None):
        """`programs` holds the files of each recipe. Objects of unchanged text are reused."""
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.count = folder, len(programs)
        self.units = _joined(folder, programs)
        mains = [f"main{recipe.seed}_" for recipe in programs]
        table = "".join(f"void {name}(void);\n" for name in mains)
        table += f"void (*const programs[])(void) = {{{', '.join(mains)}, 0}};\n"
        (folder / "table.c").write_text(table)
        scheduler = folder.parent / "scheduler.o"
        if not scheduler.exists():
            self._call("gcc", "-O1", "-c", SCHEDULER, "-o", scheduler)
        objects = []
        for name, text in self.units.items():
            if reusing and name.startswith("main") and reusing.units[name] == text:
                objects.append(reusing.folder / f"{name}.o")
                continue
            legacy = [] if name.endswith(".c") else ["-std=legacy"]
            self._call("gcc", *COMMON, *legacy, *flags, "-c", name, "-o", f"{name}.o")
            objects.append(f"{name}.o")
        wraps = [f"-Wl,--wrap={name}" for name in WRAPPED]
        objects += ["table.c", scheduler]
        self._call("gfortran", "-fopenmp", *CHECKED, *wraps, *objects, "-o", "all")

    def check_with_llvm(self, *flags):
        for name in self.units:
            compiler = "clang-19" if name.endswith(".c") else "flang-new-19"
            self._call(compiler, "-w", *flags, "-S", "-emit-llvm", name, "-o", os.devnull)

    def outputs(self, threads, shuffle=0):
        """What each program prints, or how it dies."""
        variables = {
            "OMP_NUM_THREADS": str(threads),
            "OMP_WAIT_POLICY": "passive",
            "ASAN_OPTIONS": "detect_leaks=0:symbolize=0:quarantine_size_mb=4",
        }
        found = []
        while len(found) < self.count:
            command = f"ulimit -s 8192 -c 0; exec ./all {len(found)} {shuffle}"
            ran = subprocess.run(
                ["bash", "-c", command],
                cwd=self.folder,
                env=os.environ | variables,
                capture_output=True,
                text=True,
                errors="replace",
            )
            found += ran.stdout.split("\n@@\n")[:-1]
            if ran.returncode:
                cause = re.search(r"AddressSanitizer: [\w-]+|error.*", ran.stderr)
                found.append(f"died ({cause[0] if cause else ran.returncode})")
        return found

    def _call(self, *command):
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        if done.returncode:
            raise BuildFailure(done.stderr)


def _with_swaps(text, extension):
    """The sanitizer checks nothing between the write of a scalar and its next read."""
    if extension == ".c":
        return "void swap_(void);\n" + re.sub(r"(?m)^( *[\w.]+ = [^;\n]*);$", r"\1, swap_();", text)
    return re.sub(r"(?m)^ *[\w%]+ = [^&\n]*\n(?! {5}[$&])", r"\g<0>      call swap\n", text)


def _joined(folder, programs):
    units = {}
    for recipe, files in programs.items():
        macros = {"TRACE", *re.findall(r"#define (\w+)", "".join(files.values()))}
        for name, text in files.items():
            role, extension = re.fullmatch(r"([a-z]+)\d+(\.\w+)", name).groups()
            if extension == ".h":
                (folder / name).write_text(text)
                continue
            text = text.replace("int main(void)", f"int main{recipe.seed}_(void)")
            text = text.replace("program main", "subroutine main")
            text = text if role == "main" else _with_swaps(text, extension)
            if "#" in text:
                text = "#define TRACE 1\n" * ("traced" in recipe.options) + text
                text += "".join(f"#undef {macro}\n" for macro in sorted(macros))
            unit = role + extension.replace("f", "F")
            units[unit] = units.get(unit, "") + text
    for name, text in units.items():
        (folder / name).write_text(text)
    return dict(sorted(units.items(), key=lambda unit: ROLES.index(unit[0].partition(".")[0])))
