"""What is done about the faults of real recordings, before the model sees them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from cytobayes._runtime.arguments import Floats
from cytobayes.calcium.prepare.mending.breaks import NO_BREAKS, breaks_within, find_breaks
from cytobayes.calcium.prepare.mending.clipping import saturated, with_floors_filled
from cytobayes.calcium.prepare.mending.dips import check_polarity, dimmed
from cytobayes.calcium.prepare.mending.glitches import blanks, glitches, repeats
from cytobayes.calcium.prepare.noise import in_noise_units
from cytobayes.calcium.priors import Priors

LASTING_S, LASTING_FRAMES = 10.0, 30  # no transient or flash holds its height for so long


@dataclass(frozen=True, eq=False)
class Mended:
    given: Floats
    traces: Floats  # with NaN for glitches, and noise below a floor
    breaks: Floats
    first_frame: int = 0

    @classmethod
    def of(cls, given: Floats, rate_hz: float, priors: Priors) -> Self:
        if not priors.adapts:
            return cls(given, given, NO_BREAKS)
        dead = blanks(given) | saturated(given) | repeats(given)
        traces = with_floors_filled(np.where(dead, np.nan, given))
        levels, lasting = in_noise_units(traces), max(round(LASTING_S * rate_hz), LASTING_FRAMES)
        faulty = glitches(levels, lasting)
        traces[faulty] = levels[faulty] = np.nan
        check_polarity(levels, lasting)
        dim = dimmed(levels, lasting)
        traces[:, dim] = levels[:, dim] = np.nan
        return cls(given, traces, find_breaks(levels, lasting) if priors.drift else NO_BREAKS)

    def window(self, start: int, stop: int) -> Self:
        """Cut only after mending, since a window's ends would hide some faults."""
        given, traces = self.given[:, start:stop], self.traces[:, start:stop]
        return type(self)(given, traces, breaks_within(self.breaks, start, stop), start)

    @property
    def used(self) -> Floats:
        """The traces as given, with NaN for what was left out."""
        return np.where(np.isnan(self.traces), np.nan, self.given)

    @property
    def clipped(self) -> Floats:
        """How many frames of each neuron were filled."""
        return np.asarray(np.sum(self.traces < self.given, axis=1))

    def counts(self) -> dict[str, Floats]:
        """Of each neuron's frames."""
        return {
            "glitches": np.sum(np.isnan(self.traces) ^ np.isnan(self.given), axis=1),
            "clipped": self.clipped,
            "breaks": np.bincount(self.breaks[:, 0].astype(int), minlength=len(self.given)),
        }
