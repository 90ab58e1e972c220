"""The files that each command's report may hold, so that a clash is found before the fit."""

_FIT_TABLES = (
    *("models.csv", "bayes_factors.csv", "estimates.csv", "particles.csv", "generations.csv"),
    *("motion.csv", "tracks.csv", "drift_by_time.csv", "drift_by_distance.csv"),
    *("animals.csv", "spread.csv"),
)
MIGRATION_FIT = (
    *_FIT_TABLES,
    *("tracks.png", "drift.png", "check.png", "models.png", "sweep.png", "posterior.png"),
    "animals.png",
)
SWEEP = ("sweep.csv", "sweep.png")
COMPARISON = (
    *("summary.csv", "differences.csv", "differences.png", "animals.png"),
    *_FIT_TABLES,
    *(f"{group}_{name}" for group in ("first", "second") for name in _FIT_TABLES),
)
CALIBRATION = ("trials.csv", "confusion.png", "ranks.png")
PLAN = ("power.csv", "power.png")

DECONVOLUTION = ("neurons.csv", "spikes.csv", "activity.csv", "spikes.png", "chains.png")
CALCIUM_FIT = (
    *DECONVOLUTION,
    *("firing.csv", "similarity.csv", "together.csv"),
    *("firing.png", "similarity.png", "ensembles.png", "ensembles-[0-9]*.png"),
)
