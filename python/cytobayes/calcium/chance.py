"""Whether an ensemble is more than bursts that overlap by chance, judged without the model.

Shifting each trace in time keeps its bursts and breaks every tie between neurons. An ensemble is
compared with the best group of its size that a greedy search finds in such copies.
"""

import numpy as np

from cytobayes._arguments import Floats, Integers

COPIES, SEARCHES = 19, 12


def rises(traces: Floats, width: float, decay: float) -> Floats:
    """Each neuron's influx over about `width` frames, with mean 0 and s.d. 1 unless it is flat."""
    step = max(1, min(round(width / 2), traces.shape[1] // 2))
    seen = ~np.isnan(traces)
    starts = np.arange(0, traces.shape[1] // step * step, step)
    sums, counts = (
        np.add.reduceat(x, starts, axis=1, dtype=float) for x in (np.where(seen, traces, 0), seen)
    )
    levels = sums / np.maximum(counts, 1)
    influx = levels[:, 1:] - np.exp(-step / decay) * levels[:, :-1]
    known = (counts[:, 1:] > 0) & (counts[:, :-1] > 0)
    mean = (influx * known).sum(axis=1, keepdims=True) / known.sum(axis=1, keepdims=True).clip(1)
    influx = (influx - mean) * known  # so that frames dropped from all traces tie none together
    influx[:, 1:] += influx[:, :-1].copy()
    return np.asarray(influx / (influx.std(axis=1, keepdims=True) + 1e-9))


def shift_p_values(signals: Floats, clusters: Integers, seed: int) -> Floats:
    """For each label in use, in order. They allow for the search; the least possible is 0.05."""
    groups = [signals[clusters == label] for label in np.unique(clusters)]
    sizes = np.array([len(group) for group in groups])
    found = [(np.square(group.sum(axis=0)).sum() - np.square(group).sum()) / 2 for group in groups]
    rng, beaten = np.random.default_rng(seed), np.ones(len(groups))
    neurons, bins = signals.shape
    for _ in range(COPIES):
        shifted = np.take_along_axis(
            signals, (np.arange(bins) + rng.integers(bins, size=(neurons, 1))) % bins, 1
        )
        shifted = shifted.astype(np.float32)
        beaten += _best_groups(shifted @ shifted.T, sizes.max())[sizes - 1] >= found
    return np.where(sizes > 1, beaten / (COPIES + 1), 1.0)


def _best_groups(products: Floats, largest: int) -> Floats:
    """For each size, the highest sum over pairs, growing groups from the closest pairs."""
    np.fill_diagonal(products, -np.inf)  # which also keeps a member from joining twice
    pulls = products[np.argsort(-products.max(axis=1))[:SEARCHES]]
    totals, best = np.zeros(len(pulls)), [0.0]
    for _ in range(largest - 1):
        totals += pulls.max(axis=1)
        pulls += products[pulls.argmax(axis=1)]
        best.append(totals.max())
    return np.array(best)
