"""Which front end reads which file."""

import os

FIXED_FORM = (".f", ".for", ".ftn", ".f77", ".fpp")
FREE_FORM = (".f90", ".f95", ".f03", ".f08", ".f18", ".fypp")
FORTRAN = "naraview.frontends.fortran.reader"
C = "naraview.frontends.c.reader"

FRONT_ENDS: dict[str, str] = dict.fromkeys(FIXED_FORM + FREE_FORM, FORTRAN) | {".c": C}
"""For each extension, the module whose `read` is a `Reader`; it is imported on first use."""

IN_ORDER = tuple(dict.fromkeys(FRONT_ENDS.values()))
"""Fortran comes first, since its includes may have any extension."""
REFUSALS: dict[str, str] = {
    **dict.fromkeys(
        (".cc", ".cpp", ".cxx", ".c++", ".hpp"), "C++ is not read; NaraView reads Fortran and C"
    ),
    ".C": "compilers take .C for C++, which is not read; if this is C, name it .c",
    ".h": "this is a header; give the files that include it instead",
}


def extension_of(path: str) -> str:
    """In lower case. To compilers, `.C` means C++."""
    extension = os.path.splitext(path)[1]
    return extension if extension == ".C" else extension.lower()


def front_end_for(path: str) -> str | None:
    return FRONT_ENDS.get(extension_of(path))
