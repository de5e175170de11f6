"""Facts to scene descriptions: plain data, no VTK."""

import ctypes
from contextlib import suppress

# The views import pygraphviz, whose wheel brings a libxcb of its own. Were it first to load the
# system's libX11, that would bind to the wrong libxcb, and OpenGL on a display would crash.
with suppress(OSError):
    ctypes.CDLL("libX11.so.6")
