"""What tracks show with no law of drift: the drift by time, by distance and by track."""

from typing import TYPE_CHECKING

import numpy as np

from cytobayes._runtime.arguments import Floats, Integers
from cytobayes.migration.movement.edges import Clearance
from cytobayes.migration.movement.paths import Paths
from cytobayes.migration.movement.steps import Timing

if TYPE_CHECKING:
    import pandas as pd

ROWS = 8
LEVEL = 0.9


class Headway:
    """Each step's move towards the wound, less the flow; or with no wound, along the flow."""

    def __init__(self, paths: Paths, flow: Floats) -> None:
        self.paths, flow = paths, flow[: paths.axes]
        if paths.has_wound:
            moves = paths.moves - Timing.of(paths, False).spreading_moves(paths)[:, None]
            moves = moves - flow * paths.minutes[:, None]
            self.towards = np.einsum("ij,ij->i", moves, paths.bearings)
        else:
            self.towards = paths.moves @ flow / max(float(np.linalg.norm(flow)), 1e-300)
        self.lengths = np.linalg.norm(paths.moves, axis=1)

    def by(self, name: str, values: Floats) -> "pd.DataFrame":
        """In stretches of `values` that hold about as many steps, with errors taken over tracks."""
        import pandas as pd

        counted = np.flatnonzero(Clearance.of(self.paths).of_both)
        order = counted[np.argsort(values[counted], kind="stable")]
        # Steps of one value, such as one frame, stay together.
        rank = values[order].searchsorted(values[order])
        cuts = np.flatnonzero(np.diff(rank * ROWS // max(order.size, 1))) + 1
        rows = [self._row(steps, values[steps]) for steps in np.split(order, cuts) if steps.size]
        columns = name, "drift", "low", "high", "speed", "tracks", "from", "to"
        return pd.DataFrame(rows, columns=columns)

    def _row(self, steps: Integers, values: Floats) -> tuple[float, ...]:
        from scipy.special import stdtrit

        track = np.unique(self.paths.track[steps], return_inverse=True)[1]
        moved, minutes = (np.bincount(track, x[steps]) for x in (self.towards, self.paths.minutes))
        drift, shares = moved.sum() / minutes.sum(), minutes / minutes.sum()
        reach = np.inf
        if len(minutes) > 1:
            # The jackknife over tracks, which stays honest where a few long ones dominate.
            error = np.linalg.norm((moved - drift * minutes) / np.sqrt(1 - shares)) / minutes.sum()
            reach = error * stdtrit(max(1 / (shares @ shares) - 1, 1), (1 + LEVEL) / 2)
        middle = float(np.average(values, weights=self.paths.minutes[steps]))
        speed = self.lengths[steps].sum() / minutes.sum()
        return middle, drift, drift - reach, drift + reach, speed, len(minutes), *values[[0, -1]]

    def by_track(self, paused: Floats | None, diffusivity: float) -> "pd.DataFrame":
        import pandas as pd

        paths = self.paths
        minutes, way, moved = map(paths.by_track, (paths.minutes, self.lengths, self.towards))
        net = np.linalg.norm(paths.by_track(paths.moves), axis=1)
        way_or_nan = np.where(way > 0, way, np.nan)
        animal = paths.of_each_animal(range(len(paths.animals)))[paths.firsts]
        names = [np.asarray(own.animal.tracks)[own.starts[own.firsts]] for own in paths.animals]
        columns = {
            "animal": animal,
            "track": [name for each in names for name in each.tolist()],
            "start_min": paths.times[paths.firsts],
            "duration_min": minutes,
            "sightings": paths.lengths + 1,
            "speed": way / minutes,
            "straightness": net / way_or_nan,
            "forward_migration_index": moved / way_or_nan,
            "paused_min": np.nan if paused is None else paths.by_track(paused * paths.minutes),
            "drift": moved / minutes,
            "drift_error": np.sqrt(2 * diffusivity / minutes),
        }
        return pd.DataFrame(columns).drop(columns=["animal"] * (len(paths.animals) == 1))
