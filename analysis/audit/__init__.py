"""Checks the OpenMP directives that a program already has."""
