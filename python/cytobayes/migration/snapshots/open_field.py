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
