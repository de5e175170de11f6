"""Random regions, against a search through all that three threads could do in them."""

import random
from itertools import combinations, count
from typing import NamedTuple

import pytest

from tests.analysis.audit.auditing import audited, findings_in, gravest

THREADS = 3


class Touch(NamedTuple):
    cell: tuple
    write: bool
    phase: int
    runner: tuple
    """`("thread", n)`, or work that any thread may get. Equal ones are on one thread."""
    guard: str


def statement(chance, indices):
    def element():
        index = chance.choice([*indices, *indices[-1:], "0"])
        return chance.choice("aabcd"), index, chance.choice([0, 0, 0, 1, 5])

    guard = chance.choice(["", "", "", "", "critical", "critical(n)", "atomic write"])
    return "set", element(), element(), guard


def part(chance, indices, depth, names):
    kind = chance.choice(["for"] * 4 + ["barrier", "barrier", "single", "master", "each", "repeat"])
    nowait = chance.random() < 0.4
    if kind == "repeat" and depth < 2:
        index = f"r{next(names)}"
        body = [
            part(chance, [*indices, index], depth + 1, names) for _ in range(chance.randint(1, 3))
        ]
        return kind, index, chance.randint(1, 3), body
    if kind == "for":
        schedule = chance.choice(["static", "static", "dynamic"])
        return kind, statement(chance, [*indices, "i"]), nowait, schedule, chance.choice([4, 4, 3])
    if kind in ("single", "master"):
        return kind, statement(chance, indices), nowait
    return ("each", statement(chance, [*indices, "me"])) if kind == "each" else ("barrier",)


def text_of(item, called):
    match item:
        case "set", target, source, guard:
            left, right = (
                f"{name}[{index} + {offset}]" for name, index, offset in (target, source)
            )
            return (
                f"{{\n#pragma omp {guard}\n{left} = {right}; }}" if guard else f"{left} = {right};"
            )
        case "repeat", index, trips, body:
            inner = "\n".join(text_of(each, called) for each in body)
            return f"for (int {index} = 0; {index} < {trips}; {index}++) {{\n{inner}\n}}"
        case "for", body, nowait, schedule, trips:
            head = f"#pragma omp for schedule({schedule}){' nowait' * nowait}"
            return f"{head}\nfor (int i = 0; i < {trips}; i++) {text_of(body, called)}"
        case kind, body, nowait:
            clause = " nowait" * (nowait and kind == "single")
            return f"#pragma omp {kind}{clause}\n{text_of(body, called)}"
        case "each", body:
            return text_of(body, called)
    return "wait();" if called else "#pragma omp barrier"


def program(items, called):
    texts = [text_of(item, called) for item in items]
    routines = [f"void part{n}(int me) {{\n{text}\n}}" for n, text in enumerate(texts)] * called
    body = [f"part{n}(me);" for n in range(len(items))] if called else texts
    return "\n".join(
        [
            "#include <omp.h>\nint a[20], b[20], c[20], d[20];",
            "void wait(void) {\n#pragma omp barrier\n}",
            *routines,
            f"int main(void) {{\n#pragma omp parallel num_threads({THREADS})",
            "{ int me = omp_get_thread_num();",
            *body,
            "} }",
        ]
    )


def has_race(items):
    touches, phase, meetings = [], 0, count()

    def assign(item, values, runner):
        _, target, source, guard = item
        for (name, index, offset), write in ((target, True), (source, False)):
            held = "" if guard.startswith("atomic") and not write else guard
            touches.append(Touch((name, values.get(index, 0) + offset), write, phase, runner, held))

    def run(item, values):
        nonlocal phase
        match item:
            case "repeat", index, trips, body:
                for value in range(trips):
                    for each in body:
                        run(each, values | {index: value})
            case "for", body, nowait, schedule, trips:
                meeting = ("static", trips) if schedule == "static" else next(meetings)
                for value in range(trips):
                    assign(body, values | {"i": value}, (meeting, value))
                phase += not nowait
            case kind, body, nowait:
                assign(body, values, ("thread", 0) if kind == "master" else (next(meetings),))
                phase += kind == "single" and not nowait
            case "each", body:
                for thread in range(THREADS):
                    assign(body, values | {"me": thread}, ("thread", thread))
            case _:
                phase += 1

    for item in items:
        run(item, {})
    return any(
        (a.cell, a.phase) == (b.cell, b.phase)
        and (a.write or b.write)
        and a.runner != b.runner
        and not (a.guard and a.guard == b.guard)
        for a, b in combinations(touches, 2)
    )


def region(seed):
    chance = random.Random(seed)
    names = count()
    return [part(chance, [], 0, names) for _ in range(chance.randint(1, 4))]


@pytest.mark.parametrize("seed", range(80))
def test_a_race_is_reported_exactly_where_there_is_one(seed):
    items = region(seed)
    text = program(items, called=seed % 2)
    audits = audited(text, "p.c")
    assert gravest(audits) == ("race" if has_race(items) else "safe"), (text, findings_in(audits))
