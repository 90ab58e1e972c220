"""Priors, posteriors, Bayes factors and convergence. No sampler lives here."""
