"""Fitting by ABC, on histograms of each snapshot."""
