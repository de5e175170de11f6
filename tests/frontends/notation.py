"""The IR as short lines of text, so that a test can state all that a source means."""

from textwrap import dedent

from naraview.frontends import ir
from naraview.frontends.options import ReadOptions
from naraview.frontends.project import project_from_text


def read(text, name="test.f90", **options):
    source = dedent(text) if name.lower().endswith("90") else text
    return project_from_text(source, name, ReadOptions(**options))


def messages(project):
    return [f"{problem.line}: {problem.message}" for problem in project.problems]


def routine(text, name="test.f90", key=None, **options):
    """The named or last routine of a source that must read without a problem."""
    project = read(text, name, **options)
    assert messages(project) == []
    return [each for each in project.routines if key in (None, each.key)][-1]


def body(text, name="test.f90", key=None, **options):
    return lines(routine(text, name, key, **options).body)


def meaning(project):
    """All that was read, without file names."""
    return [(each.key, lines(each.body)) for each in project.routines], messages(project)


def lines(statements):
    """Labels that the front end invents appear as `exit N` and `next N`, by the loop's depth."""
    return list(_block(statements, {}, 1))


def show(node):
    match node:
        case None:
            return ""
        case ir.Constant():
            return repr(node.value)
        case ir.Triplet():
            return f"{show(node.start)}:{show(node.stop)}" + f":{show(node.step)}" * bool(node.step)
        case ir.Ref():
            part = "" if node.part is None else f"[{_listed(node.part)}]"
            subscripts = f"({_listed(node.subscripts)})" if node.subscripts else ""
            return node.symbol.name + subscripts + part
        case ir.Operation(operands=(left, right)):
            return f"({show(left)} {node.operator} {show(right)})"
        case ir.Operation():
            return f"({node.operator} {show(node.operands[0])})"
        case ir.Intrinsic():
            return f"{node.name}({_listed(node.arguments, node.keywords)})"
        case ir.Call():
            return f"@{'|'.join(node.targets) or '?'}({_listed(node.arguments, node.keywords)})"
        case ir.Procedure():
            return f"&{'|'.join(node.targets) or '?'}"
        case ir.Counter():
            ends = filter(None, (node.start, node.stop, node.step))
            return f"{show(node.index)}={_listed(ends)}"
        case ir.ImpliedDo():
            return f"({_listed(node.items)},{show(node.counter)})"
    raise AssertionError(node)


def _listed(nodes, keywords=()):
    shown = [show(node) for node in nodes]
    names = keywords or [None] * len(shown)
    return ",".join(f"{k}={text}" if k else text for k, text in zip(names, shown, strict=True))


def _block(statements, names, depth):
    for statement in statements:
        first, *rest = _statement(statement, names, depth)
        yield f"{statement.label}: {first}" if statement.label else first
        yield from rest


def _statement(statement, names, depth):
    def indented(inner, names=names, depth=depth):
        return ["  " + line for line in _block(inner, names, depth)]

    if isinstance(statement, ir.Loop):
        own = {statement.exit_label: f"exit {depth}", statement.next_label: f"next {depth}"}
        words = ["do", "concurrent" * statement.concurrent]
        words.append(show(statement.counter or statement.condition))
        return [" ".join(filter(None, words)), *indented(statement.body, names | own, depth + 1)]
    if isinstance(statement, ir.If):
        shown = []
        for arm in statement.arms:
            shown += [f"{'elif' if shown else 'if'} {show(arm.condition)}", *indented(arm.body)]
        return shown + (["else", *indented(statement.otherwise)] if statement.otherwise else [])
    head, clauses = _simple(statement)
    jumps = statement.targets if isinstance(statement, ir.Jump) else getattr(statement, "jumps", ())
    clauses["to"] = ",".join(names.get(label, label) for label in jumps)
    return [" ".join([head, *(f"{word} {text}" for word, text in clauses.items() if text)])]


def _simple(statement):
    reads = {"reads": _listed(getattr(statement, "reads", ()))}
    writes = {"writes": _listed(getattr(statement, "writes", ()))}
    match statement:
        case ir.Assign():
            clauses = {"over": _listed(statement.over), "where": show(statement.mask)}
            return f"{show(statement.target)} = {show(statement.value)}", clauses
        case ir.Invoke():
            return show(statement.call), {}
        case ir.Jump():
            return "go", {"by": show(statement.selector)}
        case ir.Transfer():
            return "io" if statement.ordered else "internal", reads | writes
        case ir.Rebind():
            return f"{statement.action} {_listed(statement.targets)}", reads | writes
        case ir.Declare():
            return " ".join(["declare", *(symbol.name for symbol in statement.symbols)]), reads
        case ir.Entry():
            return f"entry {statement.name}({','.join(p.name for p in statement.parameters)})", {}
    return type(statement).__name__.lower(), reads
