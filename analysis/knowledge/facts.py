"""The facts that users give with `--assume`, in naraview.toml, or in a comment."""

import ast
import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal

from naraview.analysis.htg import Kind, Node
from naraview.analysis.knowledge.models import model_of
from naraview.analysis.knowledge.specifications import VERBS, Effect, parse_effect, split_list
from naraview.errors import UsageError
from naraview.frontends import ir
from naraview.frontends.project import Project
from naraview.frontends.source import Problem, Span

EVERY_POINTER = "*"
"""In `noalias(*)`, which speaks of C alone."""
_FORMS = (
    "noalias(p, q), unique(idx), pure(f), seen(f), a condition such as n >= 1, "
    "or f(x, n) reads n writes x(1:n)"
)
_SCOPED = re.compile(r"in\s+([\w$]+)\s*:\s*(.*)", re.IGNORECASE | re.DOTALL)
_NAMED = re.compile(r"(noalias|unique|pure|seen)\s*\(([\w\s,%.$>*-]+)\)", re.IGNORECASE)
_SPELLINGS = {
    ".lt.": "<",
    ".le.": "<=",
    ".gt.": ">",
    ".ge.": ">=",
    ".eq.": "==",
    ".ne.": "!=",
    "/=": "!=",
    ".and.": " and ",
    ".or.": " or ",
    "&&": " and ",
    "||": " or ",
    "->": ".",
    "%": ".",
    ".not.": " not ",
}
_SYNTAX = (
    *(ast.Compare, ast.BoolOp, ast.BinOp, ast.UnaryOp, ast.Name, ast.Attribute, ast.Constant),
    *(ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq, ast.NotEq, ast.And, ast.Or, ast.Not),
    *(ast.Add, ast.Sub, ast.Mult, ast.USub, ast.Load, ast.Call, ast.Subscript),
)


@dataclass(frozen=True, eq=False)
class Fact:
    """A fact about variables."""

    text: str
    kind: Literal["noalias", "unique", "range"]
    names: tuple[str, ...] = ()
    test: ast.expr | None = None
    routine: str | None = None
    comment: Span | None = None

    def holds_in(self, loop: Node, root: Node) -> bool:
        """A comment just before a loop speaks of that nest; any other, of its routine."""
        if self.comment is None:
            return True
        file, start = self.comment.file, self.comment.start
        later = [n for n in root.walk() if n.span.file is file and n.span.start > start]
        following = min(later, key=lambda node: node.span.start, default=None)
        if following is None or following.kind is not Kind.LOOP:
            return True
        return following.holds(loop) or start < root.routine.declarations_end


@dataclass
class Knowledge:
    facts: list[Fact] = field(default_factory=list)
    comments: dict[ir.Routine, list[Fact]] = field(default_factory=dict)
    effects: list[Effect] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    def facts_in(self, routine: ir.Routine) -> list[Fact]:
        given = [fact for fact in self.facts if fact.routine in (None, routine.name.lower())]
        return given + self.comments.get(routine, [])


def knowledge_of(project: Project) -> Knowledge:
    knowledge = Knowledge()
    for text in project.options.assumptions:
        try:
            _learn(text, knowledge.facts, knowledge.effects)
        except ValueError as fault:
            raise UsageError(f"cannot read the assumption '{text}': {fault}") from None
    for name in sorted(project.tables):
        basis = f"{name.lstrip('%')}, whose module is missing, is everywhere an array or only reads"
        knowledge.effects.append(Effect(f"::{name}", None, (), basis))
    for routine in project.routines:
        for directive in routine.directives:
            if directive.tool == "naraview":
                text = re.sub(r"(?i)^\s*assume\b", "", directive.text)
                facts, span = knowledge.comments.setdefault(routine, []), directive.span
                try:
                    _learn(text, facts, knowledge.effects, span)
                except ValueError as fault:
                    message = f"cannot read this assumption: {fault}"
                    knowledge.problems.append(Problem(span.file.path, span.line, message))
    return knowledge


def fact_of(text: str) -> Fact | None:
    """None unless it is one about variables that can be read."""
    facts: list[Fact] = []
    with suppress(ValueError):
        _learn(text, facts, [])
    return facts[0] if facts else None


def _learn(text: str, facts: list[Fact], effects: list[Effect], span: Span | None = None) -> None:
    said = body = " ".join(text.split())
    routine = None
    if scoped := _SCOPED.fullmatch(said):
        routine, body = scoped[1].lower(), scoped[2]
    if named := _NAMED.fullmatch(body):
        names = tuple(split_list(named[2]))
        if named[1].lower() in ("pure", "seen"):
            mark = "*" * (named[1].lower() == "seen")
            spelt = (n for name in names for n in dict.fromkeys((name, name.lower())))
            effects += [Effect(mark + name, None, (), said) for name in spelt]
        else:
            is_unique = named[1].lower() == "unique"
            facts.append(
                Fact(said, "unique" if is_unique else "noalias", names, None, routine, span)
            )
    elif re.search(rf"\)\s+({'|'.join(VERBS)})\b", body, re.IGNORECASE):
        effect = parse_effect(body.lower(), said)
        if effect.parameters is not None:
            model_of(effect, effect.names, ir.Type.REAL)
        effects.append(effect)
    else:
        facts.append(Fact(said, "range", (), comparison(body), routine, span))


def comparison(text: str) -> ast.expr:
    pattern = "|".join(map(re.escape, _SPELLINGS))
    text = re.sub(pattern, lambda found: _SPELLINGS[found[0].lower()], text, flags=re.IGNORECASE)
    # The mark lets a variable be named `lambda` or `in`.
    text = re.sub(r"\b(?!and\b|or\b|not\b)(?=[A-Za-z_])", "_", text)
    try:
        test = ast.parse(text.strip(), mode="eval").body
    except (SyntaxError, RecursionError, MemoryError):
        raise ValueError(f"write {_FORMS}") from None
    nodes = list(ast.walk(test))
    is_whole = all(type(node.value) is int for node in nodes if isinstance(node, ast.Constant))
    if not (is_whole and _is_test(test) and all(isinstance(node, _SYNTAX) for node in nodes)):
        raise ValueError(f"write {_FORMS}")
    return test


def _is_test(node: ast.expr) -> bool:
    if isinstance(node, ast.BoolOp):
        return all(map(_is_test, node.values))
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        return _is_test(node.operand)
    inner = [
        part for part in ast.walk(node) if isinstance(part, ast.Compare | ast.BoolOp | ast.Not)
    ]
    return isinstance(node, ast.Name | ast.Attribute) or inner == [node]
