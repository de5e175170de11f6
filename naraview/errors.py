"""Faults that are the user's to mend, shown as a message and never as a traceback."""

import os


class NaraViewError(Exception):
    """The work could not be done: bad input, a refused step, a limit."""

    exit_status = 1


class UsageError(NaraViewError):
    """The call itself is wrong: an unknown name, a malformed option."""

    exit_status = 2


def internal_fault(fault: Exception) -> str:
    """What to say of a fault of NaraView's own, where the rest of the work can go on.

    With NARAVIEW_STRICT set, as in the tests, the fault is raised instead.
    """
    if os.environ.get("NARAVIEW_STRICT") or isinstance(fault, NaraViewError | MemoryError):
        raise fault
    trace = fault.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    place = f" in {trace.tb_frame.f_code.co_qualname}" if trace else ""
    return (
        f"NaraView failed here ({type(fault).__name__}{place}). "
        "This is a bug in NaraView; please report it, with this routine"
    )
