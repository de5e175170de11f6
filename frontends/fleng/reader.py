"""Files to a program: modules, directives, and the checks that need the whole of it."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from importlib import resources
from pathlib import Path
from typing import NamedTuple

from naraview.frontends.fleng.builtins import GUARDS, UNIFY, missing_feature
from naraview.frontends.fleng.conditionals import ALTERNATIVELY, OTHERWISE
from naraview.frontends.fleng.expansion import expand
from naraview.frontends.fleng.parser import parse
from naraview.frontends.fleng.printer import term_text
from naraview.frontends.fleng.program import Clause, Goal, Program, Signature, describe
from naraview.frontends.fleng.scope import Scope
from naraview.frontends.fleng.terms import (
    NIL,
    TRUE,
    List,
    Number,
    SourceError,
    Structure,
    Term,
    Variable,
    error_at,
    operands,
    problem_at,
)
from naraview.frontends.fleng.tokens import sentences
from naraview.frontends.source import Problem, SourceFile, decode

KL1_SUFFIXES = (".kl1", ".ghc")
SUFFIXES = (".fleng", *KL1_SUFFIXES)
MAX_FILE_BYTES = 1_000_000
MAIN_MODULE = "main"
INPUT = "input:text"


class _Sentence(NamedTuple):
    term: Term
    module: str
    kl1: bool
    otherwise: bool


def read_source(path: str | os.PathLike[str]) -> SourceFile:
    return SourceFile(str(path), _text(str(path), path), "fleng")


def read_input(path: str) -> str:
    """The text for a program's standard input; `-` is this process's own."""
    return _text(path, os.dup(0) if path == "-" else path)


def _text(name: str, source: int | str | os.PathLike[str]) -> str:
    try:
        with open(source, "rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise SourceError([Problem(name, 0, f"cannot read: {error.strerror}")]) from error
    if len(content) > MAX_FILE_BYTES:
        raise SourceError([Problem(name, 0, f"is larger than {MAX_FILE_BYTES:,} bytes")])
    if b"\0" in content:
        raise SourceError([Problem(name, 0, "is binary or UTF-16; save it as UTF-8 text")])
    return decode(content)


def read_program(
    path: str | os.PathLike[str], linked: Iterable[str | os.PathLike[str]] = ()
) -> Program:
    return with_modules([read_source(each) for each in (path, *linked)])


def with_modules(given: Sequence[SourceFile]) -> Program:
    """The program of these files, and of `M.kl1` beside the first for each missing module M."""
    files, path = list(given), given[0].path
    while True:
        program = parse_program(files)
        modules = {goal.name.partition(":")[0] for goal in _undefined(program) if ":" in goal.name}
        beside = [Path(path).with_name(f"{name}.kl1") for name in modules if name.isidentifier()]
        known = {Path(file.path) for file in files}
        found = sorted(each for each in beside if each not in known and os.path.isfile(each))
        if not found:
            return program
        files += map(read_source, found)


def parse_program(files: Sequence[SourceFile]) -> Program:
    program = _parse(files)
    return replace(program, warnings=(*program.warnings, *_undefined_warnings(program)))


@cache
def library() -> Program:
    text = resources.files(__package__).joinpath("library.kl1").read_text("utf-8")
    return _parse([SourceFile("library.kl1", text, "fleng")], MAIN_MODULE)


def parse_terms(file: SourceFile, problems: list[Problem]) -> Iterator[Term]:
    """Each sentence that can be read; the others add to `problems`."""
    for tokens in sentences(file):
        try:
            yield parse(tokens)
        except SourceError as error:
            problems += error.problems


def parse_goal(text: str, program: Program) -> list[Clause]:
    """A clause whose body is the goal, then any auxiliary clauses."""
    file = SourceFile("goal", text.strip().removeprefix("?-").removesuffix(".") + " .", "fleng")
    problems: list[Problem] = []
    terms = list(parse_terms(file, problems))
    if problems or len(terms) != 1:
        raise SourceError(problems or [Problem("goal", 0, "give one goal, such as main(10,R)")])
    kl1 = bool(program.files) and _is_kl1(program.files[0])
    scope = Scope(program.module, program.module, set(program.predicates), kl1)
    return expand(Goal("?-", span=terms[0].span), TRUE, terms[0], scope, otherwise=False)


def input_clause(text: str) -> Clause:
    """The clause that gives the library a run's input, as characters and as terms."""
    codes = tuple(Number(ord(character)) for character in text)
    terms = tuple(parse_terms(SourceFile("input", text, "fleng"), []))
    names = Variable("Input codes"), Variable("Input terms")
    body = (
        Goal(UNIFY, (name, List(items, NIL) if items else NIL), builtin=True)
        for name, items in zip(names, (codes, terms), strict=True)
    )
    return Clause(Goal(INPUT, names), (), tuple(body))


def _parse(files: Sequence[SourceFile], main_module: str | None = None) -> Program:
    problems: list[Problem] = []
    warnings: list[Problem] = []
    written = [each for file in files for each in _sentences(file, problems, warnings)]
    modules = [sentence.module for sentence in written] or [MAIN_MODULE]
    main_module = main_module or (MAIN_MODULE if MAIN_MODULE in modules else modules[0])
    defined: set[Signature] = set()
    rules = []
    for term, module, kl1, otherwise in written:
        scope = Scope(module, main_module, defined, kl1)
        try:
            rules.append((*_rule(term, scope), scope, otherwise))
        except SourceError as error:
            problems += error.problems
    defined.update(rule[0].signature for rule in rules)
    clauses: list[Clause] = []
    for rule in rules:
        try:
            clauses += expand(*rule)
        except SourceError as error:
            problems += error.problems
    if problems or not clauses:
        problems.sort(key=lambda problem: (problem.file, problem.line))
        raise SourceError(problems or [Problem(files[0].path, 0, "has no clauses")])
    grouped = Program(tuple(clauses)).predicates.values()
    ordered = tuple(clause for group in grouped for clause in group)
    return Program(ordered, tuple(files), main_module, tuple(warnings))


def _is_kl1(file: SourceFile) -> bool:
    return file.path.lower().endswith(KL1_SUFFIXES)


def _sentences(
    file: SourceFile, problems: list[Problem], warnings: list[Problem]
) -> Iterator[_Sentence]:
    module, otherwise = MAIN_MODULE, False
    for term in parse_terms(file, problems):
        match term:
            case Structure(":-", (Structure("module", (Structure(name, ()),)),)):
                module = name
            case Structure(":-", (Structure("with" | "inline" as name),)):
                problems.append(problem_at(term.span, f"KL1's :- {name} is not supported"))
            case Structure(":-" | "?-", (_,)):
                warnings.append(problem_at(term.span, "this directive is ignored"))
            case _ if term not in (OTHERWISE, ALTERNATIVELY):
                yield _Sentence(term, module, _is_kl1(file), otherwise)
        otherwise = term == OTHERWISE


def _rule(term: Term, scope: Scope) -> tuple[Goal, Term, Term]:
    written, rest = operands(term, ":-") or (term, TRUE)
    guard, body = operands(rest, "|") or (TRUE, rest)
    module, head = scope.split(written)
    if head.name in (",", ";", "|", "->", "=", "@", "-", "+") and head.arguments:
        feature = "; KL1's argument pairs are not supported" if head.name in "+-" else ""
        raise error_at(term.span, f"{head.name!r} cannot be the head of a clause{feature}")
    return Goal(scope.full_name(module, head.name), head.arguments, span=term.span), guard, body


def _undefined(program: Program) -> list[Goal]:
    known = program.predicates.keys() | library().predicates.keys()
    goals = (goal for clause in program.clauses for goal in clause.body)
    return [goal for goal in goals if not goal.builtin and goal.signature not in known]


def _undefined_warnings(program: Program) -> list[Problem]:
    tests = [test for clause in program.clauses for test in clause.guard]
    missing: list[tuple[str, Goal | Structure]] = [
        *(("predicate", goal) for goal in _undefined(program)),
        *(("guard", test) for test in tests if test.signature not in GUARDS),
    ]
    found = (problem_at(item.span, undefined(kind, item.signature)) for kind, item in missing)
    return list(dict.fromkeys(found))


def undefined(kind: str, signature: Signature) -> str:
    return f"undefined {kind} {describe(signature)}{missing_feature(signature[0])}"


def undefined_guard(test: Structure) -> str:
    if test.signature in GUARDS:
        return f"the guard {term_text(test, limit=60)} tests a variable that is not in the head"
    return undefined("guard", test.signature)
