"""Keeps one selection across any number of views."""

from typing import Protocol
from weakref import WeakKeyDictionary


class Linkable(Protocol):
    def highlight(self, htg: int | None, /) -> None:
        """Show this HTG node's subtree as selected, or nothing."""


class Linker:
    """Passes an HTG id from the view that selected it to the others. It keeps no view alive.

    >>> linker = naraview.Linker()
    >>> flow = naraview.Viewer(loop.cfg_scene(), linker=linker)
    >>> flow.select(loop.node.id)
    >>> linker.selection == loop.node.id
    True
    """

    def __init__(self) -> None:
        self.selection: int | None = None
        self._views: WeakKeyDictionary[Linkable, None] = WeakKeyDictionary()
        self._publishing = False

    def __len__(self) -> int:
        return len(self._views)

    def join(self, view: Linkable) -> None:
        """Tell this view of each selection from now on.

        >>> naraview.Linker().join(viewer)
        """
        self._views[view] = None
        if self.selection is not None:
            self._deliver([view])

    def leave(self, view: Linkable) -> None:
        """Stop telling this view.

        >>> linker = naraview.Linker()
        >>> linker.join(viewer)
        >>> linker.leave(viewer)
        """
        self._views.pop(view, None)

    def publish(self, htg: int | None, source: Linkable | None = None) -> None:
        """Tell every view but the source. What a view publishes on being told is an echo.

        >>> naraview.Linker().publish(loop.node.id)
        """
        if not self._publishing:
            self.selection = htg
            self._deliver([view for view in self._views if view is not source])

    def _deliver(self, views: list[Linkable]) -> None:
        was_publishing, self._publishing = self._publishing, True
        try:
            for view in views:
                if view in self._views:
                    view.highlight(self.selection)
        finally:
            self._publishing = was_publishing
