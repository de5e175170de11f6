"""Runs a loop nest at sample values, many iterations at a time, and logs its accesses."""
