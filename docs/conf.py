"""Builds the manual as a site: `make site`."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent))

project = html_title = "NaraView"
extensions = [
    "myst_parser",
    "cyclopts.sphinx_ext",
    "sphinx.ext.autodoc",
]
html_theme = "furo"
html_show_copyright = False
myst_heading_anchors = 3
default_role = "literal"
autodoc_member_order = "bysource"
autodoc_default_options = {"members": True, "exclude-members": "count, __new__"}
python_use_unqualified_type_names = True
suppress_warnings = ["misc.highlighting_failure"]
