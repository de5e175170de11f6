"""MPI runs: recorded on this machine, or read from OTF2."""
