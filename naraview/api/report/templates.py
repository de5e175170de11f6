"""The site's templates, in which the user's text stays text."""

import shlex
from functools import cache
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from naraview.analysis import explanation, sentences
from naraview.frontends.source import readable
from naraview.scenes.fonts import drawable


def write(template: str, path: Path, **values: object) -> None:
    path.write_text(_environment().get_template(template).render(values), "utf-8")


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__, "site"),
        autoescape=True,
        finalize=_printable,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=StrictUndefined,
        auto_reload=False,
    )
    environment.globals |= {"sentences": sentences, "explanation": explanation}
    environment.filters |= {"quoted": shlex.quote, "commas": "{:,}".format, "readable": readable}
    return environment


def _printable(value: object) -> object:
    if type(value) is not str or value.isprintable():
        return value
    return "\t".join(map(drawable, value.split("\t")))
