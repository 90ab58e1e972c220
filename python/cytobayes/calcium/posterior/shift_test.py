"""Which of the model's groups are ensembles, and which are bursts that overlap by chance.

The model explains a neuron's own bursts only through its group, so it also groups neurons whose
bursts happen to coincide. Shifting each trace in time keeps its bursts and breaks every tie. A
group must be more correlated than the best one of its size that a search finds in such copies.
"""

import numpy as np

from cytobayes._runtime.arguments import Floats, Integers

COPIES, SEARCHES = 32, 12
GUMBEL_SCALE = 6**0.5 / np.pi  # the s.d. over which the tail of a maximum falls by a factor of e


def beyond_chance(signals: Floats, groups: Integers, margin: float, seed: int) -> list[int]:
    """The labels of the groups that beat the copies' best by `margin` standard deviations.

    Those that pass leave the copies, and the rest are tried again: fewer neurons offer fewer
    coincidences. As in Benjamini and Hochberg's rule, the chance of an error that is allowed grows
    in proportion to the finds.
    """
    sizes = np.bincount(groups)
    untested, passed = np.flatnonzero(sizes > 1), list[int]()
    if margin == 0:
        return list(untested)
    # Whole numbers keep the sums of products exact, and so the same on every machine.
    signals, rng = np.rint(20 * signals), np.random.default_rng(seed)
    found = np.array([pair_total(signals[groups == label]) for label in range(len(sizes))])
    while untested.size:
        pool, largest = signals[~np.isin(groups, passed)].astype(np.float32), sizes[untested].max()
        best = np.array([_best_totals(_shifted(pool, rng), largest) for _ in range(COPIES)])
        needed = max(margin - GUMBEL_SCALE * np.log1p(len(passed)), margin / 2)
        limits = (best.mean(axis=0) + needed * best.std(axis=0, ddof=1))[sizes[untested] - 1]
        passes = found[untested] > limits
        if not passes.any():
            break
        passed, untested = passed + list(untested[passes]), untested[~passes]
    return passed


def pair_total(signals: Floats) -> float:
    """The sum of the inner products of all pairs of rows."""
    return float(np.square(signals.sum(axis=0)).sum() - np.square(signals).sum()) / 2


def _shifted(signals: Floats, rng: np.random.Generator) -> Floats:
    neurons, bins = signals.shape
    windows = np.lib.stride_tricks.sliding_window_view(np.tile(signals, 2), bins, axis=1)
    return np.asarray(windows[np.arange(neurons), rng.integers(bins, size=neurons)])


def _best_totals(signals: Floats, largest: int) -> Floats:
    """For each size, the highest `pair_total`, growing groups from the closest pairs."""
    products = signals @ signals.T
    np.fill_diagonal(products, -np.inf)  # which also keeps a member from joining twice
    pulls = products[np.argsort(-products.max(axis=1), kind="stable")[:SEARCHES]]
    searches, gains = np.arange(len(pulls)), np.zeros((largest, len(pulls)))
    for size in range(1, largest):
        joining = pulls.argmax(axis=1)
        gains[size] = pulls[searches, joining]
        pulls += products[joining]
    return np.asarray(gains.cumsum(axis=0).max(axis=1))
