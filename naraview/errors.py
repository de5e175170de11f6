"""Faults that are the user's to mend, shown as a message and never as a traceback."""


class NaraViewError(Exception):
    """The work could not be done: bad input, a refused step, a limit."""

    exit_status = 1


class UsageError(NaraViewError):
    """The call itself is wrong: an unknown name, a malformed option."""

    exit_status = 2
