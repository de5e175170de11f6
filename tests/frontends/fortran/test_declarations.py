"""Types, constants and storage."""

import pytest

from naraview.frontends.ir import Storage, Trait, Type
from tests.frontends.notation import body, lines, messages, read, routine, show


def symbols(text):
    return routine(f"subroutine test(d)\n{text}\nend").symbols


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x = 1", (Type.REAL, 4)),
        ("implicit integer*2 (a-h, x)\nx = 1", (Type.INTEGER, 2)),
        ("implicit real*8 (a-h, o-z)\ndimension x(2)", (Type.REAL, 8)),
        ("implicit real(8) (x)\ncommon x", (Type.REAL, 8)),
        ("complex*16 x", (Type.COMPLEX, 16)),
        ("character*4 y, x(2)*7", (Type.CHARACTER, 7)),
        ("real(kind(1d0)) x", (Type.REAL, 8)),
        ("integer, parameter :: p = selected_real_kind(r=99)\ncomplex(p) x", (Type.COMPLEX, 16)),
        ("use iso_fortran_env, only: k => int64\ninteger(k) x", (Type.INTEGER, 8)),
    ],
)
def test_types(text, expected):
    symbol = symbols(text)["x"]
    assert (symbol.type, symbol.element_bytes) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("real x", Storage.LOCAL),
        ("real :: x = 0", Storage.SAVED),
        ("real y /1/, x(2) /1, 2/", Storage.SAVED),
        ("real, pointer :: x => null()", Storage.SAVED),
        ("save x", Storage.SAVED),
        ("save\nx = 1", Storage.SAVED),
        ("data x /1/", Storage.SAVED),
        ("x = 1\ndata x /1/", Storage.SAVED),
        ("real x(2,2)\ndata y /1/, ((x(i,j), i=1,2), j=1,2) /4*0/", Storage.SAVED),
        ("equivalence (x, y)\ndata y /1/", Storage.SAVED),
        ("save\ncommon x", Storage.COMMON),
        ("equivalence (x, y)\ncommon y", Storage.COMMON),
        ("entry other(x)", Storage.DUMMY),
    ],
)
def test_storage(text, expected):
    assert symbols(text)["x"].storage is expected


def test_blank_common_may_follow_a_named_block():
    found = symbols("common /z/ c // e, f(2) /z/ g")
    placements = {name: tuple(found[name].placement) for name in "cefg"}
    assert placements == {"c": ("/z/", 0), "e": ("//", 0), "f": ("//", 4), "g": ("/z/", 4)}


def test_an_offset_that_depends_on_padding_is_unknown():
    found = symbols("real*8 y\ncommon x, y, z")
    assert [found[name].placement.offset for name in "xyz"] == [0, None, None]


def test_the_results_of_entries_share_storage():
    found = routine("function f()\nf = 1\nentry k()\nk = 2\nend").symbols
    assert found["f"].placement == found["k"].placement != None  # noqa: E711


def test_a_cray_pointer_is_a_declaration():
    found = routine("real v(9), w(9)\npointer (ip, v)\nip = loc(w)\nv(1) = 0\nend")
    assert lines(found.body) == ["ip = loc(w(:))", "v(1) = 0"]
    assert Trait.CRAY_POINTEE in found.symbols["v"].traits
    assert Trait.TARGET in found.symbols["w"].traits


@pytest.mark.parametrize(
    ("text", "bounds", "traits"),
    [
        ("parameter (m=3)\nreal d(-m:2*m, n)", "-3:6 1:n", Trait.NONE),
        ("real d(0:n, *)", "0:n 1:", Trait.ASSUMED_SIZE),
        ("real, intent(in) :: d(0:, :)", "0: 1:", Trait.ASSUMED_SHAPE | Trait.INTENT_IN),
        ("real w(:), d(:)\npointer d", ":", Trait.POINTER),
        ("real, dimension(2), target :: d(3)", "1:3", Trait.TARGET),
    ],
)
def test_shapes(text, bounds, traits):
    symbol = symbols(text)["d"]
    assert " ".join(f"{show(low)}:{show(high)}" for low, high in symbol.dimensions) == bounds
    assert symbol.traits == traits


def test_threadprivate_reaches_every_member():
    found = symbols("common /b/ x, y\nsave z\n!$omp threadprivate(/b/, z)")
    assert [name for name in found if Trait.THREADPRIVATE in found[name].traits] == ["x", "y", "z"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("parameter (n = 7/2, y = 7/2)\nx = n + y", "x = (3 + 3.0)"),
        ("enum, bind(c)\nenumerator :: a = 4, b\nend enum\nx = b", "x = 5"),
        ("parameter (n = int(z'ffffffff'))\nx = n", "x = n"),
        ("real sin(9)\nx = sin(1)", "x = sin(1)"),
        ("real sin\nx = sin(y)", "x = sin(y)"),
        ("external sin\nx = sin(y)", "x = @sin(y)"),
        ("x = d(y)", "x = @?(y)"),
        ("external f\ncall s(f)", "@s(&f)"),
    ],
)
def test_what_a_name_means(text, expected):
    assert body(f"subroutine test(d)\n{text}\nend") == [expected]


def test_an_array_that_shadows_an_intrinsic_is_a_variable():
    [assign] = routine("real max(9, 9)\nx = max(1, 2)\nend").body
    assert assign.value.symbol.name == "max"


def test_the_programs_own_function_outranks_a_rare_intrinsic():
    text = "function gamma(x)\nend\nfunction sqrt(x)\nend\ny = gamma(sqrt(x)) + erf(x)\nend"
    assert body(text) == ["y = (@gamma(sqrt(x)) + erf(x))"]


def test_a_component_hides_no_name_inside_its_type():
    [assign] = routine("""
        type choices; integer first; end type
        type(choices), parameter :: mode = choices(1)
        parameter (n = 3)
        type t; integer :: mode = mode%first, n(n); end type
        type(t) v
        v%n = 0
        end
    """).body
    assert show(assign.target.symbol.dimensions[0].upper) == "3"


def test_block_data_keeps_initial_values():
    found = routine("block data\ncommon /b/ n, m\ndata n, m /3, -4/\nend")
    assert found.kind == "block data"
    assert [each.initial.value for each in found.symbols.values()] == [3, -4]


def test_declarations_read_variables_and_call_functions_on_entry():
    found = routine("""
        module m
          integer n
        contains
          pure integer function width(); width = n; end function
          subroutine s
            character(n) text
            real w(width())
          end subroutine
        end module
    """)
    assert lines(found.body) == ["declare reads n,@m::width()"]
    assert [call.name for call in found.calls] == ["width"]


def test_intent_out_resets_on_entry():
    assert body("""
        subroutine s(a, b, c, d, e)
          type counter; integer :: n = 0; end type
          type holder; type(counter) inner; end type
          type plain; integer n; end type
          real, allocatable, intent(out) :: a(:)
          type(holder), intent(out) :: b
          type(plain), intent(out) :: c
          type(counter), intent(inout) :: d
          type(counter), pointer, intent(out) :: e
        end
    """) == ["release a(:)", "b = construct()"]


@pytest.mark.parametrize(
    "text", ["equivalence (x, ", "real, odd :: y", "common /b x", "what\nreal y"]
)
def test_an_unreadable_declaration_puts_its_routine_and_those_inside_in_doubt(text):
    project = read(f"subroutine s\n{text}\ncontains\nsubroutine t\nend\nend\nsubroutine u\nend")
    assert [bool(each.doubts) for each in project.routines] == [True, True, False]
    assert messages(project)[0].startswith("2: cannot read this declaration")


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("subroutine s\nreal x\n! note\nx = 1\nend", 3),
        ("subroutine s\nx = 1\nend", 2),
        ("subroutine s\nreal x\nf(y) = y\nx = 1\nend", 3),
        ("subroutine s\ninterface\nsubroutine t\nend\nend interface\nx = 1\nend", 6),
    ],
)
def test_where_one_more_declaration_may_go(text, line):
    found = routine(text)
    assert found.declarations_end == found.span.file.line_starts[line - 1]
