"""The machine itself: plain Python that numba compiles into one function.

Nothing here allocates or recurses. `loop.advance` hands back to the host whenever the next goal
might not fit in an array, so no index needs a check of its own.
"""
