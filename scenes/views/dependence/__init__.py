"""The data dependence view: accesses above a map of the variables, with time running upward."""

from naraview.scenes.views.dependence.view import DependenceView, dependence_scene

__all__ = ["DependenceView", "dependence_scene"]
