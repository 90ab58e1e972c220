"""Comparing and matching partitions. A label of -1 marks a neuron that is in no group."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from cytobayes._runtime.arguments import Floats, Integers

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


def keeping(labels: Integers, kept: Sequence[int]) -> Integers:
    """The kept labels, numbered from 0 in the order given, and -1 for the others."""
    names = np.full(labels.max() + 1, -1)
    names[list(kept)] = np.arange(len(kept))
    return names[labels]


def numbered_alone(labels: Integers) -> Integers:
    """With a new label of its own in place of each -1."""
    return np.where(labels < 0, labels.max() + np.cumsum(labels < 0), labels)


def without_strays(draws: Integers, belonging: NDArray[np.bool_]) -> Integers:
    """With -1 for lone neurons, and for groups in which most neurons are not `belonging`."""
    groups = draws + (draws.max() + 1) * np.arange(len(draws))[:, None]
    sizes = np.bincount(groups.ravel())
    backing = np.bincount(groups.ravel(), np.broadcast_to(belonging, draws.shape).ravel())
    return np.where(((sizes > 1) & (2 * backing > sizes))[groups], draws, -1)


def confidence(labels: Integers, draws: Integers) -> Floats:
    """The share of draws that have each neuron in its ensemble's counterpart, or likewise alone."""
    hits = np.zeros(len(labels))
    for draw in draws:
        ours, theirs = _best_pairs(overlaps(labels, draw))
        paired = np.full(labels.max() + 2, -2)
        paired[ours], paired[-1] = theirs, -1
        hits += paired[labels] == draw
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
