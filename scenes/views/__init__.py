"""One builder a view."""
