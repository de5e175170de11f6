"""What the commands on an output stream write."""

from naraview.frontends.fleng.printer import term_text
from naraview.frontends.fleng.terms import Number, String, Structure, Term
from naraview.simulator.readback import MAX_TEXT

_LAST_CHARACTER = 0x10FFFF


def written_by(command: Term) -> str | None:
    """The text of a ground command, or None if it is no command."""
    match command:
        case Structure("nl", ()):
            return "\n"
        case Number(int(code)) | Structure("putc", (Number(int(code)),)):
            return chr(code) if 0 <= code <= _LAST_CHARACTER else None
        case Structure("tab", (Number(int(width)),)):
            return " " * min(width, MAX_TEXT)
        case Structure("fwrite", (String(text),)):
            return text
        case Structure("putt" | "puttq" | "putwt" | "putwtq" | "print" | "write" as name, (term,)):
            return term_text(term, quoted=name.endswith("q"), limit=MAX_TEXT)
    return None
