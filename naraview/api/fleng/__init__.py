"""Fleng programs, their runs and their replays, for scripts and for the commands."""
