"""R-hat and effective sample sizes, of draws shaped (..., chains, draws).

They are rank-normalised (Vehtari et al. 2021). ArviZ would rank one quantity at a time, which takes
a tenth as long as a whole calcium fit, so it is given normal scores that are made all at once.
"""

import numpy as np

from cytobayes._runtime.arguments import Floats


def rhat(draws: Floats) -> Floats:
    """The worse of the bulk's and the tails'. A constant has 1."""
    from arviz_stats.base import array_stats

    halves = _halves(draws)
    folded = np.abs(halves - np.median(halves, axis=(-2, -1), keepdims=True))
    with np.errstate(divide="ignore", invalid="ignore"):
        both = array_stats.rhat(_normal_scores(np.stack([halves, folded])), method="identity")
    return np.asarray(np.nan_to_num(np.fmax(*both), nan=1, posinf=np.inf))


def effective_draws(draws: Floats) -> Floats:
    """Of the bulk."""
    from arviz_stats.base import array_stats

    return np.asarray(array_stats.ess(_normal_scores(draws), method="mean"))


def effective_draws_of_chances(chances: Floats) -> Floats:
    """Of (chains, neurons, frames): how many independent draws would agree as well as these do."""
    mean = chances.mean(axis=0)
    doubt = 1 + (mean * (1 - mean)).sum(axis=1)  # errors far below one spike do not matter
    error = chances.var(axis=0, ddof=1).sum(axis=1) / len(chances)
    return np.asarray(doubt / (error + 1e-6))


def _halves(draws: Floats) -> Floats:
    half = draws.shape[-1] // 2
    return np.concatenate([draws[..., :half], draws[..., -half:]], axis=-2)


def _normal_scores(draws: Floats) -> Floats:
    from scipy.special import ndtri
    from scipy.stats import rankdata

    ranks = rankdata(draws.reshape(*draws.shape[:-2], -1), axis=-1)
    size = ranks.shape[-1]
    scores = ndtri((np.arange(2, 2 * size + 1) / 2 - 3 / 8) / (size + 1 / 4))  # ties give halves
    return np.asarray(scores[(2 * ranks).astype(int) - 2].reshape(draws.shape))
