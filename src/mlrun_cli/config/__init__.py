"""Experiment files: their model, loading and overrides."""
