"""C's side of the transformations."""

from naraview.transforms.c.dialect import C
from naraview.transforms.c.listing import rewritten, silenced
from naraview.transforms.c.toolchain import Gcc

DIALECT = C
TOOLCHAIN = Gcc()

__all__ = ["DIALECT", "TOOLCHAIN", "rewritten", "silenced"]
