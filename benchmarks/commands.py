"""Each command on an input, and on one that is ten times as large.

python -m benchmarks.commands [WORD]    only the cases whose name holds the word
"""

import sys
import tempfile
from pathlib import Path

import naraview
from benchmarks.processes import NARAVIEW, measure

FORTRAN = """
subroutine step{0}(n, u, v, total)
  integer :: n, i, j
  real :: u(n, n), v(n, n), total, t
  do j = 2, n - 1
    do i = 2, n - 1
      t = u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1)
      v(i, j) = t / {0}.5
    end do
  end do
  do j = 2, n
    total = total + v(1, j)
    u(1, j) = u(1, j - 1) + total
  end do
end
"""
C = """
void step{0}(int n, float u[restrict n][n], float v[restrict n][n]) {{
  float t;
  for (int j = 1; j < n - 1; j++)
    for (int i = 1; i < n - 1; i++) {{
      t = u[j][i - 1] + u[j][i + 1] + u[j - 1][i] + u[j + 1][i];
      v[j][i] = t / {0}.5;
    }}
  for (int j = 1; j < n; j++) u[j][0] += u[j - 1][0];
}}
"""
TOUR = 'size = "640x400"\nfps = 10\n[scene]\nfile = "one.f90"\nloop = 5\n[[step]]\norbit = 90\n'
API = "import naraview; print([loop.verdict for loop in naraview.load('many').loops])"
CASES = {
    "`loops`, 30 files": "loops many -j 1",
    "`loops`, 30 Fortran routines in a file": "loops one.f90 -j 1",
    "`loops`, 30 C functions in a file": "loops one.c -j 1",
    "`loops`, a body of 30 statements": "loops long.f90",
    "`explain`, a body of 30 statements": "explain long.f90:3",
    "`explain` among 30 files": "explain step0/j.2 many",
    "`apply` in a file of 30 routines": "apply one.f90:5 expand(t)",
    "`parallelize`, 30 files": "parallelize many",
    "`parallelize`, 30 routines in a file": "parallelize one.f90",
    "`report`, 30 files": "report many -o site -j 1",
    "`report`, 30 routines in a file": "report one.f90 -o site -j 1",
    "`render`, the structure of 30 routines": "render one.f90 -o a.png",
    "`render`, the four views of 30 statements": "render long.f90:3 --view all -o a.png",
    "`tour`, 3 seconds": "tour tour.toml -o a.mp4",
    "`partition`, 30 predicates": "partition wide.fleng",
    "`simulate`, sorting 3,000 numbers": "simulate qsort.fleng --goal main({size}00,R)",
    "`replay`, sorting 300 numbers": "replay qsort.fleng --goal main({size}0,R) -o a.png",
    "Python, the verdicts of 30 files": "",
}


def write_inputs(folder: Path, size: int) -> None:
    (folder / "many").mkdir()
    body = "".join(f"a(i, {n + 2}) = a(i, {n + 1}) + a(i - 1, {n + 2})\n" for n in range(size))
    clauses = (f"p{n}(X, Z) :- add(X, 1, Y), p{n + 1}(Y, W), mul(W, 2, Z).\n" for n in range(size))
    texts = {f"many/step{number}.f90": FORTRAN.format(number) for number in range(size)}
    texts |= {
        "one.f90": "".join(texts.values()),
        "one.c": "".join(map(C.format, range(size))),
        "long.f90": f"subroutine long(n, a)\nreal a(n, *)\ndo i = 2, n\n{body}end do\nend\n",
        "tour.toml": f"{TOUR}seconds = {size // 10}\n",
        "wide.fleng": "".join(clauses) + f"p{size}(X, Z) :- Z = X.\nmain :- p0(1, _).\n",
        "qsort.fleng": Path(naraview.example("fleng/qsort.fleng")).read_text(),
    }
    for name, text in texts.items():
        (folder / name).write_text(text)


def main(word: str = "") -> None:
    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
        sizes = {small: 30, large: 300}
        for folder, size in sizes.items():
            write_inputs(Path(folder), size)
        print("| Case | CPU s | Ten times the input | Growth | Peak MB |\n|---|---|---|---|---|")
        for name, line in CASES.items():
            if word not in name:
                continue
            costs = []
            for folder, size in sizes.items():
                words = line.format(size=size).split()
                command = [*NARAVIEW, *words] if words else [sys.executable, "-c", API]
                costs.append(measure(command, folder))
                if costs[-1].status:
                    sys.exit(f"{name}: {costs[-1].err}")
            first, second = costs
            print(
                f"| {name} | {first.seconds:.1f} | {second.seconds:.1f} "
                f"| {second.seconds / first.seconds:.1f} | {first.megabytes}, {second.megabytes} |",
                flush=True,
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
