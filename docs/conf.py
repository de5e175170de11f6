"""Builds the manual as a site: `make site`."""

from sphinx.application import Sphinx

from naraview.cli.commands import build_app

project = html_title = "NaraView"
extensions = ["myst_parser", "sphinx.ext.autodoc"]
html_theme = "furo"
html_show_copyright = False
smartquotes = False  # or --help would begin with a dash
myst_heading_anchors = 3
default_role = "literal"
autodoc_member_order = "bysource"
autodoc_default_options = {"members": True}
python_use_unqualified_type_names = True
suppress_warnings = ["misc.highlighting_failure"]


def add_commands(_: Sphinx, page: str, source: list[str]) -> None:
    if page == "reference/commands":
        generated = build_app().generate_docs("markdown", heading_level=1)
        source[0] += generated[generated.index("\n## naraview ") :]


def setup(app: Sphinx) -> None:
    app.connect("source-read", add_commands)
