"""Fortran's names and expressions, spelled as the file spells them."""

import re
from abc import ABC
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import compress, count
from typing import Literal

from naraview.analysis.spelling import FortranSyntax, Operator
from naraview.frontends import ir
from naraview.frontends.fortran.source.lines import Line
from naraview.frontends.project import Project
from naraview.frontends.source import SourceFile, Span
from naraview.transforms.dialect import Code, Comparison, Dialect
from naraview.transforms.edits import Refusal
from naraview.transforms.fortran.listing import Listing, listing_of
from naraview.transforms.terms import Range, Term

_WORD = re.compile(r"(?<![\w$])[a-zA-Z][\w$]*")
_DOTTED = {"/=": ".ne.", "==": ".eq.", "<=": ".le.", ">=": ".ge.", "<": ".lt.", ">": ".gt."}
_OLD_NAMES = {"max": "max0", "min": "min0"}
_LONGEST_STEM = 20


class Printer(Dialect, ABC):
    ignores_case = True

    @cached_property
    def listing(self) -> Listing:
        return listing_of(self.project, self.file)

    def keyword(self, text: str) -> str:
        return text.upper() if self.listing.style.upper else text

    def listed(self, items: Sequence[str]) -> str:
        return self.listing.style.comma.join(items)

    def intrinsic(self, name: str, *arguments: str) -> str:
        return f"{self.intrinsic_name(name)}({self.listed(arguments)})"

    def intrinsic_name(self, name: str) -> str:
        """No word is reserved, so the program may have taken this one."""
        for choice in (name, _OLD_NAMES.get(name, name)):
            if not self._is_taken(choice):
                return self.keyword(choice)
        raise Refusal(f"the program's own '{name}' hides the intrinsic function")

    def spell(self, expression: ir.Expr) -> str:
        assert expression.span is not None
        return self.spell_span(expression.span)

    def spell_span(self, span: Span) -> str:
        line = self.listing.at(span.start)
        columns = [
            column
            for place, column in zip(line.places, _columns(line), strict=True)
            if span.start <= place < span.end
        ]
        text = line.written[columns[0] : columns[-1] + 1]
        if "'" in text or '"' in text:
            if "\n" in text:
                raise Refusal(f"line {span.line} holds a continued string")
            return text
        return self.respelled("".join(text.split()).replace(",", self.listing.style.comma))

    def name_of(self, symbol: ir.Symbol) -> str:
        return self._spelled(self._names.get(symbol, symbol.name).partition("#")[0])

    def mentions(self, span: Span, symbol: ir.Symbol) -> set[int]:
        name, found = self.name_of(symbol).lower(), set()
        for line in self.listing.touching(span):
            if line.kind == "format":
                continue
            places = dict(zip(_columns(line), line.places, strict=True))
            for word in _WORD.finditer(line.written):
                before = line.written[: word.start()].rstrip()[-1:]
                after = line.written[word.end() :].lstrip()[:2]
                keyword = before in ("(", ",") and after[:1] == "=" and after != "=="
                dotted = before == "." and after[:1] == "." and f".{name}." in _DOTTED.values()
                if word[0].lower() == name and before != "%" and not (keyword or dotted):
                    found.add(places.get(word.start(), -1))
        return {place for place in found if span.start <= place < span.end}

    def fresh_name(self, stem: str, suffix: str) -> str:
        base = f"{stem.rpartition('%')[2][:_LONGEST_STEM]}_{suffix[:8]}"
        base = base.upper() if stem.isupper() else base.lower()
        others = " ".join([*self.routine.symbols, *self.project.options.defines]).lower()
        for number in count(1):
            name = base if number == 1 else f"{base}{number}"
            word = name.lower()
            if not (word in others or word in self._given or word in _all_text(self.project)):
                break
        self._spellings[word], self._given[word] = name, self._loop
        return name

    def call(self, function: Literal["max", "min"], arguments: Sequence[str]) -> str:
        return self.intrinsic(function, *arguments)

    def compare(self, left: Term | str, comparison: Comparison, right: Term) -> str:
        return f"{left} {self.syntax.word(comparison)} {right}"

    def widened(self, term: Term) -> Term:
        return Term.named(self.intrinsic("int", str(term), "8"), *term.symbols)

    @cached_property
    def syntax(self) -> FortranSyntax:
        return _Styled(self)

    def respelled(self, text: str) -> str:
        """With each word in the case that the routine gives it."""
        if "'" in text or '"' in text:
            return text
        return _WORD.sub(lambda found: self._spelled(found[0]), text)

    def slot(self, name: str, like: ir.Symbol, subscript: Term | None = None) -> str:
        if subscript is None:
            return name
        return f"{name}({self.listed([':'] * len(like.dimensions) + [str(subscript)])})"

    def element(self, name: str, subscript: Term) -> str:
        return f"{name}({subscript})"

    def assign(self, target: Term | str, value: Term | str) -> Code:
        return [f"{target} = {value}"]

    def when(self, condition: str) -> tuple[str, str]:
        return f"{self.keyword('if')} ({condition}) {self.keyword('then')}", self.end("if")

    def otherwise(self) -> str:
        return self.keyword("else")

    def repeat(self, over: Range) -> tuple[str, str]:
        return f"{self.keyword('do')} {self.counter_text(over)}", self.end("do")

    def block(self) -> tuple[str, str]:
        for flag in {"-std=f95", "-std=f2003"}.intersection(
            self.project.options_for(self.file).dialect
        ):
            raise Refusal(f"it needs a BLOCK, which {flag} forbids")
        return self.keyword("block"), self.end("block")

    def end(self, construct: str) -> str:
        return self.keyword(f"end{self.listing.style.end_gap}{construct}")

    def counter_text(self, over: Range) -> str:
        bounds = [over.start, over.stop, *([] if over.step == Term(1) else [over.step])]
        return f"{over.index}{self.listing.style.equals}{self.listed([*map(str, bounds)])}"

    def _spelled(self, word: str) -> str:
        return self._spellings.get(word.lower()) or self.keyword(word.lower())

    def _is_taken(self, name: str) -> bool:
        """Declared here, or anywhere that this routine might see."""
        if name in self.routine.symbols or any(call.name == name for call in self.routine.calls):
            return True
        return _is_declared(self.project, self.file, name) or _is_shared(self.project, name)

    @cached_property
    def _names(self) -> dict[ir.Symbol, str]:
        return {symbol: name for name, symbol in self.routine.symbols.items()}

    @cached_property
    def _spellings(self) -> dict[str, str]:
        code = "\n".join(line.written for line in self.listing.touching(self.routine.span))
        return {word.lower(): word for word in reversed(_WORD.findall(code))}


class _Styled(FortranSyntax):
    def __init__(self, printer: Printer) -> None:
        self._printer = printer

    def word(self, operator: Operator) -> str:
        is_dotted = self._printer.listing.style.dotted and operator in _DOTTED
        return self._printer.keyword(_DOTTED[operator] if is_dotted else super().word(operator))

    def name(self, text: str) -> str:
        return self._printer.respelled(text)

    def call(self, function: str, *arguments: str) -> str:
        return self._printer.intrinsic(function, *arguments)


@lru_cache(maxsize=1)
def _all_text(project: Project) -> str:
    return "\n".join(file.text for file in project.files.values()).lower()


def _columns(line: Line) -> list[int]:
    """Where each character of a statement's code stands in its written text."""
    return list(compress(count(), line.kept))


@lru_cache(maxsize=32)
def _is_shared(project: Project, name: str) -> bool:
    """Whether a module or an include has something of that name."""
    if any(each.name == name and "::" in each.key for each in project.routines):
        return True
    shared = set(project.files.values()) - set(project.sources)
    shared.update(each.declared.file for each in project.module_variables if each.declared)
    return any(_is_declared(project, file, name) for file in shared)


@lru_cache(maxsize=32)
def _is_declared(project: Project, file: SourceFile, name: str) -> bool:
    declaring = re.compile(rf"(?:(?<![\w%])|^[a-z]+?){name}(?:[=,]|$)|^interface{name}$")
    return name in file.text.lower() and any(
        line.kind in ("declaration", "parameter", "interface", "enumerator", "external", "use")
        and declaring.search(re.sub(r"^(\w+)\((?:len|kind)=", r"\1(", line.code))
        and name in _WORD.findall(line.written.lower())
        for line in listing_of(project, file).outside_types
    )
