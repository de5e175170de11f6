"""Random programs whose routines call each other in any direction, and random edits to them."""

import random
from dataclasses import dataclass, field

FORTRAN = {
    "elements": ["a(i)", "b(i)", "a(i+1)", "b(n-i)", "w(i)", "w(1)", "s", "t", "kept", "g(i)"],
    "arguments": ["a, b, n", "b, a, n", "a, a, n", "a, a(2), n", "a, a(n+1), n", "w, b, 4"],
    "in_loops": ["a(i), b(i), 1", "w, b(i), 1", "a, b, i"],
    "loop": "do i = 1, n\n{}\nend do",
    "fill": "do j = 1, 8\nw(j) = a(i)\nend do\nb(i) = w(2)",
    "assign": "{} = {} + {}",
    "call": "call r{}({})",
    "rare": [
        "if (n > 9) print *, n",
        "if (a(1) > 0) return",
        "p => g",
        "p(1) = b(2)",
        "call unseen(a)",
        "!$omp parallel do\ndo i = 1, n\na(i) = b(i)\nend do",
    ],
    "comment": "! a remark",
    "routine": "recursive subroutine r{}(a, b, n)\nuse pool\nreal :: a(*), b(*), t\n"
    "real, save :: kept\ncommon /c/ w(8), s\n{}\nend\n",
    "main": "program main\nuse pool\nreal :: a(99), b(99)\ncommon /c/ w(8), s\nn = 5\n{}\nend\n",
    "shared": ("pool.f90", "module pool\nreal, target :: g(99)\nreal, pointer :: p(:)\nend\n"),
    "file": ("part{}.f90", ""),
}
C = {
    "elements": ["a[i]", "b[i]", "a[i+1]", "b[n-i]", "w[i]", "w[1]", "s", "t", "kept", "p[i]"],
    "arguments": ["a, b, n", "b, a, n", "a, a, n", "a, a + 1, n", "a, a + n, n", "w, b, 4"],
    "in_loops": ["a + i, b + i, 1", "w, b + i, 1", "a, b, i"],
    "loop": "for (i = 0; i < n; i++) {{\n{}\n}}",
    "fill": "for (int j = 0; j < 8; j++) w[j] = a[i];\nb[i] = w[2];",
    "assign": "{} = {} + {};",
    "call": "r{}({});",
    "rare": [
        "p = a;",
        "p = w;",
        "unseen(a);",
        "#pragma omp parallel for\nfor (i = 0; i < n; i++) a[i] = b[i];",
    ],
    "comment": "/* a remark */",
    "routine": "void r{}(float *a, float *b, int n) {{\nint i = 1;\nfloat t;\n"
    "static float kept;\n{}\n}}\n",
    "main": "float w[8], s, *p;\nint main(void) {{\nfloat a[99], b[99], t, kept;\n"
    "int i = 1, n = 5;\n{}\n}}\n",
    "shared": (
        "pool.h",
        "extern float w[8], s, *p;\nvoid unseen(float *);\n"
        + "".join(f"void r{number}(float *, float *, int);\n" for number in range(9)),
    ),
    "file": ("part{}.c", '#include "pool.h"\n'),
}
ROUTINES, FILES = 7, 3


@dataclass
class CallGraphProgram:
    seed: int
    bodies: dict[int, list[str]] = field(default_factory=dict)
    """Number 0 is the main program."""

    def __post_init__(self):
        self.random = random.Random(self.seed)
        self.words = C if self.seed % 3 == 2 else FORTRAN
        for number in range(self.seed % 4 == 3, ROUTINES):
            self.bodies[number] = [self.statement(number) for _ in range(3)]

    def statement(self, number):
        choice, words = self.random.choice, self.words
        kind = self.random.random()
        if kind < 0.3:
            return self.call(number, words["arguments"])
        if kind < 0.38:
            return choice(words["rare"])
        inner = [self.assignment(), words["fill"], self.call(number, words["in_loops"])]
        return words["loop"].format(choice(inner)) if kind < 0.9 else self.assignment()

    def assignment(self):
        return self.words["assign"].format(*self.random.choices(self.words["elements"], k=2), 1)

    def call(self, number, arguments):
        first = 1 if self.random.random() < 0.15 else number + 1
        if first >= ROUTINES:
            return self.assignment()
        return self.words["call"].format(
            self.random.randrange(first, ROUTINES), self.random.choice(arguments)
        )

    def edit(self):
        number, kind = self.random.choice(list(self.bodies)), self.random.random()
        body = self.bodies[number]
        place = self.random.randrange(len(body))
        if kind < 0.2:
            body.insert(place, self.words["comment"])
        elif kind < 0.4:
            body[:] = [text.replace("+ 1", "+ 2\n" if self.words is C else "+ 2") for text in body]
        elif kind < 0.6:
            body.insert(place, self.statement(number))
        elif kind < 0.95:
            body[place] = self.statement(number)
        else:
            del self.bodies[number]

    def write(self, folder):
        (name, top), words = self.words["file"], self.words
        texts = {name.format(number): top for number in range(FILES)}
        for number, body in self.bodies.items():
            text = "\n".join(body)
            whole = words["routine"].format(number, text) if number else words["main"].format(text)
            texts[name.format(number % FILES)] += whole
        for name, text in (words["shared"], *texts.items()):
            (folder / name).write_text(text)
