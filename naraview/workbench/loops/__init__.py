"""The workspace for sources with loops."""
