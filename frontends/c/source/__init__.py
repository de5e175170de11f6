"""Preprocessed C, to syntax trees."""
