"""Mod/ref sets: which variables each routine may write or reach, at any depth of calls."""
