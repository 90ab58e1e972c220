"""Comparing and matching partitions. A label of -1 marks a neuron that was left out."""

from collections.abc import Sequence

import numpy as np

from cytobayes._arguments import Floats, Integers

SAME_ENSEMBLE = 0.25  # the least Jaccard overlap for an ensemble to keep an earlier window's label


def evenly(draws: Integers, most: int) -> Integers:
    return draws.take(np.linspace(0, len(draws) - 1, min(most, len(draws))).astype(int), axis=0)


def overlaps(first: Integers, second: Integers) -> Integers:
    """How many neurons have each pair of labels."""
    rows, columns = int(first.max()) + 1, int(second.max()) + 1
    both = (first >= 0) & (second >= 0)
    cells = np.bincount(first[both] * columns + second[both], minlength=rows * columns)
    return cells.reshape(rows, columns)


def _best_pairs(scores: Floats | Integers) -> tuple[Integers, Integers]:
    from scipy.optimize import linear_sum_assignment

    return linear_sum_assignment(scores, maximize=True)


def counterparts(clusters: Integers, draw: Integers) -> Integers:
    """For each cluster, the label that most of its members have in the draw."""
    return np.asarray(overlaps(clusters, draw).argmax(axis=1))


def confidence(clusters: Integers, draws: Integers) -> Floats:
    """The share of draws in which each neuron is in the ensemble that is paired with its own."""
    hits = np.zeros(len(clusters))
    for draw in draws:
        table = overlaps(clusters, draw)
        ours, theirs = _best_pairs(table)
        paired = np.full(len(table), -1)
        paired[ours] = theirs
        hits += paired[clusters] == draw
    return hits / len(draws)


def match_windows(partitions: Sequence[Integers]) -> list[Integers]:
    """For each window, new names for its labels, so that an ensemble keeps its name over time.

    An ensemble is compared with each earlier one as that was last seen.
    """
    known = np.zeros((0, len(partitions[0])), bool)
    renamings = []
    for labels in partitions:
        members = labels == np.arange(labels.max() + 1)[:, None]
        shared = members.astype(int) @ known.T
        jaccard = shared / (members.sum(axis=1)[:, None] + known.sum(axis=1) - shared)
        ours, theirs = _best_pairs(np.where(jaccard >= SAME_ENSEMBLE, jaccard, 0))
        close = jaccard[ours, theirs] >= SAME_ENSEMBLE
        names = np.full(len(members), -1)
        names[ours[close]] = theirs[close]
        new = names < 0
        names[new] = len(known) + np.arange(new.sum())
        known = np.vstack([known, members[new]])
        known[names] = members
        renamings.append(names)
    return renamings
