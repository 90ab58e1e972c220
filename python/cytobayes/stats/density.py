"""A weighted kernel density estimate that stays within the prior's bounds."""

from collections.abc import Sequence

import numpy as np

from cytobayes._runtime.arguments import Floats
from cytobayes.stats.weights import effective_size, systematic_resample


class Density:
    """Gaussian kernels, reflected at each bound so that no mass leaks past it."""

    def __init__(
        self, points: Floats, weights: Floats, bounds: Sequence[tuple[float, float]]
    ) -> None:
        self._points, self._weights = points, weights
        self._low, self._high = np.array(bounds).T
        dimensions = points.shape[1]
        spread = np.sqrt(weights @ (points - weights @ points) ** 2)
        lower, upper = np.quantile(
            points, [0.25, 0.75], axis=0, weights=weights, method="inverted_cdf"
        )
        spread = np.where(upper > lower, np.minimum(spread, (upper - lower) / 1.349), spread)
        silverman = (4 / (dimensions + 2) / effective_size(weights)) ** (1 / (dimensions + 4))
        self._width = np.maximum(spread * silverman, 1e-12 * (self._high - self._low))
        self._images = np.stack([points, 2 * self._low - points, 2 * self._high - points])

    def __call__(self, where: Floats) -> Floats:
        """The density at each row of `where`."""
        scale = float(np.prod(self._width * np.sqrt(2 * np.pi)))
        return np.array([self._at(point)[0] / scale for point in where])

    def mode(self) -> Floats:
        from scipy.optimize import minimize

        def cost(steps: Floats) -> tuple[float, Floats]:
            height, slope = self._at(start + steps * self._width)
            return -np.log(height), -slope / height

        candidates = self._points[systematic_resample(self._weights, 48, 0.5)]
        start = candidates[np.argmax([self._at(point)[0] for point in candidates])]
        limits = np.column_stack([self._low - start, self._high - start]) / self._width[:, None]
        best = minimize(cost, np.zeros(start.size), jac=True, bounds=limits, method="L-BFGS-B")
        return np.asarray(np.clip(start + best.x * self._width, self._low, self._high))

    def _at(self, point: Floats) -> tuple[float, Floats]:
        """The height, up to a constant, and its slope for each bandwidth moved."""
        gaps = (self._images - point) / self._width  # (images, particles, dimensions)
        bumps = np.exp(-0.5 * np.minimum(gaps**2, 1000))
        factors = bumps.sum(axis=0)
        heights = self._weights * factors.prod(axis=1)
        return heights.sum() + 1e-300, heights @ ((gaps * bumps).sum(axis=0) / factors)
