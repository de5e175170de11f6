"""Random programs mean to NaraView what they mean to a real compiler."""

import random
import subprocess
from itertools import count

import pytest

from naraview.frontends import ir
from tests.frontends.fortran.interpreter import Interpreter
from tests.frontends.notation import messages, read


@pytest.fixture
def both(tmp_path):
    """The words that gfortran's build of a program prints, and NaraView's routines."""

    def build_and_read(text, name):
        (tmp_path / name).write_text(text)
        flags = ["-w", "-std=legacy", "-ffree-line-length-none"]
        subprocess.run(["gfortran", *flags, name], cwd=tmp_path, check=True)
        printed = subprocess.run([tmp_path / "a.out"], capture_output=True, text=True, check=True)
        project = read(text, name)
        assert messages(project) == []
        return printed.stdout.split(), project.routines

    return build_and_read


def with_main(routines):
    """Lines: each routine under the name `sN`, and a program that calls them in turn."""
    named = [[f"subroutine s{n}", *lines, "end"] for n, lines in enumerate(routines)]
    calls = [f"call s{n}" for n in range(len(named))]
    return [*(line for lines in named for line in lines), *calls, "end"]


def number(rng, names, depth=2):
    """Small, with as few parentheses as the compiler allows."""
    if depth == 0:
        return rng.choice([*names, "1", "2", "3", "7"])
    left, right = (number(rng, names, depth - 1) for _ in range(2))
    return rng.choice(
        [
            f"{left} + {right}",
            f"{left} - {right}",
            f"{left} * {right}",
            f"{left} / {rng.choice(['2', '-3', '2**2'])}",
            f"(-{left})",
            f"(-2**1**3 + {left})",
            f"{rng.choice(['mod', 'modulo'])}({left}, {rng.choice(['3', '-4'])})",
            f"{rng.choice(['max', 'min0'])}({left}, iabs({right}))",
        ]
    )


def condition(rng, names):
    signs = [".lt.", ".le.", ".eq.", ".ne.", ">", ">=", "/="]
    text = ""
    for joint in [*rng.choices([".and.", ".or.", ".eqv.", ".neqv."], k=rng.randint(0, 2)), ""]:
        left, right = number(rng, names, 1), number(rng, names, 0)
        text += rng.choice(["", ".not."]) + left + rng.choice(signs) + right + joint
    return text


def test_constants(both):
    rng, names, lines = random.Random(1), [], []
    for n in range(200):
        lines.append(f"parameter (k{n} = mod({number(rng, names[-3:], 3)}, 11))")
        names.append(f"k{n}")
    printed, [main] = both("\n".join([*lines, f"print *, {','.join(names)}", "end"]), "a.f90")
    assert [str(constant.value) for constant in main.body[0].reads] == printed


class Writer:
    """Writes a routine whose every jump goes forward, so that it ends."""

    def __init__(self, rng):
        self.rng = rng
        self.serial = count(10)

    def routine(self):
        names = ["k", "m", "n"]
        declarations = ["integer a(-20:20), f", f"f(k, j) = mod({number(self.rng, 'kjm')}, 9)"]
        start = ["k = 1", "m = 2", "n = 3", "do 1 i = -20, 20", "1 a(i) = 0"]
        end = ["print *, k, m, n", "do 2 i = -20, 20", "2 print *, a(i)"]
        return [*declarations, *start, *self.block(names, [], 3), *end]

    def block(self, names, ways_out, depth):
        lines = []
        for _ in range(self.rng.randint(1, 3)):
            compound = [
                self.labelled,
                self.shared,
                self.named,
                self.branch,
                self.select,
                self.alias,
            ]
            write = self.rng.choice(compound) if depth else self.simple
            lines += write(names, ways_out, depth - 1) + self.simple(names, ways_out, 0)
        return lines

    def simple(self, names, ways_out, _):
        rng = self.rng
        if ways_out and rng.random() < 0.3:
            return [f"if ({condition(rng, names)}) {rng.choice(ways_out)}"]
        element = f"a(mod({number(rng, names, 1)}, 20))"
        target = rng.choice([element, *(name for name in names if name[0] != "i")])
        value = rng.choice([number(rng, names), f"f({number(rng, names, 1)}, n) + {element}"])
        return [f"{target} = mod({value}, 10)", f"print *, {target}"]

    def header(self, names):
        index, bound = f"i{next(self.serial)}", f"mod({number(self.rng, names, 1)}, 4)"
        return index, f"{index} = " + self.rng.choice([f"-1, {bound}", f"3, {bound}, -2"])

    def labelled(self, names, ways_out, depth):
        one, two = next(self.serial), next(self.serial)
        value = number(self.rng, names, 1)
        jump = self.rng.choice(
            [f"if ({value}) {one}, {two}, {one}", f"goto ({two}, {one}) {value}"]
        )
        first, second = (self.block(names, [*ways_out, f"goto {two}"], depth) for _ in range(2))
        return [jump, "print *, 0", f"{one} continue", *first, *second, f"{two} print *, {two}"]

    def shared(self, names, ways_out, depth):
        label = next(self.serial)
        (outer, first), (inner, second) = self.header(names), self.header(names)
        ways_out = [*ways_out, f"goto {label}", "exit", "cycle"]
        return [
            f"do {label} {first}",
            *self.simple([*names, outer], [way for way in ways_out if way != f"goto {label}"], 0),
            f"do {label}, {second}",
            *self.block([*names, outer, inner], ways_out, depth),
            f"{label} print *, {outer}, {inner}",
            f"print *, {outer}",
        ]

    def named(self, names, ways_out, depth):
        index, header = self.header(names)
        name = f"loop{index}"
        body = self.block([*names, index], [*ways_out, f"exit {name}", f"cycle {name}"], depth)
        if self.rng.random() < 0.5:
            return [f"{name}: do {header}", *body, f"end do {name}"]
        counting = [f"{index} = 0", f"{name}: do while ({index} < 2)", f"{index} = {index} + 1"]
        return [*counting, *body, f"end do {name}"]

    def arms(self, heads, names, ways_out, depth):
        return [line for head in heads for line in (head, *self.block(names, ways_out, depth))]

    def branch(self, names, ways_out, depth):
        heads = [f"{word} ({condition(self.rng, names)}) then" for word in ("if", "else if")]
        return [*self.arms([*heads, "else"], names, ways_out, depth), "end if"]

    def select(self, names, ways_out, depth):
        heads = self.rng.sample(["case (:-1)", "case (0, 2:3)", "case (7:)", "case default"], 2)
        arms = self.arms(heads, names, ways_out, depth)
        return [f"select case ({number(self.rng, names, 1)})", *arms, "end select"]

    def alias(self, names, ways_out, depth):
        name, start = f"v{next(self.serial)}", f"mod({number(self.rng, names, 1)}, 9)"
        selector, use = self.rng.choice(
            [
                (self.rng.choice("kmn"), name),
                (f"a({start})", name),
                ("a", f"{name}(3)"),
                ("a(:)", f"{name}(3)"),
                (f"a({start}:-20:-2)", f"{name}(3)"),
            ]
        )
        body = self.block([*names, use], ways_out, depth)
        return [f"associate ({name} => {selector})", *body, "end associate"]


def punched(line, rng):
    """Fixed form, with blanks moved and cards broken at random."""
    label, _, rest = line.partition(" ") if line[0].isdigit() else ("", "", line)
    # gfortran insists on the blank before a name that follows these.
    kept = rest if rest.startswith(("end do", "exit", "cycle")) else rest.replace(" ", "")
    text = "".join(letter + " " * (rng.random() < 0.1) for letter in kept.upper())
    head, cards = f"{label:>{rng.randint(1, 5)}}".ljust(6), []
    while text.strip():
        width = rng.randint(20, 66)
        cards.append(head + text[:width])
        head, text = "     " + rng.choice("&1$+*C"), text[width:]
    return "\n".join(cards)


@pytest.mark.parametrize("name", ["a.f", "a.f90"])
def test_control_flow(both, name):
    rng = random.Random(name)
    lines = with_main(Writer(rng).routine() for _ in range(5))
    cards = [punched(line, rng) for line in lines] if name == "a.f" else lines
    printed, routines = both("\n".join(cards) + "\n", name)
    interpreter = Interpreter()
    for routine in routines[:-1]:
        interpreter.run(routine.body)
    assert len(printed) > 300
    assert list(map(str, interpreter.printed)) == printed


def overlay(rng, block):
    """Declarations that tie six variables together, and print where each lies."""
    types = rng.choice(
        [
            ["real", "integer", "complex", "logical"],
            ["real*8", "complex*16", "integer(8)", "double precision"],
            ["character", "character*3", "character(len=5)"],
        ]
    )
    lines, elements = [], {}
    for name in "abcdef":
        lowers = [rng.randint(-2, 2) for _ in range(rng.randint(0, 2))]
        shape = ",".join(f"{lower}:{lower + 2}" for lower in lowers)
        element = ",".join(str(lower + rng.randint(0, 2)) for lower in lowers)
        lines.append(f"{rng.choice(types)} {name}" + f"({shape})" * bool(shape))
        elements[name] = name + f"({element})" * bool(shape)
        if lines[-1].startswith("character*3"):
            elements[name] += "(2:3)"
    pairs = [(name, rng.choice("abcdef"[2:at] or "c")) for at, name in enumerate("def", 3)]
    if rng.random() < 0.5:
        lines += [f"common /{block}/ pad(999), a", f"common /{block}/ b, c", "real*8 pad"]
    else:
        pairs += [("a", "b"), ("b", "f")]
    rng.shuffle(pairs)
    lines += [f"equivalence ({elements[one]}, {elements[other]})" for one, other in pairs]
    return [*lines, *(f"print *, loc({name}) - loc(a)" for name in "abcdef")]


def test_storage(both):
    rng = random.Random(2)
    text = "\n".join(with_main(overlay(rng, f"block{n}") for n in range(30)))
    printed, routines = both(text, "a.f90")
    offsets = []
    for routine in routines[:-1]:
        places = [routine.symbols[name].placement for name in "abcdef"]
        assert len({place.block for place in places}) == 1
        offsets += [str(place.offset - places[0].offset) for place in places]
    assert offsets == printed


SPECIFICS = {
    "integer0": "integer x",
    "integer1": "integer x(:)",
    "long0": "integer(8) x",
    "real0": "real x",
    "real1": "real x(:)",
    "real2": "real x(:,:)",
    "double0": "real(8) x",
    "complex0": "complex x",
    "logical0": "logical x",
    "logical1": "logical x(:)",
    "text0": "character(*) x",
    "box0": "class(box) x",
    "box1": "type(box) x(:)",
}
ACTUALS = """i k i+k 1 1_8 1.0 1d0 r d r*d i*r z abs(z) z%re z%im*2 real(z) dble(i)
    real(i,8) int(r,8) v v(1) v(:) v(n) v+1
    g g(1,:) g(n,n) g(n,1) sum(g) sum(g,1) sum(v,1) transpose(g) matmul(g,v) size(g)
    shape(g) lbound(g) lbound(g,1) lbound(g,dim=1) maxloc(v) maxloc(v,1) [r,r] v>0 any(v>0) s s(1:1)
    s//s trim(s) len(s) (1.0,1) b boxes boxes(1) boxes%w b%w box(1.0) transfer(r,i) transfer(r,n)
    merge(r,v,i>0) dot_product(v,v) huge(d) cmplx(r,r) aimag(z) count(g>0,1) half(v) half(r)"""


def test_a_generic_call_reaches_the_routine_that_runs(both):
    text = [
        "module m\ntype box\nreal w\nend type",
        f"interface which\nmodule procedure {', '.join(SPECIFICS)}\nend interface\ncontains",
        *(f"subroutine {n}(x)\n{dummy}\nprint *, '{n}'\nend" for n, dummy in SPECIFICS.items()),
        "elemental real function half(x)\nintent(in) x\nhalf = x/2\nend\nend module\nuse m",
        "integer(8) k\nreal(8) d\ncomplex z\nreal v(2), g(2,2)\ninteger :: n(2) = 1",
        "character(2) s\ntype(box) b, boxes(2)",
        *(f"call which({actual})" for actual in ACTUALS.split()),
        "end",
    ]
    printed, routines = both("\n".join(text), "a.f90")
    calls = [each.call for each in routines[-1].body if isinstance(each, ir.Invoke)]
    for actual, call, runs in zip(ACTUALS.split(), calls, printed, strict=True):
        assert f"m::{runs}" in call.targets, actual
    assert sum(len(call.targets) == 1 for call in calls) > len(calls) / 2
