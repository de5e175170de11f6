"""Times `naraview loops` beside PSyclone and gfortran, each as whole processes on one core.

    python -m benchmarks.verdicts PATH... [--psyclone PYTHON]

PYTHON is an interpreter that can import PSyclone.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

PSYCLONE = """
import os, sys
from psyclone.configuration import Config
from psyclone.psyir.frontend.fortran import FortranReader
from psyclone.psyir.nodes import Loop
from psyclone.psyir.tools import DependencyTools

seen = passed = 0
for path in sys.argv[1:]:
    Config.get().include_paths = [os.path.dirname(path)]
    try:
        loops = FortranReader(free_form=path.lower()[-2:] != ".f").psyir_from_file(path).walk(Loop)
    except Exception:
        continue
    for loop in loops:
        seen += 1
        try:
            passed += DependencyTools().can_loop_be_parallelised(loop)
        except Exception:
            pass
print(seen, passed)
"""


def timed(command: list[str], folder: str | None = None) -> tuple[float, str, int]:
    """CPU seconds, all output, and the peak of memory in MB."""
    with tempfile.TemporaryFile("w+") as output:
        process = subprocess.Popen(command, stdout=output, stderr=subprocess.DEVNULL, cwd=folder)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        output.seek(0)
        return usage.ru_utime + usage.ru_stime, output.read(), usage.ru_maxrss // 1024


def sources(paths: list[Path]) -> list[str]:
    found = [
        one for path in paths for one in (sorted(path.rglob("*")) if path.is_dir() else [path])
    ]
    return [str(path.resolve()) for path in found if path.suffix.lower() in (".f", ".f90")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument("--psyclone")
    arguments = parser.parse_args()
    files = sources(arguments.paths)
    command = [sys.executable, "-m", "naraview", "loops", "-j", "1", "--format", "json"]
    spent, output, peak = timed([*command, *files])
    seconds = {"NaraView": spent}
    loops = Counter(loop["verdict"] for loop in json.loads(output)["loops"])
    with tempfile.TemporaryDirectory() as scratch:
        flags = ["-c", "-O2", "-ftree-parallelize-loops=2", "-std=legacy"]
        seconds["gfortran"] = timed(["gfortran", *flags, *files], scratch)[0]
    if arguments.psyclone:
        seconds["PSyclone"], output, _ = timed([arguments.psyclone, "-c", PSYCLONE, *files])
        loops["PSyclone saw"], loops["PSyclone passed"] = map(int, output.split()[-2:])
    for tool, spent in seconds.items():
        print(f"{tool:9} {spent:7.2f} s  {spent / seconds['NaraView']:5.1f} times NaraView's")
    print(f"NaraView's peak memory: {peak} MB")
    print(", ".join(f"{kind}: {count}" for kind, count in sorted(loops.items())))


if __name__ == "__main__":
    main()
