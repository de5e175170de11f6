"""One module a command, holding a function of the same name."""

import pkgutil
from collections.abc import Callable
from importlib import import_module

from cyclopts import App, Parameter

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
    names = [module.name for module in pkgutil.iter_modules(__path__)]
    for name in [wanted] if wanted in names else names:
        app.command(adapt(getattr(import_module(f"{__name__}.{name}"), name)), name=name)
    return app
