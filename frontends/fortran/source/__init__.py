"""Fixed and free form, to classified statements and tokens."""
