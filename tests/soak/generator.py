"""Seeded whole programs in Fortran and C, each in several files.

A program is a `Recipe`: loops whose bodies are features from `fortran.toml` or `c.toml`. Any part
of a recipe may be left out, and the rest is still a valid program. The keys of a feature are:

- `body`: statements for a loop. `$T` is an element to assign, `$V` and `$W` are values, `$i` is
  the index, `$S` a step and `$L` a label. With `outer`, the loop is not inside another.
- `nest`: a loop of its own. `before` and `after` stand around all loops; `maybe` often follows.
- `top`, `use`, `local`, `statement_function`: for the head of the kernel's file, and of the kernel.
- `module`, `routines`, `header`, `external`: for the other files. `@` makes a name unique.
- `$(a|b)`, outside a `body`, is one of those texts, which the seed picks.
- `steps`: those worth trying. `weight`: how often it is chosen. `implicit`: no IMPLICIT NONE.
"""

import random
import re
import tomllib
from dataclasses import dataclass, replace
from pathlib import Path
from string import Template

from tests.transforms.kernels import fixed_form

FEATURES = {
    language: tomllib.loads(Path(__file__).with_name(f"{language}.toml").read_text())
    for language in ("fortran", "c")
}
OUTER = ["1,n,1"] * 4 + ["2,n-1,1", "n,1,-1", "1,n,2", "n,m,-3", "m,n,1", "1,n,inc", "0,11,1"]
INNER = ["1,m,1", "1,m,1", "1,i,1", "i,n,1", "i+1,m+1,1", "m,1,-1", "1,m,2"]
FOR_ANY_LOOP = ["reverse", "peel(1)", "peel(-1)", "peel(2)", "peel(-3)", "tile(3)", "openmp"]
FOR_A_NEST = ["interchange", "interchange", "skew", "skew(j, 2)", "skew(j, -1)", "tile(3, 2)"]
SIZES = ["12, 4, 1, 1", "9, 11, 2, 0", "7, 0, -2, 1", "1, 1, 1, 0", "0, 3, 2, 1", "-2, -1, 1, 0"]
"""Of `n`, `m`, `inc` and `lag`."""
NUMBERS = ", ".join(str(number * number % 17 - 5) for number in range(28))


@dataclass(frozen=True)
class Loop:
    bounds: tuple[str, ...]
    """Of the loop over `i`, and of any over `j` inside it."""
    parts: tuple[tuple[str, str], ...]
    """The name of each feature, and its statements."""
    style: int


@dataclass(frozen=True)
class Recipe:
    seed: int
    language: str
    loops: tuple[Loop, ...]
    steps: tuple[str, ...]
    """For the first loop. Those that are refused are skipped."""
    calls: tuple[str, ...]
    live: tuple[str, ...]
    """What is read after the loops."""
    options: tuple[str, ...]

    @property
    def features(self):
        return list(dict.fromkeys(name for loop in self.loops for name, _ in loop.parts))

    def smaller(self):
        for field in ("loops", "steps", "calls", "live", "options"):
            for rest in _without_one(getattr(self, field)):
                if rest or field not in ("loops", "calls"):
                    yield replace(self, **{field: rest})
        for place, loop in enumerate(self.loops):
            for parts in filter(None, _without_one(loop.parts)):
                loops = (*self.loops[:place], replace(loop, parts=parts), *self.loops[place + 1 :])
                yield replace(self, loops=loops)

    def files(self):
        """In an order that compiles. The kernel's name starts with `kernel`."""
        texts = (_fortran if self.language == "fortran" else _c)(self)
        return {
            name.replace("@", str(self.seed)): re.sub("\n+", "\n", text)
            .lstrip("\n")
            .replace("@", str(self.seed))
            for name, text in texts.items()
            if text.strip()
        }

    def section(self, key):
        texts = (self._picked(name, key) for name in self.features)
        return Template("\n".join(filter(None, texts))).safe_substitute()

    def _picked(self, name, key):
        text = FEATURES[self.language][name].get(key, "")
        pick = random.Random(f"{self.seed} {name} {key}").choice if "$(" in text else None
        return re.sub(r"\$\(([^()]*)\)", lambda found: pick(found[1].split("|")), text)


def recipe_for(seed):
    rng = random.Random(seed)
    language = "c" if seed % 2 else "fortran"
    loops = [_loop(rng, language, rng.choice(OUTER), 100)]
    if rng.random() < 0.3:
        loops.append(_loop(rng, language, rng.choice([loops[0].bounds[0]] * 3 + OUTER[:1]), 200))
    first = loops[0]
    own = [step for name, _ in first.parts for step in FEATURES[language][name].get("steps", ())]
    own = own * 2 + ["reverse"] * (rng.random() < 0.3)
    own += ["distribute"] * 2 * (len(first.parts) > 1) + ["fuse"] * 3 * (len(loops) > 1)
    own += FOR_A_NEST * (len(first.bounds) > 1)
    steps = (rng.choice(rng.choice([own or FOR_ANY_LOOP, own + FOR_ANY_LOOP])) for _ in range(3))
    arrays = rng.choice(["a, b"] * 7 + ["a, a", "a, a + 1", "a + 1, a"])
    sizes = [SIZES[0], *rng.sample(SIZES[1:], 3)]
    return Recipe(
        seed,
        language,
        tuple(loops),
        tuple(dict.fromkeys(steps))[: rng.choice([0, 1, 1, 2, 3])],
        tuple(f"{arrays}, c, d, {each}" for each in sorted(sizes, key=SIZES.index)),
        tuple(name for name in ("i", "j", "k", "p", "t", "w") if rng.random() < 0.15),
        tuple(
            o for o in ("fixed", "implicit", "maybe", "traced", "restrict") if rng.random() < 0.5
        ),
    )


def _without_one(items):
    return (items[:place] + items[place + 1 :] for place in range(len(items)))


def _loop(rng, language, bounds, label):
    indices = "ij" if rng.random() < 0.25 else "i"
    table = {n: f for n, f in FEATURES[language].items() if indices == "i" or not f.get("outer")}
    weights = [each.get("weight", 1) ** len(indices) for each in table.values()]
    names = dict.fromkeys(rng.choices(list(table), weights, k=rng.choice([1, 1, 2, 2, 3])))

    def element(arrays, shifts):
        at = [index + rng.choice([""] * 6 + ["+1", "-1", "+2"] * shifts) for index in indices]
        if len(at) == 1:
            return (
                f"{rng.choice(arrays)}({at[0]})"
                if language == "fortran"
                else f"{rng.choice(arrays)}[{at[0]}]"
            )
        first, second = rng.choice([at, at, at, at[::-1]]) if shifts else at
        return f"c({first}, {second})" if language == "fortran" else f"c[{second}+3][{first}+3]"

    def value():
        other = rng.choice([element("b", 1), indices[-1], "n"])
        return f"{element('abb', rng.random() < 0.5)} {rng.choice(['+ ', '- ', '+ 2*'])}{other}"

    parts = []
    for number, name in enumerate(names):
        blanks = {
            "T": element("a", rng.random() < 0.2),
            "V": value(),
            "W": value(),
            "i": indices[-1],
        }
        blanks |= {"S": rng.choice(["1", "2", "inc", "i"]), "L": label + 10 + number}
        parts.append((name, Template(table[name].get("body", "")).substitute(blanks)))
    return Loop((bounds, rng.choice(INNER))[: len(indices)], tuple(parts), rng.randrange(8))


def _statements(recipe, written):
    loops = (written(loop, 100 * number) for number, loop in enumerate(recipe.loops, 1))
    after = [recipe.section("maybe") * ("maybe" in recipe.options), recipe.section("after")]
    return "\n".join([recipe.section("before"), recipe.section("nest"), *loops, *after])


def _fortran_loop(loop, label):
    text = "\n".join(code for _, code in loop.parts)
    for index, bounds in reversed([*zip("ij", loop.bounds, strict=False)]):
        counter = f"{index} = {bounds.removesuffix(',1').replace(',', ', ')}"
        if loop.style < 5:
            text = f"do {counter}\n{text}\nend do"
        elif loop.style == 5:
            text = f"over_{index}{label}: do {counter}\n{text}\nend do over_{index}{label}"
        else:  # a nest shares its label
            text = f"do {label} {counter}\n{text}" + f"\n{label} continue" * (
                index == "ij"[len(loop.bounds) - 1]
            )
    return text


def _fortran(recipe):
    section, is_implicit = (
        recipe.section,
        any(FEATURES["fortran"][n].get("implicit") for n in recipe.features),
    )
    scalars = "integer n, m, inc, lag, i, j, k, p, t, u, x"
    typing = (
        "implicit integer (a-z)"
        if is_implicit or "implicit" in recipe.options
        else f"implicit none\n{scalars}"
    )
    has_module = section("module") or section("routines")
    module = f"module m@\n{section('module')}\ncontains\n{section('routines')}\nend module\n"
    kernel = f"""{section("top")}
subroutine kernel@(a, b, c, d, n, m, inc, lag)
{"use m@" if has_module else ""}
{section("use")}
{typing}
integer a(-3:20), b(-3:20), c(-3:16, -3:16), d(-90:260), w(0:3)
{section("local")}
{section("statement_function")}
i = -3; j = -4; k = 1; p = 8; t = 5; u = 6; x = 3; w = 2
{_statements(recipe, _fortran_loop)}
print *, {", ".join(["x", *recipe.live])}
end
"""
    calls = "\n".join(f"call kernel@({each.replace('a + 1', 'a(at(2))')})" for each in recipe.calls)
    main = f"""program main@
integer :: a(28) = [{NUMBERS}]
integer :: b(28), c(20, 20), d(351), at(2) = [1, 2]
b = 3 - a(28:1:-1); c = spread(a(:20), 1, 20); c(::3, :) = 4; d = 1
{calls}
print *, a, b, c, d
end
"""
    is_fixed = "fixed" in recipe.options
    texts = {
        "module@": module if has_module else "",
        "library@": section("external") + "\n",
        "kernel@": kernel,
    }
    files = {}
    for name, text in texts.items():
        extension = (".f" if is_fixed else ".f90").replace("f", "F" if "#" in text else "f")
        text = text.replace("@", str(recipe.seed))
        files[name + extension] = fixed_form(text) if is_fixed else text
    return files | {"main@.f90": main}


def _c_loop(loop, _):
    text = "\n".join(code for _, code in loop.parts)
    for index, bounds in reversed([*zip("ij", loop.bounds, strict=False)]):
        start, stop, step = bounds.split(",")
        change = {"1": f"{index}++", "-1": f"--{index}"}.get(step, f"{index} += {step}")
        change = change.replace("inc", "stride")
        test = (">" if step[0] == "-" else "<") + "=" * (loop.style % 2)
        declared = {2: "int ", 3: "int ", 4: "long "}.get(loop.style, "")
        is_single = text.count(";") == 1 + 2 * text.startswith("for") and "#" not in text
        body = f"\n{text}" if is_single and loop.style > 3 else f" {{\n{text}\n}}"
        text = f"for ({declared}{index} = {start}; {index} {test} {stop}; {change}){body}"
    return " ".join(text.split()) if loop.style == 7 and "#" not in text else text


def _c(recipe):
    section = recipe.section
    is_apart = "restrict" in recipe.options and recipe.calls[0].startswith("a, b")
    pointer = "int *restrict " if is_apart and "pointer" not in recipe.features else "int *"
    head = (
        f"int kernel@({pointer}a, {pointer}b, int c[][20], int *d, int n, int m, int inc, int lag)"
    )
    include = '#include "shared@.h"' * bool(section("header"))
    live = (name.replace("w", "w[1]") for name in recipe.live)
    kernel = f"""{section("top")}
{include}
{section("routines")}
{head}
{{
int i = -3, j = -4, k = 1, p = 8, t = 5, u = 6, x = 3, w[4] = {{2, 2, 2, 2}};
int stride = inc < 0 ? -inc : inc;
{section("local")}
{_statements(recipe, _c_loop)}
return {" + ".join(["x", *(f"{7**n} * {name}" for n, name in enumerate(live, 1))])};
}}
"""
    given = (re.sub(r"\b([ab])\b", r"\1 + 3", each) for each in recipe.calls)
    calls = "\n".join(f'printf("%d\\n", kernel@({each}));' for each in given)
    main = f"""int printf(const char *, ...);
{head};
int main(void) {{
static int a[28] = {{{NUMBERS}}};
static int b[28] = {{2, {NUMBERS[:-4]}}};
static int c[20][20] = {{[4] = {{{NUMBERS[:50].rpartition(",")[0]}}}, [7][6] = 9}}, d[351];
{calls}
for (int i = 0; i < 400; i++)
  printf("%d %d %d %d ", a[i % 28], b[i % 28], c[i / 20][i % 20], d[i % 351]);
return 0;
}}
"""
    library = f"{include}\n{section('external')}\n" * bool(section("external"))
    return {
        "shared@.h": section("header") + "\n",
        "library@.c": library,
        "kernel@.c": kernel,
        "main@.c": main,
    }
