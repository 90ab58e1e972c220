"""Where a chain starts. This decides how soon it mixes, not what it converges to."""

from typing import Any

import numpy as np

from cytobayes._runtime.arguments import Floats, Integers
from cytobayes._runtime.threads import one_blas_thread
from cytobayes.calcium.prepare.wiener import wiener_firing
from cytobayes.calcium.prepare.window import Window
from cytobayes.kernels.calcium_model import HYPERS, TRAITS, CalciumModel, CalciumState

FIRST_ENSEMBLES = 16  # merging is easier than splitting, so chains start with too many
CLEAREST_START = 8  # a trace's peaks, in units of the noise that a chain starts with
_ROUNDS = 16
# In prior s.d. A chain sheds spikes more slowly than it gains them, and extra ones prop up a fast
# decay or a low gain. State noise keeps the first spikes few, and a slow rise would hide bursts.
_LEAN = {"gain": 1.0, "decay": 1.5, "rise": -0.5, "state_noise": 1.5}


def first_state(window: Window, rng: np.random.Generator) -> CalciumState:
    """No spikes, rough labels, and parameters scattered within their priors."""
    model = window.model
    rows, frames = np.shape(model.traces)
    neurons, shape = rows // model.pieces, model.amplitude_shape

    def scattered(priors: Any) -> Floats:
        mean, sd = np.transpose(priors)
        return np.asarray(mean + 0.5 * sd * rng.uniform(-1, 1, sd.shape))

    centres, spreads = scattered(model.centre_priors), scattered(model.spread_priors)
    decay = np.exp(centres[TRAITS.index("decay")])
    centres += np.transpose(model.centre_priors)[1] * [_LEAN.get(trait, 0) for trait in TRAITS]
    traits = np.repeat(centres[:, None], neurons, axis=1)
    raised = _tempering(model, window.peaks)
    traits[0], centres[0] = traits[0] + raised, centres[0] + raised.mean()
    state: dict[str, Any] = {
        "spikes": np.zeros((rows, frames), np.uint8),
        "traits": traits,
        "centres": centres,
        "spreads": spreads,
        "amplitudes": rng.gamma(shape, 1 / shape, window.atoms).clip(1e-3),
        "weights": np.full(window.atoms, 1 / window.atoms),
    }
    if not model.most_ensembles:
        hits, misses = np.transpose(model.rate_priors)
        rates = np.repeat((hits / (hits + misses))[:, None], neurons, axis=1)
        return CalciumState(**state, rates=rates, bursts=np.zeros((rows, frames)))
    hypers = scattered(model.hyper_priors)
    signals = wiener_firing(np.asarray(model.traces), np.exp(hypers[HYPERS.index("length")]), decay)
    with one_blas_thread():
        labels = _rough_labels(signals, min(FIRST_ENSEMBLES, model.most_ensembles, neurons), rng)
    sticks = labels.max() + 1
    return CalciumState(
        **state,
        labels=labels,
        sticks=np.zeros((sticks, 1 + np.shape(model.basis)[1])),
        curves=np.full((sticks, frames), hypers[0]),
        common=np.full(frames, hypers[0]),
        hypers=hypers,
    )


def _tempering(model: CalciumModel, peaks: Floats) -> Floats:
    """How much higher each log noise starts, and stays for the first third of the warm-up.

    In a very clean trace, a chain would build each slow rise from several spikes, and keep them.
    """
    is_free = np.asarray(model.centre_priors)[0, 1] > 0
    varies = np.isfinite(np.asarray(model.spread_priors)[0, 0])
    raised = np.log(np.fmax(peaks / CLEAREST_START, 1)) * is_free
    return np.asarray(raised if varies else np.median(raised), float)


def _rough_labels(signals: Floats, count: int, rng: np.random.Generator) -> Integers:
    """Spherical k-means. A neuron is left out of its own centre, or it would never leave."""
    # Whole numbers keep the sums of products exact, and so the same on every machine.
    signals = np.rint(20 * (signals - signals.mean(axis=0)))
    labels = rng.permutation(len(signals)) % count
    own = np.square(signals).sum(axis=1, keepdims=True)
    for _ in range(_ROUNDS):
        inside = labels[:, None] == np.arange(count)
        centres = inside.T.astype(float) @ signals
        products = signals @ centres.T
        squares = np.square(centres).sum(axis=1) - inside * (2 * products - own)
        nearest = ((products - inside * own) / np.sqrt(squares + 1)).argmax(axis=1)
        moving = rng.random(len(signals)) < 0.5  # all at once would swing
        labels = np.where(moving, nearest, labels)
    _, labels, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    return np.argsort(np.argsort(-sizes, kind="stable"))[labels]
