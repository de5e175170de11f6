"""The views of Fleng programs and of their runs."""
