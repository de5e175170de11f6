"""Parses preprocessed C. tree-sitter knows no typedefs, so its wrong guesses are mended."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Set
from copy import copy
from functools import cache

import tree_sitter_c
from tree_sitter import Language, Node, Parser

from naraview.frontends.reading import Unreadable
from naraview.frontends.source import Locate, Span

LITERAL = r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'"""
TYPEOF = "naraview_typeof"
"""The tag of an `enum` that holds `sizeof(X)`: the grammar knows no `typeof(X)`."""
RANGE = "||\t"
"""Stands for the dots of `case 1 ... 9`."""
_CASE_RANGE = re.compile(rf"(\bcase\b(?:{LITERAL}|[^:;.'\"])+)\.\.\.")
_MOST_MENDS = 8
_IGNORED = re.compile(
    r"__attribute(?:__)?\s*"
    r"\((?>(?:[^()]++|\((?>(?:[^()]++|\((?>(?:[^()]++|\([^()]*+\))*)\))*)\))*)\)"
    r"|\[\[[\w\s:,()]*\]\]|(?<=\d\.\d)iF\b"
    r'|(?<=[\w\]] )(?<!\belse )(?<!\bdo )(?:__)?asm(?:__)?\s*\(\s*"[\w.$]+"\s*\)'
)
_MEANINGFUL = re.compile(
    r"\b_*(?:asm|cleanup|alias|weakref|mode|vector_size|ext_vector_type)_*\s*\("
)
_MARK, LAYOUT, PACKED, HOOK = "\v", "\f", "\f\f", "\r"
"""Blanks to the parser. They stand where an attribute changed a meaning or how a type lies, or
had the system call a function."""
_MARKS = (
    (_MEANINGFUL, _MARK),
    (re.compile(r"\b_*(?:con|de)structor_*\b"), HOOK),
    (re.compile(r"\b_*packed_*\b"), PACKED),
    (re.compile(r"\b_*(?:aligned|ms_struct|scalar_storage_order)_*\b"), LAYOUT),
)
_BLANKS = re.compile(r"\s*")
_OPENED = re.compile(r"\(\s*([A-Za-z_$][\w$]*+)\s*(?=(\)\s*[^-+*&(\s])|[)\[(]|\*\s*\()")
_DECLARER = re.compile(r"(?<![\w$])[A-Za-z_$][\w$]*+(?=\s*\(\s*\*|\s*\*[\s*]*\(|\s*\(\w+\)\s*[=[])")
_STEP = re.compile(r"\+\+|--")
_PLAIN_STEP = re.compile(r"[;,({}=]\s*\w*\Z")
_NAME = r"(?!(?:int|char|short|long|signed|unsigned|float|double|void)\b)([A-Za-z_$][\w$]*+)"
_UNTYPED = re.compile(
    rf"(?:static|extern|register|auto|const(?<![\w$]const))\b\s*+"
    rf"(?=[*\s]*{_NAME}\s*(?:[;=,[]|\((?!\s*\*)))"
)
_UNTYPED_OUTSIDE = re.compile(
    rf"[*\s]*{_NAME}\s*(?:\([^(){{}};]*\)\s*[{{A-Za-z_]|[;=,[])|(main)\s*\("
)
_OLD_POINTER_FUNCTION = re.compile(
    r"(?:(?:static|extern)\s+)?([\w\s]+\*[*\s]*+)\w+\s*\(\s*(\w+)[\w\s,]*\)"
    r"(?:\s*[A-Za-z_][^{};=]*;)+\s*\{"
)
_BRACE = re.compile(r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|[{}]""")
_ELEMENT = re.compile(rf"{_NAME}\s*[(\[]")
_DECLARED = re.compile(r"\b([A-Za-z_]\w*+)[\s*]++(\w++)(?=\s*[=;,)\[])")
_BEFORE_TYPES = ("const", "volatile", "struct", "union", "enum", "register")
_UNNAMED_BITS = re.compile(r"(?:,|\b(?:int|signed|unsigned|char|short|long|\w+_t))\s*(?=:)")
_NOT_BLANK = re.compile(r"\S")
_PREFIXED = ("unary_expression", "pointer_expression", "cast_expression", "sizeof_expression")
Insertion = tuple[int, str]


@cache
def _parser() -> Parser:
    return Parser(Language(tree_sitter_c.language()))


def child(node: Node, name: str) -> Node:
    found = node.child_by_field_name(name)
    if found is None:
        raise Unreadable("it is not valid C")
    return found


def first_error(node: Node) -> Node:
    while inner := next((part for part in node.children if part.has_error), None):
        if node.is_error:
            break
        node = inner
    return node


def unwrapped(node: Node) -> Node:
    """Without parentheses."""
    while node.type == "parenthesized_expression":
        node = node.named_children[0]
    return node


def declared_name(declarator: Node | None) -> Node | None:
    while declarator and declarator.type.endswith("declarator"):
        inner = declarator.child_by_field_name("declarator")
        is_bracketed = declarator.type.endswith("parenthesized_declarator")
        declarator = declarator.named_children[-1] if is_bracketed else inner
    return declarator


class Syntax:
    def __init__(
        self,
        text: str,
        locate: Locate | None,
        known_types: Set[str] = frozenset(),
        packs: bool = False,
    ) -> None:
        """`known_types` are the typedefs that the text itself lacks."""
        self.packs = packs
        """A `#pragma pack` may govern any structure."""
        self.dialect: tuple[str, ...] = ()
        """The build's flags."""
        self._locate = locate
        self._shifts: list[tuple[list[int], list[int]]] = []
        self.code = _IGNORED.sub(_blanked, re.sub(f"[{_MARK}{LAYOUT}{HOOK}]", " ", text))
        if "..." in self.code:
            self.code = _CASE_RANGE.sub(rf"\1{RANGE}", self.code)
        self._has_marks = _MARK in self.code
        typedefs = set(known_types)
        for _ in range(_MOST_MENDS):
            # One byte for each character keeps the offsets.
            self.root = _parser().parse(self.code.encode("ascii", "replace")).root_node
            typedefs.update(self._typedefs())
            mends = set(self._mends(typedefs))
            if not mends:
                break
            unmended = self.code
            self._insert(sorted(mends))
        else:
            self.code = unmended
            self._shifts.pop()

    def located(self, locate: Locate) -> "Syntax":
        twin = copy(self)
        twin._locate = locate
        return twin

    def text(self, node: Node) -> str:
        return self.code[node.start_byte : node.end_byte]

    def check_attributes(self, declaration: Node) -> None:
        if self._has_marks and self.bears(declaration, _MARK):
            raise Unreadable("it has an attribute that is not supported", self.span(declaration))

    def bears(self, declaration: Node, mark: str) -> bool:
        """Whether such an attribute stands in it, or right before it."""
        start = declaration.start_byte
        while start and self.code[start - 1].isspace():
            start -= 1
        return mark in self.code[start : declaration.end_byte]

    def is_marked(self, node: Node, mark: str = _MARK) -> bool:
        """Whether such an attribute stands in it, or right after it."""
        blanks = _BLANKS.match(self.code, node.end_byte)
        assert blanks is not None
        return mark in self.code[node.start_byte : blanks.end()]

    def span(self, first: Node, last: Node | None = None) -> Span:
        start, end = first.start_byte, (last or first).end_byte
        for places, totals in reversed(self._shifts):
            start -= totals[bisect_right(places, start)]
            end -= totals[bisect_right(places, end)]
        assert self._locate is not None
        return self._locate(start, end)

    def statement_after(self, offset: int) -> Span | None:
        for ends, totals in self._shifts:
            places = [end - total for end, total in zip(ends, totals[1:], strict=True)]
            offset += totals[bisect_right(places, offset)]
        found = _NOT_BLANK.search(self.code, offset)
        node: Node | None = self._at(*found.span()) if found else None
        while found and node and node.start_byte == found.start():
            if node.type.endswith("_statement"):
                return self.span(node)
            node = node.parent
        return None

    def _insert(self, insertions: list[Insertion]) -> None:
        pieces, ends, totals, done = list[str](), list[int](), [0], 0
        for offset, text in insertions:
            pieces += (self.code[done:offset], text)
            totals.append(totals[-1] + len(text))
            ends.append(offset + totals[-1])
            done = offset
        self.code = "".join(pieces) + self.code[done:]
        self._shifts.append((ends, totals))

    def _at(self, start: int, end: int) -> Node:
        return self.root.descendant_for_byte_range(start, end) or self.root

    def _typedefs(self) -> Iterator[str]:
        for found in re.finditer("typedef", self.code):
            definition = self._at(*found.span()).parent
            if definition and definition.type == "type_definition":
                names = map(declared_name, definition.children_by_field_name("declarator"))
                yield from (self.text(name) for name in names if name)

    def _mends(self, typedefs: Set[str]) -> Iterator[Insertion]:
        for found in _UNNAMED_BITS.finditer(self.code) if self.root.has_error else ():
            holder = self._at(found.start(), found.end() + 1)
            while holder.parent and holder.type in ("ERROR", "field_declaration"):
                holder = holder.parent
            yield from [(found.end(), " unnamed")] * (holder.type == "field_declaration_list")
        code = self.code
        declared: dict[str, list[int]] = {}
        for found in _DECLARED.finditer(code):
            if found[2] in typedefs and found[1] not in _BEFORE_TYPES:
                declared.setdefault(found[2], []).append(found.start())

        def is_type(name: str, at: int) -> bool:
            """Unless a variable of the same function hides it."""
            top = self.root.first_child_for_byte(at) if name in declared else None
            if top and top.type in ("function_definition", "compound_statement"):
                return not any(top.start_byte <= place < at for place in declared[name])
            return name in typedefs

        yield from ((start, " int ") for start in self._untyped(typedefs))
        for top in self.root.children:
            # The grammar takes old-style parameters only where no `*` precedes the name.
            old = top.type != "function_definition" and _OLD_POINTER_FUNCTION.match(
                code, top.start_byte
            )
            if old and old[2] not in typedefs:
                yield from ((old.start(1), f"enum {TYPEOF} {{_ = sizeof("), (old.end(1), ")} "))
        for found in re.finditer("sizeof", code):
            yield from _mended_sizeof(size := self._at(*found.span()).parent)
            # `sizeof(a[0])` names no type.
            inner = size and size.child_by_field_name("type")
            element = inner and _ELEMENT.match(self.text(inner))
            if inner and element and not is_type(element[1], found.end()):
                yield from ((inner.start_byte, "("), (inner.end_byte, ")"))
        for found in _STEP.finditer(code):
            if not _PLAIN_STEP.search(code, max(found.start() - 20, 0), found.start()):
                yield from _mended_step(self._at(*found.span()))
        names = [it.span() for it in _DECLARER.finditer(code) if is_type(it[0], it.start())]
        for found in _OPENED.finditer(code):
            if is_type(found[1], found.start()):
                names.append(found.span(1))
            elif not found[2]:
                yield from self._mended_cast(self._at(*found.span(1)))
        yield from ((name[0], "const ") for name in names if self._at(*name).type == "identifier")

    def _untyped(self, typedefs: Set[str]) -> Iterator[int]:
        """Where old programs leave out `int`."""
        code = self.code
        for found in _UNTYPED.finditer(code):
            before = code[max(found.start() - 80, 0) : found.start()].rstrip()[-1:]
            is_first = before in (";{" if found[0].startswith("const") else ";{})")
            if is_first and found[1] not in typedefs:
                yield found.end()
        depth = counted = 0
        for node in self.root.children:
            start = _UNTYPED_OUTSIDE.match(code, node.start_byte)
            if start and start[1] not in typedefs:
                # Until its heading is mended, a body's statements seem to be the file's.
                braces = _BRACE.findall(code, counted, counted := node.start_byte)
                if depth := depth + braces.count("{") - braces.count("}"):
                    continue
                before = code[max(node.start_byte - 80, 0) : node.start_byte].rstrip()[-1:]
                if before in ";}" and not (before == "}" and start[0][-1] in ";=,["):
                    yield node.start_byte

    def _mended_cast(self, name: Node) -> Iterator[Insertion]:
        """`(a) - b * c` is no cast of `-b`."""
        holder = name.parent
        if holder and holder.type == "macro_type_specifier":
            holder = holder.parent
        elif name.type != "type_identifier":
            return
        cast = holder.parent if holder and holder.type == "type_descriptor" else None
        if holder and cast and cast.type == "cast_expression":
            if self.text(child(cast, "value"))[:1] in "+-*&(":
                yield from ((holder.start_byte, "("), (holder.end_byte, ")"))


def _blanked(found: re.Match[str]) -> str:
    marks = (mark for attributes, mark in _MARKS if attributes.search(found[0]))
    return next(marks, "").ljust(len(found[0]))


def _mended_sizeof(size: Node | None) -> Iterator[Insertion]:
    """`sizeof(int) - 1` is not the size of a cast."""
    cast = size.child_by_field_name("value") if size else None
    if size and cast and cast.type == "cast_expression":
        yield from ((size.start_byte, "("), (cast.children[2].end_byte, ")"))


def _mended_step(operator: Node) -> Iterator[Insertion]:
    """`-x++` steps x, not `-x`."""
    update = operator.parent
    if update and update.type == "update_expression" and update.start_byte < operator.start_byte:
        operand = outer = update.children[0]
        while operand.type in _PREFIXED:
            operand = operand.children[-1]
        if operand is not outer:
            yield from ((operand.start_byte, "("), (update.end_byte, ")"))
