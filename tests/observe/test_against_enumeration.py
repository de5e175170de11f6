"""Random nests with index arrays, calls and exits: what is observed is what enumeration gives."""

import os
import random
from collections import Counter, defaultdict

import pytest

SIZE, NESTS = 24, 25
SEEDS = range(int(os.environ.get("OBSERVE_SEEDS", "2")))


class Program:
    """A statement is (line, kind, ...). An element is (array, index, table or None, offset)."""

    def __init__(self, seed, is_c):
        self.rng, self.is_c, self.lines = random.Random(seed), is_c, []
        spans = {"p": SIZE, "q": 5}
        self.tables = {n: [self.rng.randrange(s) for _ in range(SIZE)] for n, s in spans.items()}
        self.tables["u"] = self.rng.sample(range(SIZE), SIZE)
        self.declare()
        self.nests = [self.loop("i", []) for _ in range(NESTS)]
        self.put(
            'printf("%g %g %d", a[1], b[2], c[3]); }' if is_c else "print *, a, b, c\nend program"
        )

    def put(self, text):
        self.lines += text.split("\n")
        return len(self.lines)

    def declare(self):
        tables = {name: ", ".join(map(str, values)) for name, values in self.tables.items()}
        if self.is_c:
            self.put("#include <stdio.h>\n#include <stdlib.h>")
            self.put("void mix(double *x, double y) { double *t = malloc(8);")
            self.put("*t = *x / 2; *x = *t + y; free(t); }")
            self.put(f"double b[{2 * SIZE}]; int main(void) {{ int i, j;")
            self.put(f"double *a = calloc({2 * SIZE}, 8); char c[{2 * SIZE}] = {{0}};")
            for name, values in tables.items():
                self.put(f"int {name}[] = {{{values}}};")
            return
        self.put("subroutine mix(x, y)\nreal(8) x, y\nreal(8), allocatable :: t(:)")
        self.put("allocate(t(1))\nt(1) = x / 2\nx = t(1) + y\nend\nprogram main")
        self.put(f"real(8), allocatable :: a(:)\nreal(8) b(0:{2 * SIZE})\ncommon b")
        self.put(f"integer(1) c(0:{2 * SIZE})")
        for name, values in tables.items():
            self.put(f"integer :: {name}(0:{SIZE - 1}) = [{values}]")
        self.put(f"allocate(a(0:{2 * SIZE}))\na = 0\nc = 0")

    def element(self, indices, arrays="abc"):
        rng = self.rng
        return rng.choice(arrays), rng.choice(indices), rng.choice("puuuq"), rng.choice([0, 0, 3])

    def text(self, element):
        array, index, table, offset = element
        form = "{}[{}[{}] + {}]" if self.is_c else "{}({}({}) + {})"
        return form.format(array, table, index, offset)

    def loop(self, index, around):
        rng, indices = self.rng, [*around, index]
        values = list(range(rng.randrange(3), rng.randrange(9), rng.choice([1, 1, 2])))
        first, last = (values[0], values[-1]) if values else (1, 0)
        step = values[1] - first if values[1:] else 1
        header = f"for ({index} = {first}; {index} <= {last}; {index} += {step}) {{"
        line = self.put(header if self.is_c else f"do {index} = {first}, {last}, {step}")
        body = [self.statement(indices) for _ in range(rng.randint(1, 2))]
        self.put("}" if self.is_c else "end do")
        return line, "loop", index, values, body

    def statement(self, indices):
        choice, end = self.rng.random(), ";" * self.is_c
        if choice < 0.3 and len(indices) == 1:
            return self.loop("j", indices)
        if choice < 0.4:
            test = f"q[{indices[-1]}]" if self.is_c else f"q({indices[-1]})"
            line = self.put(f"if ({test} == 0) {'break;' if self.is_c else 'exit'}")
            return line, "exit", indices[-1]
        if choice < 0.55:
            target = self.element(indices, "ab")
            call = "mix(&{}, 1);" if self.is_c else "call mix({}, 1d0)"
            return self.put(call.format(self.text(target))), "set", target, target
        target, source = self.element(indices), self.element(indices)
        line = self.put(f"{self.text(target)} = {self.text(source)} / 2 + 1{end}")
        return line, "set", target, source


class Enumeration:
    def __init__(self, program):
        self.tables, self.counts = program.tables, Counter()
        self.pairs, self.kinds = defaultdict(set), defaultdict(set)
        for nest in program.nests:
            self.run(nest, {})

    def run(self, statement, values):
        """Gives its accesses, and None last if it leaves its loop."""
        line, kind, *parts = statement
        if kind == "exit":
            return [None] * (self.tables["q"][values[parts[0]]] == 0)
        if kind == "set":
            cells = [(a, self.tables[t][values[i]] + offset) for a, i, t, offset in parts]
            return [(cells[1], False, line), (cells[0], True, line)]
        index, indices, body = parts
        self.counts[line, "entries"] += 1
        timed, is_left = [], False
        for number, value in enumerate(indices, 1):
            self.counts[line, "iterations"] += not is_left
            for inner in body:
                own = [] if is_left else self.run(inner, values | {index: value})
                is_left |= None in own
                timed += [(number, access) for access in own if access]
        self.compare(line, timed)
        return [access for _, access in timed]

    def compare(self, loop, timed):
        for at, (sink, (cell, writes, line)) in enumerate(timed):
            earlier = [(n, access) for n, access in timed[:at] if access[0] == cell]
            for source, (_, wrote, first) in earlier:
                if source < sink and (wrote or writes):
                    kind = "output" if wrote and writes else "flow" if wrote else "anti"
                    entry = self.counts[loop, "entries"]
                    self.pairs[loop].add((cell, kind, first, line, source, sink, entry))
            last = [n for n, access in earlier if access[1]][-1:]
            if last and last[0] < sink:
                self.kinds[loop].add((cell[0], "output" if writes else "flow"))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", ["p.c", "p.f90"])
def test_random_programs(observe, name, seed):
    import naraview

    program = Program(seed, name == "p.c")
    truth = Enumeration(program)
    loops = observe(name, "\n".join([*program.lines, ""]), "--watch", "all")
    analysis, outcomes = naraview.load(name).analysis, Counter()
    for node in analysis.loops():
        line, seen = node.line, loops[node.line]["observed"]
        assert seen["entries"] == truth.counts[line, "entries"]
        assert seen["iterations"] == truth.counts[line, "iterations"]
        assert not seen["alarm"]
        found = set()
        for each in seen["dependences"]:
            cell = (each["variable"], int(each["element"][2:-1]))
            keys = ("kind", "source_line", "sink_line", "source_iteration", "sink_iteration")
            assert (cell, *(each[key] for key in keys), each["entry"]) in truth.pairs[line]
            found.add((each["variable"], each["kind"]))
        cured = {remedy.variable for remedy, _ in analysis.remedies(node)}
        assert found >= {pair for pair in truth.kinds[line] if pair[0] not in cured}, line
        blamed = {cell[0] for cell, *_ in truth.pairs[line]} - cured
        assert {variable for variable, _ in found} - cured == blamed, line
        expected = "dependent" if found else "independent" if seen["iterations"] else "not run"
        assert seen["outcome"] == expected, line
        outcomes[expected] += 1
    assert outcomes["dependent"] > 2
    assert outcomes["independent"] > 2
