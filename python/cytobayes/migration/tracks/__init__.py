"""Fitting tracks by their likelihood. docs/track-model.md has the equations."""
