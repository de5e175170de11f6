"""The views of a run of any kind: its lattice and its timeline."""
