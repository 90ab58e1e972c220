"""Whether simulated tracks move like the real ones: MSD, step lengths and turning angles."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cytobayes._runtime.arguments import Floats
from cytobayes._runtime.results import Block, PrintedTable
from cytobayes.migration.movement.paths import Paths

LAGS = (1, 2, 4, 8, 16, 32)  # in frames
FEWEST_PAIRS = 30  # for a lag past the first
LENGTH_BINS, ANGLE_BINS = 40, 12
# A misfit matters if it is this large: a ratio of MSDs, a KS distance, a gap in the mean cosine.
MOST_RATIO, MOST_DISTANCE, MOST_TURNING = 1.5, 0.15, 0.15
_STILL = 1e-10  # µm²: an MSD that is as good as none


@dataclass(frozen=True, eq=False)
class Likeness:
    """In each array, row 0 is the data's, and each other row is from one simulation."""

    lags_min: Floats
    msd: Floats  # (1 + simulations, lags), in µm²
    length_edges: Floats  # in µm; the last bin is open
    lengths: Floats  # (1 + simulations, bins): the shares of steps
    angles: Floats  # (1 + simulations, bins): the shares of turns, from 0 to 180 degrees
    cosines: Floats  # (1 + simulations,): the mean cosine of turns

    @property
    def misfits(self) -> dict[str, float]:
        """The worst ratio of simulated to real MSD, the KS distance, and the gap in turning."""
        ratios = (self.msd[1:].mean(axis=0) + _STILL) / (self.msd[0] + _STILL)
        sizes = self._sizes()[:, 0]
        worst = float(ratios[abs(np.log(ratios)).argmax()]) if ratios.size else 1.0
        return {"msd": worst, "step_lengths": float(sizes[1]), "turning": float(sizes[2])}

    @property
    def p_value(self) -> float:
        """The share of data sets, the real one included, that lie as far from the simulations."""
        sizes = self._sizes()
        worst = (sizes / (sizes.std(axis=1, keepdims=True) + 1e-30)).max(axis=0)
        return float((worst >= worst[0]).mean())

    def failings(self) -> list[str]:
        """Misfits that are both large, and larger than any simulation's own."""
        sizes, found = self._sizes(), self.misfits
        limits = np.log(MOST_RATIO), MOST_DISTANCE, MOST_TURNING
        texts = (
            f"their MSD is up to {found['msd']:.2g} times the real one",
            f"their step lengths differ by {found['step_lengths']:.2f} (KS distance)",
            f"the mean cosine of their turns differs by {found['turning']:.2f}",
        )
        rows = zip(sizes, limits, texts, strict=True)
        return [text for size, limit, text in rows if size[0] > max(limit, size[1:].max())]

    def table(self) -> Block:
        rows: list[tuple[object, ...]] = [
            (f"MSD over {lag:.3g} min (µm²)", float(msd[0]), float(msd[1:].mean()))
            for lag, msd in zip(self.lags_min, self.msd.T, strict=True)
        ]
        rows.append(
            ("mean cosine of turns", *map(float, (self.cosines[0], self.cosines[1:].mean())))
        )
        rows.append(("KS distance of step lengths", "", self.misfits["step_lengths"]))
        return PrintedTable(("check", "real", "simulated"), rows)

    def _sizes(self) -> Floats:
        """(3, 1 + simulations): how far each data set lies from the simulations' mean."""
        logs = np.log((self.msd + _STILL) / (self.msd[1:].mean(axis=0) + _STILL))
        below = self.lengths.cumsum(axis=1)
        gaps = logs, below - below[1:].mean(axis=0), self.cosines[:, None] - self.cosines[1:].mean()
        return np.array([abs(gap).max(axis=1, initial=0) for gap in gaps])


class Measures:
    """Takes the same measures of any tracks that were seen when the real ones were."""

    def __init__(self, paths: Paths) -> None:
        self._paths, usual = paths, abs(paths.minutes / paths.interval - 1) < 0.5
        self._usual = np.flatnonzero(usual)
        self._turns = np.flatnonzero(paths.follows & usual & np.roll(usual, 1))
        unusual, self._spans = np.append(0, np.cumsum(~usual)), {}
        for lag in LAGS:
            first = np.arange(max(paths.track.size - lag + 1, 0))
            whole = paths.track[first] == paths.track[first + lag - 1]
            first = first[whole & (unusual[first + lag] == unusual[first])]
            if first.size >= (FEWEST_PAIRS if lag > 1 else 1):
                self._spans[lag] = first
        lengths = np.linalg.norm(paths.moves[self._usual], axis=1)
        # Bins of equal counts see a misfit among short steps as well as among long ones.
        levels = np.arange(1, LENGTH_BINS) / LENGTH_BINS
        inner = np.quantile(lengths, levels) if lengths.size else []
        self._edges = np.unique([0, *inner, lengths.max(initial=0) + 1e-9])

    def of(self, moves: Floats) -> tuple[Floats, Floats, Floats, float]:
        by_axis = np.ascontiguousarray(moves.T, float)
        travelled = np.pad(by_axis.cumsum(axis=1), ((0, 0), (1, 0)))
        msd = [
            np.square(travelled[:, lag:] - travelled[:, :-lag]).sum(axis=0)[first].mean()
            for lag, first in self._spans.items()
        ]
        lengths = np.sqrt(np.square(by_axis).sum(axis=0))
        headings = by_axis / np.maximum(lengths, 1e-30)
        cosines = (headings[:, 1:] * headings[:, :-1]).sum(axis=0)[self._turns - 1].clip(-1, 1)
        bins = (np.arccos(cosines) / np.pi * ANGLE_BINS).astype(int).clip(max=ANGLE_BINS - 1)
        counts = np.histogram(lengths[self._usual], [*self._edges[:-1], np.inf])[0]
        turns = max(cosines.size, 1)
        angles = np.bincount(bins, minlength=ANGLE_BINS) / turns
        return np.array(msd), counts / max(self._usual.size, 1), angles, cosines.sum() / turns

    def likeness(self, simulated: Sequence[tuple[Floats, Floats, Floats, float]]) -> Likeness:
        msd, lengths, angles, cosines = map(
            np.array, zip(self.of(self._paths.moves), *simulated, strict=True)
        )
        lags = self._paths.interval * np.array([*self._spans], float)
        return Likeness(lags, msd, self._edges, lengths, angles, cosines)
