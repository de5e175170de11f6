"""A figure in a notebook's output."""

import base64
import html
import io
from collections.abc import Callable

from PIL import Image

from naraview.engine.exports import Job
from naraview.engine.exports.html import page_of
from naraview.engine.gl.probe import find_opengl

_MOST_INTERACTIVE = 50_000  # things; more would swell the notebook's file
_HEIGHT = 640


def mime_bundle(job: Job, photograph: Callable[[], Image.Image]) -> dict[str, str]:
    """A picture that any front end shows, and a page that turns where scripts may run."""
    bundle = {"text/plain": f"<NaraView figure: {job.state.figure.title or 'untitled'}>"}
    if find_opengl():
        photograph().save(png := io.BytesIO(), "PNG")
        bundle["image/png"] = base64.b64encode(png.getvalue()).decode()
    if job.things <= _MOST_INTERACTIVE:
        bundle["text/html"] = (
            f'<iframe sandbox="allow-scripts" style="width:100%;height:{_HEIGHT}px;border:0" '
            f'srcdoc="{html.escape(page_of(job))}"></iframe>'
        )
    return bundle
