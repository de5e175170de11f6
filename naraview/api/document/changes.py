"""What a document tells its listeners."""

from enum import Flag, auto


class Change(Flag):
    LISTING = auto()
    LOCATION = auto()
    """The open file or level, or the analysis behind them."""
    SELECTION = auto()
    """The selected node or the marked references."""
    STRUCTURE = auto()
    CFG = auto()
    DEPENDENCE = auto()
    OVERVIEW = auto()
    DETAIL = auto()
    """The iterations or the statements."""
    TEXT = auto()
    """A buffer, or the faults in it."""
    OFFERS = auto()
    PREVIEWS = auto()
    NOTICE = auto()
