"""The data dependence view: accesses above a map of the variables, with time running upward."""

from naraview.scenes.views.dependence.view import (
    DependenceView,
    dependence_scene,
    sample_values,
    values_for,
)

__all__ = ["DependenceView", "dependence_scene", "sample_values", "values_for"]
