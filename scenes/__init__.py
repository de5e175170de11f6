"""Facts to scene descriptions: plain data, no VTK."""
