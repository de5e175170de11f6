"""Fleng programs run on a model of PIE64."""
