"""Random programs, as trees that can be both printed and run without the product's help."""

import random
from dataclasses import dataclass, field

# Expressions are ints, names, ("at", array, *subscripts) or (operator, left, right).
# Statements are ("set", target, value), ("add", target, value), ("if", test, then, otherwise),
# ("do", index, start, stop, step, body), ("call", name, *arguments), ("cycle",) and ("exit",).

ARRAYS = {
    "a": [(-40, 90)],
    "c": [(-40, 90)],
    "b": [(0, 7), (-9, 20)],
    "w": [(-9, 30)],
    "gw": [(-9, 30)],
    "d": [(-40, 90)],
    "x": [(1, 20)],
    "y": [(1, 20)],
}
COMMON = ("g", "gw")


@dataclass
class Routine:
    name: str
    parameters: tuple
    body: list
    lines: dict = field(default_factory=dict)
    """The line of each statement, by its identity."""


def affine_nest(seed):
    """Triangular bounds, steps of both signs and coupled subscripts."""
    rng = random.Random(seed)

    def subscript(indices):
        value = rng.randint(0, 3)
        for index in indices:
            if scale := rng.choice([0, 0, 1, 1, 1, -1, 2]):
                value = ("+", value, ("*", scale, index))
        return ("+", value, "n") if rng.random() < 0.1 else value

    def element(indices):
        if rng.random() < 0.5:
            return ("at", rng.choice("ac"), subscript(indices))
        return ("at", "b", rng.choice([*indices, 1, 2]), subscript(indices))

    def level(indices):
        body = []
        for _ in range(rng.randint(1, 2)):
            if len(indices) < 3 and (not indices or rng.random() < 0.5):
                low = rng.choice([1, 1, 2, *indices])
                high = rng.choice(["n", "n", 4, *indices])
                step = rng.choice([1, 1, 1, 2, -1, -2])
                index = "ijk"[len(indices)]
                ends = (low, high) if step > 0 else (high, low)
                body.append(("do", index, *ends, step, level([*indices, index])))
            else:
                body.append(("set", element(indices), ("/", element(indices), 2)))
        return body

    return [Routine("top", ("a", "b", "c", "n"), level([]))]


def whole_program(seed):
    """Calls, conditions, temporaries, work arrays, counters and COMMON."""
    rng = random.Random(seed)

    def block(scalars, arrays, indices, sizes, callees, length, depth=0):
        def subscript():
            index = rng.choice([*indices, *indices[-1:] * 2, 1, 2])
            kind = rng.random()
            if kind < 0.6:
                return index
            if kind < 0.8:
                return ("+", index, rng.choice([1, -1, 2]))
            operator, other = rng.choice(
                [("*", sizes[-1]), ("+", "k"), ("*", 2), ("/", 2), ("mod", 3), ("+", sizes[0])]
            )
            return "k" if kind > 0.96 else (operator, index, other)

        def element():
            array = rng.choice(arrays)
            return ("at", array, *(subscript() for _ in ARRAYS[array]))

        def place():
            return rng.choice(scalars) if rng.random() < 0.45 else element()

        def value():
            return rng.choice(
                [place(), place(), rng.choice([*indices, 1]), ("at", "d", subscript())]
            )

        def test():
            left = rng.choice([("at", "d", subscript()), *sizes, *indices, rng.choice(scalars)])
            return (rng.choice([">", "==", "<="]), left, rng.choice([1, 2, sizes[0]]))

        def inner(indices):
            return block(scalars, arrays, indices, sizes, callees, rng.randint(1, 3), depth + 1)

        body = []
        for _ in range(length):
            kind = rng.random()
            if len(indices) < 2 and depth < 3 and kind < (0.2 if indices or not callees else 0.7):
                index = "ij"[len(indices)]
                ends = (rng.choice([1, 1, 2]), rng.choice([*sizes, sizes[0], 3, *indices]))
                step = rng.choice([1, 1, 1, 1, -1, 2])
                body.append(
                    ("do", index, *ends[:: 1 if step > 0 else -1], step, inner([*indices, index]))
                )
            elif kind < 0.35 and depth < 3:
                body.append(("if", test(), inner(indices), inner(indices) * rng.randint(0, 1)))
            elif kind < 0.5 and callees:
                length = rng.choice([*sizes, 1, 2, *indices])
                arguments = (element(), element(), rng.choice(scalars), ("+", length, 0))
                body.append(("call", rng.choice(callees), *arguments))
            elif kind < 0.53 and indices:
                body.append(("if", test(), [(rng.choice(["cycle", "cycle", "exit"]),)], []))
            elif kind < 0.58:
                body.append(("add", "k", rng.choice([1, 2, sizes[-1], *indices])))
            elif kind < 0.68:
                body.append(("add", place(), value()))
            elif kind < 0.8:
                temporary = rng.choice([*scalars, ("at", arrays[-1], subscript())])
                body += [("set", temporary, value()), ("set", element(), temporary)]
            else:
                body.append(("set", place(), value()))
        return body

    def helper(name, callees):
        scalars = rng.sample(["s", "t", "t", "g"], 2)
        arrays = ["x", "y", "x", rng.choice(["y", "gw"])]
        body = [
            ("set", "k", 1),
            ("set", "t", 0),
            *block(scalars, arrays, [], ["n"], callees, rng.randint(1, 2)),
        ]
        return Routine(name, ("x", "y", "s", "n"), body)

    arrays = ["a", "c", "b", rng.choice(["w", "gw"])]
    main = block(["t", "u", "s", "g"], arrays, [], ["n", "m"], ["first", "second"], 2)
    start = [("set", name, rng.choice([0, 1])) for name in ("k", "t", "u")]
    end = [("set", ("at", "a", 0), rng.choice(["t", "k", "i", ("at", "w", 2), 0, 0]))]
    top = Routine("top", ("a", "b", "c", "d", "s", "n", "m"), start + main + end)
    return [top, helper("first", []), helper("second", ["first"])]
