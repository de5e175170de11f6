"""The `naraview` command: finds the subcommands and turns faults into exit statuses."""

import os
import pkgutil
import sys
from collections.abc import Callable, Sequence
from importlib import import_module

from cyclopts import App, CycloptsError, Parameter

from naraview.cli import commands
from naraview.cli.terminal import say
from naraview.errors import NaraViewError, UsageError

INTERRUPTED = 130
CLOSED_PIPE = 141

Command = Callable[..., object]


def build_app(wanted: str = "", adapt: Callable[[Command], Command] = lambda same: same) -> App:
    """If `wanted` names a command, the others are not loaded."""
    app = App(
        name="naraview",
        help="See why loops are not parallel, and fix them.",
        help_format="plaintext",
        default_parameter=Parameter(negative=()),
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    for name in [wanted] if wanted in names else names:
        app.command(adapt(getattr(import_module(f"{commands.__name__}.{name}"), name)), name=name)
    return app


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
