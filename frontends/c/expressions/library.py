"""What the standard library's common functions do.

Those whose calls must keep their order are with the other well-known routines, in the analysis.
"""

import re

_MATHEMATICS = (
    "a?(sin|cos|tan)h?|atan2|exp(2|10|m1)?|log(2|10|1p|b)?|ilogb|pow|sqrt|cbrt|hypot|erfc?|tgamma|"
    "ceil|floor|trunc|(l{0,2})(round|rint)|nearbyint|fmod|remainder|copysign|nextafter|fdim|fma|"
    "fmax|fmin|fabs|ldexp|scalbl?n|[jy][01n]|c(abs|arg|real|imag|exp|log|pow|sqrt|a?(sin|cos|tan)h?)|conj"
)
PURE = re.compile(
    rf"({_MATHEMATICS})[fl]?|l{{0,2}}abs|imaxabs|l{{0,2}}div|to(lower|upper)|"
    r"is(alnum|alpha|blank|cntrl|digit|graph|lower|print|punct|space|upper|xdigit)|"
    r"is(nan|inf|inf_sign|finite|normal|greater|less)|signbit|fpclassify|"
    r"str(len|nlen|n?cmp|n?casecmp|c?spn)|memcmp|ato(i|l|ll|f)"
)
"""They read their arguments, and the text that those point to."""
PURE_BUILT_IN = re.compile(
    r"(popcount|clz|ctz|parity|ffs)l{0,2}|bswap\d+|huge_val.?|inf.?|nan.?|offsetof|constant_p|"
    r"prefetch|complex"
)
GENERIC = {
    **dict.fromkeys(("fmax", "fmaxf", "fmaxl"), "max"),
    **dict.fromkeys(("fmin", "fminf", "fminl"), "min"),
    **dict.fromkeys(("abs", "labs", "llabs"), "abs"),
}
WRITERS = {
    **dict.fromkeys(("memcpy", "memmove"), "SR#"),
    "memset": "S-#",
    "bzero": "S#",
    **dict.fromkeys(("strcpy", "strncpy", "sprintf", "snprintf", "vsprintf", "vsnprintf"), "w"),
    **dict.fromkeys(("strcat", "strncat"), "u"),
    **{f"{name}{suffix}": "-s" for name in ("frexp", "modf") for suffix in ("", "f", "l")},
    **dict.fromkeys(("sincos", "sincosf", "sincosl"), "-ss"),
    "rand_r": "u",
    **dict.fromkeys(("free", "_mm_free", "fftw_free", "fftwf_free"), "f"),
}
"""For each argument: `S` sets and `R` reads `#` bytes, `s` sets one value, `w` writes from there
on, `u` reads that too, and `f` ends the whole object. The others are read."""
ALLOCATORS = {"malloc", "calloc", "realloc", "aligned_alloc", "memalign", "valloc", "alloca"}
ALLOCATORS |= {"strdup", "strndup", "_mm_malloc"} | {
    f"fftw{kind}_{name}" for kind in ("", "f") for name in ("malloc", "alloc_real", "alloc_complex")
}
STOPPERS = frozenset(
    ("exit", "_exit", "_Exit", "quick_exit", "abort", "__assert_fail", "trap", "unreachable")
)
_OTHERS = ("posix_memalign", "qsort")
PRINTERS = re.compile(r"[fd]?printf|f?puts|fwrite|perror|fopen|remove|getenv")
"""They keep their order, but write nothing that they are handed."""


def knows(name: str) -> bool:
    is_listed = name in WRITERS or name in ALLOCATORS or name in STOPPERS or name in _OTHERS
    return is_listed or name.startswith("__builtin_") or bool(PURE.fullmatch(name))
