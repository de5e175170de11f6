"""C, after the preprocessor, to the IR. docs/c.md says how pointers are modelled."""
