"""Where the user is heading, and the way back and forward."""

from naraview.api.document.location import Spot


class History:
    def __init__(self, start: Spot | None) -> None:
        self.spot = start
        self.has_moved = True
        """To another level, since this was last cleared. An edit or a selection is no move."""
        self.behind: list[Spot] = []
        self.ahead: list[Spot] = []

    def go(self, spot: Spot) -> None:
        if self.spot and (self.spot.path, self.spot.level) != (spot.path, spot.level):
            self.behind.append(self.spot)
            self.ahead.clear()
        self._arrive(spot)

    def back(self) -> None:
        self._travel(self.behind, self.ahead)

    def forward(self) -> None:
        self._travel(self.ahead, self.behind)

    def _travel(self, source: list[Spot], target: list[Spot]) -> None:
        if source and self.spot:
            target.append(self.spot)
            self._arrive(source.pop())

    def _arrive(self, spot: Spot) -> None:
        self.has_moved |= not (self.spot and spot.level and spot.level is self.spot.level)
        self.spot = spot
