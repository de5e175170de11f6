"""The random programs as text, in either language. Printing notes each statement's line."""

from typing import ClassVar

from tests.analysis.programs import ARRAYS, COMMON


class _Printer:
    forms: ClassVar[dict]
    """How each kind of statement, and each operator that is not plain, is written."""

    def __init__(self):
        self.lines = []

    def spelled(self, node):
        match node:
            case int():
                return str(node) if node >= 0 else f"({node})"
            case str():
                return self.forms.get(node, node)
            case ("at", array, *subscripts):
                return self.element(array, list(map(self.spelled, subscripts)))
            case (operator, *operands):
                form = self.forms.get(operator, f"({{}} {operator} {{}})")
                return form.format(*map(self.spelled, operands))

    def write(self, kind, *parts):
        self.lines.append(self.forms[kind].format(*map(self.spelled, parts)))

    def body(self, statements, routine):
        for statement in statements:
            routine.lines[id(statement)] = len(self.lines) + 1
            match statement:
                case ("if", test, then, otherwise):
                    self.write("if", test)
                    self.body(then, routine)
                    self.write("else")
                    self.body(otherwise, routine)
                    self.write("end if")
                case ("do", index, start, stop, step, inner):
                    self.write("do" if step > 0 else "down", index, start, stop, str(step))
                    self.body(inner, routine)
                    self.write("end do")
                case _:
                    self.write(*statement)

    def text(self):
        return "\n".join(self.lines) + "\n"


class _Fortran(_Printer):
    forms: ClassVar = {
        "set": "{} = {}",
        "add": "{0} = {0} + {1}",
        "if": "if ({}) then",
        "do": "do {} = {}, {}, {}",
        "down": "do {} = {}, {}, {}",
        "call": "call {}({}, {}, {}, {})",
        "mod": "mod({}, {})",
        **{words: words for words in ("else", "end if", "end do", "cycle", "exit")},
    }

    def element(self, array, subscripts):
        return f"{array}({', '.join(subscripts)})"


class _C(_Printer):
    forms: ClassVar = {
        "set": "{} = {};",
        "add": "{} += {};",
        "if": "if ({}) {{",
        "do": "for ({0} = {1}; {0} <= {2}; {0} += {3}) {{",
        "down": "for ({0} = {1}; {0} >= {2}; {0} += {3}) {{",
        "call": "{}(&{}, &{}, &{}, {});",
        "mod": "({} % {})",
        "else": "}} else {{",
        "end if": "}}",
        "end do": "}}",
        "cycle": "continue;",
        "exit": "break;",
        "s": "(*s)",
    }

    def element(self, array, subscripts):
        pairs = list(zip(subscripts, ARRAYS[array], strict=True))[::-1]
        return array + "".join(f"[{subscript} - ({low})]" for subscript, (low, _) in pairs)


def fortran(routines):
    printer = _Fortran()
    for routine in routines:
        printer.lines += [f"subroutine {routine.name}({', '.join(routine.parameters)})"]
        printer.lines += ["implicit integer (a-z)"]
        for name, bounds in ARRAYS.items():
            shape = "*" if name == "x" else ", ".join(f"{low}:{high}" for low, high in bounds)
            if name not in "xy" or name in routine.parameters:
                printer.lines += [f"dimension {name}({shape})"]
        printer.lines += [f"common /block/ {', '.join(COMMON)}"]
        printer.body(routine.body, routine)
        printer.lines += ["end"]
    return printer.text()


def in_c(routines):
    """A lone nest gets arrays, not pointers: only those can be private, as in Fortran."""
    printer, is_lone = _C(), len(routines) == 1
    printer.lines += ["int a[131], b[30][8], c[131];" if is_lone else "static int g, gw[40];"]
    for routine in (*routines[1:], routines[0]):
        printer.lines += ["void top(int n) { int i, j, k;"] if is_lone else _c_header(routine)
        printer.body(routine.body, routine)
        printer.lines += ["}"]
    return printer.text()


def _c_header(routine):
    forms = {"b": "int (*{})[8]", "n": "int {}", "m": "int {}"}
    own = "restrict " * (routine.name == "top")
    listed = (
        forms.get(name, "int *{}").format(own * (name not in "nm") + name)
        for name in routine.parameters
    )
    return [
        f"{'static ' * (not own)}void {routine.name}({', '.join(listed)}) {{",
        f"int i, j, k, t, u, w[40]{'' if own else ', d[131]'};",
    ]
