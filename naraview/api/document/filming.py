"""What a document shows, in the words of a tour."""

from dataclasses import fields
from typing import Any

from naraview.api.document.document import Document
from naraview.errors import NaraViewError
from naraview.scenes.views.options import DEFAULTS


def tour_scene(document: Document, view: str) -> dict[str, Any]:
    """The keys of a `[scene]` table that draws one of the document's views again."""
    if document.sight is None or (level := document.sight.level) is None:
        raise NaraViewError("There is no view to add yet.")
    if document.buffers.unsaved:
        raise NaraViewError("A tour reads the files on disk: save your edits first.")
    views, reading = document.views, document.options
    options = views.options if view == "dependence" else views.structure_options
    chosen = {field.name: getattr(options, field.name) for field in fields(options)}
    scene = {name: value for name, value in chosen.items() if value != getattr(DEFAULTS, name)}
    if "place" in scene:
        scene["place"] = {
            name: {key: value for key, value in place._asdict().items() if value is not None}
            for name, place in options.place.items()
        }
    given = {"include": reading.include_dirs, "define": reading.defines, "form": reading.form}
    given_too = {"assume": reading.assumptions, "line_length": reading.line_length}
    scene |= {key: value for key, value in {**given, **given_too}.items() if value}
    tops = views.drawings[view].tops
    named = {"loop": tops[0].name} if len(tops) == 1 else {}
    if len(tops) > 1 and len(document.listing.files) > 1:
        named = {"loop": level.routine.name}
    return {"file": document.paths, "view": view, **named, **scene}
