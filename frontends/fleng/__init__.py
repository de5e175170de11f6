"""Fleng, Flat GHC and KL1 text to core Fleng clauses, and back."""
