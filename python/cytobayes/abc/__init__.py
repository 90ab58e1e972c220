"""Approximate Bayesian computation for any simulator."""
