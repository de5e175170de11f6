"""Scene descriptions to pixels and files. Knows no language."""
