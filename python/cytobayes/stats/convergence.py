"""R-hat and effective sample sizes."""

import numpy as np

from cytobayes._runtime.arguments import Floats


def _halves(draws: Floats) -> tuple[Floats, Floats, Floats]:
    """Centred half-chains, their mean variance, and the variance of all of them together."""
    half = draws.shape[-1] // 2
    halves = np.concatenate([draws[..., :half], draws[..., -half:]], axis=-2, dtype=float)
    halves -= halves[..., :1, :1].copy()  # so that a constant has no variance, not nearly none
    means = halves.mean(axis=-1, keepdims=True)
    halves -= means
    within = np.square(halves).mean(axis=(-2, -1)) * half / (half - 1)
    return halves, within, within * (1 - 1 / half) + means[..., 0].var(axis=-1, ddof=1)


def rhat(draws: Floats) -> Floats:
    """Split R-hat of (..., chains, draws)."""
    _, within, total = _halves(draws)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(total > 0, np.sqrt(total / within), 1.0)


def effective_size(draws: Floats) -> Floats:
    """Of (..., chains, draws), by Geyer's initial monotone sequence on split chains."""
    halves, within, total = _halves(draws)
    length, size = halves.shape[-1], halves.shape[-2] * halves.shape[-1]
    padded = 1 << (2 * length - 1).bit_length()
    spectra = np.fft.rfft(halves, padded)
    power = (np.square(spectra.real) + np.square(spectra.imag)).mean(axis=-2)
    covariance = np.fft.irfft(power)[..., : length // 2 * 2] / length
    correlation = 1 - (within[..., None] - covariance) / np.where(total > 0, total, 1)[..., None]
    correlation[..., 0] = 1
    pairs = np.minimum.accumulate(correlation[..., ::2] + correlation[..., 1::2], axis=-1).clip(0)
    return np.asarray(size / np.where(total > 0, np.maximum(2 * pairs.sum(axis=-1) - 1, 1), 1))


def effective_size_of_chances(chances: Floats) -> Floats:
    """Of (chains, neurons, frames): how many independent draws would agree as well as these do."""
    mean = chances.mean(axis=0)
    doubt = 1 + (mean * (1 - mean)).sum(axis=1)  # errors far below one spike do not matter
    error = chances.var(axis=0, ddof=1).sum(axis=1) / len(chances)
    return np.asarray(doubt / (error + 1e-6))
