"""Random loop nests as Fortran text, and a plain interpreter of them that shares no product code.

Integer expressions are strings that mean the same in Fortran and in Python.
"""

from collections import defaultdict
from typing import NamedTuple

EDGE = 400
HEAD = f"""\
subroutine nest(a, v, w, s, n, p)
integer :: n, p, i, j, k
real :: a(-{EDGE}:{EDGE}, -{EDGE}:{EDGE}), v(-{EDGE}:{EDGE}), w(-{EDGE}:{EDGE}), s
"""
TAIL = """\
end
subroutine gather(count, x, stride, y)
integer :: count, stride, l
real :: x(*), y(*)
do l = 1, count
  y(l) = y(l) + x(1 + (l - 1) * stride)
end do
end
"""
FIRST_LINE = 4


class Ref(NamedTuple):
    name: str
    subscripts: tuple = ()

    def __str__(self):
        return f"{self.name}({','.join(self.subscripts)})" if self.subscripts else self.name


class Assign(NamedTuple):
    target: Ref
    reads: list


class Count(NamedTuple):
    """An assignment to the integer p."""

    value: str


class Section(NamedTuple):
    first: str
    last: str
    column: str


class Call(NamedTuple):
    count: str
    corner: Ref
    along_row: bool
    first: str


class If(NamedTuple):
    test: str
    body: list
    otherwise: list


class Jump(NamedTuple):
    word: str


class Do(NamedTuple):
    index: str
    start: str
    stop: str
    step: int
    body: list


class Maker:
    """`affine` nests hold only loops and assignments; others have tests, jumps, calls and p."""

    def __init__(self, random, affine):
        self.random, self.affine = random, affine

    def loop(self, around=()):
        choice, index = self.random.choice, "ijk"[len(around)]
        low = choice(["1", "2", "0", *around, *(f"{outer}+1" for outer in around)])
        high = choice(["n", "n-1", "3", *around, *(f"n-{outer}" for outer in around)])
        if around and not self.affine and self.random.random() < 0.15:
            high = "min(p,3)"
        step = choice([1, 1, 1, 2, -1, -2])
        ends = (low, high) if step > 0 else (high, low)
        return Do(index, *ends, step, self.body((*around, index)))

    def body(self, indices, depth=0):
        return [self.statement(indices, depth) for _ in range(self.random.choice([1, 1, 2, 3]))]

    def statement(self, indices, depth):
        choice = self.random.choice
        kinds = ["assign"] * 4 + ["loop"] * 2 * (len(indices) < 3)
        if not self.affine:
            kinds += ["count", "count", "section", "call"] + (["jump"] if depth else ["if"] * 3)
        match choice(kinds):
            case "loop":
                return self.loop(indices)
            case "count":
                return Count(choice(["p+1", "p-1", "p+2", "1-p", "2", indices[-1]]))
            case "section":
                return Section(*(self.subscript(indices) for _ in range(3)))
            case "call":
                corner = Ref("a", (self.subscript(indices), self.subscript(indices)))
                return Call(choice(["2", *indices]), corner, choice([False, True]), choice(indices))
            case "jump":
                return Jump(choice(["exit", "cycle"]))
            case "if":
                test = choice([*indices, "p"]) + choice(["<=", "==", ">"]) + choice(["2", *indices])
                return If(test, self.body(indices, 1), choice([[], self.body(indices, 1)]))
        return Assign(self.ref(indices), [self.ref(indices) for _ in range(choice([0, 1, 2]))])

    def ref(self, indices):
        name, rank = self.random.choice([("a", 2)] * 4 + [("v", 1), ("w", 1)] * 2 + [("s", 0)])
        return Ref(name, tuple(self.subscript(indices) for _ in range(rank)))

    def subscript(self, indices):
        choice = self.random.choice
        terms = [choice(["", "", "", "2*", "-"]) + choice(indices)]
        terms.append(choice(["", "", "+1", "-1", "+2", "+n", f"+{choice(indices)}"]))
        return "".join(terms) + ("" if self.affine else choice(["", "", "", "+p"]))


def source_of(nest):
    return HEAD + "".join(f"{line}\n" for line in _lines([nest])) + TAIL


def _lines(body):
    for statement in body:
        match statement:
            case Assign(target, reads):
                yield f"{target} = {' * '.join(['2.0', *map(str, reads)])} - 1"
            case Count(value):
                yield f"p = {value}"
            case Section(first, last, column):
                yield f"v({first}:{last}) = a({first}:{last}, {column})"
            case Call(count, corner, along_row, first):
                yield f"call gather({count}, {corner}, {2 * EDGE * along_row + 1}, w({first}))"
            case Jump(word):
                yield word
            case If(test, inner, otherwise):
                yield from [
                    f"if ({test}) then",
                    *_lines(inner),
                    "else",
                    *_lines(otherwise),
                    "endif",
                ]
            case Do(index, start, stop, step, inner):
                yield from [f"do {index} = {start}, {stop}, {step}", *_lines(inner), "end do"]


class Access(NamedTuple):
    element: str
    write: bool
    step: int
    iteration: int
    """Of the outermost loop, from 0."""


class Enumeration:
    """Runs a nest. `modes` gives the time mode of each index."""

    def __init__(self, nest, values, modes):
        self._nest, self._values, self._modes = nest, dict(values), modes
        self._counts_p = any(line.startswith("p =") for line in _lines([nest]))
        self._tests_p = any(line.startswith("if (p") for line in _lines([nest]))
        self._step, self._accesses, self._starts, self.indices = 0, [], [], []
        self._loop(nest, stepping=True)
        busy = {access.iteration for access in self._accesses}
        used = {access.step for access in self._accesses}
        used |= {step for iteration, step in enumerate(self._starts) if iteration not in busy}
        number = {step: number for number, step in enumerate(sorted(used))}
        self.histories = defaultdict(list)
        for access in self._accesses:
            self.histories[access.element].append(access._replace(step=number[access.step]))

    def cubes(self):
        kinds = defaultdict(set)
        for element, history in self.histories.items():
            for access in history:
                kinds[element, access.step].add("write" if access.write else "read")
        return sorted((*key, "both" if len(k) > 1 else min(k)) for key, k in kinds.items())

    def bars(self):
        found = []
        for element, history in self.histories.items():
            write, reads = None, []
            for access in [*history, None]:
                if access and not access.write:
                    reads.append(access)
                    continue
                if write and reads:
                    found.append((element, write.step, reads[-1].step, "lifetime"))
                if access and reads:
                    found.append((element, reads[-1 if write else 0].step, access.step, "anti"))
                elif access and write:
                    found.append((element, write.step, access.step, "output"))
                write, reads = access, []
        return sorted(bar for bar in found if bar[1] < bar[2])

    def carried(self):
        """The elements that two iterations touch and one of them writes."""
        return {
            element
            for element, history in self.histories.items()
            if len({access.iteration for access in history}) > 1 and any(a.write for a in history)
        }

    def _note(self, element, write):
        if self.indices:
            self._accesses.append(Access(element, write, self._step, len(self.indices) - 1))

    def _value(self, expression):
        if "p" in expression and (self._counts_p or self._tests_p):
            self._note("p", False)
        return eval(expression, {}, self._values)

    def _element(self, name, *subscripts):
        return str(Ref(name, tuple(map(str, subscripts))))

    def _loop(self, loop, stepping):
        start, stop = self._value(loop.start), self._value(loop.stop)
        mode = self._modes[loop.index]
        for index in range(start, stop + (1 if loop.step > 0 else -1), loop.step):
            self._values[loop.index] = index
            self._step += stepping and mode != "together"
            if loop is self._nest:
                self.indices.append(index)
                self._starts.append(self._step)
            if self._body(loop.body, stepping and mode == "statement") == "exit":
                break

    def _body(self, body, stepping):
        for statement in body:
            self._step += stepping
            if jump := self._statement(statement, stepping):
                return jump
        return None

    def _statement(self, statement, stepping):
        match statement:
            case Assign(target, reads):
                refs = [self._element(r.name, *map(self._value, r[1])) for r in (*reads, target)]
                for position, element in enumerate(refs):
                    self._note(element, position == len(reads))
            case Count(value):
                self._values["p"] = self._value(value)
                self._note("p", True)
            case Section():
                first, last, column = map(self._value, statement)
                for row in range(first, last + 1):
                    self._note(self._element("a", row, column), False)
                    self._note(self._element("v", row), True)
            case Call(count, corner, along_row, first):
                row, column, first = map(self._value, (*corner.subscripts, first))
                for n in range(self._value(count)):
                    at = (row, column + n) if along_row else (row + n, column)
                    self._note(self._element("a", *at), False)
                    self._note(self._element("w", first + n), False)
                    self._note(self._element("w", first + n), True)
            case Jump(word):
                return word
            case If(test, body, otherwise):
                return self._body(body if self._value(test) else otherwise, stepping)
            case Do():
                self._loop(statement, stepping)
        return None
