"""Columns, blanks, continuations and comments."""

import pytest

from naraview.frontends import ir
from tests.frontends.notation import body, lines, messages, read, routine


def card(*statements):
    """Fixed form. A statement that starts with `|` keeps its own columns."""
    cards = (text[1:] if text.startswith("|") else " " * 6 + text for text in (*statements, "END"))
    return "\n".join(cards) + "\n"


def fixed(*statements, **options):
    return body(card(*statements), "test.f", **options)


@pytest.mark.parametrize(
    ("statements", "expected"),
    [
        (["DO10I=1,N", "|   10 CONTINUE"], ["do i=1,n", "  10: nothing"]),
        (["DO 10 I=1.5"], ["do10i = 1.5"]),
        (["DO 10 E1=1,2", "|10    X=E1"], ["do e1=1,2", "  10: x = e1"]),
        (["DO 10, I=1,MIN(N,M)", "| 1 0  END DO"], ["do i=1,min(n,m)", "  10: nothing"]),
        (["DO 10 I=MIN(N,M)"], ["do10i = min(n,m)"]),
        (["GOTO10", "|  010 X=1"], ["go to 10", "10: x = 1"]),
        (["TO TAL = 1 000 + 2 . 5 E 1"], ["total = (1000 + 25.0)"]),
        (
            ["CLASS = 1", "IF = 2", "END = 3", "DO = 4"],
            ["class = 1", "if = 2", "end = 3", "do = 4"],
        ),
        (
            ["DIMENSION IF(2), FORMAT(2)", "IF(1) = 2", "FORMAT(1)=2"],
            ["if(1) = 2", "format(1) = 2"],
        ),
        (["CALL S(5HA'B,), 1H!, X)"], ["@s(\"A'B,)\",'!',x)"]),
        (["DATA K, L /4HA/B', 1H;/", "X = K"], ["x = k"]),
        (["|   10 FORMAT(1X,6HDON'T!,I5)", "X = 1"], ["x = 1"]),
        (["CALL S(X, *10, Y, &10)", "|   10 RETURN 1"], ["@s(x,y) to 10", "10: return reads 1"]),
        (["X = A", "|C     Y = 1", "|", "|     1  + B", "|     !  + C"], ["x = ((a + b) + c)"]),
        (["X = A ! Y = 1", "|     0Y = B", "|  ! Z = 1", "|*     Z = 2"], ["x = a", "y = b"]),
        (["X = AL", "|     $PHA"], ["x = alpha"]),
        (["X = 1; Y = 2"], ["x = 1", "y = 2"]),
        (["|10\tX = A", "|\t1 + B", "|\tGOTO 10"], ["10: x = (a + b)", "go to 10"]),
        (["CALL S('A!B', \"C'D\", 'E''F')"], ["@s('A!B',\"C'D\",\"E'F\")"]),
        (["|C$    X = 1", "|C$Id: file.f $", "|C$    (c) the authors"], ["x = 1"]),
    ],
)
def test_fixed_form(statements, expected):
    assert fixed(*statements) == expected


def test_a_keyword_may_touch_its_name():
    symbols = routine(card("INTEGERX", "REAL*8D1,H", "X=D1"), "test.f").symbols
    assert {name: (each.type, each.element_bytes) for name, each in symbols.items()} == {
        "x": (ir.Type.INTEGER, 4),
        "d1": (ir.Type.REAL, 8),
        "h": (ir.Type.REAL, 8),
    }


@pytest.mark.parametrize(
    ("choice", "expected"),
    [(None, ["if $debug", "  x = 1"]), ("code", ["x = 1"]), ("comments", [])],
)
def test_debug_lines(choice, expected):
    assert fixed("|D     X = 1", debug_lines=choice) == expected


def test_a_statement_partly_on_debug_lines_names_the_option():
    project = read(card("X = A", "|D    1 + B"), "test.f")
    assert lines(project.routines[0].body) == ["opaque"]
    assert "--debug-lines" in messages(project)[0]


LONG = "|" + "      X = A".ljust(71) + "B + C(I-1)"


def test_text_past_column_72_is_never_dropped_in_silence():
    project = read(card(LONG), "test.f")
    assert lines(project.routines[0].body) == ["opaque"]
    [message] = messages(project)
    assert message.startswith("1: ")
    assert "--line-length" in message


def test_a_name_that_crosses_column_72_is_no_sequence_number():
    project = read(card("|" + "      X = A +".ljust(70) + "BETA1"), "test.f")
    assert "--line-length" in messages(project)[0]


def test_a_lone_name_past_column_72_is_no_sequence_number():
    project = read(card("|" + "      X = A *".ljust(74) + "B", "|     & - C"), "test.f")
    assert "--line-length" in messages(project)[0]


def test_a_declaration_past_column_72_puts_the_routine_in_doubt():
    text = card("|" + "      COMMON /B/ X,".ljust(71) + "Y, Z(10)", "Y = 1")
    assert read(text, "test.f").routines[0].doubts


def test_the_line_length_settles_it():
    assert fixed(LONG, line_length=72) == ["x = ab"]
    assert fixed(LONG, line_length=132) == fixed(LONG, line_length=0) == ["x = (ab + @c((i - 1)))"]


@pytest.mark.parametrize("tail", ["00000010", "ELIM0010", "DGE  120", "! remark on I"])
def test_sequence_numbers_and_comments_may_follow_column_72(tail):
    assert fixed("|" + "      X = A".ljust(72) + tail) == ["x = a"]


@pytest.mark.parametrize(
    "text",
    [
        "subroutine s(x)\ncall t(x)\nend\n",
        "  subroutine s(x)\n     x = 1\n  end\n",
        "      x = a + &\n      b\n      end\n",
        "      program p\ndo i = 1, 2\n      end do\n      end\n",
    ],
)
def test_free_form_in_a_fixed_file_names_the_option(text):
    project = read(text, "test.f")
    assert project.routines == []
    assert "--form free" in messages(project)[0]
    assert messages(read(text, "test.f", form="free")) == []


@pytest.mark.parametrize("text", ["C     Sums.\n      END\n", card("X = A", "|     &  + B")])
def test_fixed_form_in_a_free_file_names_the_option(text):
    project = read(text, "test.f95")
    assert project.routines == []
    assert "--form fixed" in messages(project)[0]
    assert messages(read(text, "test.f95", form="fixed")) == []


def test_text_written_for_both_forms():
    text = "      x = a".ljust(72) + "&\n     & + b\n      end\n"
    assert body(text, "test.f") == body(text, "test.f95") == ["x = (a + b)"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x = a & ! one\n\n! two\n + b", ["x = (a + b)"]),
        ("x = al&\n  &pha", ["x = alpha"]),
        ("call s('a&\n  &!b', '&')", ["@s('a!b','&')"]),
        ("x = 1; 10 y = 2;; goto 10", ["x = 1", "10: y = 2", "go to 10"]),
        ("c = 1\ncall s", ["c = 1", "@s()"]),
        ("x = a &\n!$ & + b &\n + c", ["x = ((a + b) + c)"]),
    ],
)
def test_free_form(text, expected):
    assert body(text + "\nend\n") == expected


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("test.f", card("|C$OMP PARALLEL DO", "|C$OMP& PRIVATE(T)", "X=1", "|C$NARAVIEW N > 0")),
        ("test.f90", "!$omp parallel do &\n!$omp& private(t)\nx=1\n !$naraview n > 0\nend"),
    ],
)
def test_directives_are_kept(name, text):
    found = [(each.tool, each.text, each.span.line) for each in routine(text, name).directives]
    assert found == [("omp", "parallel do private(t)", 1), ("naraview", "n > 0", 4)]


def test_spans_point_into_the_original_text():
    text = card("DIMENSION A(9)", "|   5  D O 10 I=1,N", "|   10 A(I) = A(I", "|     + -1) ! note")
    [loop] = routine(text, "test.f").body
    [assign] = loop.body
    assert (loop.header.text, loop.span.line, loop.span.end_line) == ("D O 10 I=1,N", 2, 4)
    assert (assign.target.span.text, assign.value.span.text) == ("A(I)", "A(I\n     + -1)")
    assert assign.text == "A(I) = A(I -1)"
