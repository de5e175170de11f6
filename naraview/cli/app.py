"""The `naraview` command: finds the subcommands and turns faults into exit statuses."""

import os
import pkgutil
import sys
from collections.abc import Sequence
from typing import NoReturn

from cyclopts import App, CycloptsError, Parameter

from naraview.cli import commands
from naraview.cli.terminal import say
from naraview.errors import NaraViewError, UsageError

INTERRUPTED = 130
CLOSED_PIPE = 141


def build_app() -> App:
    app = App(
        name="naraview",
        help="See why loops are not parallel, and fix them.",
        help_format="plaintext",
        default_parameter=Parameter(negative=()),
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    for module in pkgutil.iter_modules(commands.__path__):
        app.command(f"{commands.__name__}.{module.name}:{module.name}", name=module.name)
    return app


def run(arguments: Sequence[str] | None = None) -> int:
    """Run one command line and return its exit status."""
    try:
        status = build_app()(arguments, exit_on_error=False)
        sys.stdout.flush()
    except CycloptsError:
        return UsageError.exit_status
    except NaraViewError as error:
        say(f"naraview: {error}")
        return error.exit_status
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        # Python flushes again at exit, and would complain of the same pipe.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return CLOSED_PIPE
    return int(status or 0)


def main() -> NoReturn:
    sys.exit(run())
