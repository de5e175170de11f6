"""How the cost of `naraview loops` grows with ten times the size, along each of four axes.

python -m benchmarks.scaling [--size 200]
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.processes import NARAVIEW, measure

Files = dict[str, str]


def routines(size: int) -> Files:
    """A tree of calls, each of them inside a loop."""
    text = "program p\nreal a(99, 99)\ncall r1(a, 99)\nend\n"
    for n in range(1, size + 1):
        calls = "".join(f"call r{k}(a(1, i), 1)\n" for k in (2 * n, 2 * n + 1) if k <= size)
        text += f"subroutine r{n}(a, n)\nreal a(99, n)\ndo i = 1, n\n{calls}"
        text += f"do j = 1, 99\na(j, i) = a(j, i) + {n}\nend do\nend do\nend\n"
    return {"main.f90": text}


def common_members(size: int) -> Files:
    block = "".join(f"common /c/ a{n}(99)\n" for n in range(size))
    loops = "".join(f"do i = 1, 99\na{n}(i) = a{n - 1}(i)\nend do\n" for n in range(1, size))
    main = f"program p\n{block}do k = 1, 9\ncall s\nend do\nend\n"
    return {"main.f90": f"subroutine s\n{block}{loops}end\n{main}"}


def fields_behind_pointers(size: int) -> Files:
    text = "#include <stdlib.h>\nstruct s {\n" + "".join(f"float *f{n};\n" for n in range(size))
    text += "};\nvoid step(struct s *s, int n) {\n"
    text += "".join(
        f"for (int i = 0; i < n; i++) s->f{n}[i] = s->f{n - 1}[i];\n" for n in range(1, size)
    )
    text += "}\nint main(void) {\nstruct s *s = malloc(sizeof *s);\n"
    text += "".join(f"s->f{n} = calloc(99, sizeof(float));\n" for n in range(size))
    return {"main.c": text + "for (int k = 0; k < 9; k++) step(s, 99);\n}\n"}


def loops_sharing_a_temporary(size: int) -> Files:
    loop = "do i = 1, n\nt = a(i) + {}\nb(i) = t*t\nend do\n"
    loops = "".join(map(loop.format, range(size)))
    return {"main.f90": f"subroutine s(a, b, n)\nreal a(n), b(n)\n{loops}end\n"}


def cost_of(files: Files) -> tuple[float, int]:
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, name).write_text(text)
        cost = measure([*NARAVIEW, "loops", "-j", "1", "--no-cache", "."], folder)
    assert cost.status == 0, cost.err
    return cost.seconds, cost.megabytes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--size", type=int, default=200)
    size = parser.parse_args().size
    for make in (routines, common_members, fields_behind_pointers, loops_sharing_a_temporary):
        start, small, large = (cost_of(make(each)) for each in (2, size, 10 * size))
        growth = [(large[at] - start[at]) / max(small[at] - start[at], 0.01) for at in (0, 1)]
        print(
            f"{make.__name__:26} {small[0]:5.2f} s, {large[0]:6.2f} s ({growth[0]:.1f} times); "
            f"{small[1]} MB, {large[1]} MB ({growth[1]:.1f} times)"
        )


if __name__ == "__main__":
    main()
