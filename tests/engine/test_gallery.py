import re
import shlex
from pathlib import Path

from naraview.cli.commands import build_app

DOCS = Path(__file__).parents[2] / "docs"


def test_each_picture_is_there_and_has_a_command_that_draws_it():
    page = (DOCS / "gallery.md").read_text("utf-8")
    commands = map(shlex.split, re.findall(r"^\$ naraview (.*)", page, re.MULTILINE))
    calls = (build_app().parse_args(words, exit_on_error=False)[1] for words in commands)
    drawn = {DOCS.parent / call.arguments["output"] for call in calls}
    assert drawn == {DOCS / path for path in re.findall(r"^!\[.*]\((.*)\)", page, re.MULTILINE)}
    assert drawn == set((DOCS / "images/gallery").iterdir())
