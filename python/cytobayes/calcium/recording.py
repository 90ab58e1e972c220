"""The traces of one imaging session."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False, repr=False)
class Recording:
    """What `calcium.read` finds in a file.

    Attributes:
        traces: Fluorescence, (accepted neurons, frames). NaN marks a dropped frame.
        locations: Each neuron's x, y and perhaps z in the file's units, or None.
        rate_hz: Frames per second, or None.
        names: Each neuron's name in the file, or its index there before any was rejected.
    """

    traces: NDArray[np.floating]
    locations: NDArray[np.float64] | None
    rate_hz: float | None
    names: tuple[str, ...]

    def __repr__(self) -> str:
        neurons, frames = self.traces.shape
        rate = self.rate_hz
        rows = {
            "neurons": f"{neurons} ({', '.join(self.names[:4])}{', ...' * (neurons > 4)})",
            "frames": f"{frames} ({frames / rate:.1f} s)" if rate else frames,
            "rate": f"{rate:.4g} Hz" if rate else "unknown",
            "locations": "unknown" if self.locations is None else f"{self.locations.shape[1]}-D",
            "missing": f"{np.isnan(self.traces).sum()} values",
        }
        return "\n".join(["Recording", *(f"  {name:<10} {value}" for name, value in rows.items())])
