"""The commands, as an object that the reference can name."""

from naraview.cli.commands import build_app

app = build_app()
