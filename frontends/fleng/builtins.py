"""The built-in goals and guards, and the operators that stand for them."""

UNIFY = "="
EMIT = "emit"
"""`emit(Command, Done)` hands a ground output command to the host."""
UNIT = "current_node"

# (operator, operands) -> a built-in with those inputs and one output
FUNCTIONS = {
    ("+", 2): "add",
    ("-", 2): "sub",
    ("*", 2): "mul",
    ("/", 2): "div",
    ("//", 2): "quot",
    ("mod", 2): "mod",
    ("rem", 2): "rem",
    ("min", 2): "min",
    ("max", 2): "max",
    ("<<", 2): "shl",
    (">>", 2): "shr",
    ("/\\", 2): "and",
    ("\\/", 2): "or",
    ("xor", 2): "xor",
    ("-", 1): "neg",
    ("+", 1): "plus",
    ("\\", 1): "complement",
    ("abs", 1): "abs",
    ("float", 1): "float",
    ("int", 1): "int",
    ("sqrt", 1): "sqrt",
}
_RELATIONS = {"<": "lt", "=<": "le", ">": "gt", ">=": "ge", "=:=": "eq", "=\\=": "ne"}
COMPARISONS = _RELATIONS | {f"${operator}": name for operator, name in _RELATIONS.items()}
ASSIGNMENTS = ("is", ":=", "$:=")

# KL1's names for arithmetic goals and guards -> the operator
NAMED_FUNCTIONS = {
    "add": "+",
    "subtract": "-",
    "sub": "-",
    "multiply": "*",
    "mul": "*",
    "divide": "/",
    "div": "/",
    "modulo": "rem",
    "shift_left": "<<",
    "shift_right": ">>",
    "and": "/\\",
    "or": "\\/",
    "exclusive_or": "xor",
}

# (name, arity) -> how many leading arguments are inputs; the rest are outputs
BUILTIN_INPUTS = {
    **{(name, inputs + 1): inputs for (_, inputs), name in FUNCTIONS.items()},
    **{(name, 3): 2 for name in _RELATIONS.values()},
    (EMIT, 2): 1,
    (UNIT, 2): 0,
}

TYPE_GUARDS = ("wait", "integer", "float", "number", "atom", "atomic", "list", "compound")
GUARDS = {
    *((name, 1) for name in TYPE_GUARDS),
    *((name, 2) for name in (*COMPARISONS, ":=", "=", "==", "\\=", "\\==", "arity")),
    ("functor", 3),
    ("arg", 3),
    ("fail", 0),
}


def missing_feature(name: str) -> str:
    """Why a goal or guard that KLIC knows is undefined here, as the end of a message."""
    features = {
        "generic:": "generic objects are",
        "vector": "vectors are",
        "string": "string operations are",
        "unix:": "the operating system interface is",
    }
    return next((f" ({what} not supported)" for key, what in features.items() if key in name), "")
