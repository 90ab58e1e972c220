"""A small recording with known answers, and settings under which a fit of it is quick."""

import numpy as np

from cytobayes import calcium

SCENE = calcium.simulate(30, 300, ensembles=3, events_per_s=0.7, seed=1)
QUICK = {"chains": 2, "warmup": 150, "max_sweeps": 150, "seed": 1, "threads": 1}


def correlation(first, second):
    return np.corrcoef(np.ravel(first), np.ravel(second))[0, 1]
