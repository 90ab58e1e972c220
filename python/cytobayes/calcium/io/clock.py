"""Put frames on an even clock, as the model needs, where a file's times show that some are lost."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from cytobayes._io.errors import ReadError, caution, check_size

_GAP = 1.75  # in usual steps: above the jitter of a camera's clock, below one lost frame
_SHORTENED_PAUSE = 100  # frames, over which calcium all but decays


@dataclass(frozen=True)
class Clock:
    frames: NDArray[np.intp]  # of each of the file's rows, from 0
    rate: float | None  # frames in one unit of the file's times
    shortened: bool = False  # pauses would have more than doubled the recording

    @classmethod
    def from_times(cls, times: NDArray[np.float64]) -> Self:
        """`times` must increase."""
        steps = np.diff(times)
        if not len(steps):
            return cls(np.arange(len(times)), None)
        usual = np.quantile(steps, 0.5, method="lower")
        # A late timestamp is made up by a short step after it, and no frame is lost.
        lasting = steps - np.append(usual - steps[1:], 0).clip(min=0)
        gaps = lasting > _GAP * usual
        step = steps[~gaps].mean()
        lost = np.where(gaps, (steps / step).round() - 1, 0)
        shortened = bool(lost.sum() > len(times) and lost.max() > _SHORTENED_PAUSE)
        if shortened:
            lost = lost.clip(max=_SHORTENED_PAUSE)
        return cls(np.append(0, np.cumsum(1 + lost.astype(np.intp))), float(1 / step), shortened)

    def spread(self, traces: NDArray[np.floating], source: object) -> NDArray[np.floating]:
        """`traces` with NaN in each lost frame."""
        if len(self.frames) != traces.shape[1]:
            raise ReadError(f"has {len(self.frames)} times but {traces.shape[1]} frames")
        jumps, length = np.diff(self.frames) > 1, int(self.frames[-1]) + 1
        if not jumps.any():
            return traces
        message = (
            f"time jumps at {jumps.sum()} place(s), first after frame {jumps.argmax() + 1}, so "
            f"{length - len(self.frames)} missing frame(s) are put in"
        )
        if self.shortened:
            message += (
                f"; pauses are cut to {_SHORTENED_PAUSE} frames, so later times are not the file's"
            )
        caution(source, message)
        check_size(len(traces) * length * traces.itemsize)
        even = np.full((len(traces), length), np.nan, traces.dtype)
        even[:, self.frames] = traces
        return even
