"""Source text to IR: one IR for Fortran and C; clauses for Fleng."""
