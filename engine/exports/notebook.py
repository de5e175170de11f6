"""A figure in a notebook's output."""

import base64
import html
import io
from typing import TYPE_CHECKING

from naraview.engine.exports import Job
from naraview.engine.exports.html import page_of
from naraview.engine.gl.probe import find_opengl
from naraview.engine.layout.picture import Page

if TYPE_CHECKING:
    from naraview.engine.viewer import Viewer

_MOST_INTERACTIVE = 50_000  # things; more would swell the notebook's file
_HEIGHT = 640


def mime_bundle(viewer: "Viewer") -> dict[str, str]:
    """A picture that any front end shows, and a page that turns where scripts may run."""
    job = Job(viewer.state, Page(*viewer.size), viewer.image)
    bundle = {"text/plain": f"<NaraView figure: {viewer.figure.title or 'untitled'}>"}
    if find_opengl():
        viewer.image().save(png := io.BytesIO(), "PNG")
        bundle["image/png"] = base64.b64encode(png.getvalue()).decode()
    if job.things <= _MOST_INTERACTIVE:
        bundle["text/html"] = (
            f'<iframe sandbox="allow-scripts" style="width:100%;height:{_HEIGHT}px;border:0" '
            f'srcdoc="{html.escape(page_of(job))}"></iframe>'
        )
    return bundle
