"""The random nests of the Fortran tests, written in C, and the other views of C."""

import re
from random import Random

import pytest

import naraview
from tests.scenes.views import nests, reading
from tests.scenes.views.nests import EDGE, Enumeration, Maker

HEAD = f"""\
#include <string.h>
static float a[{2 * EDGE + 1}][{2 * EDGE + 1}], v[{2 * EDGE + 1}], w[{2 * EDGE + 1}], s;
static void gather(int count, const float *x, int stride, float *y) {{
  for (int l = 0; l < count; l++) y[l] += x[l * stride];
}}
#define min(x, y) ((x) < (y) ? (x) : (y))
int p;
void nest(int n) {{ int i, j, k;
"""
FIRST_LINE = HEAD.count("\n") + 1


def element(ref):
    return ref.name + "".join(f"[{each}+{EDGE}]" for each in ref.subscripts[::-1])


def lines_of(body):
    for statement in body:
        match statement:
            case nests.Assign(target, reads):
                yield f"{element(target)} = {' * '.join(['2.0', *map(element, reads)])} - 1;"
            case nests.Count(value):
                yield f"p = {value};"
            case nests.Section(first, last, column):
                ends = (nests.Ref("v", (first,)), nests.Ref("a", (first, column)))
                size = f"({last} - ({first}) + 1) * sizeof(float)"
                yield f"memcpy(&{element(ends[0])}, &{element(ends[1])}, {size});"
            case nests.Call(count, corner, along_row, first):
                stride = 2 * EDGE * along_row + 1
                yield f"gather({count}, &{element(corner)}, {stride}, w + {EDGE} + ({first}));"
            case nests.Jump(word):
                yield {"exit": "break;", "cycle": "continue;"}[word]
            case nests.If(test, inner, otherwise):
                yield from [
                    f"if ({test}) {{",
                    *lines_of(inner),
                    "} else {",
                    *lines_of(otherwise),
                    "}",
                ]
            case nests.Do(i, start, stop, step, inner):
                relation = "<=" if step > 0 else ">="
                yield f"for ({i} = {start}; {i} {relation} {stop}; {i} += {step}) {{"
                yield from [*lines_of(inner), "}"]


def as_in_fortran(rows):
    def renamed(text):
        subscripts = [str(int(each) - EDGE) for each in re.findall(r"\[(-?\d+)\]", text)[::-1]]
        return str(nests.Ref(text.partition("[")[0], tuple(subscripts)))

    return sorted((renamed(row[0]), *row[1:]) for row in rows)


@pytest.mark.parametrize("affine", [True, False])
@pytest.mark.parametrize("seed", range(25))
def test_a_nest_has_the_cubes_and_bars_that_it_has_in_fortran(seed, affine):
    random = Random(seed)
    nest = Maker(random, affine).loop()
    lines = list(lines_of([nest]))
    if any("min(p" in line for line in lines):  # C would test it again in each iteration
        nest = Maker(random, affine=True).loop()
        lines = list(lines_of([nest]))
    loop = naraview.loads(HEAD + "\n".join(lines) + "\n}\n", name="nest.c").loop(line=FIRST_LINE)
    values = {"n": random.randint(0, 6)} | ({} if affine else {"p": random.randint(0, 3)})
    values = {
        name: value for name, value in values.items() if re.search(rf"\b{name}\b", " ".join(lines))
    }
    modes = {node.index: random.choice(["statement", "iteration"]) for node in loop.node.loops()}
    truth = Enumeration(nest, {"n": 0, "p": 0} | values, modes)

    scene = loop.dependence_scene(values=values, time=modes, full=True)

    assert as_in_fortran(reading.cubes(scene)) == truth.cubes()
    assert as_in_fortran(reading.bars(scene)) == truth.bars()
    if affine:
        fortran = naraview.loads(nests.source_of(nest)).loop(line=nests.FIRST_LINE)
        assert loop.verdict.replace("fixable", "serial") == fortran.verdict.replace(
            "fixable", "serial"
        )


def touched(body, parameters, **values):
    text = f"struct grid {{ int n; double *u; }};\nvoid f({parameters}) {{\n{body}\n}}"
    scene = naraview.loads(text, name="f.c").loop(line=3).dependence_scene(values=values, full=True)
    assert len(scene.layers["slabs"]) == 0
    return reading.touched(scene)


def test_pointers_are_drawn_as_the_elements_that_they_reach():
    walk = "for (int i = 0; i < n; i++) *p++ = 0;"
    assert touched(walk, "double *p, int n", n=2) == {"p", "p[0]", "p[1]"}
    rows = "for (int i = 1; i < n; i++) { double *row = a[i]; row[1] = a[i - 1][2]; }"
    assert touched(rows, "double **a, int n", n=2) == {"a[1][1]", "a[0][2]"}
    member = "for (int i = 0; i < g->n; i++) g->u[i] = 0;"
    assert touched(member, "struct grid *g", **{"g->n": 2}) == {"g->u[0]", "g->u[1]"}
    wrap = "for (int i = 0; i < n; i++) a[(unsigned char)(i - 1)] = 0;"
    assert touched(wrap, "double *a, int n", n=2) == {"a[255]", "a[0]"}
