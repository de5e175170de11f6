"""Small routines with one signature, and a real compiler to tell whether two of them agree."""

import os
import re
import subprocess
import textwrap

from naraview.analysis.program import Analysis
from naraview.frontends.options import ReadOptions
from naraview.frontends.project import project_from_text
from naraview.transforms import apply_steps

DECLARATIONS = """\
subroutine kernel(a, b, c, n, m, inc, x, last)
  implicit none
  integer n, m, inc, x, last
  integer a(-60:90), b(-60:90), c(-30:50, -30:50)
  integer i, j, k, p, t, u, w(0:3)
"""
HELPERS = """\
subroutine bump(v, by)
  integer v, by
  v = v + by
end
subroutine put(v, from)
  integer v, from
  v = 3*from + 1
end
"""
DRIVER = """\
subroutine try(kernel, name)
  external kernel
  character(*) name
  integer a(-60:90), b(-60:90), c(-30:50, -30:50), x, last, sizes(3, 8), i, j, trial
  data sizes /0,3,1, 3,0,2, -2,-2,1, 1,1,-1, 2,5,3, 7,4,1, 8,7,-2, 9,9,2/
  do trial = 1, 8
    a = [(mod(i*i, 17) - 5, i = -60, 90)]
    b = [(mod(7*i, 11), i = -60, 90)]
    c = reshape([(mod(i*5, 23) - 9, i = 1, size(c))], shape(c))
    x = 3
    last = -7
    call kernel(a, b, c, sizes(1, trial), sizes(2, trial), sizes(3, trial), x, last)
    print *, name, x, last, sum(a*[(i*i + 1, i = 0, 150)]), sum(b*[(i*i + 1, i = 0, 150)]), &
      sum(c*reshape([(i*i + 1, i = 1, size(c))], shape(c)))
  end do
end
"""
CHECKED = ["-O0", "-fcheck=bounds,do,mem", "-fwrapv", "-std=legacy"]


def kernel(body, declarations=""):
    code = textwrap.dedent(declarations).lstrip("\n") + textwrap.dedent(body).strip("\n")
    return DECLARATIONS + textwrap.indent(code, "  ") + "\nend\n"


def fixed_form(text):
    """Free-form text, each statement of which is on one line."""
    lines = []
    for line in filter(None, text.splitlines()):
        if line.startswith("#"):
            lines.append(line)
            continue
        if line.lstrip().startswith("!"):
            lines.append("C" + line.lstrip()[1:])
            continue
        indent, label, code = re.fullmatch(r"( *)(?:(\d+) )?(.*)", line).groups("")
        first, *rest = re.findall(".{1,66}", indent + code.upper())
        lines += [f"{label:>5} {first}", *("     $" + more for more in rest)]
    return "\n".join(lines) + "\n"


def analysed(text, name="kernel.f90", **options):
    project = project_from_text(text, name, ReadOptions(**options))
    assert project.problems == []
    return Analysis(project)


def applied(text, *steps, name="kernel.f90", loop=0, **options):
    """The new text, and the report on the loop in it."""
    analysis = analysed(text, name, **options)
    project, later, node = apply_steps(analysis, analysis.loops()[loop], steps)
    return project.sources[0].text, later.report(node)


def run_program(folder, files, *flags, threads=3):
    folder.mkdir(exist_ok=True)
    for name, text in files.items():
        (folder / name).write_bytes(text.encode("utf-8", "surrogateescape"))
    command = ["gfortran", *CHECKED, *flags, *files, "-o", "program"]
    built = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert built.returncode == 0, built.stderr
    variables = os.environ | {"OMP_NUM_THREADS": str(threads), "OMP_WAIT_POLICY": "passive"}
    ran = subprocess.run("./program", cwd=folder, env=variables, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    return ran.stdout


def results(folder, kernels, *flags):
    """What each kernel prints. They are given as (text, file name)."""
    files = {"helpers.f90": HELPERS + DRIVER}
    calls = []
    for number, (text, name) in enumerate(kernels):
        own = text.split("\nsubroutine bump")[0].split("\n      SUBROUTINE BUMP")[0] + "\n"
        files[name] = files.get(name, "") + re.sub("(?i)kernel", f"k{number:05}", own)
        calls.append(f"external k{number:05}\n")
    calls += [f"call try(k{number:05}, '{number}')\n" for number in range(len(kernels))]
    files["main.f90"] = "".join(calls) + "end\n"
    lines = run_program(folder, files, *flags).splitlines()
    return [
        [line for line in lines if line.split()[0] == str(number)] for number in range(len(kernels))
    ]


def assert_same_results(folder, pairs):
    """Each is (old text, new text, file name)."""
    before = results(folder / "old", [(old, name) for old, _, name in pairs])
    after = results(folder / "new", [(new, name) for _, new, name in pairs], "-fopenmp")
    for (old, new, _), expected, found in zip(pairs, before, after, strict=True):
        assert len(expected) == 8
        assert found == expected, f"{old}\nbecame\n{new}"
