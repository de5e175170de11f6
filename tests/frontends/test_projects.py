"""Folders, includes, duplicate definitions and edits."""

import os

import pytest

from naraview.frontends.ir import Opaque, Trait
from naraview.frontends.project import load_project, source_paths
from tests.frontends.notation import lines

EMPTY = "subroutine s\nend\n"


def problems(project):
    return [str(problem) for problem in project.problems]


def last_body(project):
    assert problems(project) == []
    return lines(project.routines[-1].body)


def test_a_folder_gives_its_sources_once_and_in_order(load):
    names = ["b/z.f90", "b/a.F95", "a.f90", "notes.txt", ".git/x.f90", "b/.#a.f90", "old/x.f90"]
    project = load(dict.fromkeys(names, EMPTY), "b/z.f90", ".", exclude=("old",))
    assert [file.path for file in project.sources] == ["b/z.f90", "a.f90", "b/a.F95"]
    assert source_paths(["b"]) == ["b/a.F95", "b/z.f90"]


def test_a_folder_that_cannot_be_read_is_reported(load, monkeypatch):
    def scandir(path, real=os.scandir):
        if str(path).endswith("locked"):
            raise PermissionError(13, "Permission denied", path)
        return real(path)

    monkeypatch.setattr(os, "scandir", scandir)
    monkeypatch.setattr(os, "access", lambda path, mode: not path.endswith("locked"))
    project = load({"a.f90": EMPTY, "locked/b.f90": EMPTY})
    assert problems(project) == ["locked: cannot read the folder: Permission denied"]
    assert len(project.routines) == 1


def test_progress_grows_through_both_passes(load):
    load({f"{number}.f90": EMPTY for number in range(4)})
    seen = []
    load_project(["."], progress=lambda *counts: seen.append(counts))
    assert (len(seen), seen[-1], seen.count((4, 4))) == (8, (4, 4), 1)
    assert seen == sorted(seen)


def test_a_module_may_come_after_its_user(load):
    files = {"a.f90": "use m\nk = n\nend", "z.f90": "module m\nparameter (n=4)\nend"}
    assert last_body(load(files)) == ["k = 4"]


CALLER = "call s\nend\n"


def test_the_callers_folder_wins_and_else_all_definitions_count(load):
    project = load({"a/m.f90": CALLER, "a/s.f90": EMPTY, "b/s.f90": EMPTY, "c/m.f90": CALLER})
    near, far = (each for each in project.routines if each.kind == "program")

    def reached(caller):
        return [each.span.file.path for each in project.definitions("s", caller)]

    assert (reached(near), reached(far)) == (["a/s.f90"], ["a/s.f90", "b/s.f90"])


def test_an_entry_is_found_by_its_name(load):
    project = load({"s.f90": "subroutine s\nentry e\nend\n"})
    assert project.definitions("e", project.routines[0]) == (project.routines[0],)


def test_a_module_defined_twice_is_the_folders_own_or_unseen(load):
    module, user = "module m\nparameter (n={})\nend", "use m\nk = n\nend"
    project = load(
        {"a/m.f90": module.format(1), "b/m.f90": module.format(2), "b/u.f90": user, "c/u.f90": user}
    )
    near, far = project.routines
    assert lines(near.body) == ["k = 2"]
    assert Trait.UNSEEN in far.symbols["n"].traits
    assert problems(project)[0].startswith("c/u.f90:1: module 'm' is defined more than once")


USER = "include 'size.h'\nreal x\nk = n\nend\n"


@pytest.mark.parametrize(
    ("files", "options", "expected"),
    [
        ({"src/size.h": "parameter (n=1)", "inc/size.h": "?"}, {"include_dirs": ("inc",)}, 1),
        ({"a/size.h": "?", "b/size.h": "parameter (n=2)"}, {"include_dirs": ("b", "a")}, 2),
        ({"src/SIZE.H": "parameter (n=3)"}, {}, 3),
        ({"include/size.h": "include 'n.h'", "include/n.h": "parameter (n=4)"}, {}, 4),
    ],
)
def test_where_an_include_is_sought(load, files, options, expected):
    assert last_body(load({"src/u.f90": USER, **files}, **options)) == [f"k = {expected}"]


def test_another_programs_include_is_not_borrowed(load):
    project = load({"a/u.f90": USER, "b/u.f90": USER, "b/size.h": "parameter (n=1)"})
    assert problems(project) == [
        "a/u.f90:1: cannot find the include 'size.h'; give its folder with -I"
    ]


def test_each_routine_gets_its_own_copy_of_an_include(load):
    routine = "subroutine {}\ninclude 'part.f90'\nend\n"
    part = "type t; real v; end type\ntype(t) a\ndo 1 i=1,2\n1 a%v = i\n"
    project = load({"u.f90": routine.format("s") + routine.format("t"), "part.f90": part})
    first, second = project.routines
    assert lines(first.body) == last_body(project) == ["do i=1,2", "  1: a%v = i"]
    assert first.symbols["a"] is not second.symbols["a"]
    assert (first.body[0].span.file.path, first.body[0].span.line) == ("part.f90", 3)


def test_a_missing_include_may_declare_or_share_any_variable(load):
    [found] = load(
        {"u.f90": "subroutine s(d, e)\ninclude 'x.h'\nreal d, own\nown = y\nend"}
    ).routines
    unseen = {name for name, each in found.symbols.items() if Trait.UNSEEN in each.traits}
    assert (unseen, lines(found.body)) == ({"e", "own", "y"}, ["own = y"])


@pytest.mark.parametrize(
    "text",
    [
        "real d\ninclude 'x.h'",
        '#include "x.h"',
        "d = 1\ninclude 'x.h'",
        "d = 1\ncontains\ninclude 'x.h'",
    ],
)
def test_a_missing_include_that_may_hold_code_is_opaque(load, text):
    [found] = load({"u.F90": f"subroutine s(d)\n{text}\nend\n"}).routines
    [opaque] = [each for each in found.body if isinstance(each, Opaque)]
    assert "cannot find the include 'x.h'" in opaque.reason


def test_an_include_cycle_is_reported(load):
    project = load({"a.f90": "include 'b.f90'\nend", "b.f90": "include 'a.f90'"})
    assert any("includes itself" in problem for problem in problems(project))


def test_an_edit_reaches_the_users_of_a_module_and_spares_the_rest(load):
    files = {
        "m.f90": "module m\ninclude 'n.h'\nend",
        "n.h": "parameter (n=1)",
        "other.f90": EMPTY,
        "p.f90": "module p\nuse m\nend",
        "u.f90": "use p\nk = n\nend",
    }
    before = load(files)
    after = before.with_texts({"n.h": "parameter (n=2)"})
    assert (last_body(before), last_body(after)) == (["k = 1"], ["k = 2"])
    assert after.routines[0] is before.routines[0]


def test_an_edit_may_supply_a_missing_module(load):
    before = load({"m.f90": "", "u.f90": "use m\nk = n\nend"})
    assert last_body(before.with_texts({"m.f90": "module m\nparameter (n=2)\nend"})) == ["k = 2"]
