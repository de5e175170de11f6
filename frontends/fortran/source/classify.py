"""Tells what kind a statement is from its squeezed code, in which no word is reserved."""

import re

from naraview.frontends.fortran.source.lines import NAME, Line, closing, words

TYPE_KEYWORDS = (
    "integer real doubleprecision doublecomplex complex logical character byte type( class("
)
ATTRIBUTES = words("""
    allocatable asynchronous automatic bind codimension contiguous dimension external intent
    intrinsic optional pointer private protected public save static target value volatile
""")
SPECIFICATIONS = ATTRIBUTES | {
    "common",
    "data",
    "declaration",
    "endenum",
    "enum",
    "enumerator",
    "equivalence",
    "implicit",
    "import",
    "interface",
    "missinginclude",
    "namelist",
    "parameter",
    "procedure",
    "type",
    "use",
    "generic",
}
UNIT_ENDS = words("""
    end endblockdata endfunction endmodule endprocedure endprogram endsubmodule endsubroutine
""")
_OTHERS = """accept allocate assign associate backspace block call case classdefault classis close
    contains continue critical cycle deallocate do else elseif elsewhere endassociate endblock
    endcritical enddo endfile endforall endif endinterface endselect endtype endwhere entry
    errorstop eventpost eventwait exit final flush forall format goto if include inquire lock
    moduleprocedure nullify open pause print rank read return rewind selectcase selectrank
    selecttype sequence stop syncall syncimages syncmemory typeis unlock wait where write"""
_SYNONYMS = {"abstractinterface": "interface"}
_KEYWORDS = (SPECIFICATIONS | UNIT_ENDS | {*_OTHERS.split(), *_SYNONYMS}) - {
    "declaration",
    "missinginclude",
}
_KEYWORD = re.compile(
    "({})|{}".format(
        "|".join(map(re.escape, TYPE_KEYWORDS.split())),
        "|".join(sorted(_KEYWORDS, key=len, reverse=True)),
    )
)
_NAME = re.compile(rf"%?{NAME}|\[[^\]]*\]")
_CONSTRUCT_NAME = re.compile(rf"({NAME}):(?!:)")
_BARE_PARAMETER = re.compile(r"\s*parameter\s+\w+\s*=", re.IGNORECASE)


def classify_line(line: Line) -> None:
    code = line.code
    if ":" in code and (named := _CONSTRUCT_NAME.match(code)):
        line.name, line.start = named[1], named.end()
        code = code[line.start :]
    line.kind, end = classify(code)
    if line.kind == "=" and code.startswith("parameter") and _BARE_PARAMETER.match(line.written):
        line.kind, end = "parameter", len("parameter")
    line.keyword_end = line.start + end


def classify(code: str) -> tuple[str, int]:
    """The kind, and where its keyword ends; for `=` and `=>`, where that sign does."""
    if "=" in code:
        end = _designator_end(code)
        if code.startswith("=>", end):
            return "=>", end + 2
        if code.startswith("=", end) and not (code.startswith("do") and _has_comma(code, end)):
            return "=", end + 1
    found = _KEYWORD.match(code)
    if found is None:
        return "unknown", 0
    if found[1]:
        return "declaration", 0
    kind, end = _SYNONYMS.get(found[0], found[0]), found.end()
    following = code[end : end + 1]
    if kind in ("if", "where", "forall") and following == "(":
        after = code[closing(code, end) + 1 :]
        return (f"{kind}construct" if after == ("then" if kind == "if" else "") else kind), end
    if kind == "typeis" and following != "(":
        return "type", len("type")
    if kind == "type" and (following == "*" or following.isdigit()):
        return "print", end
    if kind == "elseif" and following != "(":
        return "else", len("else")
    if (kind in ("end", "block", "contains") and following) or (
        kind == "format" and following != "("
    ):
        return "unknown", 0
    return kind, end


def _designator_end(code: str) -> int:
    found = _NAME.match(code)
    position = found.end() if found else len(code)
    while position < len(code):
        if code[position] == "(":
            position = closing(code, position) + 1 or len(code)
        elif code[position] in "%[" and (found := _NAME.match(code, position)):
            position = found.end()
        else:
            break
    return position


def _has_comma(code: str, start: int) -> bool:
    """Whether one lies outside all brackets, as in `do10i=1,5` and not in `do10i=1.5`."""
    depth = 0
    for piece in code[start:].split(",")[:-1]:
        depth += piece.count("(") + piece.count("[") - piece.count(")") - piece.count("]")
        if depth == 0:
            return True
    return False
