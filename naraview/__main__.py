"""The process around the command line."""

import io
import os
import signal
import sys
from typing import NoReturn


def main() -> NoReturn:
    # Ctrl-C needs no traceback while modules load, and nothing is half written yet.
    usual = signal.getsignal(signal.SIGINT)
    if usual is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    from naraview.cli.app import run

    signal.signal(signal.SIGINT, usual)
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is signal.SIG_DFL:  # nohup's choice stands
            signal.signal(number, _unwind)
    if sys.stdout is None:  # started with it closed
        sys.stdout = open(os.devnull, "w")  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    sys.exit(run(sys.argv[1:]))


def _unwind(number: int, _: object) -> NoReturn:
    """A job that is cancelled takes its scratch files and its processes with it."""
    signal.signal(number, signal.SIG_DFL)
    sys.exit(128 + number)


if __name__ == "__main__":
    main()
