"""Modules, hosts, generics and derived types: which variable or routine a name reaches."""

import pytest

from naraview.frontends import ir
from naraview.frontends.ir import Trait
from tests.frontends.notation import body, lines, messages, read, routine

MODULES = """
module m
  real :: a, b, hidden
  private hidden
  external f
end module
module n
  real :: b
end module
module passing
  use m, only: c => a
end module
"""


def owner_of(uses, name):
    symbol = routine(f"{MODULES}subroutine s\n{uses}\n{name} = 1\nend").body[0].target.symbol
    return f"{symbol.owner}.{symbol.name}"


@pytest.mark.parametrize(
    ("uses", "name", "expected"),
    [
        ("use m", "a", "m.a"),
        ("use m", "hidden", "s.hidden"),
        ("use m, only: a", "b", "s.b"),
        ("use m, x => a", "x", "m.a"),
        ("use m, x => a", "a", "s.a"),
        ("use m, a => b, b => a", "a", "m.b"),
        ("use m, a => a", "a", "m.a"),
        ("use n\nuse m\nuse m, only: x => b", "b", "n.b"),
        ("use m, only: x => b\nuse m", "b", "s.b"),
        ("use m, only: x => b\nuse m, only: b", "b", "m.b"),
        ("use passing", "c", "m.a"),
    ],
)
def test_use(uses, name, expected):
    assert owner_of(uses, name) == expected


def test_a_renamed_external_keeps_its_own_name():
    assert body(f"{MODULES}use m, g => f\ncall g(g)\nend") == ["@f(&f)"]


def test_an_internal_routine_shares_what_it_does_not_declare():
    host, inner = read("""
        subroutine s
          call inner
          x = 1; y = 2
        contains
          subroutine inner
            real y
            x = y; z = 3
          end subroutine
        end
    """).routines
    assert (lines(host.body)[0], inner.host) == ("@s::inner()", "s")
    assert {name: each.owner for name, each in inner.symbols.items()} == {
        "x": "s",
        "y": "s::inner",
        "z": "s::inner",
    }
    assert inner.symbols["x"] is host.symbols["x"]


def test_an_internal_routines_bounds_see_a_variable_that_the_host_names_later():
    host, inner = read("""
        subroutine s
          do i = 1, 2
            if (i > 1) call inner
            n = 5
          end do
        contains
          subroutine inner
            real w(n)
            n = 0
          end subroutine
        end
    """).routines
    assert inner.symbols["n"] is host.symbols["n"]


def test_a_variable_that_only_an_opaque_statement_names_is_still_the_hosts():
    _, inner = read("print *, x +\ncontains\nsubroutine inner\nx = 1\nend subroutine\nend").routines
    assert inner.symbols["x"].owner == "main"


TYPES = """
module m
  type cell
    real :: v(3), w
    real, allocatable :: h(:)
  contains
    procedure :: show
    procedure, pass(self) :: scale => times
  end type
  type, extends(cell) :: child
    type(cell), pointer :: next
  end type
  type guarded
    real x
  contains
    final :: finish
  end type
  type holder; type(guarded) inner; end type
  type text; character(9) c; end type
  type printed
    real x
  contains
    procedure :: put
    generic :: write(formatted) => put
  end type
  interface operator(+); module procedure join; end interface
  interface operator(.twice.); module procedure twice; end interface
  interface assignment(=); module procedure set, parse; end interface
  interface swap; module procedure swap_real, swap_double, swap_array; end interface
  interface abs; module procedure measure; end interface
contains
  subroutine show(self); class(cell) self; end subroutine
  subroutine times(by, self); class(cell) self; end subroutine
  subroutine finish(g); type(guarded) g; end subroutine
  subroutine put(p); class(printed) p; end subroutine
  type(text) function join(a, b); type(text), intent(in) :: a, b; end function
  real function twice(x); intent(in) x; end function
  real function measure(a); type(text) a; end function
  subroutine set(a, b); type(text) a, b; end subroutine
  subroutine parse(k, c); character(*) c; end subroutine
  subroutine swap_real(x); end subroutine
  subroutine swap_double(x); real(8) x; end subroutine
  subroutine swap_array(x); real x(:); end subroutine
  function place(i); real, pointer :: place; end function
end module
subroutine s(any)
  use m
  type(cell) c, cells(9)
  type(child) e
  type(text) t, u
  type(holder), allocatable :: g(:)
  type(printed) note
  class(cell) any
  real(8) d
  character(9) buffer
  save
"""


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("cells(i)%v(j) = c%w", "cells%v(i,j) = c%w"),
        ("cells%w = 0", "cells%w(:) = 0"),
        ("e%cell%w = e%w", "e%w = e%w"),
        ("c = cell(1, w=x, h=null())", "c = construct(1,w=x,h=null())"),
        ("allocate(cells(i)%h(n))", "allocate cells%h(i,1:n)"),
        ("call c%show", "@m::show(c)"),
        ("call cells(i)%scale(x)", "@m::times(x,cells(i))"),
        ("call any%show()", "@?(any)"),
        ("t = t + u", "@m::set(t,@m::join(t,u))"),
        ("k = buffer", "@m::parse(k,buffer)"),
        ("x = .twice. y + 1", "x = (@m::twice(y) + 1)"),
        ("x = abs(t) + abs(y)", "x = (@m::measure(t) + abs(y))"),
        ("call swap(x); call swap(d)", "@m::swap_real(x); @m::swap_double(d)"),
        ("call swap(c%v); call swap(c%v(1))", "@m::swap_array(c%v(:)); @m::swap_real(c%v(1))"),
        ("call swap(x*d)", "@m::swap_real|m::swap_double((x * d))"),
        ("g(1) = g(2)", "g(1) = g(2); @?(g(1))"),
        ("deallocate(g)", "@?(g(:)); release g(:)"),
        ("block\ntype(guarded) own\nend block", "declare own; @?(own)"),
        ("write (buffer, *) note", "@?(note); internal reads note writes buffer"),
        (
            "select type (v => any)\ntype is (child)\nv%next%w = 1\nend select",
            "if same_type_as(any);   any%next%w = 1",
        ),
    ],
)
def test_derived_types_and_generics(text, expected):
    assert "; ".join(body(f"{TYPES}{text}\nend")) == expected


@pytest.mark.parametrize(
    ("text", "whole"),
    [("cells", True), ("cells(i)%h", True), ("c%v", True), ("cells%w", False), ("c%v(:)", False)],
)
def test_whole_arrays(text, whole):
    assert routine(f"{TYPES}call use({text})\nend").body[0].call.arguments[0].whole is whole


def test_an_assumed_rank_chooses_no_routine_by_rank():
    text = "select rank (v)\nrank (0)\ncall swap(v)\nend select"
    found = routine(f"{TYPES}end\nsubroutine t(v)\nuse m\nreal v(..)\n{text}\nend")
    assert found.calls[0].targets == ("m::swap_real", "m::swap_array")


def test_a_component_behind_a_pointer_is_marked():
    symbol = routine(f"{TYPES}e%next%w = 1\nend").body[0].target.symbol
    assert symbol.traits == Trait.BEHIND_POINTER | Trait.TARGET
    assert Trait.HOLDS_POINTERS in symbol.root.traits


def test_assigning_to_a_pointer_function_is_no_statement_function():
    assert lines(read(f"{TYPES}place(i) = 1\nend").routines[-1].body) == ["opaque"]


def test_a_local_is_finalized_on_every_way_out():
    text = TYPES.replace("  save\n", "") + "if (x > 0) return\nend"
    assert body(text) == ["if (x > 0)", "  @?(g(:))", "  return", "@?(g(:))"]


INTERFACE = """
subroutine s(given)
  interface
    pure subroutine outer(x, y) bind(c, name="Outer")
      real, intent(in) :: x
      real, intent(out) :: y
    end subroutine
  end interface
  procedure(outer) given
  procedure(outer), pointer :: moving
  call outer(a, b); call given(a, b); call moving(a, b)
end
"""


def test_an_interface_is_a_promise_except_for_a_pointer_that_may_change():
    outer, given, moving = routine(INTERFACE).calls
    assert (outer.targets, given.targets, moving.targets) == (("c:Outer",), (), ())
    for call in (outer, given):
        assert call.interface.pure
        assert call.interface.parameters == (("x", Trait.INTENT_IN), ("y", Trait.INTENT_OUT))
    assert moving.interface is None


def test_a_c_name_leads_to_the_routine_that_takes_it():
    project = read(f'{INTERFACE}subroutine other(x, y) bind(c, name="Outer")\nend')
    caller, callee = project.routines
    assert project.definitions(caller.calls[0].targets[0], caller) == (callee,)


def test_a_submodule_supplies_the_body():
    project = read("""
        submodule (m) details
        contains
          module procedure bump
            count = count + by
          end procedure
        end submodule
        module m
          integer, private :: count
          interface
            module subroutine bump(by); integer by; end subroutine
          end interface
        end module
        use m
        call bump(1)
        end
    """)
    bump, main = project.routines
    assert project.definitions(main.calls[0].targets[0], main) == (bump,)
    assert (bump.parameters[0].type, bump.symbols["count"].owner) == (ir.Type.INTEGER, "m")


def test_the_libraries_of_the_compiler_and_mpi_need_no_file():
    assert body("""
        use omp_lib
        use, intrinsic :: iso_c_binding, only: address => c_loc
        implicit none
        include 'mpif.h'
        integer, target :: k
        call mpi_send(address(k), omp_get_thread_num(), mpi_comm_world)
        end
    """) == ["@mpi_send(c_loc(k),@omp_get_thread_num(),mpi_comm_world)"]


def unseen(found):
    return {name for name, symbol in found.symbols.items() if Trait.UNSEEN in symbol.traits}


def test_a_missing_module_marks_only_what_it_could_declare():
    project = read("use gone\nreal own\nown = x + f(1) + sqrt(own)\ny(2) = 1\ncall t\nend")
    assert messages(project) == ["1: cannot find module 'gone'; give the file that defines it"]
    [main] = project.routines
    assert unseen(main) == {"x", "y"}
    assert lines(main.body) == ["own = ((x + @gone::f(1)) + sqrt(own))", "y[2] = 1", "@gone::t()"]


def test_only_limits_what_is_unseen():
    assert unseen(read("use gone, only: x\nx = y\nend").routines[0]) == {"x"}


def test_what_is_missing_passes_through_a_module():
    text = "module m\nuse gone\nreal a\nend module\nuse m\na = x\nend"
    assert unseen(read(text).routines[0]) == {"x"}


@pytest.mark.parametrize("use", ["use gone", "use gone, only: assignment(=)"])
def test_a_missing_module_may_define_assignment(use):
    text = f"{use}\ntype t; real x; end type\ntype(t) a, b\nreal x\na = b\nx = 1\nend"
    assert lines(read(text).routines[0].body) == ["@?(a,b)", "x = 1"]


def test_modules_that_use_each_other_are_reported():
    project = read("module a\nuse b\nend module\nmodule b\nuse a\nend module")
    assert messages(project) == ["5: module 'a' uses itself"]


def test_a_name_that_a_module_lacks_is_reported():
    project = read(f"{MODULES}use m, only: hidden\nhidden = 1\nend")
    assert messages(project) == ["13: module 'm' has no public 'hidden'"]
    assert unseen(project.routines[0]) == {"hidden"}
