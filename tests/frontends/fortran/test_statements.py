"""Each executable statement keeps all its reads, writes, calls and jumps."""

import pytest

from naraview.frontends import ir
from tests.frontends.notation import body, lines, messages, read, routine

DECLARATIONS = """subroutine test
real a(10), b(10), g(10,10)
real, allocatable :: h(:)
real, pointer :: p(:)
real, target :: t(10)
character(20) s, names(3)
complex z
logical l
"""


def lowered(text):
    return "; ".join(body(f"{DECLARATIONS}{text}\nend"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x = y**z**w", "x = (y ** (z ** w))"),
        ("x = -y**2 + w", "x = ((neg (y ** 2)) + w)"),
        ("l = .not. i.eq.1.or.x.gt.1.e0", "l = ((not (i == 1)) or (x > 1.0))"),
        ("a = b(10:1:-1)", "a(:) = b(10:1:-1)"),
        ("a = [(real(i), i=1,n)]", "a(:) = construct((real(i),i=1,n))"),
        ("a = (/ real :: x/y, 2 /)", "a(:) = construct((x / y),2)"),
        ("s(i:j) = names(k)(:m)", "s[i,j] = names(k)[m]"),
        (
            "names = [character(max(n, len(s))) :: s]",
            "names(:) = first(construct(s),max(n,len(s)))",
        ),
        ("z%re = 1", "z[1,1] = 1"),
        ("x = amax1(y, f(w))", "x = max(y,@f(w))"),
        ("x = rand()", "x = @rand()"),
        ("call u(x, (x), +x, a(i), key=a)", "@u(x,(paren x),(paren x),a(i),key=a(:))"),
        ("call u(%ref(x))", "@u(x)"),
        ("call u(%val(i))", "@?(%val(i))"),
        ("where (a > 0) b = 1", "b(:) = 1 where (a(:) > 0)"),
        (
            "where (a > 0)\nb = 1\nelsewhere (a < 0)\nb = 2\nelsewhere\nb = 3\nend where",
            "b(:) = 1 where (a(:) > 0); b(:) = 2 where ((not (a(:) > 0)) and (a(:) < 0)); "
            "b(:) = 3 where ((not (a(:) > 0)) and (not (a(:) < 0)))",
        ),
        ("forall (i=1:n, j=1:m:2, i<j) g(i,j) = 0", "g(i,j) = 0 over i=1,n,j=1,m,2 where (i < j)"),
        ("forall (i=1:n)\ng(i,:) = 0\nend forall", "g(i,:) = 0 over i=1,n"),
        ("allocate(h(n), p(0:m), stat=k)", "allocate h(1:n),p(0:m) writes k"),
        ("allocate(h, source=a)", "allocate h(:) reads a(:)"),
        ("deallocate(h); nullify(p)", "release h(:); release p(:)"),
        ("p(k:) => t(2:n)", "point p(k:) reads t(2:n)"),
        ("error stop k", "stop reads k"),
    ],
)
def test_simple_statements(text, expected):
    assert lowered(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("print *, x, f(y)", "io reads x,@f(y)"),
        ("read (k, s, iostat=m) n, (a(i), i=1,n)", "io reads k,s writes m,n,(a(i),i=1,n)"),
        ("read (5, *, end=1, err=2) x\n1 stop\n2 stop", "io writes x to 1,2; 1: stop; 2: stop"),
        ("read '(a)', s", "io reads '(a)' writes s"),
        ("write (s, *) x", "internal reads x writes s"),
        ("write (fmt=*, unit=names(i)) x", "internal reads x writes names(i)"),
        ("read (s, *) x", "internal reads s writes x"),
        ("write (s, 1) x\n1 format(<n>f5.1)", "internal reads n,x writes s"),
        ("open (newunit=k, file=s)", "io reads s writes k"),
        ("inquire (file=s, exist=l, recl=n)", "io reads s writes l,n"),
        ("inquire (iolength=n) a", "io reads a(:) writes n"),
        ("rewind k; pause", "io reads k; io"),
        (
            "namelist /in/ x, a\nread (5, in)\nwrite (6, nml=in)",
            "io writes x,a(:); io reads x,a(:)",
        ),
    ],
)
def test_input_and_output(text, expected):
    assert lowered(text) == expected


def test_only_one_whole_record_is_surely_overwritten():
    text = "write(s,*) x\nwrite(names,*) x\nwrite(s,*,iostat=k) x\nread(s,*) x\nend"
    assert [each.overwrites for each in routine(DECLARATIONS + text).body] == [True] + [False] * 3


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "do 10 i=1,n\ndo 10 j=1,m\n10 g(i,j) = 0",
            "do i=1,n;   do j=1,m;     10: g(i,j) = 0",
        ),
        (
            "do 10 i=1,n\nif (l) goto 10\ndo 10 j=1,m\nif (l) goto 10\n10 continue",
            "do i=1,n;   if l;     go to next 1;   do j=1,m;     if l;       go to 10;"
            "     10: nothing",
        ),
        (
            "o: do while (l)\ndo\ncycle o\nexit\nexit o\nend do\nend do o",
            "do l;   do;     go to next 1;     go to exit 2;     go to exit 1",
        ),
        (
            "do concurrent (i=1:n, j=1:m, i/=j) local_init(x)\ng(i,j) = x\nend do",
            "do concurrent i=1,n;   do concurrent j=1,m;     if (i /= j);       declare x;"
            "       x = x;       g(i,j) = x",
        ),
        (
            "if (i) 1, 2, 1\n1 stop\n2 stop",
            "if (i < 0);   go to 1; elif (i == 0);   go to 2; else;   go to 1; 1: stop; 2: stop",
        ),
        ("goto (1, 2), k+1\n1 stop\n2 stop", "go by (k + 1) to 1,2; 1: stop; 2: stop"),
        (
            "assign 1 to k\nif (l) assign 2 to k\ngoto k\n1 stop\n2 stop",
            "k = 1; if l;   k = 2; go by k to 1,2; 1: stop; 2: stop",
        ),
        ("goto k, (2)\n1 stop\n2 stop", "go by k to 2; 1: stop; 2: stop"),
        ("if (l) then\ngoto 1\n1 end if", "if l;   go to 1; 1: nothing"),
        (
            "select case (k)\ncase default\nx=0\ncase (1, 3:5)\nx=1\ncase (:0)\nend select",
            "if ((k == 1) or ((k >= 3) and (k <= 5)));   x = 1; elif (k <= 0); else;   x = 0",
        ),
        (
            "select case (next())\ncase (1)\ncase (2)\nend select",
            "declare $value2; $value2 = @next(); if ($value2 == 1); elif ($value2 == 2)",
        ),
        ("b1: block\nexit b1\nx=1\nend block b1", "declare; go to $exit1; x = 1; $exit1: nothing"),
        ("x=1\nentry other(y, *)\nx=2", "x = 1; entry other(y); x = 2"),
    ],
)
def test_control(text, expected):
    assert lowered(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("f(u) = u*y + a(i)\nx = f(w+1)", "x = (((w + 1) * y) + a(i))"),
        ("k(u) = u/2\nx = k(y)", "x = int((y / 2))"),
        ("f(u) = u\ncall v(f(x))", "@v((paren x))"),
        ("f(u) = u+1\ne(u) = f(u)*u\nx = e(y)", "x = ((y + 1) * y)"),
        ("f(u) = 1.\nx = f(rand())", "x = first(1.0,@rand())"),
        ("a(i) = x", "a(i) = x"),
    ],
)
def test_statement_functions_are_expanded(text, expected):
    assert lowered(text) == expected


def test_a_statement_function_keeps_the_names_of_its_own_routine():
    host, inner = read("""
        f(u) = u + y
        call inner
        contains
        subroutine inner
          real y
          x = f(y)
        end subroutine
        end
    """).routines
    argument, own = inner.body[0].value.operands
    assert (argument.symbol.owner, own.symbol.owner) == (inner.key, host.key)
    assert own.symbol in inner.symbols.values()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("associate (v => a)\nv(i) = v(i-1)\nend associate", "a(i) = a((i - 1))"),
        ("associate (v => a(3:9:2))\nv(2) = 0\nend associate", "a(5) = 0"),
        (
            "associate (v => g(k,:))\nk = 0\nv(j) = 0\nend associate",
            "declare $value2; $value2 = k; k = 0; g($value2,j) = 0",
        ),
        (
            "associate (v => (x))\nx = 0\ny = v\nend associate",
            "declare $value2; $value2 = x; x = 0; y = $value2",
        ),
        (
            "associate (v => +x)\nx = 0\ny = v\nend associate",
            "declare $value2; $value2 = x; x = 0; y = $value2",
        ),
        ("associate (x => y, y => x)\nx = y\nend associate\nx = y", "y = x; x = y"),
        ("associate (v => h(:))\nv(1) = 0\nend associate", "h((lbound(h(:),1) + 0)) = 0"),
        ("block\nreal w(n)\ncharacter(m) c\nw = 0\nend block", "declare w c reads m,1,n; w(:) = 0"),
    ],
)
def test_names_of_constructs(text, expected):
    assert lowered(text) == expected


def test_a_block_hides_a_variable_only_inside():
    _, inner, outer = routine("block\nreal x\nx = 1\nend block\nx = 2\nend").body
    assert inner.target.symbol is not outer.target.symbol


@pytest.mark.parametrize("move", ["o%p => q", "o = other"])
def test_moving_an_associated_pointer_is_a_doubt(move):
    assert routine(f"""
        type box; real, pointer :: p(:); end type
        type(box) o, other
        real, target :: q(3)
        associate (v => o%p)
          {move}
        end associate
        end
    """).doubts


@pytest.mark.parametrize(
    "statement",
    [
        "x = = 1",
        "frobnicate x",
        "x = a(1,2)",
        "goto 99",
        "x = 'open",
        "format_it(x)",
        "x = b(1)[2]",
    ],
)
def test_an_unreadable_statement_is_opaque_and_the_rest_is_read(statement):
    project = read(f"real a(2), b(2)\ndo i=1,n\n{statement}\nend do\ny = 1\nend")
    [loop, after] = project.routines[0].body
    assert isinstance(loop.body[0], ir.Opaque)
    assert lines([after]) == ["y = 1"]
    [message] = messages(project)
    assert message.startswith("3: cannot read this statement")
    assert not project.routines[0].doubts


def test_an_unreadable_statement_may_jump():
    [loop, _] = read("do i=1,n\nif (x = ) goto 7\nend do\n7 stop\nend").routines[0].body
    assert {"7", loop.exit_label} <= set(loop.body[0].jumps)


def test_an_unreadable_loop_header_still_gives_a_loop():
    project = read("do i = 1, n +\nx = 1\nend do\nend")
    assert lines(project.routines[0].body) == ["opaque", "do $unread", "  opaque", "  x = 1"]


def test_calls_are_listed_once_each():
    found = routine("f(u) = g(u)\nif (h(x) > 0) call s(f(y))\nend")
    assert sorted(call.name for call in found.calls) == ["g", "h", "s"]
