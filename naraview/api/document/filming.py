"""What a document shows, in the words of a tour or of a command line."""

import shlex
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from naraview.api.document.document import Document
from naraview.engine.cameras import spell
from naraview.errors import NaraViewError
from naraview.scenes.model import Camera
from naraview.scenes.views.options import DEFAULTS

_LISTS = {"include": "include_dirs", "define": "defines", "assume": "assumptions"}
_SINGLES = (
    "form",
    "line_length",
    "compile_commands",
    "flags",
    "debug_lines",
    "encoding",
    "observed",
)
_READING = _LISTS | {name: name for name in _SINGLES}
"""The keys of a scene that say how sources are read, with their fields of `ReadOptions`."""


def tour_scene(document: Document, view: str) -> dict[str, Any]:
    """The keys of a `[scene]` table that draws one of the document's views again."""
    if document.location is None or (level := document.location.level) is None:
        raise NaraViewError("There is no view to add yet.")
    if document.buffers.unsaved:
        raise NaraViewError("This names the files on disk: save your edits first.")
    views, reading = document.views, document.options
    options = views.options_for(view)
    chosen = {field.name: getattr(options, field.name) for field in fields(options)}
    scene = {name: value for name, value in chosen.items() if value != getattr(DEFAULTS, name)}
    if "place" in scene:
        scene["place"] = {
            name: {key: value for key, value in place._asdict().items() if value is not None}
            for name, place in options.place.items()
        }
    given = {key: getattr(reading, option) for key, option in _READING.items()}
    scene |= {key: value for key, value in given.items() if value not in (None, (), "")}
    tops = () if view == "overview" else views.drawings[view].tops
    named = {"loop": tops[0].name} if len(tops) == 1 else {}
    if len(tops) > 1 and len(document.listing.files) > 1:
        named = {"loop": level.routine.name}
    return {"file": document.paths, "view": views.drawings[view].view or view, **named, **scene}


def render_command(scene: Mapping[str, Any], camera: Camera, theme: str) -> str:
    """The call of `naraview render` that draws a `tour_scene`."""

    def each(key: str) -> Any:
        return scene.get(key, {}).items()

    def joined(numbers: Any, by: str = ",") -> str:
        return by.join(f"{n:.15g}" for n in ([numbers] if isinstance(numbers, int) else numbers))

    flags = [
        ("view", scene["view"]),
        ("theme", theme),
        ("camera", scene["view"] not in ("cfg", "overview", "statements") and spell(camera)),
    ]
    flags += [(key, item) for key in (*_LISTS, "hide") for item in scene.get(key, ())]
    flags += [(key.replace("_", "-"), str(scene[key])) for key in _SINGLES if key in scene]
    flags += [("set", f"{name}={value}") for name, value in each("values")]
    flags += [("time", f"{loop}={mode}") for loop, mode in each("time")]
    flags += [("grid", f"{loop}={joined(at)}" if at else loop) for loop, at in each("grids")]
    flags += [
        ("grid", scene.get("grids") == {} and "none"),
        ("only", ",".join(scene.get("variables", ()))),
    ]
    flags += [("fold", f"{name}={joined(by, 'x')}") for name, by in each("fold")]
    flags += [("window", joined(scene.get("window", ()), ":"))]
    for name, place in each("place"):
        parts = [joined([place["x"], place["y"]])] if "x" in place else []
        parts += ["turn"] * place["turn"]
        flags += [("place", parts and f"{name}={','.join(parts)}")]
        flags += [("axes", place["axes"] and f"{name}={joined(place['axes'])}")]
    switches = {
        "full": "--full",
        "carried_only": "--carried",
        "verdicts": "--no-verdicts",
        "dim_branching": "--dim-branching",
    }
    words = ["naraview", "render", *filter(None, [scene.get("loop")]), *scene["file"]]
    words += [f"--{name}={value}" for name, value in flags if value]
    words += [flag for key, flag in switches.items() if key in scene]
    return shlex.join([*words, "-o", f"{scene['view']}.png"])
