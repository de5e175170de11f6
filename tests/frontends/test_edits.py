"""A project that is edited, or stored and loaded, is the project that a fresh read gives."""

import io
import os
import pickle

import pytest

from naraview.analysis.program import Analysis
from tests.frontends.notation import meaning

FILES = {
    "base.f90": """module base
  use gone, only: lost
  integer, parameter :: n = 4
  real :: shared(n), work
  type cell
    real :: v(n)
  contains
    procedure :: fill
  end type
  interface
    module subroutine later(c, k)
      type(cell) :: c
      integer :: k
    end subroutine
  end interface
contains
  subroutine fill(c, k)
    class(cell) :: c
    integer :: k
    c%v(k) = 1
    shared(k) = lost
  end subroutine
  real function half(x)
    half = x/2
  end function
end module
module after
  use base
  real :: second
end module
""",
    "sub.F90": """#define ONE 1
submodule (base) more
contains
  module procedure later
    c%v(k) = shared(ONE)
  end procedure
end submodule
""",
    "user.f90": """subroutine user(c)
  use base
  type(cell) :: c
  do i = 1, n
    call c%fill(i)
    shared(i) = half(1.0) + gamma(2.0)
  end do
end
""",
    "last.f90": "subroutine last\nuse after\nsecond = work\nend\n",
    "k.c": "struct s { int n; double *p; };\n"
    "void f(struct s *s) { for (int i = 0; i < s->n; i++) s->p[i] = 0; }\n",
}


class OwnClassesOnly(pickle.Unpickler):
    def find_class(self, module, name):
        assert module.startswith("naraview.")
        return super().find_class(module, name)


def stored(project):
    return OwnClassesOnly(io.BytesIO(pickle.dumps(project))).load()


def everything(project):
    """With which routines share each variable, and the line and text that declare it."""
    users = {}
    for routine in project.routines:
        for symbol in routine.symbols.values():
            users.setdefault(symbol, []).append(routine.key)
    symbols = [
        (s.name, s.type, s.traits, keys, s.declared and project.current(s.declared).text)
        for s, keys in users.items()
    ]
    analysis = Analysis(project)
    verdicts = [analysis.report(loop).verdict for loop in analysis.loops()]
    return meaning(project), symbols, verdicts


@pytest.mark.parametrize("keep", [lambda same: same, stored], ids=["live", "stored"])
@pytest.mark.parametrize(
    ("path", "old", "new", "spared"),
    [
        ("base.f90", "c%v(k) = 1", "c%v(1) = k", "f last user later"),
        ("base.f90", "shared(k) = lost", "shared(1) = lost ! moves what follows", "f user later"),
        ("base.f90", "n = 4", "n = 5", "f"),
        ("base.f90", "real function", "integer function", "f"),
        ("base.f90", "class(cell) :: c", "class(cell), target :: c", "f"),
        ("base.f90", "half = x/2", "half = loc(work)", "f"),
        ("base.f90", "module base\n", "! a comment\nmodule base\n", "f"),
        ("sub.F90", "ONE 1", "ONE 2", "f fill half last user"),
        ("user.f90", "c%fill(i)", "c%fill(1)", "f fill half last later"),
        ("last.f90", "end\n", "end\nfunction gamma(x)\ngamma = x\nend\n", "f fill half later"),
        ("k.c", "= 0", "= 1", "fill half last later user"),
    ],
)
def test_an_edit_spares_what_it_cannot_reach(load, keep, path, old, new, spared):
    before = keep(load(FILES))
    original, text = everything(before), FILES[path].replace(old, new, 1)
    after = before.with_texts({path: text})
    assert everything(after) == everything(load({path: text}))
    assert everything(stored(after)) == everything(after)
    assert everything(before) == original
    assert {each.name for each in after.routines if each in before.routines} == {*spared.split()}


def test_all_that_a_reading_rests_on_is_listed(load):
    files = {
        "src/a.c": '#include <stdio.h>\n#include "gone/x.h"\n#include "own.h"\n',
        "src/b.f90": "include 'deep/n.h'\nend",
        "inc/own.h": "",
        "inc/deep/n.h": "",
        "flags": "-Iinc",
    }
    probes = {os.path.normpath(path) for path in load(files, "src", flags="@flags").probes}
    own = ["src/a.c", "inc/own.h", "inc/deep/n.h", "src/gone", "src/deep", "flags", "naraview.toml"]
    assert probes >= {"/usr/include/stdio.h", *map(os.path.abspath, own)}
