"""The scene description itself, as JSON."""

from dataclasses import replace
from pathlib import Path

from naraview.engine.cameras import point
from naraview.engine.exports import Job
from naraview.engine.state import ViewState
from naraview.scenes.json_format import dumps
from naraview.scenes.model import LEAST_ZOOM, MOST_ZOOM, Figure, with_scenes

MOST_THINGS = 3_500_000


def write(job: Job, path: Path) -> None:
    job.refuse_above(MOST_THINGS)
    figure = job.state.as_figure()
    if job.state.hidden or job.state.window:
        figure = _framed_as_seen(figure, job)
    path.write_text(dumps(figure), encoding="ascii")


def _framed_as_seen(figure: Figure, job: Job) -> Figure:
    """What is hidden sets a viewer's framing, yet is not saved: the camera makes up for it."""
    seen = job.picture.panels
    scenes = [
        replace(scene, bounds=(point(panel.fit.box.low), point(panel.fit.box.high)))
        for scene, panel in zip(figure.scenes, seen, strict=True)
    ]
    loaded = ViewState(with_scenes(figure, scenes), job.state.theme).picture(job.page).panels
    for index, (panel, again) in enumerate(zip(seen, loaded, strict=True)):
        zoom = min(max(panel.projection.scale / again.fit.scale, LEAST_ZOOM), MOST_ZOOM)
        camera = panel.camera._replace(zoom=zoom, focus=point(panel.projection.focus))
        scenes[index] = replace(scenes[index], camera=camera)
    return with_scenes(figure, scenes)
