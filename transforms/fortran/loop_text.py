"""Where a loop's first and last statements stand, and what clears the lines around them."""

import re
from collections.abc import Callable, Iterator
from itertools import count, pairwise

from naraview.analysis.htg import Node
from naraview.frontends import ir
from naraview.frontends.fortran.lowering.context import DO_LABEL
from naraview.frontends.fortran.source.lines import Fragment, Line
from naraview.frontends.source import Span
from naraview.transforms.edits import Edit, FixedText, Order, Refusal, Untidy, insertion, lines_of
from naraview.transforms.fortran.layout import edited, labelled
from naraview.transforms.fortran.listing import Listing

_VENDOR_DIRECTIVE = re.compile(r"\s*[!c*](?:(?:dir|dec|gcc|ibm)[$*]|\$acc|ocl )", re.IGNORECASE)
_HINT = re.compile(r"(?i)\s*\S+\s*(?:ivdep|(?:no)?(?:vector|unroll|prefetch)|novrec|norecurrence)")
"""It may stand between a directive and its loop."""
_LABEL = re.compile(r"\d[\d ]*?(?=(?:(?<=^.{5})0)?\s*$)")
_LABEL_USES = {"goto": r"(?<=goto)\d+$", "if": r"(?<=\)goto)\d+$", "do": r"(?<=^do)\d+"}
_MAY_NAME_LABELS = re.compile(r"goto|assign\d|\)\d+,\d+,\d+$|(?:err|end|eor)=\d|[(,][*&]\d")
_MAX_LABEL = 99999


def hints_above(loop: Span) -> Span | None:
    """The lines right above a loop that tell a compiler how to optimize it."""
    file, first = loop.file, loop.line
    while first > 1 and _VENDOR_DIRECTIVE.match(file.line_text(first - 1)):
        first -= 1
        if not _HINT.match(file.line_text(first)):
            raise Refusal(f"the compiler directive at line {first} belongs to the loop")
    start, end = file.line_starts[first - 1], lines_of(loop).start
    return Span(file, start, end) if start < end else None


class LoopText:
    def __init__(
        self,
        listing: Listing,
        loop: Node,
        claimed: dict[str, Line],
        ordinary: Callable[[], list[Edit]] = list,
    ) -> None:
        """`claimed` holds the routine's new labels, each with the end of the loop it is for.

        `ordinary` gives the edits that make a DO of a DO CONCURRENT.
        """
        self._ordinary = ordinary
        self._claimed = claimed
        assert isinstance(loop.statement, ir.Loop)
        self.listing, self.file, self.loop = listing, listing.file, loop
        self.statement = loop.statement
        self.header = listing.at(self.statement.header.start)
        self.end = listing.at(self.statement.end.start)

    @property
    def lines(self) -> Span:
        return lines_of(Span(self.file, self.header.places[0], self.end.places[-1] + 1))

    @property
    def body(self) -> Span:
        """Whole lines, once the loop is tidy."""
        return Span(self.file, lines_of(self.header.span).end, lines_of(self.end.span).start)

    @property
    def counter(self) -> Fragment:
        """`i = 1, n`."""
        if self.statement.concurrent:
            self.tidy()
        label = DO_LABEL.match(self.header.rest.code)
        return self.header.rest.cut(label.end() if label else 0)

    @property
    def margin(self) -> str:
        return self.listing.margin(self.header)

    @property
    def inner_margin(self) -> str:
        first = self.listing.between(self.body.start, self.body.end)[:1]
        return self.listing.margin(first[0]) if first else self.margin + self.listing.style.step

    def check(self) -> None:
        spans = (node.span for node in self.loop.walk())
        if any(span.file is not self.file for span in (*spans, self.statement.end)):
            raise Refusal("part of the loop is in an included file")
        terminal = self.statement.terminal_label
        closed = self.end.label == terminal if terminal else self.end.kind == "enddo"
        opened = self.header.kind == "do" and self.header.span.end > self.statement.header.start
        if not (opened and closed and self.header is not self.end):
            raise FixedText
        if any(line.kind == "include" for line in self.listing.touching(self.lines)):
            raise Refusal("part of the loop is in an included file")
        for each in self.listing.touching(self.lines):
            if each.conditional or (each.debug and each in (self.header, self.end)):
                raise Refusal(f"line {each.span.line} is compiled only in some builds")
        if hints := hints_above(self.lines):
            why = f"the compiler directive at line {hints.line} belongs to the loop"
            raise Refusal(why) if self.statement.concurrent else FixedText(why)

    def tidy(self, throughout: bool = False) -> "LoopText":
        """Demand lines, and a terminal statement, that the loop shares with nothing."""
        if edits := self.tidying(throughout):
            raise Untidy(edits)
        return self

    def tidying(self, throughout: bool = False) -> list[Edit]:
        ends = (lines_of(self.header.span), lines_of(self.end.span))
        edits = [*self._split_lines((self.lines,) if throughout else ends)]
        if edits := edits or [*self._moved_label()]:
            return edits
        return self._ordinary() if self.statement.concurrent else [*self._own_terminals()]

    def copied_body(self, names: dict[str, str]) -> str:
        """With new labels, and with the given names for its constructs."""
        statements = self.listing.between(self.body.start, self.body.end)
        labels = {line.label: "" for line in statements if line.label}
        labels = dict(zip(labels, self._fresh_labels(min(labels, default="1")), strict=False))
        edits = []
        for line in statements:
            code = line.whole.code
            keeps_state = line.kind == "declaration" and re.search("save|::.*=", code)
            if line.kind in ("format", "data", "entry", "save") or keeps_state:
                raise Refusal(f"line {line.span.line} cannot be duplicated within its routine")
            if line.label:
                edits.append(self._relabelled(line, labels[line.label]))
            use = re.search(_LABEL_USES.get(line.kind, "$^"), code)
            if use and (new := labels.get(use[0].lstrip("0"))):
                edits.append(Edit(line.whole.cut(*use.span()).span, new))
            elif not use and labels and line.kind != "=" and _MAY_NAME_LABELS.search(code):
                raise Refusal(
                    f"line {line.span.line} names labels that a copy would need to change"
                )
            edits += self._renamed_constructs(line, names)
        return edited(self.listing, self.body, edits)

    def _renamed_constructs(self, line: Line, names: dict[str, str]) -> Iterator[Edit]:
        everything = Fragment(line, 0, line.code)
        if line.name in names:
            yield Edit(everything.cut(0, len(line.name)).span, names[line.name])
        closers = r"(?:^end(?:do|if|select|block|associate|where|forall|critical)|^else(?:where)?"
        closers += r"|^(?:case|class|rank)default|(?:^|\))(?:exit|cycle)|\)then"
        closers += r"|^(?:case|elsewhere|typeis|classis|rank)\(.*\))"
        for name, new in names.items():
            if line.kind != "=" and re.search(rf"{closers}{re.escape(name)}$", line.code):
                yield Edit(everything.cut(len(line.code) - len(name)).span, new)

    def _split_lines(self, stretches: tuple[Span, ...]) -> Iterator[Edit]:
        statements = dict.fromkeys(s for lines in stretches for s in self.listing.touching(lines))
        for first, second in pairwise(statements):
            if first.span.end_line == second.span.line:
                if second.label or first.debug:
                    raise Refusal(f"line {second.span.line} holds several statements")
                yield Edit(Span(self.file, first.span.end, second.span.start), "\n")

    def _moved_label(self) -> Iterator[Edit]:
        """A jump to the DO must reach whatever is put before it."""
        if self.header.label:
            line = labelled(self.listing, self.header.label, self._continue, self.margin)
            yield insertion(self.file, self.lines.start, line, Order.BEFORE)
            yield self._relabelled(self.header, "")

    def _relabelled(self, line: Line, label: str) -> Edit:
        start = lines_of(line.span).start
        lead = self.file.text[start : line.places[0]]
        if not _LABEL.search(lead) or line.debug or ";" in lead:
            raise Refusal(f"the label of line {line.span.line} cannot be changed")
        margin = self.listing.margin(line)
        text = labelled(self.listing, label, "", margin).rstrip("\r\n") if label else margin
        return Edit(Span(self.file, start, line.places[0]), text)

    def _own_terminals(self) -> Iterator[Edit]:
        family = [*self.loop.enclosing_loops, *self.loop.loops()]
        sharers = [
            LoopText(self.listing, node, self._claimed)
            for node in reversed(family)
            if isinstance(node.statement, ir.Loop) and node.statement.end == self.statement.end
        ]
        needy = sharers[self.end.kind in ("continue", "enddo") :]
        if needy and any(text.loop.entered_by_jump for text in sharers):
            raise Refusal(f"a jump from an outer loop reaches the shared line {self.end.span.line}")
        for text, label in zip(needy, self._fresh_labels(self.end.label or "1"), strict=False):
            old = DO_LABEL.match(text.header.rest.code)
            assert old is not None
            yield Edit(text.header.rest.cut(*old.span(1)).span, label)
            line = labelled(self.listing, label, self._continue, text.margin)
            yield insertion(self.file, self.lines.end, line, Order.AFTER)

    def _fresh_labels(self, near: str) -> Iterator[str]:
        routine = self.loop.routine
        used = {line.label for line in self.listing.touching(routine.span)}
        used.update(statement.label for statement in ir.walk(routine.body))
        for label in (str(number % _MAX_LABEL + 1) for number in count(int(near))):
            if label not in used and self._claimed.setdefault(label, self.end) is self.end:
                yield label

    @property
    def _continue(self) -> str:
        return "CONTINUE" if self.listing.style.upper else "continue"
