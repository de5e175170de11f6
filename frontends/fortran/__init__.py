"""The Fortran front end: text, then statements, then units, then scopes, then the IR."""
