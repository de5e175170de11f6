"""The parts of a window that replays a run of any kind."""
