"""Whether untracked cells enter and leave the field of view, which the models do not allow for."""

from cytobayes.migration.observations import Observations

HIDDEN = 0.25  # the share of a closed population that may hide in each snapshot
FALSE_ALARMS = 0.001


def count_is_steady(animal: Observations) -> bool:
    """Whether the count varies no more than if some of the cells hid at random in each snapshot."""
    from scipy.special import chdtri

    counts = animal.snapshots()[2]
    variance = HIDDEN * counts.mean()  # of a binomial count
    return bool(counts.size * counts.var() <= variance * chdtri(counts.size - 1, FALSE_ALARMS))


def has_moved(animal: Observations) -> bool:
    """Whether the last third of the snapshots differ from the first by more than chance."""
    from scipy.stats import ks_2samp

    snapshot = animal.snapshots()[1]
    first, last = animal.distances[snapshot == 0], animal.distances[3 * snapshot > 2 * snapshot[-1]]
    # Cells are seen again and again, so the later snapshots are worth no more than one.
    return bool(
        ks_2samp(first, last[:: last.size // first.size or 1], method="asymp").pvalue < FALSE_ALARMS
    )
