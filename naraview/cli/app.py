"""The `naraview` command: runs a subcommand and turns faults into exit statuses."""

import os
import sys
from collections.abc import Sequence

from cyclopts import CycloptsError

from naraview.cli.commands import build_app
from naraview.cli.terminal import say
from naraview.errors import NaraViewError, UsageError

INTERRUPTED = 130
CLOSED_PIPE = 141


def run(arguments: Sequence[str]) -> int:
    """Run one command line and return its exit status."""
    try:
        status = build_app(arguments[0] if arguments else "")(arguments, exit_on_error=False)
        sys.stdout.flush()
    except CycloptsError:
        return UsageError.exit_status
    except NaraViewError as error:
        say(f"naraview: {error}")
        return error.exit_status
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        _drop_output()
        return CLOSED_PIPE
    except OSError as error:
        _drop_output()
        place = f"{error.filename}: " if error.filename else ""
        say(f"naraview: {place}{error.strerror or error}")
        return NaraViewError.exit_status
    except MemoryError:
        say("naraview: out of memory; give fewer files or smaller values, or allow more memory")
        return NaraViewError.exit_status
    return int(status or 0)


def _drop_output() -> None:
    """Python flushes again at exit, and would complain of the same pipe or disk."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
