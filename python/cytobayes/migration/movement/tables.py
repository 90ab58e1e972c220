"""What tracks show with no law of drift: the drift by time, by distance and by track."""

from collections.abc import Mapping, Sequence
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
BEYOND_DOUBT = 0.001  # the chance that cells with no direction would seem to have one so clearly


class Headway:
    """Each step's move towards the wound, less the flow; or with no wound, along the flow."""

    def __init__(self, paths: Paths, motions: Sequence[Mapping[str, Floats]]) -> None:
        """`motions` has the draws of one motion, or of each animal's own."""
        self.paths, names = paths, [f"flow_{axis}" for axis in "xyz"[: paths.axes]]
        flows = np.array([[np.mean(own.get(name, 0.0)) for name in names] for own in motions])
        if paths.has_wound:
            moves = paths.moves - Timing.of(paths, False).spreading_moves(paths)[:, None]
            own = (
                flows[paths.of_each_animal(range(len(flows))).astype(int)]
                if len(flows) > 1
                else flows
            )
            moves = moves - own * paths.minutes[:, None]
            self.towards = np.einsum("ij,ij->i", moves, paths.bearings)
        else:
            flow = flows.mean(axis=0)
            self.towards = paths.moves @ flow / max(float(np.linalg.norm(flow)), 1e-300)
        self.lengths = np.linalg.norm(paths.moves, axis=1)

    def by(self, name: str, values: Floats) -> "pd.DataFrame":
        """In stretches of `values` that hold about as many steps, with errors taken over tracks."""
        import pandas as pd

        rows = []
        for steps in self._stretches(values):
            minutes, own = self.paths.minutes[steps], values[steps]
            drift, reach, tracks = self._drift(self.towards, steps, 1 - LEVEL)
            speed = self.lengths[steps].sum() / minutes.sum()
            band = drift, drift - reach, drift + reach
            rows.append((np.average(own, weights=minutes), *band, speed, tracks, own[0], own[-1]))
        columns = name, "drift", "low", "high", "speed", "tracks", "from", "to"
        return pd.DataFrame(rows, columns=columns)

    def drifts_somewhere(self, values: Floats) -> bool:
        """Whether any stretch of `values` has a drift beyond doubt. With no wound, on any axis."""
        ways = [self.towards] if self.paths.has_wound else list(self.paths.moves.T)
        chance = BEYOND_DOUBT / (ROWS * len(ways))
        found = (self._drift(way, s, chance) for s in self._stretches(values) for way in ways)
        return any(abs(drift) > reach for drift, reach, _ in found)

    def _stretches(self, values: Floats) -> list[Integers]:
        # Inside an outline, no way leads to the wound.
        aimed = self.paths.bearings.any(axis=1) | (not self.paths.has_wound)
        counted = np.flatnonzero(Clearance.of(self.paths).of_both & aimed)
        order = counted[np.argsort(values[counted], kind="stable")]
        # Steps of one value, such as one frame, stay together.
        rank = values[order].searchsorted(values[order])
        cuts = np.flatnonzero(np.diff(rank * ROWS // max(order.size, 1))) + 1
        return [steps for steps in np.split(order, cuts) if steps.size]

    def _drift(self, moves: Floats, steps: Integers, chance: float) -> tuple[float, float, int]:
        """The drift, the error that is passed with that chance, and the count of tracks."""
        from scipy.special import stdtrit

        track = np.unique(self.paths.track[steps], return_inverse=True)[1]
        moved, minutes = (np.bincount(track, x[steps]) for x in (moves, self.paths.minutes))
        drift, shares = moved.sum() / minutes.sum(), minutes / minutes.sum()
        if len(minutes) == 1:
            return drift, np.inf, 1
        # The jackknife over tracks, which stays honest where a few long ones dominate.
        error = np.linalg.norm((moved - drift * minutes) / np.sqrt(1 - shares)) / minutes.sum()
        reach = error * stdtrit(max(1 / (shares @ shares) - 1, 1), 1 - chance / 2)
        return drift, reach, len(minutes)

    def by_track(self, paused: Floats | None, diffusivity: float) -> "pd.DataFrame":
        import pandas as pd

        paths = self.paths
        minutes, way, moved = map(paths.by_track, (paths.minutes, self.lengths, self.towards))
        net = np.linalg.norm(paths.by_track(paths.moves), axis=1)
        way_or_nan = np.where(way > 0, way, np.nan)
        animal = paths.of_each_animal(range(1, len(paths.animals) + 1))[paths.firsts]
        names = [np.asarray(own.animal.tracks)[own.starts[own.firsts]] for own in paths.animals]
        ranks = [each.argsort().argsort() for each in names]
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
        table = pd.DataFrame(columns).iloc[np.lexsort([np.concatenate(ranks), animal])]
        return table.reset_index(drop=True).drop(columns=["animal"] * (len(paths.animals) == 1))
