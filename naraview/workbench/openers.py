"""Which workspace opens which files."""

import os
from collections.abc import Sequence

from naraview.analysis.lookup import split_target
from naraview.api.document.document import Document
from naraview.api.document.location import Spot
from naraview.api.fleng.extensions import is_replayable
from naraview.errors import NaraViewError
from naraview.frontends.options import ReadOptions
from naraview.runs.formats import is_trace
from naraview.scenes.theme import Theme
from naraview.workbench.loops.workspace import LoopWorkspace
from naraview.workbench.saved_scene import SavedSceneWorkspace
from naraview.workbench.workspace import Workspace


def workspace_for(targets: Sequence[str], options: ReadOptions, theme: Theme) -> Workspace:
    """A target is a file, a folder or `FILE:LINE`."""
    places = [_place(target) for target in targets]
    paths = [os.path.normpath(path) for path, _ in places]
    if paths and is_trace(paths[0]):
        from naraview.workbench.replay.traces import TraceWorkspace

        return TraceWorkspace(paths, theme)
    if paths and is_replayable(paths[0]):
        from naraview.workbench.fleng.workspace import FlengWorkspace

        return FlengWorkspace(paths, theme)
    if scenes := [path for path in paths if path.lower().endswith(".json")]:
        if len(paths) > 1:
            raise NaraViewError(f"{scenes[0]} is a saved scene, which opens only by itself")
        return SavedSceneWorkspace(paths[0], theme)
    start = next((Spot(path, line=line) for path, line in places if line), None)
    return LoopWorkspace(Document(paths, options, start), theme)


def _place(target: str) -> tuple[str, int]:
    path, line = split_target(target)
    if not os.path.exists(path) or (line and not line.isdecimal()):
        raise NaraViewError(f"{target}: there is no such file or folder")
    return path, int(line[:12] or 0)
