"""Privatization, reductions and liveness: the dependences that a clause removes."""
