"""Cuts traces into the rows that the sampler sees, and joins its results again."""

import math
from dataclasses import dataclass

import numpy as np

from cytobayes._runtime.arguments import Floats
from cytobayes.calcium.prepare.mending.breaks import breaks_within

LANES = 16  # of the widest vector; fixed, so that every CPU cuts traces alike
MARGIN_S, SHORTEST_PIECE_S = 0.4, 8.0


@dataclass(frozen=True)
class Pieces:
    """Overlapping pieces of each trace, which let a few long traces fill the vector lanes."""

    count: int
    frames: int
    margin: int

    @classmethod
    def for_lanes(cls, neurons: int, frames: int, rate_hz: float) -> "Pieces":
        margin = max(4, math.ceil(MARGIN_S * rate_hz))
        count = min(LANES // neurons, frames // max(round(SHORTEST_PIECE_S * rate_hz), 20 * margin))
        return cls(count, frames, margin) if count > 1 else cls(1, frames, 0)

    @property
    def _stride(self) -> int:
        return math.ceil((self.frames - 2 * self.margin) / self.count)

    @property
    def _spans(self) -> list[tuple[int, int]]:
        length = self._stride + 2 * self.margin
        return [(k * self._stride, k * self._stride + length) for k in range(self.count)]

    def cut(self, traces: Floats) -> Floats:
        padding = (0, 0), (0, self._spans[-1][1] - self.frames)
        padded = np.pad(traces, padding, constant_values=np.nan)
        pieces = [padded[:, start:stop] for start, stop in self._spans]
        return np.stack(pieces, axis=1).reshape(-1, pieces[0].shape[1])

    def cut_breaks(self, breaks: Floats) -> Floats:
        by_piece = enumerate(breaks_within(breaks, *span) for span in self._spans)
        return np.vstack([own * [self.count, 1, 1, 1] + [k, 0, 0, 0] for k, own in by_piece])

    def join(self, rows: Floats) -> Floats:
        """Each frame from the piece in which it is farthest from a cut."""
        if self.count == 1:
            return rows
        frames = np.arange(self.frames)
        piece = ((frames - self.margin) // self._stride).clip(0, self.count - 1)
        return rows.reshape(-1, self.count, rows.shape[1])[:, piece, frames - piece * self._stride]
