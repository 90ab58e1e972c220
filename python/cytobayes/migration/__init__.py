"""Do these cells move with direction, or at random?"""

from typing import TYPE_CHECKING

from cytobayes._runtime.extras import lazy_exports
from cytobayes.migration.fitting import fit
from cytobayes.migration.models import Model
from cytobayes.migration.observations import Observations
from cytobayes.migration.outward import Sweep
from cytobayes.migration.results import Fit
from cytobayes.migration.simulation import simulate, simulate_experiment
from cytobayes.migration.snapshots.predictive import PredictiveCheck
from cytobayes.migration.studies.calibration import Calibration, calibrate
from cytobayes.migration.studies.comparison import Comparison, compare
from cytobayes.migration.wounds import Line, Outline, Point

if TYPE_CHECKING:
    from cytobayes.migration import plots
    from cytobayes.migration.io import read_positions, read_sightings, read_wound
    from cytobayes.migration.io.observations import read
else:
    __getattr__ = lazy_exports(
        __name__,
        {
            "plots": "plots",
            "read": "io.observations",
            "read_positions": "io",
            "read_sightings": "io",
            "read_wound": "io",
        },
    )

__all__ = [
    "Calibration",
    "Comparison",
    "Fit",
    "Line",
    "Model",
    "Observations",
    "Outline",
    "Point",
    "PredictiveCheck",
    "Sweep",
    "calibrate",
    "compare",
    "fit",
    "plots",
    "read",
    "read_positions",
    "read_sightings",
    "read_wound",
    "simulate",
    "simulate_experiment",
]
