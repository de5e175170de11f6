"""Whole programs, rewritten and then run beside the original."""

import os
import subprocess

import naraview
from naraview.transforms import Refusal

GNU = {".c": "gcc", ".f": "gfortran"}
LLVM = {".c": "clang-19", ".f": "flang-new-19"}


def written(folder, files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text)
    return [folder / name for name in files if not name.endswith((".h", ".inc"))]


def rewritten(folder, files, step="parallelize", line=None, reorder_errors=False, **options):
    """The new texts by name, or the reasons why nothing changes."""
    paths = written(folder / "given", files)
    program = naraview.load(paths, **options)
    if step == "parallelize":
        result = naraview.parallelize(program, every_size=True, reorder_errors=reorder_errors)
        texts = result.texts
        if not texts:
            return "\n".join(loop.detail for loop in result.loops)
    else:
        loop = program.loop(line=line, file=paths[-1]) if line else program.loops[0]
        try:
            texts = loop.apply(*step.split()).program.texts
        except Refusal as refusal:
            return str(refusal)
    return files | {os.path.basename(path): text for path, text in texts.items()}


def output(folder, files, *flags, compilers=GNU):
    paths = written(folder, files)
    compiler = compilers[paths[0].suffix[:2].lower()]
    command = [compiler, "-w", *flags, *paths, "-lm", "-o", "program"]
    built = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert built.returncode == 0, built.stderr + "".join(files.values())
    variables = os.environ | {"OMP_NUM_THREADS": "5", "OMP_WAIT_POLICY": "passive"}
    ran = subprocess.run(
        "ulimit -s 8192; ./program",
        shell=True,
        cwd=folder,
        env=variables,
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert ran.returncode == 0, ran.stderr + "".join(files.values())
    return ran.stdout


def assert_same(folder, old, new, *flags, compilers=GNU):
    assert isinstance(new, dict), new
    expected = output(folder / "old", old, *flags, compilers=compilers)
    found = output(folder / "new", new, "-fopenmp", *flags, compilers=compilers)
    assert found == expected, "".join(new.values())
