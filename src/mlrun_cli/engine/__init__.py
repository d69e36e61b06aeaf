"""Candidates times folds, planned and run as trials."""
