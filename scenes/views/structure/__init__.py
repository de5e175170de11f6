"""The program structure view."""

from naraview.scenes.views.structure.view import structure_scene

__all__ = ["structure_scene"]
