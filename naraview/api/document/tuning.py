"""Single changes to the settings of the dependence view, starting from what it shows."""

from collections.abc import Mapping, Sequence
from typing import Any

from naraview.analysis.verdict import Witness
from naraview.api.document.views import Views
from naraview.scenes.views.dependence import DependenceView
from naraview.scenes.views.options import Place


class Tuning:
    """Loops go by their stable names. Nothing changes while no dependence view is shown."""

    def __init__(self, views: Views) -> None:
        self._views = views

    @property
    def grids(self) -> Mapping[str, Sequence[int]]:
        chosen = self._views.options.grids
        return chosen if chosen is not None else {self._view.loop.name: ()} if self._view else {}

    def set_value(self, name: str, value: int) -> None:
        self._views.set_options(values={**self._views.options.values, name: value})

    def show_witness(self, witness: Witness) -> None:
        """Its values, with nothing hidden that could be its bar."""
        settable = self._view.values if self._view else {}
        values = {name: value for name, value in witness.values.items() if name in settable}
        self._views.set_options(values=values, time="", hide=(), window=None, variables=())

    def set_carried_only(self, only: bool) -> None:
        self._views.set_options(carried_only=only)

    def set_layer(self, name: str, shown: bool) -> None:
        others = tuple(hidden for hidden in self._views.options.hide if hidden != name)
        self._views.set_options(hide=others if shown else (*others, name))

    def set_mode(self, loop: str, mode: str) -> None:
        """A loop whose iterations no longer show loses its grid."""
        time, grids = self._views.options.time, self._views.options.grids
        hidden = [
            name for name in grids or () if mode != "statement" and name.startswith(f"{loop}/")
        ]
        hidden += [loop] * (mode == "together")
        self._views.set_options(
            time={**({} if isinstance(time, str) else time), loop: mode},
            grids=grids and {name: at for name, at in grids.items() if name not in hidden},
        )

    def set_grid(self, loop: str, at: Sequence[int] | None) -> None:
        """At some index values, at all of them if none is given, or with None nowhere."""
        grids = {name: own for name, own in self.grids.items() if name != loop}
        time = self._views.options.time
        if at is not None and not isinstance(time, str):
            time = {
                name: mode
                for name, mode in time.items()
                if not loop.startswith(f"{name}/") and (name, mode) != (loop, "together")
            }
        self._views.set_options(grids=grids if at is None else grids | {loop: at}, time=time)

    def set_window(self, first: int, last: int) -> None:
        self._views.set_options(window=(first, last))

    def set_variable(self, name: str, shown: bool) -> None:
        if self._view:
            every, usual = self._view.variables, self._view.usual_variables
            chosen = self._views.options.variables or usual
            names = [one for one in every if (shown if one == name else one in chosen)]
            self._views.set_options(variables=() if names == usual else tuple(names))

    def fold_of(self, name: str) -> int:
        fold = self._views.options.fold.get(name, 1)
        return fold if isinstance(fold, int) else max(fold)

    def set_fold(self, name: str, elements: int) -> None:
        self._views.set_options(fold={**self._views.options.fold, name: elements})

    def axes_of(self, name: str) -> str:
        """The dimensions along x and y, as `2,1`; a dash stands for none."""
        place = self._view.places.get(name, Place()) if self._view else Place()
        ways = [*map(str, place.axes), "-", "-"][:2]
        return ",".join(reversed(ways) if place.turn else ways)

    def set_axes(self, name: str, ways: str) -> None:
        axes = tuple(int(way) for way in ways.split(",") if way != "-")
        self._put(name, self._chosen(name)._replace(axes=axes, turn=ways.startswith("-")))

    def place(self, name: str, **corner: Any) -> None:
        """Move a variable to an `x`, a `y`, or both."""
        if self._view and (now := self._view.places.get(name)):
            self._put(name, self._chosen(name)._replace(**{"x": now.x, "y": now.y, **corner}))

    def move(self, name: str, x: float, y: float) -> None:
        if self._view and (now := self._view.places.get(name)):
            self.place(name, x=round((now.x or 0) + x), y=round((now.y or 0) + y))

    @property
    def _view(self) -> DependenceView | None:
        return self._views.drawings["dependence"].dependence

    def _chosen(self, name: str) -> Place:
        return self._views.options.place.get(name, Place())

    def _put(self, name: str, place: Place) -> None:
        self._views.set_options(place={**self._views.options.place, name: place})
