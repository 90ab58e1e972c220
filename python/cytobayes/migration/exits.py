"""Whether the edge of the field of view could make tracked cells seem to move towards the wound.

The step that takes a cell out of view is never seen, so the steps that remain lean inwards.
"""

from collections.abc import Sequence

import numpy as np

from cytobayes._runtime.arguments import Floats
from cytobayes.migration.observations import Observations
from cytobayes.migration.wounds import Point

CONFIDENCE = 0.99  # one-sided, that the net movement is clearly past a limit


def edge_could_explain(animals: Sequence[Observations]) -> bool:
    """Whether tracks are cut short, and their net movement is within what that can cause.

    It uses only times, distances and tracks. Animals with no tracks or no wound are passed over.
    """
    from scipy.special import stdtrit

    tracked = [_by_track(a) for a in animals if a.tracks is not None and a.has_wound]
    if not tracked:
        return False
    inwards, minutes, cut, unseen, spreading = np.concatenate(tracked, axis=1)
    if not cut.any():
        return False
    count = np.count_nonzero(minutes)
    if count < 2:
        return True
    net = inwards.sum()
    residuals = inwards - net * minutes / minutes.sum()
    margin = stdtrit(count - 1, CONFIDENCE) * np.sqrt(residuals @ residuals * count / (count - 1))
    return bool(-spreading.sum() - margin <= net <= unseen.sum() + margin)


def _by_track(animal: Observations) -> Floats:
    """(5, tracks): the µm moved inwards, the minutes watched, whether the track is cut short, the
    µm outwards that this may hide, and the µm outwards that random steps alone may carry the cell.
    """
    first, track = animal.track_starts()
    before, after = animal.steps()
    owner = track[before]
    gaps = animal.times[after] - animal.times[before]
    steps = animal.distances[before] - animal.distances[after]

    def total(values: Floats) -> Floats:
        return np.bincount(owner, values, first.size).astype(float)

    starts, minutes, slack = animal.times[first], total(gaps), gaps.min() / 2
    entered = starts > animal.times[0] + slack
    left = starts + minutes < animal.times[-1] - slack

    wander = steps - gaps * steps.sum() / gaps.sum()
    squares = max(wander @ wander, 1e-300)
    # A longer step is likelier to be the one that crosses an edge.
    crossing = squares / max(abs(wander).sum(), 1e-100)
    # A cell that persists goes on by this many more such steps, as it leaves and as it enters.
    memory = max(0.0, (wander[1:] * wander[:-1])[np.diff(owner) == 0].sum() / squares)
    onwards = memory / (1 - memory)
    unseen = crossing * (left * (1 + onwards) + entered * onwards)

    # Steps across the line to the wound, or through the wound, only add to the distance.
    across = animal.wound.axes - 1 if isinstance(animal.wound, Point) else 1
    distances = abs(animal.distances[before])
    spreading = np.sqrt(distances**2 + across * (1 + 2 * onwards) * wander**2) - distances
    return np.array([total(steps), minutes, entered | left, unseen, total(spreading)])
