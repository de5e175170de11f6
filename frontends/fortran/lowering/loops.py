"""DO loops: counted, while, endless and concurrent."""

from dataclasses import replace

from naraview.frontends.fortran.expressions.parser import Parser
from naraview.frontends.fortran.lowering.blocks import Walker, landing
from naraview.frontends.fortran.lowering.context import (
    DO_LABEL,
    Construct,
    Context,
    at_line,
    terminal_of,
    whole_ref,
)
from naraview.frontends.fortran.lowering.masks import concurrent_header
from naraview.frontends.fortran.names.entities import Variable
from naraview.frontends.fortran.source.lines import Fragment, Line
from naraview.frontends.ir import (
    Arm,
    Assign,
    Counter,
    Declare,
    Expr,
    If,
    Loop,
    Statement,
    Storage,
    Trait,
)
from naraview.frontends.reading import unreadable

_LOCAL_TRAITS = Trait.POINTER | Trait.TARGET | Trait.HOLDS_POINTERS | Trait.UNSEEN


class _Header:
    """What a DO statement says."""

    def __init__(self, context: Context, line: Line) -> None:
        self.counters: list[Counter] = []
        self.condition: Expr | None = None
        self.mask: Expr | None = None
        self.concurrent = False
        self.prologue: list[Statement] = []
        """What each iteration starts with."""
        self.unread: list[Statement] = []
        try:
            line.check()
            label = DO_LABEL.match(line.rest.code)
            self._read(context, line.rest.cut(label.end() if label else 0))
        except Exception as error:
            fault = unreadable(error)
            self.counters, self.concurrent = [], False
            self.condition = context.unknown_condition("unread", line.span)
            opaque = replace(context.opaque(line, fault.reason), jumps=())
            self.unread, self.prologue = [opaque], [replace(opaque)]

    def _read(self, context: Context, text: Fragment) -> None:
        if text.code.startswith("while("):
            self.condition = context.expression(text.without("while").inside())
        elif text.code.startswith("concurrent("):
            ranges, locality = text.without("concurrent").group()
            context.scope = context.scope.nested()
            indices, self.counters, self.mask = concurrent_header(ranges, context.scope)
            self.concurrent = True
            for index in indices:
                index.traits = Trait.NONE  # the source does name it
            self._read_locality(context, locality)
        elif text.code:
            context.scope.expect_integers(text.code.partition("=")[2])
            parser = Parser(text, context.scope)
            self.counters = [parser.counter(",")]
            parser.expect_end()

    def _read_locality(self, context: Context, text: Fragment) -> None:
        at = at_line(text.line)
        while text.code:
            word, text = text.name()
            names, text = text.group()
            for name in names.split() if word in ("local", "local_init") else ():
                outer = context.target(name)
                assert isinstance(outer.symbol, Variable)
                own = context.scope.local(name.only_name())
                own.set_type(outer.symbol.spec)
                own.dimensions, own.rank = outer.symbol.dimensions, outer.symbol.rank
                own.traits, own.storage = outer.symbol.traits & _LOCAL_TRAITS, Storage.LOCAL
                self.prologue.append(Declare(**at, symbols=(own,)))
                if word == "local_init":
                    self.prologue.append(
                        Assign(**at, target=whole_ref(own, name.span), value=outer)
                    )


def lower_loop(walker: Walker, line: Line) -> list[Statement]:
    context, start = walker.context, walker.position
    with walker.inside(line, terminal_of(line)) as construct:
        header = _Header(context, line)
        body = [*header.prologue, *walker.block()]
        ended = walker.position > start and walker.last.label == construct.terminal
        if not (ended and construct.terminal):
            body += _end_do(walker, construct)
    own, span, text = line.whole.span, walker.span_from(line), line.text
    if header.mask:
        arm = Arm(header.mask, tuple(body), own, text)
        body = [If(span=span._replace(exact=False), text=text, arms=(arm,))]
    counters: list[Counter | None] = [*header.counters] or [None]
    for depth, counter in reversed(list(enumerate(counters))):
        innermost = depth == len(counters) - 1
        loop = Loop(
            span=span,
            text=text,
            body=tuple(body),
            header=own,
            end=walker.last.span,
            counter=counter,
            condition=header.condition,
            concurrent=header.concurrent,
            exit_label=context.invent("exit") if depth else construct.exit_label,
            next_label=str(construct.next_label) if innermost else context.invent("next"),
            terminal_label=construct.terminal,
        )
        body = [loop]
    return [*header.unread, *body]


def _end_do(walker: Walker, construct: Construct) -> list[Statement]:
    end = walker.take(construct, "enddo")
    if end is None or (construct.terminal and end.label != construct.terminal):
        wanted = f"the label {construct.terminal}" if construct.terminal else "END DO"
        unread = walker.context.opaque(construct.line, f"{wanted} does not follow it")
        walker.context.scope.home.doubts.append((unread.span, unread.reason))
        return [unread, *([landing(end)] if end and end.label else [])]
    return [landing(end)] if end.label else []
