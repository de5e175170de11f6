"""Facts to checked edits of the user's own text."""
