"""The iterations view: a point for each iteration of a nest, and an arrow for each dependence."""

from naraview.scenes.views.iterations.nest import nest_of
from naraview.scenes.views.iterations.view import IterationsView

__all__ = ["IterationsView", "nest_of"]
