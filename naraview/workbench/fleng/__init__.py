"""The workspace for Fleng programs and recorded runs."""
