"""Figures of migration fits. Each draws on the axes given, or on new ones, and returns them."""

from cytobayes.migration.plots.checks import msd, predictive_check, step_lengths, turning_angles
from cytobayes.migration.plots.directions import rose
from cytobayes.migration.plots.drift import drift_by_distance, drift_by_time
from cytobayes.migration.plots.field import tracks
from cytobayes.migration.plots.planning import power
from cytobayes.migration.plots.studies import animals, confusion, difference, ranks, sweep
from cytobayes.stats.plots import corner, joint, marginal, model_probabilities

__all__ = [
    "animals",
    "confusion",
    "corner",
    "difference",
    "drift_by_distance",
    "drift_by_time",
    "joint",
    "marginal",
    "model_probabilities",
    "msd",
    "power",
    "predictive_check",
    "ranks",
    "rose",
    "step_lengths",
    "sweep",
    "tracks",
    "turning_angles",
]
