"""Scopes, and what each name in them stands for."""
