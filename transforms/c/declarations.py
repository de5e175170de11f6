"""Declarations of new C variables, and references to them."""

import re
from abc import ABC
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate

from naraview.analysis.htg import Node
from naraview.frontends import ir
from naraview.frontends.c.values.types import CType
from naraview.frontends.c.values.variables import Variable
from naraview.transforms.c.listing import listing_of
from naraview.transforms.c.printer import WholeArray
from naraview.transforms.c.ranges import Ranges
from naraview.transforms.dialect import Temporary
from naraview.transforms.edits import Edit, Order, Refusal, insertion, lines_of
from naraview.transforms.growing_arrays import may_grow
from naraview.transforms.macros import WORD
from naraview.transforms.terms import Range, Term

_MOST_ON_THE_STACK = 2**16
_FIRST_IN_A_BLOCK = re.compile(r"\s*#\s*pragma\s+(?:STDC|clang\s+fp|float_control)\b")
_ALSO_DECLARED = {
    "stdlib.h": "abort abs div exit labs ldiv qsort rand random realloc select srand system",
    "string.h": "basename bcopy bzero ffs index memmove memset rindex strcmp strcpy strlen",
}
"""The names in each that a program without it is likely to have taken."""
_HEADERS = {"stdlib.h": ("malloc", "calloc", "free"), "string.h": ("memcpy",)}


def _room_for(type: CType) -> int | None:
    """Its size, or about that where an attribute or a pragma decides the layout."""
    if type.size is not None or type.is_varying:
        return type.size
    if type.kind == "array":
        count, each = type.extent and type.extent.key, _room_for(type.inner)
        return count * each if isinstance(count, int) and each is not None else None
    members = type.record.members.values() if type.record else ()
    return sum(_room_for(each.type) or 0 for each in members) or None


class Storage(Ranges, ABC):
    @cached_property
    def _firsts(self) -> dict[str, Term]:
        """For each new array, the subscript that its element 0 stands for."""
        return {}

    def bytes_of(self, symbol: ir.Symbol) -> int | None:
        if ir.Trait.ASSUMED_SIZE in symbol.traits:
            return 0
        return _room_for(symbol.ctype) if isinstance(symbol, Variable) else None

    def slot(self, name: str, like: ir.Symbol, subscript: Term | None = None) -> str:
        text = name if subscript is None else self.element(name, subscript)
        return WholeArray(text) if like.dimensions else text

    def element(self, name: str, subscript: Term) -> str:
        return f"{name}[{subscript - self._firsts[name]}]"

    def redirect(self, ref: ir.Ref, name: str, subscript: Term | None = None) -> list[Edit]:
        token = self.listing.at(ref.span.start)
        return [Edit(self.listing.span(token, token), self.slot(name, ref.symbol.root, subscript))]

    def scalar(self, name: str, like: ir.Symbol | None) -> Edit:
        """At the top of the function."""
        listing, text = (
            self.listing,
            f"{self._declaration(like, name) if like else 'long ' + name};",
        )
        self._corners[name] = [like] if like else []
        brace = listing.at(self.routine.declarations_end) - 1
        if listing.words[brace] != "{" or self.routine.header.end > listing.starts[brace]:
            raise Refusal(f"a macro writes the opening brace of {self.routine.name}")
        while listing.words[brace + 1] == "__label__":  # these must come first
            brace = listing.words.index(";", brace)
        first = listing.starts[brace + 1]
        pragmas = (e for e in listing.preprocessor_lines if listing.starts[brace] < e.start < first)
        for line in reversed([each for each in pragmas if _FIRST_IN_A_BLOCK.match(each.text)]):
            lines = listing.laid_out([text], listing.margin(brace + 1))
            return insertion(self.file, lines_of(line).end, lines, Order.DECLARATION)
        if not listing.ends_line(brace):
            return insertion(self.file, listing.end(brace), f" {text}")
        lines = listing.laid_out([text], listing.margin(brace + 1))
        return insertion(self.file, listing.line_end(brace), lines, Order.DECLARATION)

    def temporary(
        self, name: str, like: ir.Symbol, over: Range | None = None, shaped: bool = True
    ) -> Temporary:
        lengths = self._lengths(like) if shaped else []
        is_varying = shaped and isinstance(like, Variable) and like.ctype.is_varying
        if is_varying and {"goto", "switch"} & self.words_behind(self.routine.span):
            raise Refusal(f"a jump could pass the declaration of a copy of '{like.name}'")
        size = f"sizeof {like.name}"
        if over:
            self._firsts[name] = over.start
            count = self.extreme("max", [over.stop - over.start + 1, Term(0)])
            size = f"{count.operand} * sizeof *{name}"
        else:
            lengths = lengths[1:]
        pointer = f"(*{name})" if lengths else f"*{name}"
        declaration = self._declaration(like, pointer + "".join(lengths))
        headers = self._include("stdlib.h") + (
            self._include("string.h") if shaped and like.dimensions else []
        )
        return Temporary(name, headers, [f"{declaration} = malloc({size});"], [f"free({name});"])

    def own_block(self, symbol: ir.Symbol, length: str) -> tuple[list[Edit], list[str], list[str]]:
        name = symbol.name
        start = f"{self._declaration(symbol, f'*{name}')} = calloc({length}, sizeof *{name});"
        return self._include("stdlib.h"), [start], [f"free({name});"]

    def scope(
        self, loop: Node, name: str, like: ir.Symbol, first: list[str], last: list[str]
    ) -> list[Edit]:
        size = self.bytes_of(like)
        headers = self._include("string.h") if like.dimensions and (first or last) else []
        if not like.dimensions and (size or 0) > _MOST_ON_THE_STACK:
            raise Refusal(f"a copy of '{like.name}' may not fit the stack; try expand({like.name})")
        is_small = size is not None and size <= _MOST_ON_THE_STACK
        if not like.dimensions or (is_small and not may_grow(self.project, like)):
            declaration = self._declaration(like, name + "".join(self._lengths(like)))
            return self.inside(loop, [f"{declaration};", *first], last) + headers
        jumps = {"continue", "break", "goto", "return"} & self.words_behind(loop.span)
        if jumps:
            raise Refusal(f"'{like.name}' needs the heap, and a {min(jumps)} may skip freeing it")
        own = self.temporary(name, like)
        return self.inside(loop, own.allocate + first, last + own.release) + own.declare

    def check_heap_copies(self, symbol: ir.Symbol) -> None:
        step = "privatize" if symbol.dimensions else "expand"
        raise Refusal(
            f"copies of '{symbol.name}' may not fit a thread's stack; try {step}({symbol.name})"
        )

    def _lengths(self, like: ir.Symbol) -> list[str]:
        """Asked of the array where they vary, since the variables in them may have changed."""
        assert isinstance(like, Variable)
        self.check_sized(like)
        written, row = self._written_lengths(like), like.name
        lengths = []
        for place, extent in enumerate(like.ctype.extents):
            is_fixed = extent is not None and isinstance(extent.key, int)
            text = f"sizeof {row} / sizeof {row}[0]"
            if is_fixed and len(written) == len(like.dimensions):
                text = written[place]
            lengths.append(f"[{text}]")
            row += "[0]"
        return lengths

    def _written_lengths(self, like: ir.Symbol) -> list[str]:
        listing, at, found = self.listing, like.declared, []
        token = listing.at(at.start) + 1 if at and at.file is self.file and at.exact else -1
        while listing.words[token] == "[" and listing.words[token + 1] != "]":
            found.append(listing.text(range(token + 1, listing.closing(token))))
            token = listing.closing(token) + 1
        # A name in them may mean something else further down.
        own, names = self.routine, set(WORD.findall(" ".join(found)))
        is_hidden = not names.isdisjoint(each.name for each in own.symbols.values())
        is_redefined = names and re.search(r"\benum\b|#\s*(?:define|undef)", own.span.text)
        return [] if is_hidden or is_redefined else found

    def check_sized(self, symbol: ir.Symbol) -> None:
        """`extern int w[];` may get its size further down, and a last member `d[]` has none."""
        at = symbol.declared
        record = symbol.ctype.element.record if isinstance(symbol, Variable) else None
        is_open = ir.Trait.ASSUMED_SIZE in symbol.traits and ir.Trait.POINTEE not in symbol.traits
        is_late = at and at.file is self.file and at.start > self.routine.span.end
        members = record.members.values() if record else ()
        if is_open or is_late or any(None in each.type.extents for each in members):
            raise Refusal(f"the declaration of '{symbol.name}' does not give all of its size")

    def _declaration(self, like: ir.Symbol, declarator: str) -> str:
        assert isinstance(like, Variable)
        element = like.ctype.element
        text, own = element.declaration(declarator), self.listing.words_in(self.routine.span)
        is_local = "typedef" in own or any(
            word in ("struct", "union", "enum") and own[place + 2 : place + 3] == ["{"]
            for place, word in enumerate(own)
        )
        is_basic = re.match(r"(unsigned|signed|int|long|short|char|float|double|size_t)\b", text)
        is_local |= text.partition(" ")[0] in (each.name for each in self.routine.symbols.values())
        if not text or element.kind == "unknown" or (is_local and not is_basic):
            raise Refusal(f"the type of '{like.name}' cannot be named here")
        macro = self._macro_for_type(like)
        return f"{macro} {declarator}" if macro else text

    def _macro_for_type(self, like: Variable) -> str | None:
        """As in `REAL t`, which another build may define otherwise."""
        element, own = like.ctype.element, self.routine.span.text
        for word in self._type_words(like) if element.kind in ("real", "integer") else ():
            behind = self.macros.words_behind([word]) - {word}
            is_late = re.search(rf"#\s*(?:define|undef)\s+{re.escape(word)}\b", own)
            if behind & set(element.text.split()) and not is_late:
                return word
        return None

    def _type_words(self, like: Variable) -> Iterator[str]:
        """The word that stands for its type, where that is a single one."""
        at, name = like.pointer_declared or like.declared, WORD.findall(like.name)[-1:]
        if like.parent:  # a member's declaration may be in any header
            listings = (
                listing_of(each) for each in self.project.files.values() if each.language == "c"
            )
            places = [
                (it, n) for it in listings for n, word in enumerate(it.words) if [word] == name
            ]
        else:
            listing = listing_of(at.file) if at and at.exact else None
            places = [(listing, listing.at(at.start))] if at and listing else []
        return filter(None, (listing.type_of(token) for listing, token in places))

    def _include(self, header: str) -> list[Edit]:
        listing, start = self.listing, self.routine.span.start
        for name in _HEADERS[header]:
            own = (s.name for s in self.routine.symbols.values())
            if name in own or any(routine.name == name for routine in self.project.routines):
                raise Refusal(f"the program has a '{name}' of its own")
        depth, last = 0, None
        for line in (each for each in listing.preprocessor_lines if each.start < start):
            word = re.sub(r"[\s\ufeff]", "", line.text)
            depth += word.startswith("#if") - word.startswith("#endif")
            if word == f"#include<{header}>" and not depth:
                return []
            is_on_top = not depth and line.start < listing.starts[0]
            last = (
                line if is_on_top and word.startswith(("#include<", "#define_", "#endif")) else last
            )
        depths = accumulate((w in ("{", "(")) - (w in ("}", ")")) for w in listing.words)
        taken = {word for word, depth in zip(listing.words, depths, strict=True) if not depth}
        for name in taken.intersection(_ALSO_DECLARED[header].split()):
            raise Refusal(f"it needs <{header}>, but the program has a '{name}' of its own")
        offset = last.end + 1 if last else self._top()
        return [insertion(self.file, offset, f"#include <{header}>{listing.newline}", Order.HEADER)]

    def _top(self) -> int:
        """After the comments that open the file, and before all else."""
        code = self.listing.code
        first = len(code) - len(code.lstrip("\ufeff \t\r\n\f"))
        line_start = max(
            self.file.line_starts[self.file.line_of(first) - 1], code.startswith("\ufeff")
        )
        return (
            line_start
            if not self.file.text[line_start:first].strip()
            else int(code.startswith("\ufeff"))
        )
